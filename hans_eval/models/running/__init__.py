"""From a predictor to runs: which pairs, on how many processes, and saved as they come."""
