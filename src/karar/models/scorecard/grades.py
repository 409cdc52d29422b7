"""A master scale: ranges of scores with a name each."""

from collections.abc import Mapping
from itertools import pairwise
from string import ascii_uppercase

import numpy as np
from msgspec import Struct, structs
from scipy.special import betainc, expit

from karar.models.base import check_array
from karar.models.restatement import Restatement
from karar.models.scorecard.characteristic import gini_of
from karar.models.scorecard.merging import Merging, even_starts
from karar.models.scorecard.scale import Scale
from karar.numerics.arrays import Floats, Ints, ratio
from karar.passes.cohort import Counting

MAX_FITTED_GRADES = len(ascii_uppercase)
FEWEST_EXPECTED = 5  # events in a grade, for Jeffreys' test


class ScoreCounts(Struct, frozen=True):
    """The rows at each distinct score."""

    scores: Ints  # ascending
    # 4 × scores: the weight of the other class, that of the event, Σ weight² of those two, and the
    # weight of the rows without an outcome
    sums: Floats

    @classmethod
    def of(cls, scores: Ints, is_event: Floats, weights: Floats) -> "ScoreCounts":
        """`is_event` is NaN for a row without an outcome."""
        others, events = weights * (is_event == 0), weights * (is_event == 1)
        unknown = weights * np.isnan(is_event)
        return cls._pooled(scores, [others, events, (others + events) ** 2, unknown])

    @property
    def gini(self) -> float:
        return gini_of(*self.sums[:2])

    def __add__(self, other: "ScoreCounts") -> "ScoreCounts":
        return self._pooled(
            np.append(self.scores, other.scores), [*np.hstack([self.sums, other.sums])]
        )

    @classmethod
    def _pooled(cls, scores: Ints, sums: list[Floats]) -> "ScoreCounts":
        distinct, at = np.unique(scores, return_inverse=True)
        return cls(distinct, np.array([np.bincount(at, each, len(distinct)) for each in sums]))


class GradeOutcomes(Struct, frozen=True):
    """Of each grade."""

    rows: Floats
    events: Floats
    expected: Floats  # the sum of the predicted risks
    cases: Floats  # the rows; or under sampling weights, Kish's effective number of them
    unlabelled: Floats | None = None  # the rows without an outcome, which `rows` leaves out
    tests: Floats | None = None  # of reweighted rows: the `p_values` of the rows really seen

    @property
    def p_values(self) -> Floats:
        """Jeffreys' test that the predicted risk is not too low.

        With d events in n cases, it is the Beta(d + ½, n − d + ½) distribution function at the
        mean predicted risk. Where few events are expected, that rejects up to 16% of true risks,
        so there it is the exact binomial test, from Beta(d, n − d + 1).
        """
        if self.tests is not None:
            return np.where(self.rows > 0, self.tests, np.nan)
        events = self.cases * ratio(self.events, self.rows)
        risks = ratio(self.expected, self.rows)
        prior = np.where(self.cases * risks < FEWEST_EXPECTED, 1e-300, 0.5)
        found = betainc(events + prior, self.cases - events + 1 - prior, risks)
        return np.where(self.rows > 0, found, np.nan)


class Grades(Struct, frozen=True):
    names: list[str]  # the safest first
    min_scores: list[int]  # of each grade but the last
    development: GradeOutcomes | None = None  # None once calibration has lost track of the rows
    counts: Floats | None = None  # the development rows' `ScoreCounts`: its scores over its sums

    @classmethod
    def given(cls, max_risks: Mapping[str, float], scale: Scale) -> "Grades":
        """A row gets the first grade whose limit is above its risk."""
        names = sorted(max_risks, key=max_risks.__getitem__)
        return cls([*map(str, names)], [scale.cut_off(max_risks[name]) + 1 for name in names[:-1]])

    @classmethod
    def fitted(cls, most: int, scores: Ints, cases: Floats) -> "Grades":
        """The scores are binned as a column is, with a default rate that falls from bin to bin."""
        starts = np.append(0, even_starts(cases.sum(axis=0)))
        cells = np.add.reduceat(cases, starts, axis=1)
        merging = Merging(cases.sum(axis=1), most, cases.sum() / (3 * most))
        min_scores = scores[starts[merging.best(cells, "down").starts]][::-1].tolist()
        return cls([*ascii_uppercase[: len(min_scores) + 1]], min_scores)

    def of(self, scores: Ints) -> Ints:
        """Positions in `names`."""
        return np.searchsorted(np.negative(self.min_scores), -scores)

    def outcomes(
        self,
        counts: ScoreCounts,
        scale: Scale,
        counting: Counting,
        stated: Restatement | None = None,
    ) -> GradeOutcomes:
        """`stated` reweights a card's own development rows."""
        others, events, squares, unknown = counts.sums
        grades, log_odds = self.of(counts.scores), scale.log_odds(counts.scores)

        def by_grade(values: Floats) -> Floats:
            return np.bincount(grades, values, len(self.names)).astype(float)

        def sums(others: Floats, events: Floats, risks: Floats) -> list[Floats]:
            return [*map(by_grade, (others + events, events, (others + events) * risks))]

        risks = scale.risks(counts.scores)
        rows, *seen = sums(others, events, expit(stated.before(log_odds)) if stated else risks)
        cases = ratio(rows**2, by_grade(squares)) if counting.sampled else rows
        cases = cases / counting.design_effect
        unlabelled = by_grade(unknown) if unknown.any() else None
        found = GradeOutcomes(rows, seen[0], seen[1], cases, unlabelled)
        if stated is None:
            return found
        others, events = counts.sums[:2] * stated.factors(log_odds)
        rows, events, expected = sums(others, events, risks)
        return GradeOutcomes(
            rows, events, expected, cases, unlabelled, np.nan_to_num(found.p_values)
        )

    def counting(
        self,
        counts: ScoreCounts,
        scale: Scale,
        counting: Counting,
        stated: Restatement | None = None,
    ) -> "Grades":
        """With these as the development rows."""
        development = self.outcomes(counts, scale, counting, stated)
        kept = np.vstack([counts.scores, counts.sums])
        return structs.replace(self, development=development, counts=kept)

    def recounted(self, scale: Scale, counting: Counting, stated: Restatement | None) -> "Grades":
        if self.counts is None:
            return self
        counts = ScoreCounts(self.counts[0].astype(np.int64), self.counts[1:])
        return self.counting(counts, scale, counting, stated)

    def moved(self, old_base: int, new_base: int, slope: float, is_fitted: bool) -> "Grades":
        """For new points. Fitted grades keep their rows, and given ones their risks."""
        min_scores, counts = self.min_scores, None
        if is_fitted:
            edges = new_base + slope * (np.array(min_scores) - 0.5 - old_base)
            min_scores = np.ceil(edges).astype(int).tolist()
        if self.counts is not None and slope == 1:
            counts = np.vstack([self.counts[0] + new_base - old_base, self.counts[1:]])
        return structs.replace(self, min_scores=min_scores, development=None, counts=counts)

    def check(self) -> None:
        falling = all(high >= low for high, low in pairwise(self.min_scores))
        if len(self.min_scores) != len(self.names) - 1 or not falling:
            raise ValueError("the grades do not fit their scores")
        for name in GradeOutcomes.__struct_fields__ if self.development else ():
            if (values := getattr(self.development, name)) is not None:
                check_array(name, values, len(self.names))
        if self.counts is not None:
            check_array("counts", self.counts, 5, self.counts.size // 5)
