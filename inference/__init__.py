"""The engines, the routes that choose among them, and their results."""
