"""Tables with named rows, and columns of several kinds."""
