"""What models with a target add: classes, an event, and a decision for each row."""

from functools import partial
from typing import Any, Self

import numpy as np
import polars as pl

from karar.encoding.block import Block
from karar.encoding.target import Target
from karar.export.record import Record
from karar.learners.learner import Learner, M, decision_frame
from karar.messages import say
from karar.messages.encoding import NoTarget, ThresholdNeedsTwoClasses
from karar.messages.options import check_range
from karar.messages.wording import number
from karar.numerics.arrays import Floats, Ints
from karar.passes.training import Recipe, Training
from karar.tables.parts import Part

DEFAULT_THRESHOLD = 0.5


class Classifier(Learner[M]):
    """A subclass declares the fields `event` and `threshold` after its own."""

    event: Any
    threshold: float

    def check_settings(self) -> None:
        check_range("threshold", self.threshold, 0, 1)

    def check_record(self) -> None:
        if self.fitted.target is None:
            raise ValueError("the classes are missing")

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn from a table or array. `y` and `sample_weight` are arrays or column names.

        Weights are frequencies: a row of weight 3 counts as three rows.
        """
        if y is None:
            raise NoTarget
        return self._fit(X, y, sample_weight)

    def _training(
        self, X: Any, y: Any, sample_weight: Any, recipe: Recipe | None = None
    ) -> Training:
        training = super()._training(X, y, sample_weight, recipe)
        self._threshold_for(training.classes)
        return training

    def _threshold_for(self, target: Target) -> float:
        check_range("threshold", self.threshold, 0, 1)
        if len(target.classes) > 2 and self.threshold != DEFAULT_THRESHOLD:
            raise ThresholdNeedsTwoClasses
        return self.threshold

    @property
    def target(self) -> Target:
        target = self.fitted.target
        assert target is not None
        return target

    @property
    def classes_(self) -> np.ndarray:
        return np.array(self.target.classes)

    @property
    def event_(self) -> Any:
        """The class whose odds are reported. None among many classes, unless it was given."""
        return None if self.target.event is None else self.target.classes[self.target.event]

    def predict(self, X: Any) -> np.ndarray:
        """Of two classes, the event if it is at least `threshold` likely; else the most likely."""
        step = partial(_decisions, self.fitted, self._threshold_for(self.target))
        return self.classes_[np.concatenate(self._on_blocks(X, step))]

    def decision_function(self, X: Any) -> Floats:
        """The log-odds of `classes_[1]`, whatever the event; or a score for each of many."""
        scores = self._by_row(X, self.fitted.scores)
        return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores

    def decide(self, X: Any) -> pl.DataFrame:
        """A frame with each row's `prediction`, and `p_<class>` for each class."""
        return pl.concat(self._on_blocks(X, self.decider()))

    def decider(self) -> "partial[pl.DataFrame]":
        """The step that makes one block's rows of `decide`."""
        return partial(_decided, self.fitted, self.target, self._threshold_for(self.target))

    def _facts(self) -> list[tuple[str, str]]:
        target = self.target
        shares = np.array(target.weights) / sum(target.weights)
        classes = [
            f"{target.names[k]} ({number(shares[k], '.1%')})"
            for k in target.order or range(len(shares))
        ]
        facts = [(say("Target"), target.name)] if target.name else []
        facts.append((say("Classes"), say("{classes}", classes=classes)))
        if target.event is not None:
            facts.append((say("Event"), target.event_statement()))
        if len(shares) == 2:
            facts.append((say("Threshold"), number(self.threshold)))
        return [*facts, *super()._facts()]

    def results(self) -> dict[str, Any]:
        decision = {
            "classes": self.target.classes,
            "event": self.event_,
            "threshold": self.threshold,
        }
        return {"target": self.target.name, **decision, **super().results()}


def _decisions(record: Record[Any], threshold: float, block: Block, _: Part) -> Ints:
    return record.decisions(record.proba(block), threshold)


def _decided(
    record: Record[Any], target: Target, threshold: float, block: Block, _: Part
) -> pl.DataFrame:
    proba = record.proba(block)
    return decision_frame(target.classes, target.names, proba, record.decisions(proba, threshold))
