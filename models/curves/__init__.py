"""Objects that are built round a spline: contours, and the parts of shapes."""
