"""What to do about a data set's artifacts: weigh its rows, or filter them."""
