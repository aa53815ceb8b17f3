"""Vector registers, as values that plain arithmetic turns into LLVM's instructions.

Numba vectorises only an innermost loop. A sum over features would then leave the registers at every step.
"""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

Mask = Any  # a truth value for each lane


@dataclass(frozen=True, eq=False)
class Lanes:
    builder: Any
    value: Any
    flags: tuple[str, ...] = ()  # LLVM's for fast mathematics

    @staticmethod
    def load(builder: Any, pointer: Any, count: int, flags: tuple[str, ...] = ()) -> "Lanes":
        vector = ir.VectorType(pointer.type.pointee, count)
        return Lanes(builder, builder.load(builder.bitcast(pointer, vector.as_pointer()), align=1), flags)

    def store(self, pointer: Any) -> None:
        self.builder.store(self.value, self.builder.bitcast(pointer, self.value.type.as_pointer()), align=1)

    def like(self, other: Any) -> "Lanes":
        """A constant, or a scalar in every lane."""
        vector, index = self.value.type, ir.IntType(32)
        if isinstance(other, Lanes):
            return other
        if not isinstance(other, ir.Value):
            return replace(self, value=vector(float(other)))
        first = self.builder.insert_element(vector(None), other, index(0))
        return replace(
            self, value=self.builder.shuffle_vector(first, first, ir.VectorType(index, vector.count)(None))
        )

    def _combine(self, instruction: Any, other: Any) -> "Lanes":
        return replace(self, value=instruction(self.value, self.like(other).value, flags=self.flags))

    def __add__(self, other: Any) -> "Lanes":
        return self._combine(self.builder.fadd, other)

    def __sub__(self, other: Any) -> "Lanes":
        return self._combine(self.builder.fsub, other)

    def __mul__(self, other: Any) -> "Lanes":
        return self._combine(self.builder.fmul, other)

    def __truediv__(self, other: Any) -> "Lanes":
        return self._combine(self.builder.fdiv, other)

    def holds(self, relation: str, other: Any) -> Mask:
        """Never where either is NaN."""
        return self.builder.fcmp_ordered(relation, self.value, self.like(other).value)

    def where(self, mask: Mask, otherwise: Any) -> "Lanes":
        return replace(self, value=self.builder.select(mask, self.value, self.like(otherwise).value))

    def at_least(self, other: Any) -> "Lanes":
        """NaN gives way to the other, here and in `at_most`."""
        return self.where(self.holds(">", other), other)

    def at_most(self, other: Any) -> "Lanes":
        return self.where(self.holds("<", other), other)

    def _apply(self, name: str) -> "Lanes":
        vector = self.value.type
        name = f"llvm.{name}.v{vector.count}{vector.element.intrinsic_name}"
        function = cgutils.get_or_insert_function(
            self.builder.module, ir.FunctionType(vector, [vector]), name
        )
        return replace(self, value=self.builder.call(function, [self.value]))

    def bits(self, relation: str, other: Any) -> Any:
        """An integer with a bit for each lane, which is set if the relation `holds` there."""
        return self.builder.bitcast(self.holds(relation, other), ir.IntType(self.value.type.count))

    def __abs__(self) -> "Lanes":
        return self._apply("fabs")

    def sqrt(self) -> "Lanes":
        return self._apply("sqrt")

    def widened(self) -> "Lanes":
        wide = ir.VectorType(ir.DoubleType(), self.value.type.count)
        return self if self.value.type == wide else replace(self, value=self.builder.fpext(self.value, wide))


def transposed(square: list[Lanes]) -> list[Lanes]:
    """Of four times four."""

    def mixed(first: Lanes, second: Lanes, *places: int) -> Lanes:
        order = ir.VectorType(ir.IntType(32), len(places))(places)
        return replace(first, value=first.builder.shuffle_vector(first.value, second.value, order))

    a, b, c, d = square
    halves = [(mixed(a, b, *places), mixed(c, d, *places)) for places in ((0, 4, 2, 6), (1, 5, 3, 7))]
    return [mixed(*half, *places) for places in ((0, 1, 4, 5), (2, 3, 6, 7)) for half in halves]


class Variable:
    """Lanes that change in a loop."""

    def __init__(self, first: Lanes):
        self._first, self._pointer = first, cgutils.alloca_once_value(first.builder, first.value)

    def get(self) -> Lanes:
        return replace(self._first, value=self._first.builder.load(self._pointer))

    def set(self, lanes: Lanes) -> None:
        lanes.store(self._pointer)


class ArrayCode:
    """An argument that is an array. `kind` is its type in Numba."""

    def __init__(self, context: Any, builder: Any, kind: Any, value: Any):
        array = context.make_array(kind)(context, builder, value)
        self.shape, self.itemsize = cgutils.unpack_tuple(builder, array.shape), kind.dtype.bitwidth // 8
        self._pointer = partial(cgutils.get_item_pointer, context, builder, kind, array)

    def at(self, *indices: Any) -> Any:
        return self._pointer([cgutils.intp_t(each) if isinstance(each, int) else each for each in indices])


def arrays_among(context: Any, builder: Any, signature: Any, arguments: Any) -> list[ArrayCode]:
    typed = zip(signature.args, arguments, strict=True)
    return [
        ArrayCode(context, builder, kind, value) for kind, value in typed if isinstance(kind, types.Array)
    ]
