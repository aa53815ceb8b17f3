"""Tables for terminals, and HTML from templates. Their libraries load on first use."""

import textwrap
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any

from ...support import counted, printable

WIDTH = 80
GAP = "  "
MAX_LINES = 100  # of a printed table


def text_table(rows: Iterable[Sequence[str]], names: int = 1, remarks: Iterable[str] | None = None) -> str:
    """The first `names` columns align left and the others right. Each row's remark wraps beside it."""
    from tabulate import tabulate

    lines = tabulate(
        rows,
        tablefmt="plain",
        disable_numparse=True,
        preserve_whitespace=True,  # a padded title sets its column's least width
        colglobalalign="right",
        colalign=["left"] * names,
    ).split("\n")
    if remarks is None:
        return "\n".join(lines)
    margin = " " * max(map(len, lines)) + GAP
    return "\n".join(
        textwrap.fill(remark, WIDTH, initial_indent=line.ljust(len(margin)), subsequent_indent=margin) or line
        for line, remark in zip(lines, remarks, strict=True)
    )


def left_unprinted(n_lines: int, where: str) -> str:
    """What follows a table that was cut at MAX_LINES."""
    return f"\nThese are the first {MAX_LINES} of {n_lines:,} lines. {where}" if n_lines > MAX_LINES else ""


def first_names(names: Sequence[object], most: int = 20) -> str:
    """Joined by semicolons, since a labeling's name may hold commas."""
    shown = "; ".join(printable(str(name)) for name in names[:most])
    return f"{shown}; and {len(names) - most:,} more" if len(names) > most else shown


def shorten(value: object, most: int = 18, mark: str = "…") -> str:
    """Cut in the middle, since long names often differ only at the end."""
    text, kept = printable(str(value)), most - len(mark)
    return text if len(text) <= most else text[: kept // 2] + mark + text[-kept // 2 :]


def percent(share: float) -> str:
    """Never rounds a part to all or nothing."""
    return f"{min(max(share, 0.001), 0.999) if 0 < share < 1 else share:.1%}".replace(".0%", "%")


def whole_percent(share: float) -> str:
    """For prose. It keeps a decimal only next to all and nothing."""
    if 0 < share < 0.0005:
        return "under 0.1%"
    return f"{share:.0%}" if 0.01 <= share <= 0.99 else percent(share)


@cache
def templates(package: str) -> Any:
    """Those in the package's folder `templates`. They escape every value, control characters too."""
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(package),
        autoescape=True,
        finalize=lambda value: value if hasattr(value, "__html__") else printable(str(value)),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(counted=counted, percent=percent, thousands="{:,}".format)
    return environment
