"""`probe`: from a user's text to traps and their twins, as an ordinary set of pairs."""
