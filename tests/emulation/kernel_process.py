"""Builds CUDA sources with g++ under ASan and UBSan, and launches their kernels in a child process."""

import ctypes
import hashlib
import os
import struct
import subprocess
from contextlib import suppress
from pathlib import Path

import numpy as np
from numpy.lib.array_utils import byte_bounds

HERE = Path(__file__).parent
FLAGS = [
    "-std=c++20",
    "-O1",
    "-g1",
    "-fno-strict-aliasing",
    "-fsanitize=address,undefined",
    "-fno-sanitize-recover=all",
]
SCALAR, INPUT, OUTPUT, MAPPED_FILE = range(4)


class KernelFault(Exception):
    """A sanitizer or the scheduler stopped a kernel."""


def build(source, names, folder):
    entries = ", ".join(f'launcher("{name}", {name})' for name in names)
    runtime, server = ((HERE / header).read_text() for header in ("cuda_on_cpu.h", "kernel_server.h"))
    program = f"{runtime}\n{source}\n{server}\nint main() {{ return serve({{{entries}}}); }}\n"
    executable = folder / hashlib.sha256(f"{FLAGS}{program}".encode()).hexdigest()[:16]
    if not executable.exists():
        draft = executable.with_suffix(f".{os.getpid()}")  # other processes may be building it too
        executable.with_suffix(".cpp").write_text(program)  # for the line numbers of reports
        subprocess.run(["g++", *FLAGS, "-xc++", "-", "-o", draft], input=program.encode(), check=True)
        draft.replace(executable)
    return executable


class KernelProcess:
    def __init__(self, source, names, folder):
        self.names = list(names)
        self._executable = build(source, self.names, folder)
        self._start()

    def _start(self):
        pipe = subprocess.PIPE
        self._child = subprocess.Popen([self._executable], stdin=pipe, stdout=pipe, stderr=pipe, env={})
        self.signatures = {name: self._child.stdout.readline().decode().split() for name in self.names}

    def close(self):
        """Returns what the child wrote to standard error."""
        return self._child.communicate()[1].decode()

    def launch(self, name, grid, block, arguments):
        (blocks,), (size,) = grid, block
        assert 0 < blocks < 2**31, grid
        assert 0 < size <= 1024, block
        message = [struct.pack("5q", self.names.index(name), blocks, size, _most_steps(name), len(arguments))]
        outputs = []
        for kind, argument in zip(self.signatures[name], arguments, strict=True):
            message += _encode(kind, argument)
            if kind.endswith("*") and isinstance(argument, np.ndarray):
                outputs.append(argument)
        with suppress(BrokenPipeError):
            self._child.stdin.write(b"".join(message))
            self._child.stdin.flush()
        if self._child.stdout.read(1) != b".":
            report = self.close()
            self._start()
            raise KernelFault(f"{name}: {report}")
        for array in outputs:
            array[...] = np.frombuffer(self._child.stdout.read(array.nbytes), array.dtype).reshape(
                array.shape
            )


def _most_steps(name):
    """Turns of all loops in one block. Work that grows with the rows has to be spread over blocks.

    Only a tile of distances may grow, with the features, which the backend limits on a card with a display.
    """
    folds_features = (
        name.startswith(("walk_points", "walk_slots", "measure_table")) and name != "measure_table<PRODUCT>"
    )
    return 2**31 if folds_features else 2**23


def _encode(kind, argument):
    """`kind` is the type in the kernel's own declaration."""
    dtype, is_array, constant = kind.partition("*")
    if is_array and isinstance(argument, np.uint64) and argument == 0:  # a null pointer
        return [struct.pack("2q", SCALAR, 0)]
    assert isinstance(argument, np.ndarray if is_array else np.generic), f"{type(argument)} passed for {kind}"
    if dtype != "void":
        assert argument.dtype == dtype, f"{argument.dtype} passed for {kind}"
        assert argument.flags.c_contiguous
    if not is_array:
        return [struct.pack("q8s", SCALAR, argument.tobytes())]
    if isinstance(argument, np.memmap):  # too large to send
        path = bytes(argument.filename) + b"\0"
        return [struct.pack("3q", MAPPED_FILE, 0, len(path)), path]
    low, high = byte_bounds(argument)
    header = struct.pack("3q", INPUT if constant else OUTPUT, argument.ctypes.data - low, high - low)
    return [header, ctypes.string_at(low, high - low)]
