"""The true classes that scores are judged against."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from karar.encoding.classes import learn_target
from karar.encoding.target import Target
from karar.encoding.weights import SettledWeightKind, WeightSums
from karar.messages import note
from karar.messages.encoding import UnlabelledRows
from karar.messages.evaluation import UnscoredRows
from karar.numerics.arrays import Flags, Floats, Ints, ratio
from karar.options.vocabulary import WeightKind
from karar.passes.dataset import Dataset
from karar.passes.subjects import Repeats


@dataclass(frozen=True)
class Outcomes:
    """Labelled rows, whose weights are all positive."""

    target: Target
    labels: Ints  # positions in the target's classes
    weights: Floats
    groups: Ints | None = None  # equal for rows that are not independent
    prevalence: float | None = None  # the event's share in use, if not its share here
    weight_kind: SettledWeightKind = "frequency"
    whole_factors: Floats | None = None  # the `class_factors` of the rows that these are part of

    def __getitem__(self, rows: Flags | Ints) -> "Outcomes":
        """Some of the rows. Each class keeps the weight that it has at the prevalence."""
        weights, groups = self.weights[rows], None if self.groups is None else self.groups[rows]
        whole = None if self.prevalence is None else self.class_factors
        return replace(
            self, labels=self.labels[rows], weights=weights, groups=groups, whole_factors=whole
        )

    def unlabelled_as(self, k: int) -> "Outcomes":
        return replace(
            self, labels=np.where(self.labels < len(self.target.classes), self.labels, k)
        )

    @property
    def is_plain_sample(self) -> bool:
        """Whether model-based variances hold, so that no sandwich is needed."""
        return self.weight_kind == "frequency" and self.groups is None and self.prevalence is None

    def count(self, rows: Flags | slice = slice(None)) -> int:
        """Frequency weights count cases, but a sampled row is one case whatever its weight."""
        weights = self.weights[rows]
        return len(weights) if self.weight_kind == "sampling" else round(weights.sum())

    @property
    def event(self) -> int:
        assert self.target.event is not None
        return self.target.event

    @cached_property
    def is_event(self) -> Flags:
        return self.labels == self.event

    @cached_property
    def class_weights(self) -> Floats:
        return np.bincount(self.labels, self.weights, len(self.target.classes))

    @cached_property
    def squares(self) -> Floats:
        """What each row adds to a variance: w if it stands for w cases, and w² if it is one.

        Where a group's rows share their class, each adds so much more.
        """
        squares = self.weights**2 if self.weight_kind == "sampling" else self.weights
        return squares if self.design_effect == 1 else squares * self.design_effect

    @cached_property
    def design_effect(self) -> float:
        if self.groups is None or not len(self.groups):
            return 1.0
        repeats = Repeats(self.groups, self.labels, self.weights)
        return repeats.design_effect(self.weight_kind == "sampling")

    @cached_property
    def case_weights(self) -> Floats:
        """The weight that counts as one case in each class: 1, or Kish's Σ w² / Σ w."""
        squares = np.bincount(self.labels, self.squares, len(self.class_weights))
        usual = ratio(squares.sum(), self.class_weights.sum())
        return np.where(squares > 0, ratio(squares, self.class_weights), usual)

    def case_weights_against(self, k: int) -> Floats:
        """The case weight of class k, and that of the other classes together."""
        rest = self.class_weights * (np.arange(len(self.class_weights)) != k)
        pooled = np.average(self.case_weights, weights=rest if rest.any() else None)
        return np.array([self.case_weights[k], pooled])

    def tally(self, cells: Ints, size: int) -> tuple[Floats, Floats]:
        """Each class's weight in each cell, and the weight of one case there: classes × cells."""
        slots, classes = self.labels * size + cells, len(self.class_weights)
        squares = weights = np.bincount(slots, self.weights, classes * size).reshape(classes, size)
        if self.squares is not self.weights:
            squares = np.bincount(slots, self.squares, classes * size).reshape(classes, size)
        return weights, np.where(weights > 0, ratio(squares, weights), self.case_weights[:, None])

    @cached_property
    def class_factors(self) -> Floats:
        """What each class's weights are multiplied by to reach the prevalence."""
        if self.prevalence is None:
            return np.ones(len(self.class_weights))
        if self.whole_factors is not None:
            return self.whole_factors
        shares = np.where(np.arange(2) == self.event, self.prevalence, 1 - self.prevalence)
        return ratio(shares * self.class_weights.sum(), self.class_weights)

    @property
    def row_factors(self) -> Floats:
        return (
            np.ones(len(self.labels))
            if self.prevalence is None
            else self.class_factors[self.labels]
        )

    @cached_property
    def population_weights(self) -> Floats:
        """The weights for averages. Intervals rest on `weights`, the rows really seen."""
        return self.weights if self.prevalence is None else self.weights * self.row_factors

    @property
    def log_odds_shift(self) -> float:
        """From the event's log-odds among these rows to those at the prevalence."""
        return float(np.log(self.class_factors[self.event] / self.class_factors[1 - self.event]))

    def mean(self, values: Any) -> float:
        weights = self.population_weights
        return float(weights @ values / weights.sum())

    def variance(self, influence: Floats) -> float:
        """The variance of an estimate whose error is Σ weight · influence, clustered by group."""
        return float(self.covariance(influence[None])[0, 0])

    def covariance(self, influences: Floats) -> Floats:
        """Like `variance`, for estimates × rows."""
        if self.groups is None:
            return influences * self.squares @ influences.T
        sums = np.array([np.bincount(self.groups, self.weights * row) for row in influences])
        groups = np.count_nonzero(np.bincount(self.groups))
        return sums @ sums.T * (groups / (groups - 1) if groups > 1 else np.nan)

    def std_err_of_mean(self, values: Floats) -> float:
        shares = self.row_factors / self.population_weights.sum()
        return math.sqrt(self.variance((values - self.mean(values)) * shares))


