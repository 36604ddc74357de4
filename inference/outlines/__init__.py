"""The parts of a shape, and its completion behind an occluder."""
