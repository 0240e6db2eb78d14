"""`score` and `run`: one system's figures, and the report on them."""
