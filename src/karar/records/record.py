"""Everything that a fit leaves behind."""

from typing import Generic, TypeVar

import numpy as np
from msgspec import Struct

from karar.encoding.block import Block
from karar.encoding.blueprint import Blueprint
from karar.encoding.target import Target
from karar.encoding.weights import SettledWeightKind
from karar.messages import Note
from karar.models.base import Model, check_array
from karar.models.restatement import Restatement
from karar.numerics.arrays import Floats, Ints
from karar.numerics.elementary import log_softmax, softmax
from karar.passes.cohort import Cohort, Counting
from karar.records.baseline import Baseline
from karar.records.origin import Origin
from karar.records.policy import Policy

M = TypeVar("M", bound=Model)


class Calibration(Struct, frozen=True):
    """An affine map of the class scores, slope · score + shift, so it folds into a ledger.

    It holds both a fitted calibration and a correction for prevalence.
    """

    slope: float
    shifts: Floats

    def applied(self, scores: Floats) -> Floats:
        return self.slope * scores + self.shifts[:, None]


class Record(Struct, Generic[M], frozen=True):
    """Results are classes × rows."""

    blueprint: Blueprint
    target: Target | None
    model: M
    rows: int
    weight: float
    baseline: Baseline
    notes: list[Note]
    calibration: Calibration | None = None
    # The training file's separator and decimal mark, which settle "12.500".
    marks: str | None = None
    policy: Policy = Policy()
    weight_kind: SettledWeightKind = "frequency"
    cohort: Cohort | None = None  # None in a file of format 1 or 2
    origin: Origin | None = None  # if an analysis made it
    restated: Restatement | None = None  # set by `calibrate`, once a risk has been stated

    @property
    def restatement(self) -> Restatement | None:
        """How the training rows stand for those in use, if not as they are."""
        target, prevalence = self.target, self.policy.prevalence
        if self.restated or prevalence is None or target is None:
            return self.restated
        share = target.weights[target.event or 0] / sum(target.weights)
        return Restatement.at_prevalence(float(share), float(prevalence))

    @property
    def subject(self) -> str | None:
        return self.cohort.subject if self.cohort else None

    @property
    def counting(self) -> Counting:
        return self.cohort.counting if self.cohort else Counting(self.weight_kind == "sampling")

    def scores(self, block: Block) -> Floats:
        """Log-probabilities, up to a constant for each row."""
        scores = self.model.scores(block)
        return self.calibration.applied(scores) if self.calibration else scores

    def proba(self, block: Block) -> Floats:
        return softmax(self.scores(block)) if self.calibration else self.model.proba(block)

    def log_proba(self, block: Block) -> Floats:
        return log_softmax(self.scores(block)) if self.calibration else self.model.log_proba(block)

    def decisions(self, proba: Floats, threshold: float) -> Ints:
        return decisions_at(proba, self.target.event if self.target else None, threshold)

    def check(self) -> None:
        classes = len(self.target.classes) if self.target else 0
        if not (self.rows > 0 and self.weight > 0):
            raise ValueError("the rows and their weight must be positive")
        self.blueprint.check()
        self.model.check(self.blueprint, classes)
        self.baseline.check(self.blueprint, classes)
        if self.restated:
            self.restated.check()
        if self.calibration:
            check_array("shifts", self.calibration.shifts, classes)
            if not 0 < self.calibration.slope < np.inf:
                raise ValueError("the calibration's slope must be positive")


def decisions_at(proba: Floats, event: int | None, threshold: float) -> Ints:
    """Of two classes, the event if it is at least `threshold` likely; else the most likely."""
    if event is None or len(proba) != 2:
        return proba.argmax(axis=0)
    return np.where(proba[event] >= threshold, event, 1 - event)
