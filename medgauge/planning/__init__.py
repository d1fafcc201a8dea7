"""All that is settled, and can be refused, before a model loads."""
