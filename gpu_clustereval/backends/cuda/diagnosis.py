"""Say why no GPU works, and what to do about it. This works without CuPy."""

import ctypes
import os
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.metadata import distributions
from pathlib import Path

# Statuses of the CUDA runtime.
INSUFFICIENT_DRIVER, NO_DEVICE, NO_KERNEL_IMAGE, DRIVER_MISMATCH = 35, 100, 209, 803
OLDEST_CUDA = 12

PASS_THE_GPU = (
    "Start it with `docker run --gpus all`, on a host that has the NVIDIA driver and Container Toolkit."
)


@dataclass(frozen=True)
class Setup:
    driver: tuple[int, int] | None  # the newest CUDA that the driver serves
    cupy_packages: tuple[str, ...]
    in_container: bool
    visible_devices: str | None


@dataclass(frozen=True)
class Problem:
    cause: str
    fix: str


def inspect_setup() -> Setup:
    packages = {f"{each.name} {each.version}" for each in distributions() if _is_cupy(each.name or "")}
    in_container = Path("/.dockerenv").exists() or Path("/run/.containerenv").exists()
    return Setup(_driver(), tuple(sorted(packages)), in_container, os.environ.get("CUDA_VISIBLE_DEVICES"))


def _is_cupy(name: str) -> bool:
    return name == "cupy" or name.replace("_", "-").startswith("cupy-cuda")


def _driver() -> tuple[int, int] | None:
    try:
        library = ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return None
    version = ctypes.c_int()
    if library.cuDriverGetVersion(ctypes.byref(version)):
        return None
    return version.value // 1000, version.value % 1000 // 10


def gpu_is_there(error: BaseException) -> bool:
    """Whether starting the CuPy backend failed on a machine that is set up for it."""
    no_cupy = isinstance(error, ModuleNotFoundError) and error.name == "cupy"
    return not no_cupy and getattr(error, "status", None) != NO_DEVICE and _driver() is not None


def describe_card() -> str:
    """The current device, once it is known to work."""
    import cupy

    runtime = cupy.cuda.runtime
    card, (free, total) = runtime.getDeviceProperties(runtime.getDevice()), runtime.memGetInfo()
    capability = f"compute capability {card['major']}.{card['minor']}"
    return f"{card['name'].decode()}, {capability}, {free / 1e9:.1f} of {total / 1e9:.1f} GB free"


def diagnose(setup: Setup, error: BaseException) -> list[Problem]:
    """`error` is what starting the CuPy backend raised."""
    problems = [*_with_driver(setup, error), *_with_cupy(setup, error)]
    unknown = Problem(f"CuPy failed with {type(error).__name__}: {error}", f"Reinstall it: {_install(setup)}")
    return problems or [unknown]


def _install(setup: Setup) -> str:
    extra = "cuda13" if setup.driver and setup.driver >= (13, 0) else "cuda12"
    return f'run `pip install ".[{extra}]"` in the project\'s folder.'


def _with_driver(setup: Setup, error: BaseException) -> Iterator[Problem]:
    status = getattr(error, "status", None) if type(error).__name__ == "CUDARuntimeError" else None
    if setup.driver is None and setup.in_container:
        yield Problem("This container has no NVIDIA driver, so it was started without a GPU.", PASS_THE_GPU)
    elif setup.driver is None:
        yield Problem(
            "There is no NVIDIA driver.", "If this machine has an NVIDIA GPU, install driver 525 or later."
        )
    elif setup.driver < (OLDEST_CUDA, 0) or status == INSUFFICIENT_DRIVER:
        fix = "Update it to 580 or later (in a container: the host's driver)."
        if setup.driver[0] == OLDEST_CUDA:
            fix += f" Or uninstall CuPy, and {_install(setup)}"
        yield Problem("The driver is too old: it serves only CUDA {}.{}.".format(*setup.driver), fix)
    elif status == DRIVER_MISMATCH:
        yield Problem("The driver's library and its kernel module differ, as after an update.", "Reboot.")
    elif status == NO_DEVICE and setup.visible_devices is not None:
        yield Problem(f"CUDA_VISIBLE_DEVICES={setup.visible_devices!r} leaves no GPU.", "Unset it.")
    elif status == NO_DEVICE:
        fix = PASS_THE_GPU if setup.in_container else "Check that `nvidia-smi` lists one."
        yield Problem("The driver finds no GPU.", fix)
    elif isinstance(error, MemoryError):
        yield Problem("The GPU's memory is full.", "End a program that holds it. `nvidia-smi` lists them.")


def _with_cupy(setup: Setup, error: BaseException) -> Iterator[Problem]:
    message = str(error).lower()
    if isinstance(error, ModuleNotFoundError) and error.name == "cupy":
        fix = f"To use a GPU, {_install(setup)}"
        yield Problem(
            "CuPy is not installed.", f"{fix} Or use the image with CUDA." if setup.in_container else fix
        )
    elif len(setup.cupy_packages) > 1:
        yield Problem(
            f"Several builds of CuPy overwrite each other: {', '.join(setup.cupy_packages)}.",
            f"Uninstall them all, and {_install(setup)}",
        )
    elif isinstance(error, OSError) and error.filename:
        yield Problem(
            f"CuPy cannot use {error.filename}: {error.strerror}.", "Set CUPY_CACHE_DIR to a writable folder."
        )
    elif "gpu-architecture" in message or getattr(error, "status", None) == NO_KERNEL_IMAGE:
        yield Problem(
            "This build of CUDA does not support the card. CUDA 13 needs compute capability 7.5.",
            'For an older card, uninstall CuPy and run `pip install ".[cuda12]"` in the project\'s folder.',
        )
    elif "libnvrtc" in message or "nvrtc64" in message or "headers" in message:
        yield Problem("CUDA's compiler or its headers are missing.", f"To add them, {_install(setup)}")
