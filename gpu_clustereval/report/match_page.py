"""The report of a match: one HTML page that needs no other file."""

from collections.abc import Sequence

from ..results.match import Match
from ..results.text.match import change_cells, largest_changes, match_sentences
from ..support import printable
from .figures import flow_figures
from .page import LONGEST_NAME, as_sentences, report_templates
from .wording import Noun

MAX_CHANGES = 100


def render_match(match: Match, title: str | None, notes: Sequence[str], rows_are: str) -> str:
    noun, changed = Noun.of(rows_are), largest_changes(match)
    return (
        report_templates()
        .get_template("match.html")
        .render(
            title=printable(title or "What changed between two clusterings"),
            noun=noun,
            worded=lambda sentence: noun.put_into(sentence, ()),
            match=match,
            sentences=match_sentences(match),
            flow_figures=flow_figures(match),
            cells=change_cells(match, changed[:MAX_CHANGES], LONGEST_NAME),
            n_changes=len(changed),
            notes=as_sentences(notes),
        )
    )
