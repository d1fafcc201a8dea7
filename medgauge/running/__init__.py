"""The one loop, and the ways in which a plan goes through it."""
