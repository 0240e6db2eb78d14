"""Fine-tuning a classifier out of its shortcuts, and the evaluation of what that gained and cost."""
