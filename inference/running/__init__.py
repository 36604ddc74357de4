"""Running an engine: its options, its progress, and its worker processes."""
