"""The user's X: dense points, sparse points or distances, behind one interface."""
