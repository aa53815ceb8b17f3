"""Sums of squares under shuffled labels, for tests of given groups."""
