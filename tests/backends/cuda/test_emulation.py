"""The CPU harness for kernels catches the faults that it is there for."""

import numpy as np
import pytest
from emulation.kernel_process import KernelFault, KernelProcess
from emulation.requirements import require_cupy

SOURCE = """
struct alignas(16) Pair { double first, second; };
__global__ void past_global(double* out) { out[threadIdx.x + 1] = 1; }
__global__ void past_shared(double* out) { __shared__ double few[3]; few[threadIdx.x] = 1; out[0] = few[0]; }
__global__ void misaligned(double* out) { out[0] = ((Pair*)(out + 1))->first; }
__global__ void overflow(double* out) { const int rows = threadIdx.x + 46341; out[0] = rows * rows; }
__global__ void partial_barrier(double* out) { if (threadIdx.x < 2) __syncthreads(); }
__global__ void long_loop(double* out) { for (int turn = 0; turn < 3'000'000; ++turn) out[0] = turn; }
template <bool WAIT> __global__ void reverse(double* out) {
    __shared__ double values[4];
    values[threadIdx.x] = out[threadIdx.x];
    if (WAIT) __syncthreads();
    out[threadIdx.x] = values[3 - threadIdx.x];
}
"""
FAULTS = {
    "past_global": "heap-buffer-overflow",
    "past_shared": "out of bounds",
    "misaligned": "misaligned",
    "overflow": "signed integer overflow",
    "long_loop": "more than its share",
    "partial_barrier": "only part of a block",
}


@pytest.fixture(scope="module")
def launch(build_folder):
    kernels = KernelProcess(SOURCE, [*FAULTS, "reverse<true>", "reverse<false>"], build_folder)

    def run(name, dtype=float):
        values = np.arange(1, 5, dtype=dtype)
        kernels.launch(name, (1,), (4,), [values])
        return values.tolist()

    yield run
    kernels.close()


@pytest.mark.parametrize("name", FAULTS)
def test_planted_faults_are_caught(launch, name):
    with pytest.raises(KernelFault, match=FAULTS[name]):
        launch(name)


def test_a_missing_barrier_gives_a_wrong_result(launch):
    assert launch("reverse<true>") == [4, 3, 2, 1] != launch("reverse<false>")


def test_arguments_must_match_the_declaration(launch):
    with pytest.raises(AssertionError, match="float32 passed for float64"):
        launch("reverse<true>", np.float32)


@pytest.mark.parametrize(
    "misuse",
    [
        lambda xp, array: array + np.ones(3),
        lambda xp, array: np.ones(3) * array,
        lambda xp, array: np.sqrt(array),
        lambda xp, array: np.asarray(array),
        lambda xp, array: xp.where(np.ones(3, bool), array, 0),
        lambda xp, array: array.max(initial=0),
        lambda xp, array: array.take(0, mode="clip"),
        lambda xp, array: xp.argsort(array, stable=True),
        lambda xp, array: xp.minimum.at(array, 0, 0),
    ],
)
def test_the_stand_in_refuses_what_cupy_cannot_do(misuse):
    require_cupy()
    from emulation.stand_in import make_stand_in

    stand_in = make_stand_in(kernels=None)
    with pytest.raises((TypeError, AttributeError)):
        misuse(stand_in, stand_in.ones(3))


@pytest.mark.parametrize(
    "reduce",
    [lambda table: table[:, :1].max(), lambda table: table.sum(axis=0), lambda table: table.T.min(axis=1)],
)
def test_the_stand_in_refuses_a_long_reduction_in_one_block(reduce):
    require_cupy()
    from emulation.stand_in import make_stand_in

    table = make_stand_in(kernels=None).ones((70_000, 2))
    assert float(table.sum()) == 140_000
    with pytest.raises(KernelFault, match="one block"):
        reduce(table)
