"""transformers models that run on this machine."""
