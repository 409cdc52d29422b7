"""What a model remembers of each input column."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from msgspec import Struct, field
from scipy import sparse

from karar.columns.codebook import MAX_SPECIAL_CODES
from karar.columns.labels import fold_case, label_text
from karar.columns.matching import Matcher
from karar.columns.missing_words import is_blank
from karar.encoding.special import tagged
from karar.frames.adapters import Factor
from karar.limits import MAX_LEVELS
from karar.numerics.arrays import Floats

_WORD = re.compile(r"\w\w+")


class Input(Struct, frozen=True, dict=True, tag_field="kind"):
    name: str

    @property
    def columns(self) -> tuple[str, ...]:
        return (self.name,)


class Span(NamedTuple):
    low: float
    mean: float
    high: float


class Number(Input, frozen=True, tag="number"):
    special: list[float] = []  # codes that are not quantities
    span: Span | None = None  # of the quantities in training

    def __post_init__(self) -> None:
        codes = self.special
        if codes and (len(codes) > MAX_SPECIAL_CODES or not all(map(math.isfinite, codes))):
            raise ValueError("special codes must be finite and within the limit")

    def tagged(self, x: Floats) -> Floats:
        """Raw values as a block holds them. See `encoding.special`."""
        return tagged(x, self.special) if self.special else x


class Category(Input, frozen=True, tag="category"):
    """The first level is the reference. With `missing_term`, "missing" is fitted like a level."""

    levels: list[str]
    ordered: bool = False
    missing_term: bool = field(name="gap_term", default=False)
    missing: list[str] = []  # cells that stand for a missing value
    spellings: list[str] = []  # the training cells that were read as a level, but typed otherwise

    def __post_init__(self) -> None:
        if len(self.levels) > MAX_LEVELS or len(set(self.levels)) < len(self.levels):
            raise ValueError("levels must be distinct and within the limit")

    @property
    def missing_code(self) -> int:
        return len(self.levels)

    @property
    def unseen_code(self) -> int:
        return len(self.levels) + 1

    @property
    def terms(self) -> list[str]:
        """A name for each level, and for the missing value if it has a term."""
        missing = ["(missing)" if "missing" in self.levels else "missing"] * self.missing_term
        return [f"{self.name}[{level}]" for level in [*self.levels, *missing]]

    def lookup(self, factor: Factor) -> list[int]:
        """The code of each of a factor's values, and last that of its missing values."""
        return [*map(self.code, factor.values), self.missing_code]

    def code(self, value: object) -> int:
        position = self._matcher.position(value)
        if position is not None:
            return position
        is_missing = is_blank(label_text(value)) or self._missing.position(value) is not None
        return self.missing_code if is_missing else self.unseen_code

    @cached_property
    def _missing(self) -> Matcher:
        return Matcher(self.missing)

    @cached_property
    def _matcher(self) -> Matcher:
        return Matcher(self.levels)


class Text(Input, frozen=True, tag="text"):
    """Counts of the vocabulary's words. Other words are skipped."""

    vocabulary: list[str]

    @property
    def width(self) -> int:
        return len(self.vocabulary)

    @property
    def terms(self) -> list[str]:
        return [f"{self.name}[{word}]" for word in self.vocabulary]

    def encode(self, factor: Factor) -> Any:
        positions, ends = [], [0]
        for text in factor.values:
            positions += [self._positions[word] for word in words(text) if word in self._positions]
            ends.append(len(positions))
        ends.append(len(positions))  # a last, empty row, for the missing values' code of −1
        shape = (len(ends) - 1, self.width)
        counts = sparse.csr_array((np.ones(len(positions)), positions, ends), shape)
        counts.sum_duplicates()
        return counts[factor.codes]

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {word: position for position, word in enumerate(self.vocabulary)}


class Sparse(Input, frozen=True, tag="sparse"):
    """A whole matrix that is kept sparse."""

    width: int

    @property
    def terms(self) -> list[str]:
        return [f"x{j}" for j in range(self.width)]


def words(text: object) -> Iterator[str]:
    """Runs of two or more letters or digits, as in scikit-learn, with Turkish-safe case folding."""
    return iter(_WORD.findall(fold_case(str(text))))


def word_weights(factor: Factor, weights: Floats | None) -> Counter[str]:
    totals: Counter[str] = Counter()
    for text, weight in factor.totals(weights).items():
        for word in words(text):
            totals[word] += weight  # type: ignore[assignment]
    return totals
