"""Which labeling is best, and how far to trust it."""
