"""Checkpoints that vLLM runs."""
