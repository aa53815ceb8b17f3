"""The indices that score one labeling against the data."""
