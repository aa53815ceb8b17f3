"""What takes the distances between all pairs of rows."""
