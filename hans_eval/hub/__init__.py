"""The metric and the data set as Hugging Face artifacts: load, export and publish."""
