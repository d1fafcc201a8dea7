"""Released paths that have moved."""
