"""A `Run`, the files in which finished and unfinished ones are saved, and a chat model's replies."""
