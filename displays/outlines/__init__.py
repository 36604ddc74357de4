"""The outline of a shape, and the circles inscribed in it."""
