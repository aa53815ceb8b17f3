"""The first steps of both `score` and `explore`."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields
from typing import Any

from scipy.sparse import issparse

from ..files.formats.text.headers import Hints
from ..files.load import Loaded, Sources
from ..inputs import Metric, resolve_metric
from ..inputs.data.scaling import check_scalable, standardised
from ..support import RowsError
from .degrees import to_radians
from .options import Options
from .output import say


def take_fields(kind: Any, given: dict[str, Any]) -> dict[str, Any]:
    return {each.name: given[each.name] for each in fields(kind) if each.name in given}


def read_options(given: dict[str, Any]) -> tuple[Options, Sources]:
    hints = Hints(**take_fields(Hints, given))
    return Options(**take_fields(Options, given)), Sources(**take_fields(Sources, given), hints=hints)


def read_metric(options: Options) -> Metric:
    metric = resolve_metric(options.metric, options.metric_params)
    if options.scale:
        check_scalable(metric)
    return metric


def prepare(loaded: Loaded, metric: Metric, options: Options) -> None:
    """Brings the values into the units that are scored, and says what was read."""
    if metric.name == "haversine":
        to_radians(loaded)
    if options.scale:
        loaded.values = standardised(loaded.values, metric, loaded.weights)
        centred = "" if issparse(loaded.values) else "mean 0 and "
        weighted = ", by weight" if loaded.weights else ""
        loaded.notes.append(f"Scaled: each feature to {centred}standard deviation 1{weighted}")
    for note in loaded.notes:
        say(note, err=True)


@contextmanager
def naming_rows_by_id(loaded: Loaded) -> Iterator[None]:
    try:
        yield
    except RowsError as error:
        if not (ids := loaded.ids):
            raise
        raise ValueError(error.naming(lambda row: repr(ids.text[row].as_py()))) from None
