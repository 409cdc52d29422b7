"""What a model remembers of each input column."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from msgspec import Struct, field, structs
from scipy import sparse

from karar.columns.codebook import MAX_SPECIAL_CODES, Codebook, Entry
from karar.columns.labels import label_text
from karar.columns.matching import Matcher
from karar.columns.missing_words import is_blank
from karar.encoding.special import tagged
from karar.encoding.words import places_in, word_counts, word_list
from karar.frames.adapters import Factor
from karar.limits import MAX_LEVELS
from karar.numerics.arrays import Floats, Ints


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
        found, counts = factor.memo("words", word_counts)
        places = places_in(self._word_list, found)
        known = np.flatnonzero(places >= 0)
        shape = (len(places), self.width)
        chosen = counts[factor.codes] @ sparse.csr_array(
            (np.ones(len(known)), (known, places[known])), shape
        )
        chosen.sort_indices()
        return chosen

    @cached_property
    def _word_list(self) -> Ints:
        return word_list(self.vocabulary)


class Sparse(Input, frozen=True, tag="sparse"):
    """A whole matrix that is kept sparse."""

    width: int

    @property
    def terms(self) -> list[str]:
        return [f"x{j}" for j in range(self.width)]


def with_later_codes(
    columns: Sequence[Any], book: Codebook, declared: Codebook
) -> tuple[list[Any], Codebook]:
    """Later rows may have missing codes that the training rows had not."""
    codes = {
        name: [*(book[name].missing or ()), *entry.missing]
        for name, entry in declared.columns.items()
        if entry.missing
    }
    columns = [
        structs.replace(c, missing=codes[c.name])
        if isinstance(c, Category) and c.name in codes
        else c
        for c in columns
    ]
    return columns, book.overruled_by({name: Entry(missing=cells) for name, cells in codes.items()})
