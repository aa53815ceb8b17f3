"""An evaluation's labels as cluster numbers again."""

import numpy as np

from ..inputs import Partition, encode_labels
from ..support import Integers
from .evaluation import Evaluation


def partition_of(result: Evaluation) -> Partition:
    labels, clusters = result.rows["label"], result.clusters
    members = np.delete(np.arange(len(labels)), result.noise_rows) if len(result.noise_rows) else None
    codes = cluster_numbers(result, "label")
    return Partition(clusters["label"], codes, np.bincount(codes), labels, members, result.weights)


def cluster_numbers(result: Evaluation, column: str) -> Integers:
    """For each row that is not noise, the cluster that this column of `rows` names."""
    if not result.n_clusters:
        return np.empty(0, np.intp)
    named = encode_labels(np.delete(result.rows[column], result.noise_rows), None)
    places = {label: place for place, label in enumerate(result.clusters["label"].tolist())}
    return np.array([places[label] for label in named.labels.tolist()], np.intp)[named.codes]
