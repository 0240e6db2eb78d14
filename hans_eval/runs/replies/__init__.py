"""What a chat model wrote, and the label that it holds."""
