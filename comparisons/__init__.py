"""Results set against each other."""
