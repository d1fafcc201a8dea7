"""Replies that another program saved, scored afresh with no model call."""
