"""Skip the pairs that provably cannot change a silhouette or the least gap."""
