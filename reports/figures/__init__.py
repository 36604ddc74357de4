"""One file a kind of result. Each registers the panels that show it."""
