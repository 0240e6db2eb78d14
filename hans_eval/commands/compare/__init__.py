"""`compare` and `table`: systems side by side."""
