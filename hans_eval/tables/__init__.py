"""Bytes to a `Table`, and back. This layer knows formats, and nothing of NLI."""
