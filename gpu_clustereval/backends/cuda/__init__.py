"""The CuPy backend. Nothing outside this package imports CuPy."""
