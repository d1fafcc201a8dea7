"""Questions that are answered with boxes on an image."""
