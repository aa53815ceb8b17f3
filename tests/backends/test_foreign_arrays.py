"""Arrays of other libraries. PyTorch and JAX are tried where they are installed."""

import sys

import numpy as np
import pandas as pd
import pytest
from cases import blobs
from hard_inputs import BASE, D, X, assert_scores, y

import gpu_clustereval as ce
from gpu_clustereval.backends.choice import DEFAULT_VARIABLE


class Tensor:
    """Speaks DLPack alone. Like PyTorch's, it refuses while it records gradients."""

    def __init__(self, array, device_type, records=False):
        self.array, self.device_type, self.records = array, device_type, records

    def __dlpack_device__(self):
        return self.device_type, 0

    def __dlpack__(self, **options):
        if self.records:
            raise BufferError("use detach()")
        return self.array.__dlpack__(**options)

    def detach(self):
        return type(self)(self.array, self.device_type)


@pytest.fixture
def auto(monkeypatch):
    monkeypatch.delenv(DEFAULT_VARIABLE)


@pytest.fixture
def gpu(cupy):
    if not cupy.is_available():
        pytest.skip("takes a real GPU")
    return cupy


@pytest.mark.parametrize("name", ["cpu", "detach", "copy_to_host", "dtype"])
def test_a_column_named_like_a_method(name):
    assert_scores(ce.evaluate(pd.DataFrame(X, columns=[name, "memory"]), y), **BASE)


def test_dlpack_on_the_host(backend):
    assert_scores(ce.evaluate(Tensor(X.copy(), 1, records=True), Tensor(y.copy(), 1)), **BASE)


@pytest.mark.parametrize(("data", "metric"), [(X, "euclidean"), (D, "precomputed")])
def test_dlpack_on_the_device_is_used_where_it_lies(cupy, auto, data, metric, monkeypatch):
    from gpu_clustereval.backends.cuda import memory

    tensors = [Tensor(cupy.asarray(part), 2, records=True) for part in (data, y, np.array([5, 33, 59]))]
    monkeypatch.delattr(memory, "UPLOAD_STEP")  # any upload of data now fails
    result = ce.evaluate(*tensors[:2], metric=metric, medoids=tensors[2])
    assert (result.backend, result.medoids.tolist()) == ("cupy", [5, 33, 59])
    assert_scores(result, silhouette=BASE["silhouette"])


def test_without_cupy_the_owner_copies_to_the_host(auto, monkeypatch):
    class Copying(Tensor):
        def cpu(self):
            return self.array

    monkeypatch.setitem(sys.modules, "gpu_clustereval.inputs.interop.cuda_views", None)
    with pytest.warns(UserWarning, match="CPU does the work.*ModuleNotFoundError") as said:
        result = ce.evaluate(Copying(X, 2), Copying(y, 2))
    assert (result.backend, len(said)) == ("numpy", 1)
    with pytest.raises(RuntimeError, match=r"Tensor lies on a GPU.*ModuleNotFoundError"):
        ce.evaluate(Tensor(X, 2), y)
    assert_scores(result, **BASE)


@pytest.mark.parametrize("dtype", ["float64", "float32", "float16", "bfloat16"])
def test_pytorch(backend, dtype):
    torch = pytest.importorskip("torch")
    device = "cuda" if backend == "cupy" and torch.cuda.is_available() else "cpu"
    tensor = torch.tensor(X.T, dtype=getattr(torch, dtype), device=device, requires_grad=True).T
    wanted = ce.evaluate(tensor.detach().double().cpu().numpy(), y, backend="numpy")
    assert ce.evaluate(tensor, torch.tensor(y, device=device)).scores == pytest.approx(
        wanted.scores, rel=1e-5
    )


@pytest.mark.filterwarnings("ignore")  # of JAX's plugins
@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
def test_jax(backend, dtype, monkeypatch):
    monkeypatch.setenv("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    jnp = pytest.importorskip("jax.numpy")
    array = jnp.asarray(X, dtype=dtype)
    wanted = ce.evaluate(np.asarray(array).astype(float), y, backend="numpy")
    assert ce.evaluate(array, jnp.asarray(y)).scores == pytest.approx(wanted.scores, rel=1e-5)


def test_the_cuda_array_interface(gpu, auto):
    class Exposed:
        array = gpu.asarray(X)
        __cuda_array_interface__ = array.__cuda_array_interface__

    result = ce.evaluate(Exposed(), y)
    assert result.backend == "cupy"
    assert_scores(result, **BASE)


@pytest.mark.parametrize("own_stream", [False, True])
def test_work_still_queued_on_pytorchs_stream_is_waited_for(gpu, auto, own_stream):
    torch = pytest.importorskip("torch")
    if not torch.cuda.is_available():
        pytest.skip("takes PyTorch with CUDA")
    points, labels = blobs([300, 200], width=40)
    wanted = ce.evaluate(points, labels, backend="cupy")  # compiles, which would give the stream time
    source, busy = torch.tensor(points, device="cuda"), torch.rand(8192, 8192, device="cuda")
    target = torch.zeros_like(source)
    torch.cuda.synchronize()
    ours = gpu.cuda.Stream(non_blocking=True) if own_stream else gpu.cuda.Stream.null
    with torch.cuda.stream(torch.cuda.Stream()), ours:
        for _ in range(10):
            busy @ busy
        result = ce.evaluate(target.copy_(source), labels)
    assert (result.backend, result.scores) == ("cupy", pytest.approx(wanted.scores, rel=1e-9))


def test_data_on_another_device(gpu, auto):
    if gpu.cuda.runtime.getDeviceCount() < 2:
        pytest.skip("takes two GPUs")
    with gpu.cuda.Device(1):
        points = gpu.asarray(X)
    assert_scores(ce.evaluate(points, gpu.asarray(y)), **BASE)
    assert gpu.cuda.runtime.getDevice() == 0
