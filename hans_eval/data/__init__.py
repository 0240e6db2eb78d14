"""HANS examples: the official files, the generator, users' own files, and samples of them."""
