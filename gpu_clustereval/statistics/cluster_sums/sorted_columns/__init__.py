"""Sums of distances in closed form, for the metrics that add up a term for each column."""
