"""The ways to each row's sums of distances to the clusters. `planner.py` chooses among them."""
