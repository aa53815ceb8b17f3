"""Where distances are computed and reduced: `cpu` on NumPy, `cuda` on CuPy."""
