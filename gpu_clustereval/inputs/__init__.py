"""Checks and encodes what the user passes, once.

Later layers see only *members*: the rows that are not noise, numbered from 0 in the user's order.
"""

from .data.matrices import DistanceMatrix
from .data.numbers import as_numbers
from .data.points import Points
from .data.protocol import Data
from .data.source import Source
from .interop.anndata import Selection
from .interop.dlpack import borrow
from .labels.encoding import encode_labels
from .labels.joint import NOISE, JointLabelings
from .labels.partition import Partition
from .labels.weights import Weights, read_weights
from .metrics.catalogue import TIE, Metric, resolve_metric
