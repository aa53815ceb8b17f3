"""The silhouette from a sample of the rows, with an interval."""
