"""Tasks that are answered with a point on each screenshot."""
