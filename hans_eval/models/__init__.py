"""Run a model on HANS: classifiers, prompted models, endpoints and Python functions."""
