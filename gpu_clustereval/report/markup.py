"""HTML from text. Every string is escaped, unless it was made here."""

import html
from collections.abc import Collection, Iterable, Sequence

from ..support.notices import printable


class Html(str):
    """Markup, as opposed to text."""


def join(parts: Iterable[str]) -> Html:
    return Html("".join(part if isinstance(part, Html) else html.escape(printable(part)) for part in parts))


def tag(name: str, /, *children: str, **attributes: str) -> Html:
    """A trailing underscore is dropped from an attribute's name, as in class_."""
    listed = "".join(
        f' {key.rstrip("_")}="{html.escape(printable(text))}"' for key, text in attributes.items()
    )
    ending = "" if name in ("img", "meta") else f"{join(children)}</{name}>"
    return Html(f"<{name}{listed}>{ending}")


def bullets(items: Iterable[str]) -> Html:
    return tag("ul", *(tag("li", item) for item in items))


def table(
    titles: Sequence[str],
    rows: Iterable[Sequence[str]],
    prose: Collection[int] = (),
    picked: int | None = None,
) -> Html:
    """The first cell names its row. `prose` numbers the columns of words, and `picked` a row to stress."""

    def line(cells: Sequence[str], name: str, **attributes: str) -> Html:
        rest = (
            tag(name, cell, class_="prose") if column in prose else tag(name, cell)
            for column, cell in enumerate(cells[1:], 1)
        )
        return tag("tr", tag("th", cells[0]), *rest, **attributes)

    body = (
        line(cells, "td", class_="picked") if at == picked else line(cells, "td")
        for at, cells in enumerate(rows)
    )
    whole = tag("table", tag("thead", line(titles, "th")), tag("tbody", *body))
    return tag("div", whole, class_="scroll", tabindex="0")
