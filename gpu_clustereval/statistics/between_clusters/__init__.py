"""Tables with a line and a column for each cluster."""
