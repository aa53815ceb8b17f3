"""Compile every kernel for one architecture as CuPy would, without a GPU, and print the compiler's log."""

import sys
from unittest import mock

from cupy._core.core import assemble_cupy_compiler_options
from cupy.cuda import compiler

from gpu_clustereval.backends.cuda.launch import ALL_KERNELS, source

if __name__ == "__main__":
    architecture = sys.argv[1]
    target = (f"-arch=sm_{architecture}", "cubin")
    # Unpatched, CuPy asks the current device for its architecture.
    with mock.patch.object(compiler, "_get_arch_for_options_for_nvrtc", return_value=target):
        compiler.compile_using_nvrtc(
            source(),
            (*assemble_cupy_compiler_options(()), "-ftz=true", "--ptxas-options=-v"),
            arch=architecture,
            name_expressions=[kernel.name for kernel in ALL_KERNELS if "<" in kernel.name],
            log_stream=sys.stdout,
        )
    print(f"\n{len(ALL_KERNELS)} kernels")
