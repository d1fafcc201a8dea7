"""A server for the models that only their authors' packages can run. It is run as a script."""
