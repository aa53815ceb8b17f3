"""Compile every kernel as CuPy would, without a GPU: nvrtc.py ARCHITECTURE CUBIN. Prints the log."""

import sys
from pathlib import Path
from unittest import mock

from cupy._core.core import assemble_cupy_compiler_options
from cupy.cuda import compiler

from gpu_clustereval.backends.cuda.compiler import OPTIONS, source
from gpu_clustereval.backends.cuda.launch import ALL_KERNELS

if __name__ == "__main__":
    architecture, output = sys.argv[1:]
    target = (f"-arch=sm_{architecture}", "cubin")
    # Unpatched, CuPy asks the current device for its architecture.
    with mock.patch.object(compiler, "_get_arch_for_options_for_nvrtc", return_value=target):
        cubin, _ = compiler.compile_using_nvrtc(
            source(),
            (*assemble_cupy_compiler_options(OPTIONS), "-ftz=true", "--ptxas-options=-v"),
            arch=architecture,
            name_expressions=[kernel.name for kernel in ALL_KERNELS if "<" in kernel.name],
            log_stream=sys.stdout,
        )
    Path(output).write_bytes(cubin + b"\0")  # CuPy drops the last byte
    print(f"\n{len(ALL_KERNELS)} kernels")
