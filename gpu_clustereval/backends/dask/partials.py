"""What a walk over two blocks finds, and how such findings merge, in any order."""

from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from ...inputs.cells import NOISE, Part
from ...inputs.labels import encode_labels
from ...inputs.partition import Partition
from ...inputs.points import Points
from ...pairs.row_tally import RowMeans, RowTally
from ...statistics.pairs.walk import walk_pairs
from ...support.arrays import Array, Floats, Integers, on_host
from ..cpu.backend import NumpyBackend
from ..extremes import Extremes
from ..protocol import Backend, PairSummary, Wanted
from .worker import Setting


@dataclass(frozen=True)
class Common:
    """Clusters are numbered as in `Cells`."""

    setting: Setting
    wanted: Wanted
    firsts: Integers
    sizes: Integers
    spanning: Integers  # the clusters that lie in more than one block


@dataclass(frozen=True)
class Block:
    number: int
    rows: Integers  # the user's
    clusters: Integers  # [labeling][row]
    values: Array

    def __sizeof__(self) -> int:
        """Dask weighs that when it moves or spills data."""
        return self.rows.nbytes + self.clusters.nbytes + self.values.nbytes


@dataclass(frozen=True)
class Unfinished:
    """A block's sums to some of a cluster's rows."""

    sums: Floats
    covered: int
    size: int
    labeling: int
    code: int  # in that labeling
    own: Integers  # the block's rows that belong to it


@dataclass(frozen=True)
class BlockSums:
    means: list[RowMeans]  # for each labeling, over the clusters that are complete
    unfinished: dict[int, Unfinished]


@dataclass(frozen=True)
class Findings:
    backend: str
    extremes: Extremes
    squares: Floats
    rivals: Floats  # each cluster's least gap to one that some part found nearest, but that is not
    rows: dict[int, BlockSums] = field(default_factory=dict)  # by block

    @staticmethod
    def blank(backend: str, count: int) -> "Findings":
        return Findings(backend, Extremes(count), np.zeros((2, count)), np.full(count, np.inf))

    def doubtful(self) -> NDArray[np.bool_]:
        """The clusters whose nearest may be another, for which a part found nearly the same gap."""
        gaps, error_bound = self.extremes.gaps, self.extremes.error_bound
        return (self.rivals < gaps * (1 + error_bound)) & (gaps > 0) & (error_bound > 0)

    def __sizeof__(self) -> int:
        lines = (
            len(each.means[0].least) * (4 * len(each.means) + len(each.unfinished))
            for each in self.rows.values()
        )
        return 8 * (sum(lines) + 6 * len(self.rivals))


def walk_two_blocks(first: Block, second: Block, common: Common) -> Findings:
    """All pairs with a row in each. For a block and itself, those inside it."""
    blocks = [first] if first.number == second.number else [first, second]
    values, rows = (np.concatenate([getattr(block, name) for block in blocks]) for name in ("values", "rows"))
    clusters = np.concatenate([block.clusters for block in blocks], axis=1)
    partitions = {at: encode_labels(line, NOISE) for at, line in enumerate(clusters) if (line != NOISE).any()}
    part = Part(len(first.rows) if len(blocks) == 2 else None, common.spanning)
    wanted = replace(
        common.wanted, other_means=common.wanted.other_means or (common.wanted.own_sums and len(blocks) == 2)
    )

    def walk(backend: Backend, points: Points) -> tuple[str, list[PairSummary]]:
        found = walk_pairs(backend, points, list(partitions.values()), wanted, lambda share: None, part)
        return backend.name, [replace(each, means=each.means.moved(on_host)) for each in found]

    backend, summaries = common.setting.run(values, rows, walk)
    found = Findings.blank(backend, len(common.sizes))
    by_labeling = dict(zip(partitions, zip(partitions.values(), summaries, strict=True), strict=True))
    for partition, summary in by_labeling.values():
        _note(found, partition.labels, summary.extremes, summary.squares)
    for block, other, start in [(first, second, 0), (second, first, len(first.rows))][
        : len(blocks) * wanted.own_sums
    ]:
        found.rows[block.number] = _of_block(block, other, start, by_labeling, common)
    return found


