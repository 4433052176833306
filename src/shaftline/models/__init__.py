"""Model files: the card, the features and the runtime."""
