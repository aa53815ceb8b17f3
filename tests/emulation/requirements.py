"""What the CUDA tests need. A laptop may lack it; CI may not."""

import importlib.util
import os
import shutil
import sys

import pytest


def require(present, reason):
    if present:
        return
    if os.environ.get("CI"):
        pytest.fail(f"CI must run the CUDA tests, but {reason}", pytrace=False)
    pytest.skip(reason)


def require_cupy():
    require(
        "cupy" in sys.modules or importlib.util.find_spec("cupy"), "CuPy is not installed (extra: test-cuda)"
    )


def require_compiler():
    require(sys.platform == "linux" and shutil.which("g++"), "running kernels on the CPU takes g++ on Linux")
