"""Labels and weights, encoded as partitions."""
