"""What describes the clusters in the command's report and workbook."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from ..files.columns.descriptions import ColumnGroup
from ..files.formats.anndata import Genes, find_genes
from ..files.load import Loaded, Sources
from ..files.table import list_names
from ..inputs import Metric
from ..inputs.tables.descriptors import Descriptor, Skipped, read_descriptors
from .options import Options

GENES = "X"
MAX_GENE_BYTES = 10**9  # that are read unasked


class Description:
    """Made before the values are scaled. It raises for a slip in the options, and reads the rest later."""

    def __init__(self, loaded: Loaded, sources: Sources, options: Options, metric: Metric):
        self._values = None if metric.precomputed else loaded.values
        self._words = loaded.features if metric.name == "hamming" else None  # their codes would say nothing
        self._decimal, self._all_named = sources.hints.decimal, options.describe is not None
        is_anndata = sources.data.suffix.lower() == ".h5ad"
        genes = find_genes(sources.data, sources.hints.use) if is_anndata else None
        self._names = list(loaded.feature_names) or None
        if options.names:
            self._names = _read_names(options.names, sources, loaded, metric)
        elif genes and genes.scored:
            self._names = genes.names[: sources.dims]
        self._genes, wanted = None, options.describe
        if genes and not genes.scored:
            self._genes = genes if _wants_genes(genes, wanted, loaded) else None
            wanted = wanted and [name for name in wanted if name != GENES]
        self._spare = list(_spare_columns(loaded, sources, wanted))

    def __iter__(self) -> Iterator[Descriptor]:
        if self._words:
            yield from self._words.read(self._decimal, scored=True)
        elif self._values is not None:
            yield from read_descriptors(self._values, self._names)
        if self._genes:
            try:
                yield from read_descriptors(self._genes.values, self._genes.names, scored=False)
            except ValueError as error:  # the scores did without them
                yield Skipped(GENES, str(error))
        for group in self._spare:
            yield from (group if self._all_named else group.telling()).read(self._decimal, scored=False)


def _wants_genes(genes: Genes, wanted: Sequence[str] | None, loaded: Loaded) -> bool:
    if wanted is None and genes.n_bytes > MAX_GENE_BYTES:
        loaded.notes.append(f"The genes take long to read. To describe by them, add --describe {GENES}")
        return False
    return wanted is None or GENES in wanted


def _spare_columns(loaded: Loaded, sources: Sources, wanted: Sequence[str] | None) -> Iterator[ColumnGroup]:
    """Each name once, since a file of labels may repeat the data's columns, or be named twice."""
    for pattern in wanted or ():
        if not any(group.named([pattern]).columns for group in loaded.spare):
            known = list_names([column for group in loaded.spare for column in group.columns]) or "none"
            raise ValueError(
                f"--describe {pattern} names none of the columns beside the features and labels: {known}."
            )
    ignored = [*sources.ignore, *",".join(sources.ignore).split(",")]
    labels = [each.rpartition(":")[2] for each in (*loaded.labelings, sources.truth or "")]
    seen = {*loaded.feature_names, *labels}
    for group in loaded.spare:
        chosen = (group.without(ignored) if wanted is None else group.named(wanted)).columns
        yield replace(group, columns=[column for column in chosen if column.name not in seen])
        seen |= {column.name for column in chosen}


def _read_names(path: Path, sources: Sources, loaded: Loaded, metric: Metric) -> list[str]:
    if metric.precomputed or loaded.feature_names or loaded.values.ndim != 2:
        raise ValueError("--names is for a matrix of points whose columns have no names. Leave it out.")
    names = path.read_text(sources.hints.encoding or "utf-8-sig", "replace").rstrip("\n").split("\n")
    if len(names := names[: sources.dims]) != (count := loaded.values.shape[1]):
        raise ValueError(
            f"The data has {count:,} columns, but {path} has {len(names):,} lines. Give one for each."
        )
    return names
