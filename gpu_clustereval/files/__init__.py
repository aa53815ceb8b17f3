"""From a file to a table or a matrix, and the role of each column."""
