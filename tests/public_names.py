"""All that users can import, and the classes that they get as parts of results."""

import gpu_clustereval as ce
from gpu_clustereval.analysis.scorer import Scorer
from gpu_clustereval.results.advice.separation import Separation
from gpu_clustereval.results.scores import Columns
from gpu_clustereval.statistics.merit import MeritTerms
from gpu_clustereval.statistics.plan import Plan

NAMES = [*(getattr(ce, name) for name in ce.__all__), Columns, MeritTerms, Plan, Scorer, Separation]
