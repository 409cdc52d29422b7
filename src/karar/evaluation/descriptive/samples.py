"""One variable's known values, with their groups and weights."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations, pairwise
from typing import Any

import numpy as np

from karar.numerics.arrays import Flags, Floats, Ints, ratio, weighted_quantiles

QUARTILES = np.array([0.25, 0.5, 0.75])


@dataclass(frozen=True)
class Sample:
    values: Floats
    groups: Ints
    weights: Floats
    sampled: bool  # a row is then one case, whatever its weight
    subjects: Ints | None = None

    def __getitem__(self, rows: Flags | Ints | slice) -> "Sample":
        subjects = None if self.subjects is None else self.subjects[rows]
        chosen = (self.values[rows], self.groups[rows], self.weights[rows])
        return Sample(*chosen, self.sampled, subjects)

    def subject_rows(self, *others: Any) -> Ints | None:
        """A row for each subject, if none has two groups, two values, or two of `others`.

        A value that was written on only one of a subject's rows holds for the subject.
        """
        if self.subjects is None:
            return None
        order = np.lexsort((np.isnan(self.values), self.subjects))
        firsts = order[np.unique(self.subjects[order], return_index=True)[1]]
        own = firsts[self.subjects]
        same = (self.values == self.values[own]) | np.isnan(self.values)
        fixed = same.all() and all((x == x[own]).all() for x in (self.groups, *others))
        return firsts if fixed else None

    def of_subjects(self, rows: Ints) -> "Sample":
        """Each subject is one case. A sampled one has the mean weight of its rows."""
        assert self.subjects is not None
        means = np.bincount(self.subjects, self.weights) / np.bincount(self.subjects)
        weights = means / means.mean() if self.sampled else np.ones(len(rows))
        return replace(self[rows], weights=weights, subjects=None)

    @cached_property
    def by_group(self) -> list["Sample"]:
        """The groups that have rows."""
        return list(self.of_group.values())

    @cached_property
    def of_group(self) -> dict[int, "Sample"]:
        groups = self.groups
        if (groups[1:] < groups[:-1]).any():
            return self[np.argsort(groups.astype(np.int16), kind="stable")].of_group
        ends = [0, *(np.flatnonzero(groups[1:] != groups[:-1]) + 1).tolist(), len(groups)]
        return {int(groups[a]): self[a:b] for a, b in pairwise(ends) if a < b}

    @cached_property
    def order(self) -> Ints:
        """Of its values. A stable sort only merges the runs that are in order already."""
        x = self.values
        falls = np.count_nonzero(x[1:] < x[:-1])
        return np.argsort(x, kind="stable" if falls < 100 else None) if falls else np.arange(len(x))

    @cached_property
    def is_plain(self) -> bool:
        """Whether each row is one case."""
        return not self.sampled and bool((self.weights == 1).all())

    def ranks(self) -> tuple[Floats, bool]:
        """Each row's middle rank less that of all rows; and whether any cases tie."""
        x, ranks = self.values[self.order], np.empty(len(self.values))
        is_new = x[1:] != x[:-1]
        if self.is_plain and is_new.all():
            ranks[self.order] = np.arange(len(x)) + (1 - len(x)) / 2
            return ranks, False
        starts = np.flatnonzero(np.r_[True, is_new])
        ties = np.add.reduceat(self.weights[self.order], starts)
        middles = ties.cumsum() - ties / 2 - ties.sum() / 2
        ranks[self.order] = np.repeat(middles, np.diff(starts, append=len(x)))
        return ranks, bool((ties != 1).any())

    @cached_property
    def cases(self) -> float:
        return len(self.values) if self.sampled else float(self.weights.sum())

    @cached_property
    def mean(self) -> float:
        if not len(self.values):
            return np.nan
        # Measured from one of them, equal values have a variance of exactly 0.
        first = self.values[0]
        return float(first + (self.values - first) @ self.weights / self.weights.sum())

    @cached_property
    def variance(self) -> float:
        if self.cases <= 1:
            return np.nan
        squares = np.square(self.values - self.mean) @ self.weights / self.weights.sum()
        return float(squares * self.cases / (self.cases - 1))

    def quartiles(self) -> Floats:
        """R's default, with each row repeated by its count; for sampled rows, `svyquantile`'s."""
        if not len(self.values):
            return np.full(3, np.nan)
        if self.sampled or self.cases < 1:
            return weighted_quantiles(self.values, self.weights, QUARTILES)
        at = (self.cases - 1) * QUARTILES
        places = np.array([np.floor(at), np.ceil(at)])
        if not self.is_plain:
            places = self.weights[self.order].cumsum()[:-1].searchsorted(places, side="right")
        low, high = self.values[self.order[places.astype(int)]]
        return low + (at - np.floor(at)) * (high - low)

    def shares(self, levels: int) -> Floats:
        return ratio(np.bincount(self.values.astype(int), self.weights, levels), self.weights.sum())

    def crossed(self, weights: Floats) -> Floats:
        """The sums of these weights, by the levels and the groups that have rows."""
        levels, groups = (np.unique(x, return_inverse=True)[1] for x in (self.values, self.groups))
        shape = (levels.max() + 1, groups.max() + 1)
        return np.bincount(levels * shape[1] + groups, weights, np.prod(shape)).reshape(shape)


def standardised_difference(sample: Sample, levels: int | None) -> float:
    """Without its sign, and among more than two groups the mean over their pairs."""
    pairs = list(combinations(sample.by_group, 2))
    if not pairs:
        return np.nan
    if levels is not None:
        shares = [group.shares(levels) for group in sample.by_group]
        return float(np.mean([_between_shares(p, q) for p, q in combinations(shares, 2)]))
    differences = np.array([abs(a.mean - b.mean) for a, b in pairs])
    deviations = np.sqrt([(a.variance + b.variance) / 2 for a, b in pairs])
    with np.errstate(divide="ignore", invalid="ignore"):
        return float(np.where(differences == 0, 0, differences / deviations).mean())


def _between_shares(p: Floats, q: Floats) -> float:
    """The Mahalanobis distance of Yang and Dalton. For two levels it is the usual formula.

    Under the mean of the two multinomial covariances, it reduces to √(4s / (4 − s)), where
    s = Σ (p − q)² / ((p + q) / 2).
    """
    s = float(ratio((p - q) ** 2, (p + q) / 2).sum())
    return float(np.sqrt(4 * s / (4 - s))) if s < 4 - 1e-12 else np.inf
