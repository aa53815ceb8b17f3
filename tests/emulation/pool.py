"""A card's memory behind a pool like CuPy's: sizes round up, freed blocks are kept, split and joined."""

import gc
import weakref
from dataclasses import dataclass

import cupy as real_cupy
import numpy as np

CARD_BYTES = 2**33
ROUNDING = 512


@dataclass(eq=False)
class _Chunk:
    size: int
    used: bool = False


class Pool:
    def __init__(self):
        self._blocks, self._limit, self._held, self._freed = [], 0, set(), []

    def note(self, array):
        """Counts the memory under this array, until that is gone."""
        while isinstance(array.base, np.ndarray):
            array = array.base
        if id(array) in self._held or isinstance(array, np.memmap) or not array.nbytes:
            return
        block, chunk = self._allocate(-(-array.nbytes // ROUNDING) * ROUNDING)
        self._held.add(id(array))
        weakref.finalize(array, self._free, id(array), block, chunk)

    def _free(self, key, block, chunk):
        self._held.remove(key)
        self._freed.append((block, chunk))  # the collector may call this in the middle of anything

    def _chunks(self):
        while self._freed:
            block, chunk = self._freed.pop()
            chunk.used = False
            for at in reversed(range(len(block) - 1)):
                if not (block[at].used or block[at + 1].used):
                    block[at].size += block.pop(at + 1).size
        return [(block, chunk) for block in self._blocks for chunk in block]

    def _allocate(self, size):
        fitting = [(block, chunk) for block, chunk in self._chunks() if not chunk.used and chunk.size >= size]
        block, chunk = min(fitting, key=lambda pair: pair[1].size) if fitting else self._take_from_card(size)
        if chunk.size > size:
            block.insert(block.index(chunk) + 1, _Chunk(chunk.size - size))
        chunk.size, chunk.used = size, True
        return block, chunk

    def _take_from_card(self, size):
        for make_room in (lambda: None, self.free_all_blocks, lambda: (gc.collect(), self.free_all_blocks())):
            make_room()
            if self.total_bytes() + size <= (self._limit or CARD_BYTES):
                self._blocks.append([_Chunk(size)])
                return self._blocks[-1], self._blocks[-1][0]
        raise real_cupy.cuda.memory.OutOfMemoryError(size, self.total_bytes(), self._limit)

    def free_all_blocks(self):
        self._chunks()
        self._blocks = [block for block in self._blocks if len(block) > 1 or block[0].used]

    def total_bytes(self):
        return sum(chunk.size for _, chunk in self._chunks())

    def free_bytes(self):
        return sum(chunk.size for _, chunk in self._chunks() if not chunk.used)

    def used_bytes(self):
        return self.total_bytes() - self.free_bytes()

    def set_limit(self, size):
        self._limit = size

    def get_limit(self):
        return self._limit


POOL = Pool()
