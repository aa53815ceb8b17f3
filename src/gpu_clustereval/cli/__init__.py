"""The gpu-clustereval command."""
