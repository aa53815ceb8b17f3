"""--require: bounds on figures, with an exit status of its own."""

import math
import operator
import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

import click

from ..indices.catalogue import suggest
from ..results.text.findings import for_json
from ..support import printable

UNMET = 3  # Click has 1 for an error, and 2 for a slip in the options
SIGNS = {">=": operator.ge, "<=": operator.le, "==": operator.eq, ">": operator.gt, "<": operator.lt}


class Requirement(NamedTuple):
    name: str
    sign: str
    bound: float

    @staticmethod
    def of(text: str, known: Collection[str]) -> "Requirement":
        found = re.fullmatch(
            rf"(\w+) *({'|'.join(SIGNS)}) *([+-]?([0-9]+\.?[0-9]*|\.[0-9]+)(e[+-]?[0-9]+)?)", text.casefold()
        )
        if not found:
            raise click.BadParameter(
                f"It takes a name, one of {' '.join(SIGNS)} and a number, in quotes, "
                f"as in 'coverage>=0.8', not {text!r}."
            )
        if found[1] not in known:
            raise click.BadParameter(
                f"This command has no figure named {found[1]!r}. {suggest(found[1], known)}"
            )
        return Requirement(found[1], found[2], float(found[3]))

    def is_met_by(self, value: float) -> bool:
        """NaN meets none."""
        return bool(SIGNS[self.sign](value, self.bound))

    def spell(self, value: float) -> str:
        """Rounded, unless that would seem to contradict the outcome."""
        if math.isnan(value):
            return "undefined"
        rounded = f"{value:.6g}"
        return rounded if self.is_met_by(float(rounded)) == self.is_met_by(value) else str(value)

    def __str__(self) -> str:
        return f"{self.name}{self.sign}{self.bound}".removesuffix(".0")


class Outcome(NamedTuple):
    requirements: Sequence[Requirement]
    figures: Mapping[str, float]
    whose: str = ""  # the labeling that they are of

    def as_dict(self) -> dict[str, Any]:
        """Empty without requirements."""
        records = [
            {
                "rule": str(each),
                "value": for_json(value := self.figures[each.name]),
                "met": each.is_met_by(value),
            }
            | ({"labeling": self.whose} if self.whose else {})
            for each in self.requirements
        ]
        return {"requirements": records} if records else {}

    def conclude(self) -> None:
        """Says how each fared, and exits unless all are met."""
        whose, all_met = f" for {printable(self.whose)}" if self.whose else "", True
        for each in self.requirements:
            met = each.is_met_by(value := self.figures[each.name])
            click.echo(f"{'Met' if met else 'Not met'}: {each}. It is {each.spell(value)}{whose}.", err=True)
            all_met &= met
        if not all_met:
            raise click.exceptions.Exit(UNMET)
