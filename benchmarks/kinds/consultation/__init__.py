"""A doctor who must ask for what other models know."""
