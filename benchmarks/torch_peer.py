"""The silhouette in PyTorch: the baseline to beat, exact values to check against, and the data."""

import time
from collections.abc import Callable
from contextlib import suppress

import torch

# Rows by columns of one cdist. None stands for all columns.
CHUNKS = [(256, None), (1024, None), (4096, None), (2048, 2048), (4096, 65536), (8192, 8192), (32768, 32768)]
TRIAL_PAIRS = 10**10
STEP = 2**18  # rows at a time

torch.set_float32_matmul_precision("highest")  # TF32 off


def seconds_of(work: Callable[[], object]) -> float:
    wait = torch.cuda.synchronize if torch.cuda.is_available() else lambda: None
    wait()
    start = time.perf_counter()
    work()
    wait()
    return time.perf_counter() - start


def blobs(n: int, width: int, k: int, dtype: str, device: str) -> tuple[torch.Tensor, torch.Tensor]:
    """As scikit-learn's make_blobs: centres within 10 of the origin, unit variance, rows in no order."""
    torch.manual_seed(0)
    labels = torch.randperm(n, device=device) % k
    centres = 20 * torch.rand(k, width, device=device) - 10
    points = torch.randn(n, width, dtype=getattr(torch, dtype), device=device)
    for some, their_labels in zip(points.split(STEP), labels.split(STEP), strict=True):
        some += centres[their_labels]
    return points, labels


def condensed(points: torch.Tensor) -> torch.Tensor:
    n, filled = len(points), 0
    distances = points.new_empty(n * (n - 1) // 2)
    for first in range(0, n, 1024):
        for offset, row in enumerate(
            torch.cdist(points[first : first + 1024].double(), points[first:].double())
        ):
            tail = row[offset + 1 :]
            distances[filled : filled + len(tail)] = tail
            filled += len(tail)
    return distances


def _widths(sums: torch.Tensor, own: torch.Tensor, sizes: torch.Tensor) -> torch.Tensor:
    inside = sums.gather(1, own[:, None])[:, 0] / (sizes[own] - 1)
    outside = (sums / sizes).scatter(1, own[:, None], torch.inf).amin(dim=1)
    return (outside - inside) / torch.maximum(inside, outside)


def exact_widths(points: torch.Tensor, labels: torch.Tensor, count: int, metric: str) -> torch.Tensor:
    """Of the first `count` rows, in float64."""
    sizes, rows = torch.bincount(labels), points[:count].double()
    sums = rows.new_zeros(count, len(sizes))
    for some, their_labels in zip(points.split(STEP), labels.split(STEP), strict=True):
        if metric == "cosine":
            unit = torch.nn.functional.normalize
            distances = 1 - unit(rows) @ unit(some.double()).T
        else:
            distances = torch.cdist(rows, some.double(), compute_mode="donot_use_mm_for_euclid_dist")
        sums.index_add_(1, their_labels, distances)
    return _widths(sums, labels[:count], sizes)


class Baseline:
    """Chunked torch.cdist, then a product with the membership matrix."""

    def __init__(self, points: torch.Tensor, labels: torch.Tensor):
        self.points, self.labels = points, labels
        self.sizes = torch.bincount(labels)
        self.membership = torch.nn.functional.one_hot(labels).to(points.dtype)
        self.chunk = self._best_chunk()

    def silhouette(self) -> float:
        return float(self._run(self.chunk, len(self.points)))

    def _run(self, chunk: tuple[int, int | None], count: int) -> torch.Tensor:
        rows, columns = chunk[0], chunk[1] or len(self.points)
        pieces = list(zip(self.points.split(columns), self.membership.split(columns), strict=True))
        sums = self.points.new_zeros(count, len(self.sizes))
        for some, their_sums in zip(self.points[:count].split(rows), sums.split(rows), strict=True):
            for others, membership in pieces:
                their_sums.addmm_(torch.cdist(some, others), membership)
        return _widths(sums, self.labels[:count], self.sizes).mean()

    def _best_chunk(self) -> tuple[int, int | None]:
        n, paces = len(self.points), {}
        for chunk in CHUNKS:
            count = min(n, chunk[0] * max(1, TRIAL_PAIRS // (n * chunk[0])))
            with suppress(torch.cuda.OutOfMemoryError):
                trials = [seconds_of(lambda: self._run(chunk, count)) for _ in range(2)]  # noqa: B023
                paces[chunk] = min(trials) / count
            torch.cuda.empty_cache()
        return min(paces, key=paces.__getitem__)


def connectivity(points: torch.Tensor, labels: torch.Tensor) -> float:
    """From each row's 10 nearest neighbours, by chunked torch.cdist and topk."""
    penalties, total = 1 / torch.arange(1.0, 11, dtype=torch.float64, device=points.device), 0.0
    for some, own in zip(points.split(4096), labels.split(4096), strict=True):
        nearest = torch.cdist(some, points).topk(11, largest=False).indices[:, 1:]
        total += float(((labels[nearest] != own[:, None]) * penalties).sum())
    return total


def copy_bandwidth(device: str, count: int) -> float:
    """Bytes read and written each second, in a copy of `count` floats."""
    source = torch.rand(count, device=device)
    target = torch.empty_like(source)
    return 2 * source.nbytes / min(seconds_of(lambda: target.copy_(source)) for _ in range(10))
