"""How the training rows were spread, against which later rows show drift."""

from dataclasses import replace
from functools import partial

import numpy as np
from msgspec import Struct, structs

from karar.encoding.block import Block, joined
from karar.encoding.blueprint import Blueprint
from karar.encoding.class_statistics import ClassStatistics
from karar.models.base import check_array
from karar.numerics.arrays import Floats, read_only, systematic_sample
from karar.numerics.jit import kernel
from karar.passes.training import Training

BINS = 10
SAMPLE_ROWS = 4_096
FEW_CAUGHT = 0.1  # of the events: a cut-off that catches less is all but idle


class Deciles(Struct, frozen=True):
    """For each variable, the shares of x ≤ edges[0], ..., x > edges[-1], and of missing x."""

    edges: Floats
    shares: Floats

    @classmethod
    def of(cls, values: Floats) -> "Deciles":
        """From variables × rows."""
        ordered = np.array(values, order="C")
        ordered.sort(axis=1)
        variables, rows = ordered.shape
        present = rows - np.isnan(ordered).sum(axis=1)
        ranks = np.maximum(present[:, None] * np.arange(1, BINS) - 1, 0) // BINS
        edges = ordered[np.arange(variables)[:, None], ranks]
        edges[present == 0] = 0
        # A value that fills several deciles gets a bin to itself, or a fall from it would not show.
        if (repeats := edges[:, 1:] == edges[:, :-1]).any():
            fills = np.diff(repeats.astype(int), prepend=0, append=0) > 0
            edges[fills] = np.nextafter(edges[fills], -np.inf)
        cumulative = np.zeros((variables, BINS + 2))
        for j in range(variables):
            cumulative[j, 1:BINS] = ordered[j].searchsorted(edges[j], "right")
        cumulative[:, BINS], cumulative[:, BINS + 1] = present, rows
        return cls(edges, (cumulative[:, 1:] - cumulative[:, :-1]) / rows)

    def counts(self, values: Floats, weights: Floats) -> Floats:
        """The weight of other values (variables × rows) in each bin."""
        counts = np.zeros_like(self.shares)
        for x, edges, own in zip(values, self.edges, counts, strict=True):
            _count_in_bins(
                read_only(x, float), read_only(weights, float), read_only(edges, float), own
            )
        return counts

    def check(self, variables: int) -> None:
        check_array("edges", self.edges, variables, BINS - 1)
        check_array("shares", self.shares, variables, BINS + 1)


@kernel
def _count_in_bins(x: Floats, weights: Floats, edges: Floats, counts: Floats) -> None:
    """Comparing with every edge mispredicts no branch, as a search would."""
    for i in range(len(x)):
        place = BINS * np.isnan(x[i])
        for k in range(BINS - 1):
            place += x[i] > edges[k]
        counts[place] += weights[i]


class Everyone(Struct, frozen=True):
    """The rows with an outcome and those without, together."""

    rows: int
    weight: float
    codes: Floats
    means: Floats

    @classmethod
    def of(cls, training: Training, unlabelled: Training) -> "Everyone":
        groups, width = len(unlabelled.statistics.weights), len(training.blueprint.input_numbers)
        own = training.rows.total(partial(ClassStatistics.of, training.blueprint, groups))
        both = own + unlabelled.statistics
        codes = both.codes.sum(axis=0) / both.total_weight
        return cls(both.rows, both.total_weight, codes, both.mean[:width])


class ScreenedSpread(Struct, frozen=True):
    """Of every column that a scorecard screened, in the blueprint of its screening."""

    numbers: Deciles
    codes: Floats | None  # if some rows have no outcome, and so are not in the bins' counts

    def check(self, blueprint: Blueprint) -> None:
        self.numbers.check(len(blueprint.input_numbers))
        if self.codes is not None:
            check_array("codes", self.codes, blueprint.code_starts[-1])


class StatedSpread(Struct, frozen=True):
    """The shares of a baseline's bins at the stated prevalence."""

    numbers: Floats
    codes: Floats
    proba: Floats | None


