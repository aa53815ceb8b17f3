"""From data without labels to clusters: coordinates, the methods, the search over k, and the result."""
