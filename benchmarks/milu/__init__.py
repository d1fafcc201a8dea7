"""MILU: its loader, its kind, and the agreement between runs."""
