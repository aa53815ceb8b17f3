"""The indices: each is a record with a short formula over the statistics."""
