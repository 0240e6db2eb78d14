"""The data set audit: simple baselines that expose annotation artifacts, and what they feed on."""
