"""Models as observers, and their fit to people's responses."""
