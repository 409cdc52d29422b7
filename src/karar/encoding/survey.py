"""A first look at all rows: which labels, levels and words occur. Surveys of parts add up."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from karar.columns.integers import Integers
from karar.encoding.roles import Roles
from karar.encoding.words import word_weights
from karar.frames.adapters import ColumnType, Factor, Kind, as_numbers
from karar.frames.parts import Part
from karar.limits import MAX_LEVELS
from karar.numerics.arrays import Floats
from karar.numerics.codes import tally


@dataclass
class Tally:
    """The weight of each value of a column. Past the limit on levels, only how many there are."""

    filled: int
    weights: Counter[Any]
    distinct: int  # past the limit, a value that is in several parts counts in each

    @classmethod
    def of(cls, factor: Factor, weights: Floats | None) -> "Tally":
        used = None if weights is None else np.sign(weights)
        counts = tally(factor.codes, used, len(factor.values))[:-1]
        totals = Counter(factor.totals(weights, at_most=MAX_LEVELS + 1))
        return cls(int(counts.sum()), totals, int(np.count_nonzero(counts)))

    @property
    def overflows(self) -> bool:
        return self.distinct > MAX_LEVELS

    def __add__(self, other: "Tally") -> "Tally":
        if self.overflows or other.overflows:
            weights = max(self.weights, other.weights, key=len)
            return Tally(self.filled + other.filled, weights, self.distinct + other.distinct)
        weights = self.weights + other.weights
        return Tally(self.filled + other.filled, weights, len(weights))


@dataclass
class Survey:
    """Counts of the labels, levels and words of the rows to fit, and of the rows left out."""

    labels: Tally | None
    columns: dict[str, Any]  # a Tally, Integers or WordWeights, for the columns that need one
    counts: Counter[str] = field(default_factory=Counter)  # see `Roles.weights`

    @classmethod
    def of(
        cls, roles: Roles, schema: Mapping[str, ColumnType], texts: Sequence[str], part: Part
    ) -> "Survey":
        weights, counts = roles.weights(part)
        columns: dict[str, Any] = {}
        for name, (kind, *_) in schema.items():
            if name in texts:
                columns[name] = word_weights(part.factor(name), weights)
            elif kind is Kind.INTEGER:
                columns[name] = Integers.of(as_numbers(part.column(name), name), weights)
            elif kind in (Kind.STRING, Kind.CATEGORY):
                columns[name] = Tally.of(part.factor(name), weights)
        labels = None if roles.target is None else Tally.of(roles.labels(part), weights)
        return cls(labels, columns, counts)

    def __add__(self, other: "Survey") -> "Survey":
        return Survey(
            self.labels and other.labels and self.labels + other.labels,
            {name: found + other.columns[name] for name, found in self.columns.items()},
            self.counts + other.counts,
        )
