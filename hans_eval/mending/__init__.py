"""Fine-tuning a classifier out of its shortcuts, and the proof of what that gained and cost."""
