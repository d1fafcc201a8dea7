"""Contrastive models that open_clip runs."""
