"""`audit`: simple baselines that expose a data set's annotation artifacts, and what they feed on."""
