"""The CPU's loops in Numba. Nothing imports these files until a job repays that."""
