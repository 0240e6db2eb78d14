"""Sets of pairs: official, generated, or a user's own. A set carries its gold labels and its groups."""
