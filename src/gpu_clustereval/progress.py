"""A progress bar that stays away from short jobs."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeAlias

Advance: TypeAlias = Callable[[float], None]  # takes the share of the job that was just finished

QUIET_SECONDS = 2.0


def part_of(advance: Advance, share: float) -> Advance:
    """For a step that makes up this share of the job."""
    return lambda part: advance(part * share)


@contextmanager
def progress_bar(show: bool | None, description: str = "pairs") -> Iterator[Advance]:
    """Show a bar at once (True), never (False), or after a while if someone is watching (None)."""
    watched = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    due = time.monotonic() + (0 if show else QUIET_SECONDS)
    bar = None
    done = 0.0

    def advance(share: float) -> None:
        nonlocal bar, done
        done = min(1.0, done + share)
        if bar is not None:
            bar.update(done - bar.n)
        elif (watched if show is None else show) and time.monotonic() >= due:
            from tqdm import tqdm

            bar = tqdm(
                total=1.0,
                initial=done,
                desc=description,
                bar_format="{l_bar}{bar}| {remaining} left",
                leave=False,
            )

    try:
        yield advance
    finally:
        if bar is not None:
            bar.close()
