"""Point out the columns that were left out on a guess."""

import re

import numpy as np

from .columns import ID_NAME, LABELING_NAME, SAMPLED_CELLS, Choice, words_of
from .table import Column, list_names, matching

_AMOUNT = r"[+-]?\d[\d.,' ]*"
_WITH_UNIT = rf"[+-]?\p{{Sc}} ?{_AMOUNT}|{_AMOUNT}\pZ?[\p{{Sc}}\pL%‰°/²³]{{1,5}}"


def doubt_left_out(choice: Choice) -> list[str]:
    cautions = []
    for reason, columns in choice.left_out.items():
        if guessed := [column for column in columns if _is_guess(column, reason)]:
            cautions.append(
                f"Left out as {reason}, which is a guess: {list_names(guessed)}. "
                "If those are measurements, list the features with --features."
            )
    if with_units := list(filter(_has_unit, choice.left_out.get("text", []))):
        cautions.append(
            f"Left out, though they hold numbers with a unit: {list_names(with_units)}. "
            "To use them as features, delete the units."
        )
    return cautions


def _is_guess(column: Column, reason: str) -> bool:
    if reason == "another labeling":  # with other words in its name, as in hours_per_class
        return re.search(r"[^\W\d_]", LABELING_NAME.sub("", words_of(column.name))) is not None
    if reason == "a row counter" and (values := column.numbers) is not None:  # or years, or ranks
        return values[0] not in (0, 1) or bool((np.diff(values) != 1).any())
    return reason == "an id" and not ID_NAME.fullmatch(column.name)


def _has_unit(column: Column) -> bool:
    head = column.head(SAMPLED_CELLS)
    return bool(2 * np.count_nonzero(matching(head.text, _WITH_UNIT)) > np.count_nonzero(~head.missing))