def _note(found: Findings, clusters: Integers, extremes: Extremes, squares: Floats) -> None:
    """`clusters` are the common numbers of those that the new findings are about."""
    apart = extremes.gaps < np.inf
    some, nearest, gaps = clusters[apart], clusters[extremes.nearest[apart]], extremes.gaps[apart]
    old = found.extremes
    losers = np.where(nearest == old.nearest[some], np.inf, np.maximum(gaps, old.gaps[some]))
    found.rivals[some] = np.minimum(found.rivals[some], losers)
    old.error_bound = max(old.error_bound, extremes.error_bound)
    old.note_inside(clusters, extremes.diameters)
    old.note_outside(some, nearest, gaps)
    found.squares[:, clusters] += squares


def _of_block(
    block: Block,
    other: Block,
    start: int,
    by_labeling: dict[int, tuple[Partition, PairSummary]],
    common: Common,
) -> BlockSums:
    n = len(block.rows)
    found = BlockSums([_tally(n).finish(0) for _ in block.clusters], {})
    for labeling, (partition, summary) in by_labeling.items():
        members = partition.rows_of(np.arange(partition.n)) - start
        ours, means = (members >= 0) & (members < n), summary.means
        rows, codes = members[ours], partition.labels - common.firsts[labeling]
        target = found.means[labeling] = replace(found.means[labeling], error_bound=means.error_bound)
        target.own_sums[rows], target.least[rows] = means.own_sums[ours], means.least[ours]
        if common.wanted.runner_up:
            target.second[rows], target.runner_up[rows] = means.second[ours], codes[means.runner_up[ours]]
        spanning = partition.labels[np.isin(partition.labels, common.spanning)].tolist()
        for cluster, line in zip(spanning, means.unfinished, strict=True):
            if covered := int(np.count_nonzero(other.clusters[labeling] == cluster)):
                sums, own = np.zeros(n), np.flatnonzero(block.clusters[labeling] == cluster)
                sums[rows] = line[ours]
                code = cluster - int(common.firsts[labeling])
                found.unfinished[cluster] = Unfinished(
                    sums, covered, int(common.sizes[cluster]), labeling, code, own
                )
    return found


_tally = partial(RowTally, NumpyBackend(1, threadable=False), ranked=True)


def merge_clusters(*parts: Findings) -> Findings:
    """Leaves the rows out."""
    count = parts[0].squares.shape[1]
    merged = Findings.blank(min(part.backend for part in parts), count)  # cupy, if any
    for part in parts:
        _note(merged, np.arange(count), part.extremes, part.squares)
        np.minimum(merged.rivals, part.rivals, out=merged.rivals)
    return merged


def merge_rows(block: int, *parts: Findings) -> Findings:
    """Keeps just this block's rows."""
    sums = [part.rows[block] for part in parts]
    tallies, unfinished = [_tally(len(means.least)) for means in sums[0].means], dict[int, Unfinished]()
    for each in sums:
        for tally, means in zip(tallies, each.means, strict=True):
            tally.absorb(means)
        for cluster, new in each.unfinished.items():
            old = unfinished.get(cluster)
            unfinished[cluster] = (
                new
                if old is None
                else replace(new, sums=old.sums + new.sums, covered=old.covered + new.covered)
            )
    for cluster in [cluster for cluster, line in unfinished.items() if line.covered == line.size]:
        line = unfinished.pop(cluster)
        own = np.zeros_like(line.own), line.own
        tallies[line.labeling].offer(
            slice(None), line.sums[None], np.array([line.size]), np.array([line.code]), own
        )
    error_bound = max(means.error_bound for each in sums for means in each.means)
    merged = BlockSums([tally.finish(error_bound) for tally in tallies], unfinished)
    return replace(Findings.blank(parts[0].backend, 0), rows={block: merged})
