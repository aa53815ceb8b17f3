"""The indices of agreement between two labelings."""
