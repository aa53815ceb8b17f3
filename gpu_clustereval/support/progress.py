"""A progress bar that stays away from short jobs."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeAlias

Advance: TypeAlias = Callable[[float], None]  # takes the share of the job that was just finished

QUIET_SECONDS = 2.0
LONG_SECONDS = 180.0
ESTIMATE_HINT = "or try estimate_silhouette (--estimate)"


def part_of(advance: Advance, share: float) -> Advance:
    """For a step that makes up this share of the job."""
    return lambda part: advance(part * share)


@contextmanager
def progress_bar(show: bool | None, description: str = "pairs", hint: str = "") -> Iterator[Advance]:
    """Show a bar at once (True), never (False), or after a while if someone is watching (None).

    The hint joins it once the job promises to be long.
    """
    watched = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    due = time.monotonic() + (0 if show else QUIET_SECONDS)
    bar = None
    done = 0.0
    shown_at = done_by_then = 0.0  # the pace is taken from here, since getting ready is not part of it

    def advance(share: float) -> None:
        nonlocal bar, done, hint, shown_at, done_by_then
        done = min(1.0, done + share)
        if bar is not None:
            bar.update(done - bar.n)
            elapsed = time.monotonic() - shown_at
            if hint and elapsed >= QUIET_SECONDS and elapsed > LONG_SECONDS * (done - done_by_then):
                bar.set_postfix_str(hint)
                hint = ""
        elif (watched if show is None else show) and time.monotonic() >= due:
            from tqdm import tqdm

            bar = tqdm(
                total=1.0,
                initial=done,
                desc=description,
                bar_format="{l_bar}{bar}| {remaining} left{postfix}",
                leave=False,
            )
            shown_at, done_by_then = time.monotonic(), done

    try:
        yield advance
    finally:
        if bar is not None:
            bar.close()
