"""The inputs of `table`: systems with their names, their training steps and their logs."""
