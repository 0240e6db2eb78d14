"""For a transformers `Trainer`: a callback that logs HANS accuracy, debiasing losses, and a data map."""
