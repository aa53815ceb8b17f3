"""What describes the clusters in the command's report and workbook."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from ..files.anndata_files import Genes, find_genes
from ..files.descriptions import ColumnGroup
from ..files.loading import Loaded, Sources
from ..files.table import list_names
from ..inputs.descriptors import Descriptor, read_descriptors
from ..inputs.metrics import Metric
from .options import Options

GENES = "X"
MOST_GENE_BYTES = 10**9  # that are read unasked


class Description:
    """Made before the values are scaled. It raises for a slip in the options, and reads the rest later."""

    def __init__(self, loaded: Loaded, sources: Sources, options: Options, metric: Metric):
        self._values, self._decimal = loaded.values, sources.hints.decimal
        self._has_features = not metric.precomputed
        self._words = loaded.features if metric.name == "hamming" else None  # their codes would say nothing
        self._names: Sequence[str] | None = list(loaded.feature_names) or None
        self._genes: Genes | None = None
        genes = (
            find_genes(sources.data, sources.hints.use) if sources.data.suffix.lower() == ".h5ad" else None
        )
        if options.names:
            self._names = _read_names(options.names, sources, loaded, metric)
        elif genes and genes.scored:
            self._names = genes.names[: sources.dims]
        wanted = options.describe
        if genes and not genes.scored:
            if GENES in (wanted or ()) or (wanted is None and genes.n_bytes <= MOST_GENE_BYTES):
                self._genes = genes
            elif wanted is None:
                loaded.notes.append(
                    f"The genes take long to read. To describe by them, add --describe {GENES}"
                )
            wanted = wanted and [name for name in wanted if name != GENES]
        unwanted = [*sources.ignore, *",".join(sources.ignore).split(",")]
        self._spare = (
            [each.without(unwanted) for each in loaded.spare]
            if wanted is None
            else _named(loaded.spare, wanted)
        )
        self._named = wanted is not None
        sources_named = [*sources.labels, sources.truth or ""]
        self._taken = [
            *loaded.feature_names,
            *loaded.labelings,
            *(each.rpartition(":")[2] for each in sources_named),
        ]

    def __iter__(self) -> Iterator[Descriptor]:
        if self._words:
            yield from self._words.read(self._decimal, scored=True)
        elif self._has_features:
            yield from read_descriptors(self._values, self._names)
        if self._genes:
            yield from read_descriptors(self._genes.values, self._genes.names, scored=False)
        seen = set(self._taken)
        for group in self._spare:  # a file of labels may repeat the data's columns, or be named twice
            group = replace(group, columns=[each for each in group.columns if each.name not in seen])
            seen |= {each.name for each in group.columns}
            yield from (group if self._named else group.telling()).read(self._decimal, scored=False)


def _named(spare: list[ColumnGroup], patterns: Sequence[str]) -> list[ColumnGroup]:
    for pattern in patterns:
        if not any(group.named([pattern]).columns for group in spare):
            known = list_names([column for group in spare for column in group.columns]) or "none"
            raise ValueError(
                f"--describe {pattern} names none of the columns beside the features and labels: {known}."
            )
    return [group.named(patterns) for group in spare]


def _read_names(path: Path, sources: Sources, loaded: Loaded, metric: Metric) -> list[str]:
    if metric.precomputed or loaded.feature_names or loaded.values.ndim != 2:
        raise ValueError("--names is for a matrix of points whose columns have no names. Leave it out.")
    names = path.read_text(sources.hints.encoding or "utf-8-sig", "replace").rstrip("\n").split("\n")
    if len(names := names[: sources.dims]) != (count := loaded.values.shape[1]):
        raise ValueError(
            f"The data has {count:,} columns, but {path} has {len(names):,} lines. Give one for each."
        )
    return names
