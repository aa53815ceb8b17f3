"""The pick in plain words: why it won, and how far to trust it."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass

from ..indices.catalogue import CATALOGUE
from ..support.notices import counted
from .cautions import find_cautions
from .picking import FALLBACK_INDEX, Candidates, Pick
from .printing import shorten
from .series import Params
from .strength import Strength, strength_of

CLOSE_IN_A_RANGE = 0.01  # for an index from -1 or 0 to 1
CLOSE_SHARE = 0.02  # of the winner's score, for any other
LONGEST_NAME = 80
MOST_NAMED = 3


@dataclass(frozen=True)
class Verdict:
    """Which labeling is best, why, and how far to trust that. It prints as sentences.

    Attributes
    ----------
    name : the winner, as `best` gives it.
    index : the index that picked it.
    scores : that index for each labeling in the running, the best first.
    ties : later labelings with the very same score.
    runner_up : the best of the others, or None.
    too_close : whether the runner-up's score is too close to tell the two apart.
    strength : "strong", "moderate" or "weak", or None if the scores at hand cannot tell.
    sentences : the reason, and then what else there is to say about the pick.
    cautions : reasons to doubt it.
    """

    name: Hashable
    index: str
    scores: dict[Hashable, float]
    ties: list[Hashable]
    runner_up: Hashable | None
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
    strength = strength_of(candidates[pick.name])
    sentences = [_reason(candidates, pick, rivals), *_remarks(pick, rivals * too_close)]
    if strength == "weak":
        sentences.append("Even the best shows little structure: data without any groups can score as well.")
    cautions = [*find_cautions(candidates, params, pick), *data_cautions]
    runner_up = rivals[0] if rivals else None
    return Verdict(
        pick.name, pick.index, pick.scores, pick.ties, runner_up, too_close, strength, sentences, cautions
    )


def quoted(name: Hashable) -> str:
    return f'"{shorten(name, LONGEST_NAME, "...")}"'


def _is_close(pick: Pick, rival: Hashable) -> bool:
    top = pick.scores[pick.name]
    margin = CLOSE_IN_A_RANGE if CATALOGUE[pick.index].bounds[1] == 1 else CLOSE_SHARE * abs(top)
    return abs(top - pick.scores[rival]) < margin


def _reason(candidates: Candidates, pick: Pick, rivals: list[Hashable]) -> str:
    winner = f"{quoted(pick.name)}, with {counted(candidates[pick.name].n_clusters, 'cluster')},"
    if not rivals:
        if len(candidates) == 1:
            return f"{winner} is the only clustering that was scored."
        return f"{winner} has no rival: the others score the same, or are out of the running."
    if pick.index in ("silhouette", FALLBACK_INDEX):
        merit = "its rows fit their own clusters better than those of"
    else:
        merit = f"it has a better {pick.index.replace('_', ' ')} score than"
    return f"{winner} is best because {merit} the runner-up, {quoted(rivals[0])}."


def _remarks(pick: Pick, close: list[Hashable]) -> Iterator[str]:
    if pick.ties:
        yield f"It ties with {_some(pick.ties)}, and is named because it came first."
    if pick.passed_over:
        yield f"A tiny cluster rules out {_some(pick.passed_over)}, which scored higher."
    for rival in close:
        yield f"The lead over {quoted(rival)} is too close to call."


def _some(names: list[Hashable]) -> str:
    *shown, last = map(quoted, names[:MOST_NAMED])
    if len(names) > MOST_NAMED:
        last = counted(len(names) - len(shown), "other")
    return f"{', '.join(shown)} and {last}" if shown else last
