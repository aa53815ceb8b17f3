"""The table of two labelings against each other."""
