"""Prompts are read once, and what they share is not read again."""
