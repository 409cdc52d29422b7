"""The area under the ROC curve, with DeLong's variance from one sort.

The AUC is the mean placement of the events among the other rows, ties counting a half. Each row's
placement less the AUC is its influence on the estimate, so variances and paired tests need no
more than that (DeLong, DeLong and Clarke-Pearson, 1988; Obuchowski, 1997, for groups).
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from karar.encoding.ties import distinct_scores
from karar.evaluation.metrics.auc_score import AreaScoreTest
from karar.evaluation.metrics.outcomes import Outcomes, scored_outcomes
from karar.messages import Note, announce, note, recording, say
from karar.messages.base import plain_notes
from karar.messages.document import Document, Facts, notes_section
from karar.messages.evaluation import OneScoreRunsBackwards, OnlyForTwoClasses
from karar.messages.figures import figure, p_value, with_interval
from karar.models.contrast import Z_95, wald
from karar.numerics.arrays import Flags, Floats, Ints, read_only
from karar.numerics.jit import kernel
from karar.options.vocabulary import WeightKind

# DeLong's interval needs so many cases of the rarer class on the wrong side: cases · (1 − AUC).
FEWEST_MISPLACED = 10
FEWEST_FOR_Z = 40  # cases of the rarer class; with fewer, a paired test is referred to t
_NO_VARIANCE = 1e-26  # only rounding


@dataclass(frozen=True)
class Ranking:
    """The distinct scores from highest to lowest, and the weight of each class at each."""

    scores: Floats
    events: Floats
    others: Floats
    ranks: Ints  # each row's position in `scores`
    is_event: Flags
    case_weights: Floats  # the weight that counts as one case: of the events, then of the others

    @classmethod
    def of(cls, outcomes: Outcomes, event: int, score: Floats) -> "Ranking":
        """Of one class against the rest."""
        scores, ranks = distinct_scores(score)
        is_event = outcomes.labels == event
        both = np.bincount(2 * ranks + is_event, outcomes.weights, 2 * len(scores))
        others, events = both.reshape(-1, 2).T.copy()
        return cls(scores, events, others, ranks, is_event, outcomes.case_weights_against(event))

    @cached_property
    def flagged(self) -> Floats:
        """The weight of the events and of the others at the highest 0, 1, ... or all scores."""
        sums = np.zeros((2, len(self.scores) + 1))
        _accumulate(read_only(self.events, float), read_only(self.others, float), sums)
        return sums

    @cached_property
    def flagged_shares(self) -> Floats:
        """The same as the sensitivity and the rate of false alarms."""
        totals = self.flagged[:, -1:]
        return self.flagged / np.where(totals > 0, totals, 1)

    def area(self) -> "Area":
        m, n = self.flagged[:, -1].tolist()
        if not m or not n:
            return Area(math.nan, np.full(len(self.ranks), np.nan))
        events_above, others_above = (self.flagged_shares[:, 1:] + self.flagged_shares[:, :-1]) / 2
        others_below = 1 - others_above
        auc = float(self.events @ others_below / m)
        per_event, per_other = (
            1 / math.sqrt(w * (w - one)) if w > one * (1 + 1e-9) else math.nan
            for w, one in zip((m, n), self.case_weights, strict=True)
        )
        of_event, of_other = (others_below - auc) * per_event, (events_above - auc) * per_other
        influence = np.where(self.is_event, of_event[self.ranks], of_other[self.ranks])
        shares = (self.events + self.others) / (m + n)
        return Area(auc, influence, (self.is_event,), 1 - float(shares**2 @ shares))


@kernel
def _accumulate(events: Floats, others: Floats, sums: Floats) -> None:
    """NumPy's `cumsum` takes four times as long, and holds the GIL."""
    caught = alarms = 0.0
    for i in range(len(events)):
        caught, alarms = caught + events[i], alarms + others[i]
        sums[0, i + 1], sums[1, i + 1] = caught, alarms


@dataclass(frozen=True)
class Area:
    auc: float
    influence: Floats
    sides: tuple[Flags, ...] = ()  # the events' rows, for each area that is averaged
    untied: float = 1.0  # 1 − Σ share³ over the distinct scores

    def std_err(self, outcomes: Outcomes) -> float:
        return math.sqrt(outcomes.variance(self.influence))

    def interval(self, outcomes: Outcomes) -> tuple[float, float]:
        """95%: DeLong's on the AUC's own scale, or the score interval where that would fail."""
        if test := self._score_test(outcomes):
            return test.interval()
        margin = Z_95 * self.std_err(outcomes)
        low, high = np.clip([self.auc - margin, self.auc + margin], 0, 1).tolist()
        return low, high

    def p_value(self, outcomes: Outcomes) -> float:
        """Of an AUC of 0.5, by the test that `interval` inverts."""
        if test := self._score_test(outcomes):
            return z_test(test.z(0.5), 1.0)[1]
        return z_test(self.auc - 0.5, self.std_err(outcomes))[1]

    def cases(self, outcomes: Outcomes) -> list[tuple[float, float]]:
        """How many independent events and others each area rests on."""
        weights, squares, effect = outcomes.weights, outcomes.squares, 1.0
        apart = 0.0 if outcomes.groups is None else float(squares @ self.influence**2)
        if apart > _NO_VARIANCE:
            effect = max(outcomes.variance(self.influence) / apart, 1.0)

        def count(rows: Flags) -> float:
            spread = effect * (squares @ rows)
            if outcomes.groups is not None and not apart > _NO_VARIANCE:
                # Nothing shows how alike a group's rows are, so each group is one case.
                spread = (np.bincount(outcomes.groups, weights * rows) ** 2).sum()
            return max(float((weights @ rows) ** 2 / spread), 1.0)

        return [(count(rows), count(~rows)) for rows in self.sides]

    def _score_test(self, outcomes: Outcomes) -> AreaScoreTest | None:
        """None where DeLong's variance will do, where it is unknown, and for a constant score."""
        variance = outcomes.variance(self.influence)
        if math.isnan(variance) or not self.sides or self.untied < 1e-12:
            return None
        cases = self.cases(outcomes)
        # Most rows of a rare flag are tied, and those tell nothing of the variance.
        misplaced = min(map(min, cases)) * min(self.auc, 1 - self.auc) * self.untied**2
        if misplaced >= FEWEST_MISPLACED:
            return None
        variance *= variance > _NO_VARIANCE
        return AreaScoreTest(min(self.auc, 1.0), variance, cases, self.untied)


