"""Centroids, and what follows from them."""
