"""From a table to a `Run`: columns, ids, replies, and the files in which runs are saved."""
