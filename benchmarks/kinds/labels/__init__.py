"""Labels: one class of several, or several findings at once."""
