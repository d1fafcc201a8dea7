"""Holding an open answer against its gold, with no judge."""
