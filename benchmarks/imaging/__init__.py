"""Questions about medical images."""