def scored_outcomes(
    y: Any, scores: Mapping[str, Any], sample_weight: Any, event: object, weight_kind: WeightKind
) -> tuple[Outcomes, Floats]:
    """From a user's arrays: the rows that have a label and every score, and scores × rows."""
    data = Dataset.of(pl.DataFrame(height=len(y)), y, sample_weight, scores)
    weights, factor = data.weights(), data.factor("y")
    target = learn_target(None, factor.totals(weights), data.table.schema["y"].order, event)
    labels, values = target.encode(factor), np.array([data.numbers(name) for name in scores])
    outcomes = Outcomes(target, labels, weights)
    kept = labelled_rows(outcomes)
    unscored = kept & np.isnan(values).any(axis=0)
    if unscored.any():
        note(UnscoredRows(rows=int(unscored.sum())))
    kept &= ~unscored
    if not kept.all():
        labels, weights, values = labels[kept], weights[kept], values[:, kept]
    rows = 1 if sample_weight is None else len(labels)  # one unweighted row stands for all
    settled = WeightSums.of(labels[:rows], weights[:rows], len(target.classes)).kind(weight_kind)
    return Outcomes(target, labels, weights, weight_kind=settled), values


def unlabelled_scores(
    y: Any, scores: Mapping[str, Any], sample_weight: Any, target: Target
) -> tuple[Floats, Floats]:
    """The weights, and the scores × rows, of the rows that have every score but no label."""
    data = Dataset.of(pl.DataFrame(height=len(y)), y, sample_weight, scores)
    weights, values = data.weights(), np.array([data.numbers(name) for name in scores])
    kept = (target.encode(data.factor("y")) == len(target.classes)) & (weights > 0)
    kept &= ~np.isnan(values).any(axis=0)
    return weights[kept], values[:, kept]


def least_probability(rows: int, weight: float) -> float:
    """1 / 2n: so many training rows cannot show a class to be less likely than that."""
    return 1 / (2 * max(rows, weight))


def labelled_rows(outcomes: Outcomes) -> Flags:
    """The rows that count, of outcomes that may still hold missing labels and zero weights."""
    counted = outcomes.weights > 0
    unlabelled = counted & (outcomes.labels == len(outcomes.target.classes))
    if 0 < unlabelled.sum() < counted.sum():
        note(UnlabelledRows(rows=int(unlabelled.sum())))
    return counted & ~unlabelled
