"""Users' files: any format becomes a `Table`, and a table becomes predictions or sentence pairs."""
