"""The result files, with their types, their one writer and their one reader."""
