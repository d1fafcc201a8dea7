"""Reading what a reply states: an option, a text, a point, JSON or a verdict."""
