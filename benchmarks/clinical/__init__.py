"""Clinical work: calculations, notes, errors, extraction, diagnosis and safety."""
