"""The pick in plain words: why it won, and how far to trust it."""

import math
from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from ...indices.catalogue import CATALOGUE
from ...indices.external.catalogue import EXTERNAL
from ...indices.internal.merit import merit_of
from ...support import counted
from ..evaluation import Evaluation
from ..text.printing import shorten
from .cautions import Params, find_cautions
from .finer import best_finer
from .picking import DEFAULT_INDEX, FALLBACK_INDEX, Candidates, Pick, pick_by
from .separation import Strength

CLOSE_IN_A_RANGE = 0.01  # for an index with bounds
CLOSE_MERIT = 0.02
CLOSE_SHARE = 0.02  # of the winner's score, for any other
LONGEST_NAME = 80
MAX_NAMED = 3
FEWER_ROWS = 0.1  # a difference in coverage that is reason enough

GAPS = "its clusters follow the gaps in the data better than those of {}"
PATHS = "its rows are better connected to their own cluster than those of {}"
FIT = "its rows fit their clusters better than those of {}"
LINKS = "its clusters lose fewer near neighbours to each other, on average, than those of {}"
STRAYS = "a smaller share of its clusters are mere handfuls of rows than of {}"
FINER = "it tells more clusters apart than {}"
NEIGHBOURHOODS = "it keeps more near neighbours together, beyond chance, than {}"


@dataclass(frozen=True)
class Verdict:
    """The result of `Comparison.verdict`: which labeling is best and why. It prints as its `sentences`.

    Attributes
    ----------
    name : hashable
        The winner, as `best` gives it.
    index : str
        The index that picked it.
    reason : str
        One sentence that names its main advantage over the runner-up.
    scores : dict
        The score of each labeling in the running, the best first.
    ties : list
        The later labelings with the very same score as the winner.
    runner_up : hashable or None
        The best of the others.
    too_close : bool
        Whether the runner-up is within 0.02 of the winner's merit. For another index the margin is 0.01, or
        2% if it has no upper bound.
    finer : hashable or None
        The best labeling with at least 1.5 times as many clusters, not counting tiny ones that are not apart.
        Look at it too, since merit errs towards too few.
    strength : {"strong", "moderate", "weak"} or None
        How far apart the winner's clusters are, as in its `separation`. None without merit, or if the rows
        are too few to tell.
    little_structure : bool
        Whether `strength` is "weak".
    sentences : list of str
        The reason, and then what else there is to say about the pick.
    cautions : list of str
        The reasons to doubt it, as from `Comparison.cautions`.

    Examples
    --------
    >>> import gpu_clustereval as ce
    >>> X = [[0], [1], [2], [10], [11], [12]]
    >>> verdict = ce.compare(X, {"halves": [0, 0, 0, 1, 1, 1], "pairs": [0, 0, 1, 1, 2, 2]}).verdict()
    >>> verdict.name, verdict.runner_up, verdict.too_close
    ('halves', 'pairs', False)
    """

    name: Hashable
    index: str
    scores: dict[Hashable, float]
    ties: list[Hashable]
    runner_up: Hashable | None
    finer: Hashable | None
    too_close: bool
    strength: Strength | None
    sentences: list[str]
    cautions: list[str]

    @property
    def reason(self) -> str:
        return self.sentences[0]

    @property
    def little_structure(self) -> bool:
        return self.strength == "weak"

    def __str__(self) -> str:
        return " ".join(self.sentences)


def reach_verdict(
    candidates: Candidates, params: Params, pick: Pick, data_cautions: Sequence[str] = ()
) -> Verdict:
    rivals = [name for name in pick.scores if name != pick.name and name not in pick.ties][:1]
    too_close = any(_is_close(pick, rival) for rival in rivals)
    separation = candidates[pick.name].separation
    sentences = [_reason(candidates, pick, rivals), *_remarks(pick, rivals if too_close else [])]
    if separation:
        sentences.append(str(separation))
    if pick.index == DEFAULT_INDEX and (terms := candidates[pick.name].merit) and terms.sample_rows:
        sentences.append(f"This rests on a fixed random sample of {terms.sample_rows:,} rows.")
    cautions = [*find_cautions(candidates, params, pick), *data_cautions]
    return Verdict(
        name=pick.name,
        index=pick.index,
        scores=pick.scores,
        ties=pick.ties,
        runner_up=rivals[0] if rivals else None,
        finer=best_finer(candidates, pick),
        too_close=too_close,
        strength=separation.strength if separation else None,
        sentences=sentences,
        cautions=cautions,
    )


