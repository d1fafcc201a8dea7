"""Kinds whose score is what a judge makes of a free reply."""
