"""The metrics and their arithmetic."""
