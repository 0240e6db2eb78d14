"""`check`: answers against their documents."""
