"""One file a study. Each has a `run(setup)` that returns a `Study`."""
