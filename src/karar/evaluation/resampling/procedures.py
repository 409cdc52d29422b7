"""What resampling needs of a model: to learn from some rows, and score others."""

import copy
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from karar.columns.codebook import as_codebook, listed
from karar.columns.labels import match_column
from karar.encoding.target import Target
from karar.evaluation.resampling.policy import HeldOut, Rule, is_mapped
from karar.evaluation.resampling.table import ResampledTable, Subset
from karar.learners.classifier import Classifier
from karar.messages import KararError
from karar.numerics.arrays import Floats
from karar.passes.dataset import Dataset
from karar.records.policy import Policy

BASE_RATE = "base-rate"


class Fitted(NamedTuple):
    model: Any
    classes: Any
    log_proba: Callable[[Subset], Floats]  # rows × its own classes

    def scores(self, rows: Subset) -> Floats:
        """The study's classes × rows. One that the model never saw has the probability 0."""
        logs, target = self.log_proba(rows), rows.study.target
        if np.isnan(logs).any():
            raise KararError("Some of its probabilities are not numbers.")
        scores = np.full((len(target.classes), len(logs)), -np.inf)
        scores[[target.position(label) for label in self.classes]] = logs.T
        return scores


@dataclass(eq=False)
class Procedure:
    """An unfitted model, with what is asked of its decisions."""

    name: str
    model: Any
    policy: Policy
    seconds: float = field(default=0.0, init=False)

    def fit(self, rows: Subset) -> Fitted:
        """Scores that a calibration will map leave no class of these rows impossible."""
        raise NotImplementedError

    def final(self, study: ResampledTable, rule: Rule) -> Any:
        """The model fitted on all rows, deciding by the rule."""
        raise NotImplementedError

    def rule(self, target: Target, held_out: HeldOut | None) -> Rule:
        return Rule.learned(self.policy, target, self.model, held_out)


class BaseRate(Procedure):
    """The yardstick, which gives every row the classes' shares."""

    def fit(self, rows: Subset) -> Fitted:
        totals = np.array(rows.target.weights)
        with np.errstate(divide="ignore"):
            logs = np.log(totals / totals.sum())
        return Fitted(None, rows.target.classes, lambda test: np.tile(logs, (len(test.rows), 1)))


class Native(Procedure):
    """One of karar's own classifiers."""

    def fit(self, rows: Subset) -> Fitted:
        study, model, recipe = rows.study, copy.copy(self.model), self.model.full_recipe()
        # Among many classes the event changes no probability, and these rows may lack it.
        model.event = study.target.event_label if len(study.target.classes) == 2 else None
        # As a whole codebook, it may describe columns that these rows do not have.
        model.codebook, model.weight_kind = as_codebook(model.codebook), study.training.weight_kind
        if recipe.infers_rejects:
            rows = study.with_refused(rows)
        data = study.seen_by(recipe, rows.data)
        model.fit_dataset(_with_its_columns(model, data))
        step = model.fitted.scores if is_mapped(self.policy) else model.fitted.log_proba
        return Fitted(model, model.target.classes, lambda test: model.by_row(test.data, step))

    def final(self, study: ResampledTable, rule: Rule) -> Classifier[Any]:
        model = copy.copy(self.model)
        if model.codebook is None and study.codebook is not None:
            model.codebook = as_codebook(study.codebook)
        if study.weight_kind != "auto":
            model.weight_kind = study.weight_kind
        data = model.training_data(study.seen_by(model.full_recipe(), study.data))
        model.fit_for_event(_with_its_columns(model, data), study.target)
        return model.decide_by(self.policy, *rule, data)


def _with_its_columns(model: Classifier[Any], data: Dataset) -> Dataset:
    """A column that it excludes may be gone already."""
    if model.exclude is not None:
        model.exclude = [
            name for name in listed(model.exclude) if match_column(name, data.given_names)
        ]
    return data


def failure_reason(error: Exception) -> str:
    return str(error).strip().partition("\n")[0]