class Baseline(Struct, frozen=True):
    """Deciles are of all rows, labelled or not. `codes` and `means` are of those in the fit."""

    numbers: Deciles  # of the numeric input columns
    codes: Floats  # the share of each code, laid out by `Blueprint.code_starts`
    proba: Deciles | None  # of each class's probability, before any calibration
    means: Floats | None = None  # of the numeric input columns, over all rows
    cases: float | None = None  # Kish's effective number of rows, for sampling weights or subjects
    high_risks: Floats | None = None  # see `high_risks_of`
    everyone: Everyone | None = None  # if some rows were left out for want of an outcome
    incomplete: float | None = None  # the share that was left out for a missing value
    screened: ScreenedSpread | None = None
    stated: StatedSpread | None = None

    def at_prevalence(self) -> "Baseline":
        """For rows of the population, in which the classes have other shares than in training."""
        if (stated := self.stated) is None:
            return self
        proba = self.proba
        if proba is not None and stated.proba is not None:
            proba = Deciles(proba.edges, stated.proba)
        everyone = self.everyone and structs.replace(self.everyone, codes=stated.codes)
        numbers = Deciles(self.numbers.edges, stated.numbers)
        changed = {"numbers": numbers, "codes": stated.codes, "proba": proba, "everyone": everyone}
        return structs.replace(self, **changed, stated=None)

    @property
    def all_codes(self) -> Floats:
        return self.everyone.codes if self.everyone else self.codes

    @classmethod
    def of(
        cls, training: Training, unlabelled: Training | None, sample: Block, proba: Floats | None
    ) -> "Baseline":
        statistics, width = training.statistics, len(training.blueprint.input_numbers)
        cases = statistics.total_weight**2 / (statistics.weights * training.case_weights).sum()
        return cls(
            Deciles.of(sample.numbers[:, :width].T),
            statistics.codes.sum(axis=0) / statistics.total_weight,
            None if proba is None else Deciles.of(proba),
            statistics.mean[:width],
            float(cases) if training.weight_kind == "sampling" or training.cohort.subject else None,
            high_risks_of(proba) if proba is not None and len(proba) == 2 else None,
            Everyone.of(training, unlabelled) if unlabelled else None,
            training.left_out.incomplete_share() if training.left_out else None,
        )

    def check(self, blueprint: Blueprint, classes: int) -> None:
        self.numbers.check(len(blueprint.input_numbers))
        check_array("codes", self.codes, blueprint.code_starts[-1])
        if self.proba is not None:
            self.proba.check(classes or len(self.proba.edges))
        if self.means is not None:
            check_array("means", self.means, len(blueprint.input_numbers))
        if self.high_risks is not None:
            check_array("high_risks", self.high_risks, 2)
        if self.everyone is not None:
            check_array("codes", self.everyone.codes, blueprint.code_starts[-1])
            check_array("means", self.everyone.means, len(blueprint.input_numbers))
        if self.stated is not None:
            self.at_prevalence().check(blueprint, classes)
        if self.incomplete is not None and not 0 <= self.incomplete < 1:
            raise ValueError("the incomplete rows must be a share")
        if self.cases is not None and not self.cases > 0:
            raise ValueError("the cases must be positive")


def high_risks_of(proba: Floats) -> Floats:
    """For each class, the probability that only a few of its own rows are expected to exceed."""
    ordered = np.sort(proba, axis=1)
    expected = ordered.cumsum(axis=1)
    places = (expected < (1 - FEW_CAUGHT) * expected[:, -1:]).sum(axis=1)
    return ordered[np.arange(len(ordered)), places]


def unweighted_sample(training: Training, unlabelled: Training | None = None) -> Block:
    """Rows that are as common in it as their weight is in the table."""
    sample = _drawn(training)
    if unlabelled:
        samples = [(training, replace(sample, clusters=None)), (unlabelled, _drawn(unlabelled))]
        sample = joined([_weighing(s, rows.statistics.total_weight) for rows, s in samples])
    if sample.weights.min() == sample.weights.max():
        return sample
    return sample[systematic_sample(sample.weights, SAMPLE_ROWS)]


def _drawn(training: Training) -> Block:
    sample = training.sample(SAMPLE_ROWS)
    return sample if len(sample) else training.sample(training.statistics.rows)


def _weighing(sample: Block, total: float) -> Block:
    return sample.reweighted(total / sample.weights.sum())
