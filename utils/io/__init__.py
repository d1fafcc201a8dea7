"""Files, hashes, archives and downloads."""
