"""A formula as a list of operations, which NumPy, SQL, PMML and the calculator all carry out alike.

A value is a double or missing, and arithmetic passes a missing value on. A test is true or false,
and of a missing value only `missing` is true. No operation is given an operand that it has no
answer for, since engines differ there.
"""

import math
import operator
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any, Literal, NamedTuple

from msgspec import Struct, structs

Operator = Literal[
    "cell",  # the number, or the position of the level, in the column `name`
    "constant",  # the one of `values`
    "null",
    "add",
    "sub",
    "mul",
    "div",
    "pow",
    "min",
    "max",
    "abs",
    "floor",
    "sqrt",
    "exp",
    "ln",
    "case",  # test, value, test, value, ..., otherwise
    "lookup",  # the one of `values` at a position
    "lt",
    "le",
    "in",  # among the `values`
    "out",  # known, and not among them
    "missing",
    "and",
    "or",
]
TESTS = frozenset({"lt", "le", "in", "out", "missing", "and", "or"})
Cause = Literal["division", "logarithm", "root", "power", "code"]

# exp of anything less counts as 0, since PostgreSQL raises an error where a product underflows.
FAINTEST = -230.0

_OPERANDS = {
    **dict.fromkeys(["cell", "constant", "null"], 0),
    **dict.fromkeys(["abs", "floor", "sqrt", "exp", "ln", "lookup", "in", "out", "missing"], 1),
    **dict.fromkeys(["add", "sub", "mul", "div", "pow", "min", "max", "lt", "le"], 2),
}
_FOLDED: dict[str, Any] = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "abs": abs,
}


class Operation(Struct, frozen=True, array_like=True, omit_defaults=True):
    operator: Operator
    operands: tuple[int, ...] = ()  # the places of earlier operations
    values: tuple[float | None, ...] = ()
    name: str = ""


class Fault(NamedTuple):
    """Why a result can be missing though no input is."""

    cause: Cause
    column: str = ""  # that holds the special code


