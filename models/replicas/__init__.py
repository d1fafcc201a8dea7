"""Copies of an engine on a Dask cluster."""
