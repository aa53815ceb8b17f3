"""What the interface returns, and the one rule that picks the best labeling."""
