"""Checkpoints that Hugging Face transformers runs."""
