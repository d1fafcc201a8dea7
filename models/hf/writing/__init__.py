"""Replies are written in batches, and each is what it would be alone."""
