"""Classifiers, prompted models, endpoints and Python functions, and the resumable loop that makes a `Run`."""
