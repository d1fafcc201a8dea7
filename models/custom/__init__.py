"""Models that are plain Python: a function, a file, or the test model."""
