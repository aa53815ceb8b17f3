"""External indices: how well two labelings of the same rows agree."""
