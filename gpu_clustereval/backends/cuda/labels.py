"""Whole-number labels that lie on a GPU are counted and encoded there."""

import cupy
import numpy as np

from ...inputs import Partition
from ...support import Array
from .memory import using_device


def partition_on_gpu(labels: Array) -> Partition:
    with using_device(labels.device.id):
        # Nothing may stay on the card, or it would keep the sort's memory from release.
        distinct, sizes = [each.get() for each in cupy.unique(labels, return_counts=True)]
        return Partition(distinct, None, sizes, labels, None)


def encode(partition: Partition) -> Array:
    """On the current device."""
    if partition.given_codes is not None:
        return cupy.asarray(partition.codes, dtype=np.int64)
    return cupy.searchsorted(cupy.asarray(partition.labels), cupy.asarray(partition.given_labels))
