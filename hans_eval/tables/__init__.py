"""Bytes to a `RawTable`, and back. This layer knows formats, and nothing of NLI."""