class AreaDifference(NamedTuple):
    """DeLong's paired test of two areas of the same rows."""

    difference: float
    low: float
    high: float
    z: float
    p_value: float

    @classmethod
    def of(cls, outcomes: Outcomes, first: Area, second: Area) -> "AreaDifference":
        apart = Area(first.auc - second.auc, first.influence - second.influence, first.sides)
        difference, std_err = apart.auc, apart.std_err(outcomes)
        if math.isnan(std_err) or not apart.sides:
            return cls(difference, *[math.nan] * 4)
        if std_err**2 <= _NO_VARIANCE:  # as when both are perfect, which does not make them equal
            z, p = (math.nan, math.nan) if abs(difference) > 1e-12 else (0.0, 1.0)
            return cls(difference, math.nan, math.nan, z, p)
        cases = min(map(min, apart.cases(outcomes)))
        df = None if cases >= FEWEST_FOR_Z else max(cases - 1, 1.0)
        p, low, high = (x.item() for x in wald(np.array([difference]), np.array([std_err]), df))
        return cls(difference, max(low, -1.0), min(high, 1.0), difference / std_err, p)


def class_area(outcomes: Outcomes, k: int, score: Floats) -> Area:
    """Of one class against the rest."""
    return Ranking.of(outcomes, k, score).area()


def mean_area(areas: list[Area]) -> Area:
    """The macro average, over the classes that have rows."""
    known = [area for area in areas if not math.isnan(area.auc)] or areas
    influence = np.nan_to_num([area.influence for area in known]).mean(axis=0)
    auc, untied = np.mean([(area.auc, area.untied) for area in known], axis=0).tolist()
    return Area(auc, influence, tuple(rows for area in known for rows in area.sides), untied)


def area_of(outcomes: Outcomes, proba: Floats) -> Area:
    """From classes × rows: the event's AUC, or the macro AUC of more than two classes."""
    if len(proba) == 2:
        return class_area(outcomes, outcomes.event, proba[outcomes.event])
    return mean_area([class_area(outcomes, k, score) for k, score in enumerate(proba)])


def z_test(difference: float, std_err: float) -> tuple[float, float]:
    """z and its two-sided p-value. Scores that agree on every row give 0 and 1."""
    if std_err == 0:
        return (math.copysign(math.inf, difference), 0.0) if difference else (0.0, 1.0)
    return difference / std_err, math.erfc(abs(difference / std_err) / math.sqrt(2))


@dataclass(frozen=True)
class DeLongTest:
    """Whether two scores of the same rows differ in AUC."""

    event: Any
    auc: float
    other_auc: float
    difference: float
    difference_ci: tuple[float, float]
    z: float
    p_value: float
    notes: list[Note]

    def results(self) -> dict[str, Any]:
        return vars(self) | {"notes": plain_notes(self.notes)}

    def summary(self) -> Document:
        facts = [
            (say("Event"), say("{event!r}", event=self.event)),
            (say("AUC of the first score"), figure(self.auc, ".3f")),
            (say("AUC of the second score"), figure(self.other_auc, ".3f")),
            (say("Difference"), with_interval(self.difference, *self.difference_ci)),
            ("z", figure(self.z, ".2f")),
            ("p", p_value(self.p_value)),
        ]
        return Document(say("DeLong's paired test"), [Facts("", facts), *notes_section(self.notes)])


def delong(
    y: Any,
    score: Any,
    other: Any,
    *,
    event: Any = None,
    sample_weight: Any = None,
    weight_kind: WeightKind = "auto",
) -> DeLongTest:
    """DeLong's paired test of `score`'s AUC minus `other`'s. Higher scores mean the event."""
    given = {"score": score, "other": other}
    with recording() as notes:
        outcomes, scores = scored_outcomes(y, given, sample_weight, event, weight_kind)
        if len(outcomes.target.classes) > 2:
            raise OnlyForTwoClasses(option="delong", classes=len(outcomes.target.classes))
        first, second = (class_area(outcomes, outcomes.event, values) for values in scores)
        for name, area in zip(given, (first, second), strict=True):
            if area.interval(outcomes)[1] < 0.5:
                note(OneScoreRunsBackwards(score=name, event=outcomes.target.names[outcomes.event]))
    announce(notes)
    difference, low, high, z, p = AreaDifference.of(outcomes, first, second)
    label = outcomes.target.classes[outcomes.event]
    return DeLongTest(label, first.auc, second.auc, difference, (low, high), z, p, notes)
