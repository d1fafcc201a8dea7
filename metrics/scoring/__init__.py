"""Rules that hold one answer against its gold."""
