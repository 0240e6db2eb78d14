"""Ways to read a long premise. Each wraps any predictor."""
