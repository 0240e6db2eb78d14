"""For a transformers `Trainer`: losses that discount a known bias, and a map of how each row is learnt."""
