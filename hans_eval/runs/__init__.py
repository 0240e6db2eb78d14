"""A `Run`, and the files in which finished and unfinished runs are saved."""
