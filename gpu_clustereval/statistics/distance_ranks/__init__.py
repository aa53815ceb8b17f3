"""The distances within clusters against those between them: their moments and their ranks."""
