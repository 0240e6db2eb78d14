"""`mend`: fine-tune a classifier out of its shortcuts, and show what that gained and cost."""
