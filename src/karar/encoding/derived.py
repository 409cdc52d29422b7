"""Features computed from the input columns. Each is plain data and one formula.

A numeric feature is NaN wherever an input is unknown, so it adds no evidence there.
"""

import math
from bisect import bisect_right
from functools import cached_property, reduce
from itertools import pairwise, product
from operator import add, mul
from typing import Protocol

import numpy as np
from msgspec import Struct

from karar.columns.labels import label_text
from karar.encoding.columns import Category
from karar.encoding.special import is_missing, tags
from karar.formulas.evaluation import evaluated
from karar.formulas.program import Builder, Expression, Program
from karar.numerics.arrays import Floats, Ints

QUANTITY = "quantity"  # the level of the values that are not special codes


class Inputs(Protocol):
    """A block's columns by name."""

    def number(self, name: str) -> Floats: ...
    def codes(self, name: str) -> Ints: ...
    def category(self, name: str) -> Category: ...


class Derived(Struct, frozen=True, dict=True, tag_field="kind"):
    pass


class Computed(Derived, frozen=True):
    """A number whose one formula serves NumPy, SQL and the calculator."""

    def formula(self, build: Builder) -> Expression:
        raise NotImplementedError

    @cached_property
    def program(self) -> Program:
        return (build := Builder()).program(self.formula(build))

    def values(self, inputs: Inputs) -> Floats:
        return evaluated(self.program, inputs.number)[0]


class MissingIndicator(Derived, frozen=True, tag="gap"):
    """1 where a number is missing."""

    column: str

    @property
    def name(self) -> str:
        return f"{self.column}[missing]"

    @property
    def columns(self) -> tuple[str, ...]:
        return (self.column,)

    def values(self, inputs: Inputs) -> Floats:
        return is_missing(inputs.number(self.column)).astype(float)


class Power(Struct, frozen=True):
    """((x − centre) / scale) ^ degree. Raw powers would lose digits, and depend on the offset."""

    column: str
    degree: int
    centre: float
    scale: float

    def name(self, degree: int) -> str:
        return self.column if degree == 1 else f"{self.column}^{degree}"


class Level(Struct, frozen=True):
    """1 where a category has this level."""

    column: str
    level: str


class Product(Computed, frozen=True, tag="product"):
    """A monomial, or a number within one level of a category."""

    factors: list[Power]
    within: Level | None = None
    level_first: bool = False

    @property
    def name(self) -> str:
        return self._name([factor.degree for factor in self.factors])

    @property
    def columns(self) -> tuple[str, ...]:
        names = [factor.column for factor in self.factors]
        return tuple(self._with_level(names, self.within.column if self.within else None))

    def formula(self, build: Builder) -> Expression:
        """Without the level."""
        standard = ((f.degree, (build.cell(f.column) - f.centre) / f.scale) for f in self.factors)
        return reduce(mul, (x if degree == 1 else x**degree for degree, x in standard))

    def values(self, inputs: Inputs) -> Floats:
        result = super().values(inputs)
        if self.within:
            levels, codes = (
                inputs.category(self.within.column).levels,
                inputs.codes(self.within.column),
            )
            result *= np.where(
                codes < len(levels), codes == levels.index(self.within.level), np.nan
            )
        return result

    def in_raw_powers(self) -> dict[str, float]:
        """The binomial expansion in the user's units, by term; "" is the constant."""
        expansion = {}
        for degrees in product(*(range(factor.degree + 1) for factor in self.factors)):
            expansion[self._name(list(degrees))] = math.prod(
                math.comb(f.degree, k) * (-f.centre / f.scale) ** (f.degree - k) / f.scale**k
                for f, k in zip(self.factors, degrees, strict=True)
            )
        return expansion

    def _name(self, degrees: list[int]) -> str:
        names = [f.name(k) for f, k in zip(self.factors, degrees, strict=True) if k]
        level = f"{self.within.column}[{self.within.level}]" if self.within else None
        return ":".join(self._with_level(names, level))

    def _with_level(self, names: list[str], level: str | None) -> list[str]:
        return names if level is None else [level, *names] if self.level_first else [*names, level]


class SplineBasis(Computed, frozen=True, tag="bend"):
    """One of the terms that, with x itself, span the natural cubic splines on some knots.

    With d(t) = ((x − t)₊³ − (x − last)₊³) / (last − t), it is (d(knot) − d(penultimate)) / span²
    (Hastie, Tibshirani and Friedman, 5.2.1), which is linear beyond the last knot.
    """

    column: str
    number: int
    knot: float
    penultimate: float
    last: float
    span: float

    @property
    def name(self) -> str:
        return f"spline({self.column})[{self.number}]"

    @property
    def columns(self) -> tuple[str, ...]:
        return (self.column,)

    def formula(self, build: Builder) -> Expression:
        x = build.cell(self.column)
        # Far out, the cubes would cancel; the line that they leave is added on its own.
        inside, beyond = x.to("min", self.last), (x - self.last).to("max", 0) / self.span

        def d(knot: float) -> Expression:
            reach = (self.last - knot) / self.span
            return ((inside - knot) / self.span).to("max", 0) ** 3 / reach + 3 * reach * beyond

        return d(self.knot) - d(self.penultimate)


