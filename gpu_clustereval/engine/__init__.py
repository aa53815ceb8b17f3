"""From the indices asked for, to the statistics that they need, to a backend, to results."""
