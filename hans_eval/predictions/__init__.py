"""From a user's predictions, in a file or in memory, to a `Run`."""