class Program(Struct, frozen=True, dict=True):
    operations: list[Operation]
    result: int
    faults: list[tuple[Fault, int]] = []  # each with the place of the test that finds it

    @cached_property
    def columns(self) -> list[str]:
        return [one.name for one in self.operations if one.operator == "cell"]

    @cached_property
    def uses(self) -> Counter[int]:
        """How often the result needs each operation."""
        return _uses(self.operations, [self.result])

    @cached_property
    def last_uses(self) -> list[list[int]]:
        """For each operation, those that nothing needs after it."""
        last = {k: place for place, one in enumerate(self.operations) for k in one.operands}
        spent: list[list[int]] = [[] for _ in self.operations]
        for k in last.keys() - {self.result, *(place for _, place in self.faults)}:
            spent[last[k]].append(k)
        return spent

    def check(self) -> None:
        """Raise ValueError or LookupError if this came from a damaged file."""
        is_test = [one.operator in TESTS for one in self.operations]
        for place, one in enumerate(self.operations):
            count = len(one.operands)
            tests = [one.operator in ("and", "or")] * _OPERANDS.get(one.operator, count or 1)
            if one.operator == "case":
                tests = [*[True, False] * (count // 2), False]
            kinds = [is_test[k] if 0 <= k < place else None for k in one.operands]
            lacks_value = one.operator in ("constant", "lookup", "in") and not one.values
            if kinds != tests or lacks_value or (one.operator != "lookup" and None in one.values):
                raise ValueError("an operation has the wrong operands")
        if is_test[self.result] or not all(is_test[place] for _, place in self.faults):
            raise ValueError("a formula has the wrong result")


def lookup_cases(values: Sequence[float | None]) -> dict[float, list[float]]:
    """The positions that give each value of a lookup, for engines that have no arrays."""
    cases: dict[float, list[float]] = {}
    for position, value in enumerate(values):
        if value is not None:
            cases.setdefault(value, []).append(float(position))
    return cases


class Builder:
    """Writes each distinct operation once."""

    def __init__(self) -> None:
        self._places: dict[Operation, int] = {}
        self._faults: list[tuple[Fault, int]] = []
        self.null = self.make("null")

    def make(
        self,
        kind: Operator,
        *operands: "Operand",
        values: Iterable[float | None] = (),
        name: str = "",
    ) -> "Expression":
        given = [*map(self.of, operands)]
        known = [x.constant for x in given]
        if kind in _FOLDED and None not in known:
            return self.of(_FOLDED[kind](*known))
        if kind not in TESTS and kind != "case" and any(x.is_null for x in given):
            return self.null
        made = Operation(
            kind,
            tuple(x.place for x in given),
            tuple(x if x is None else float(x) for x in values),
            name,
        )
        return Expression(self, self._places.setdefault(made, len(self._places)), made)

    def of(self, x: "Operand") -> "Expression":
        if isinstance(x, Expression):
            return x
        return self.make("constant", values=[float(x)]) if math.isfinite(x) else self.null

    def cell(self, name: str) -> "Expression":
        return self.make("cell", name=name)

    def case(self, *branches: "tuple[Expression, Operand]", otherwise: Any = None) -> "Expression":
        flat = [self.of(x) for branch in branches for x in branch]
        last = self.null if otherwise is None else self.of(otherwise)
        is_empty = last.is_null and all(x.is_null for x in flat[1::2])
        return last if is_empty or not flat else self.make("case", *flat, last)

    def unless(self, test: "Expression", x: "Expression", fault: Fault) -> "Expression":
        """Missing where the test holds, which is counted."""
        self._faults.append((fault, test.place))
        return self.case((test, self.null), otherwise=x)

    def program(self, result: "Operand") -> Program:
        """Without what the result does not need."""
        last = self.of(result).place
        operations = list(self._places)
        kept = {old: new for new, old in enumerate(sorted(_uses(operations, [last])))}
        return Program(
            [
                structs.replace(one, operands=tuple(kept[k] for k in one.operands))
                for one in map(operations.__getitem__, kept)
            ],
            kept[last],
            [(fault, kept[k]) for fault, k in dict.fromkeys(self._faults) if k in kept],
        )


class Expression:
    """An operation's result, to write more of them with."""

    def __init__(self, builder: Builder, place: int, operation: Operation) -> None:
        self.builder, self.place = builder, place
        self.is_null = operation.operator == "null"
        self.constant = operation.values[0] if operation.operator == "constant" else None

    def to(self, kind: Operator, *others: "Operand", values: Any = ()) -> "Expression":
        return self.builder.make(kind, self, *others, values=values)

    def among(self, values: Iterable[float]) -> "Expression":
        return self.to("in", values=values)

    def exponential(self) -> "Expression":
        return self.builder.case((self < FAINTEST, 0), otherwise=self.to("max", FAINTEST).to("exp"))

    def __add__(self, other: "Operand") -> "Expression":
        return self.to("add", other)

    def __sub__(self, other: "Operand") -> "Expression":
        return self.to("sub", other)

    def __mul__(self, other: "Operand") -> "Expression":
        return self.to("mul", other)

    def __rmul__(self, other: float) -> "Expression":
        return self.builder.make("mul", other, self)

    def __truediv__(self, other: "Operand") -> "Expression":
        return self.to("div", other)

    def __floordiv__(self, other: float) -> "Expression":
        return (self / other).to("floor")

    def __pow__(self, other: "Operand") -> "Expression":
        return self.to("pow", other)

    def __abs__(self) -> "Expression":
        return self.to("abs")

    def __lt__(self, other: "Operand") -> "Expression":
        return self.to("lt", other)

    def __le__(self, other: "Operand") -> "Expression":
        return self.to("le", other)

    def __gt__(self, other: "Operand") -> "Expression":
        return self.builder.make("lt", other, self)

    def __ge__(self, other: "Operand") -> "Expression":
        return self.builder.make("le", other, self)

    def __and__(self, other: "Expression") -> "Expression":
        return self.to("and", other)

    def __or__(self, other: "Expression") -> "Expression":
        return self.to("or", other)


Operand = Expression | float


def _uses(operations: Sequence[Operation], results: Iterable[int]) -> Counter[int]:
    uses = Counter(results)
    for place in reversed(range(len(operations))):
        if place in uses:
            uses.update(operations[place].operands)
    return uses
