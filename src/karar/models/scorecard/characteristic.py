"""One column of a scorecard: its bins, their counts and their weights of evidence."""

import numpy as np
from msgspec import Struct

from karar.encoding.blueprint import Blueprint
from karar.models.base import check_array
from karar.models.scorecard.joins import pooled
from karar.numerics.arrays import Flags, Floats, ratio


class Characteristic(Struct, frozen=True):
    category: int  # its position among the blueprint's categories
    bins: list[list[int]]  # the codes in each
    counts: Floats  # 2 × bins: the weight of the other class, then of the event
    woe: Floats
    coefficient: float  # of the weight of evidence, in the log-odds against the event
    thin: list[int] = []  # bins of missing values or of a code, with too few rows to earn points
    std_err: float | None = None
    # A merged bin and the one that it joins keep their own counts, and share their evidence.
    joined: list[tuple[int, int]] = []

    @property
    def known(self) -> Flags:
        """Whether each bin has evidence of its own."""
        known = pooled(self.counts, self.joined).sum(axis=0) > 0
        known[self.thin] = False
        for own, into in self.joined:
            known[own] = known[into]
        return known

    @property
    def free_bins(self) -> int:
        """How many have a weight of evidence that is theirs alone."""
        return int(np.count_nonzero(np.delete(self.known, [own for own, _ in self.joined])))

    @property
    def mean_woe(self) -> float:
        weights = self.counts.sum(axis=0) * self.known
        return float(ratio(weights @ self.woe, weights.sum()))

    @property
    def centred_woe(self) -> Floats:
        """Against the average row, where a bin without evidence stands."""
        return np.where(self.known, self.woe - self.mean_woe, 0)

    @property
    def information_values(self) -> Floats:
        """Of each bin."""
        others, events = self.counts / self.counts.sum(axis=1, keepdims=True)
        return (others - events) * self.woe + 0.0

    @property
    def information_value(self) -> float:
        return float(self.information_values.sum())

    @property
    def gini(self) -> float:
        """Of the rows ranked by this column's weight of evidence alone."""
        _, ranks = np.unique(self.centred_woe, return_inverse=True)
        return gini_of(*(np.bincount(ranks, side) for side in self.counts))

    def by_code(self, by_bin: Floats | Flags, codes: int, otherwise: float = 0.0) -> Floats:
        """`otherwise` is for the codes without evidence."""
        spread = np.full(codes, otherwise, float)
        for b in np.flatnonzero(self.known):
            spread[self.bins[b]] = by_bin[b]
        return spread

    def check(self, blueprint: Blueprint) -> None:
        codes = sorted(code for members in self.bins for code in members)
        missing_code = blueprint.categories[self.category].missing_code
        if codes not in ([*range(missing_code)], [*range(missing_code + 1)]) or not all(self.bins):
            raise ValueError("the bins do not fit the levels")
        check_array("counts", self.counts, 2, len(self.bins))
        check_array("woe", self.woe, len(self.bins))
        if not set(self.thin) <= set(range(len(self.bins))):
            raise ValueError("a thin bin is not among the bins")
        if not {b for pair in self.joined for b in pair} <= set(range(len(self.bins))):
            raise ValueError("a merged bin is not among the bins")
        if (self.counts < 0).any() or not self.counts.sum(axis=1).all():
            raise ValueError("the bins must hold both classes")
        if self.std_err is not None and not self.std_err > 0:
            raise ValueError("a standard error must be positive")


def gini_of(others: Floats, events: Floats) -> float:
    """From each class's weights at each rank, the riskiest first."""
    others, events = others / others.sum(), events / events.sum()
    return float(2 * others @ (events.cumsum() - events / 2) - 1)


def check_characteristics(characteristics: list[Characteristic], blueprint: Blueprint) -> None:
    if sorted(c.category for c in characteristics) != [*range(len(blueprint.categories))]:
        raise ValueError("the bins do not fit the columns")
    for found in characteristics:
        found.check(blueprint)