class Radial(Computed, frozen=True, tag="radial"):
    """exp(−½ Σ ((x − centre) / width)²)"""

    inputs: list[str]
    number: int
    centre: list[float]
    widths: list[float]

    @property
    def name(self) -> str:
        return f"rbf({', '.join(self.inputs)})[{self.number}]"

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(self.inputs)

    def formula(self, build: Builder) -> Expression:
        axes = zip(self.inputs, self.centre, self.widths, strict=True)
        squares = (((build.cell(name) - c) / w) ** 2 for name, c, w in axes)
        return (-0.5 * reduce(add, squares)).exponential()


class Coded(Derived, frozen=True):
    """A derived category, coded as a `Category` is."""

    @property
    def levels(self) -> list[str]:
        raise NotImplementedError

    @property
    def missing_code(self) -> int:
        return len(self.levels)


class Cross(Coded, frozen=True, tag="cross"):
    """Pairs of levels of two categories. Its reference holds each row with a reference level."""

    first: str
    second: str
    first_levels: list[str]
    second_levels: list[str]

    @property
    def name(self) -> str:
        return f"{self.first}:{self.second}"

    @property
    def columns(self) -> tuple[str, ...]:
        return (self.first, self.second)

    @cached_property
    def levels(self) -> list[str]:
        pairs = product(self.first_levels[1:], self.second_levels[1:])
        return [self.name, *(f"{self.first}[{a}]:{self.second}[{b}]" for a, b in pairs)]

    @property
    def terms(self) -> list[str]:
        return self.levels

    def codes(self, inputs: Inputs) -> Ints:
        a, b = (inputs.codes(name).astype(np.int64) for name in self.columns)
        pair = np.where((a == 0) | (b == 0), 0, (a - 1) * (len(self.second_levels) - 1) + b)
        known = (a < len(self.first_levels)) & (b < len(self.second_levels))
        return np.where(known, pair, self.missing_code)


class CodedNumber(Coded, frozen=True):
    """A category that is derived from one number."""

    column: str

    @property
    def name(self) -> str:
        return self.column

    @property
    def columns(self) -> tuple[str, ...]:
        return (self.column,)


class Special(CodedNumber, frozen=True, tag="special"):
    """Which special code a number is, if any. A code without a term counts as an unseen level."""

    special: list[float]  # as in the column's `Number`
    fitted: list[float]  # those that have a term

    @cached_property
    def levels(self) -> list[str]:
        return [QUANTITY, *map(label_text, self.fitted)]

    @property
    def terms(self) -> list[str]:
        return [f"{self.column}[{level}]" for level in self.levels]

    def codes(self, inputs: Inputs) -> Ints:
        x, levels = inputs.number(self.column), {c: k for k, c in enumerate(self.fitted, 1)}
        by_tag = [
            self.missing_code,
            *(levels.get(code, self.missing_code + 1) for code in self.special),
        ]
        return np.where(np.isnan(x), np.array(by_tag, np.uint16)[tags(x)], np.uint16(0))


class Bins(CodedNumber, frozen=True, tag="bins"):
    """The interval of a number: x < cuts[0], cuts[0] ≤ x < cuts[1], and so on; then its codes."""

    cuts: list[float]
    missing_term: bool = (
        False  # whether a missing value is scored by what was observed for missing values
    )
    special: list[float] = []  # as in the column's `Number`; each is a level after the intervals

    def __post_init__(self) -> None:
        if not all(low < high for low, high in pairwise([-math.inf, *self.cuts, math.inf])):
            raise ValueError("cut points must be finite and ascending")

    @cached_property
    def levels(self) -> list[str]:
        lows, highs = [-math.inf, *self.cuts], [*self.cuts, math.inf]
        intervals = [f"{low!r}, {high!r}" for low, high in zip(lows, highs, strict=True)]
        return [*intervals, *map(label_text, self.special)]

    @property
    def terms(self) -> list[str]:
        ends = ")" * (len(self.cuts) + 1) + "]" * len(self.special)
        return [f"{self.column}[{level}{end}" for level, end in zip(self.levels, ends, strict=True)]

    def codes(self, inputs: Inputs) -> Ints:
        return self.of(inputs.number(self.column))

    def of(self, x: Floats) -> Ints:
        if len(x) == 1 and not math.isnan(x[0]):
            return np.array([bisect_right(self.cuts, x[0])], np.uint16)
        # For a few dozen cuts, comparing with each is several times faster than a binary search.
        x = np.ascontiguousarray(x)
        codes = np.isnan(x) * np.uint16(self.missing_code)
        for cut in self.cuts:
            codes += x >= cut
        if self.special:
            tag = tags(x)
            codes = np.where(tag, tag + np.uint16(len(self.cuts)), codes)
        return codes


DerivedNumber = MissingIndicator | Product | SplineBasis | Radial
DerivedCategory = Cross | Bins | Special
