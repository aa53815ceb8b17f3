"""From the files that a user has, to data, labelings and ids."""
