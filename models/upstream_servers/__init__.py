"""A server for the models that only their makers' packages can run. It is run as a script."""
