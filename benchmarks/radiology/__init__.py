"""Writing and structuring chest X-ray reports."""
