"""Volumes and video: which slices a file holds, in what order, and how they are shown."""
