"""Choosing among clusterings, and asking whether they are real."""
