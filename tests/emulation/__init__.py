"""Runs the CUDA backend without a GPU: its Python on a stand-in for CuPy, its kernels on the CPU."""
