"""What the compiler makes of the kernels: the tuning that can be checked without a GPU."""

import re
import subprocess
import sys
from importlib.metadata import PackageNotFoundError, files
from pathlib import Path

import pytest
from emulation.requirements import require, require_cupy

ARCHITECTURES = ("75", "90")
ARITHMETIC = ("FFMA", "FADD", "FMUL", "FMNMX", "FSET")


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """The compiler's log and the binary, for each architecture."""
    require_cupy()
    script, folder = Path(__file__).parents[2] / "emulation" / "nvrtc.py", tmp_path_factory.mktemp("cubins")
    compilers = {
        name: subprocess.Popen(
            [sys.executable, script, name, folder / name], stdout=subprocess.PIPE, text=True
        )
        for name in ARCHITECTURES
    }
    logs = {name: compiler.communicate()[0] for name, compiler in compilers.items()}
    assert not any(compiler.returncode for compiler in compilers.values()), logs
    return {name: (logs[name], folder / name) for name in ARCHITECTURES}


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_every_kernel_compiles_without_spills(built, architecture):
    log, _ = built[architecture]
    compiled = re.findall(rf"Compiling entry function '\w+' for 'sm_{architecture}'", log)
    assert log.endswith(f"\n{len(compiled)} kernels\n")
    assert set(re.findall(r"(\d+) bytes (?:spill|stack frame)", log)) == {"0"}
    assert "warning" not in log


def disassemble(cubin):
    try:
        tools = [file.locate() for file in files("nvidia-cuda-nvdisasm") if file.stem == "nvdisasm"]
    except PackageNotFoundError:
        tools = []
    require(tools, "nvdisasm is not installed (extra: test-cuda)")
    listing = subprocess.run([tools[0], "-c", cubin], capture_output=True, text=True, check=True).stdout
    parts = re.split(r"^\.text\.(\w+):$", listing, flags=re.MULTILINE)
    return dict(zip(parts[1::2], parts[2::2], strict=True))


def arithmetic(loop):
    return sum(name.split(".")[0] in ARITHMETIC for name in loop)


def feature_loop(code):
    """The instructions of the shortest loop that folds a whole stage: its loads and its barrier included."""
    loops = []
    for jump in re.finditer(r"BRA .*`\((\S+)\)", code):
        start = code.index(f"{jump[1]}:")
        loops.append(re.findall(r"\*/\s+(?:@\S+\s+)?([A-Z][\w.]*)", code[start : jump.end()]))
    whole = (loop for loop in loops if {"LDG", "BAR"} <= {name[:3] for name in loop})
    return min((loop for loop in whole if arithmetic(loop) >= 512), key=len)


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_float32_feature_loops_are_arithmetic_with_wide_loads(built, architecture):
    kernels = disassemble(built[architecture][1])
    loops = {
        name: feature_loop(code) for name, code in kernels.items() if re.search("walk_(points|slots)If", name)
    }
    assert len(loops) == 15
    for name, loop in loops.items():
        assert arithmetic(loop) >= 0.8 * len(loop), name
        assert all(".128" in each for each in loop if each[:3] in ("LDG", "LDS")), name