def truth_sentence(candidates: Candidates) -> str:
    """Which of several labelings agrees best with the true labels, if those were given."""
    indices = [name for name in next(iter(candidates.values())) if name in EXTERNAL]
    if len(candidates) == 1 or not indices:
        return ""
    with suppress(ValueError):  # it is undefined for all
        pick = pick_by(candidates, "adjusted_rand" if "adjusted_rand" in indices else indices[0])
        names = _some([pick.name, *pick.ties])
        return f"Agrees best with the true labels: {names} ({pick.index} {pick.scores[pick.name]:.3g})."
    return ""


def quoted(name: Hashable) -> str:
    return f'"{shorten(name, LONGEST_NAME, "...")}"'


def _is_close(pick: Pick, rival: Hashable) -> bool:
    top = pick.scores[pick.name]
    index = EXTERNAL[pick.index] if pick.index in EXTERNAL else CATALOGUE[pick.index]
    margin = CLOSE_IN_A_RANGE if math.isfinite(index.bounds[1]) else CLOSE_SHARE * abs(top)
    return abs(top - pick.scores[rival]) < (CLOSE_MERIT if pick.index == DEFAULT_INDEX else margin)


def _reason(candidates: Candidates, pick: Pick, rivals: list[Hashable]) -> str:
    winner = quoted(pick.name)
    if len(candidates) == 1:
        return f"{winner} is the only clustering that was scored."
    if not rivals:
        return f"{winner} has no rival, since the others score the same or are out of the running."
    advantage = _advantage(pick.index, candidates[pick.name], candidates[rivals[0]])
    return f"{winner} is best because {advantage.format(f'the runner-up, {quoted(rivals[0])}')}."


def _advantage(index: str, winner: Evaluation, rival: Evaluation) -> str:
    """For `merit`, the term in which the rival's value would cost the winner most."""
    ours, theirs = winner.merit, rival.merit
    if index != DEFAULT_INDEX or ours is None or theirs is None:
        fits = index in ("silhouette", FALLBACK_INDEX)
        return FIT if fits else f"it has a better {index.replace('_', ' ')} score than {{}}"
    if ours.coverage and not theirs.coverage:
        return "{}, only splits off a few rows"
    if winner.coverage - rival.coverage > FEWER_ROWS:
        return "it finds a cluster for more rows than {}"
    more = winner.n_clusters > rival.n_clusters
    has_gaps = winner.separation and winner.separation.strength == "strong"
    swapped = {
        GAPS if has_gaps else PATHS: replace(ours, gap=theirs.gap),
        FIT: replace(ours, silhouette=theirs.silhouette, path_silhouette=theirs.path_silhouette),
        LINKS: replace(ours, leak=theirs.leak),
        STRAYS: replace(ours, strays=theirs.strays),
        FINER if more and has_gaps else NEIGHBOURHOODS: replace(ours, modularity=theirs.modularity),
    }
    return min(swapped, key=lambda words: merit_of(swapped[words]))


def _remarks(pick: Pick, close: list[Hashable]) -> Iterator[str]:
    if pick.ties:
        yield f"It ties with {_some(pick.ties)}, and is named because it came first."
    if pick.passed_over:
        yield f"A tiny cluster rules out {_some(pick.passed_over)}, which scored higher."
    for rival in close:
        yield f"The lead over {quoted(rival)} is too close to call."


def _some(names: list[Hashable]) -> str:
    *shown, last = map(quoted, names[:MAX_NAMED])
    if len(names) > MAX_NAMED:
        last = counted(len(names) - len(shown), "other")
    return f"{', '.join(shown)} and {last}" if shown else last
