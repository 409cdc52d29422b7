"""A fitted model on new rows: how it does, and how far they are from those it learned on."""

from dataclasses import dataclass, replace
from functools import partial, reduce
from operator import add
from typing import Any

import numpy as np
import polars as pl

from karar.encoding.block import Block
from karar.encoding.roles import TARGET_ARRAY, WEIGHT_ARRAY, Roles
from karar.evaluation.assessment import assess_held_out
from karar.evaluation.drift import Spread, column_drift, score_drift
from karar.evaluation.figures import Assessment
from karar.evaluation.layout import assessment_sections, drift_sections, target_facts
from karar.evaluation.outcomes import Outcomes, labelled_rows, least_probability, row_weights
from karar.evaluation.policy import check_policy
from karar.evaluation.rates import cheapest_threshold
from karar.export.baseline import SAMPLE_ROWS, Deciles
from karar.export.record import Policy, Record
from karar.learners.classifier import Classifier
from karar.learners.learner import Learner
from karar.messages import Note, announce, note, recording, say
from karar.messages import evaluation as said
from karar.messages.base import plain_notes
from karar.messages.document import Document, Facts, Summarised, notes_section
from karar.messages.progress import activity
from karar.numerics.arrays import Floats, Ints
from karar.passes.scoring import score
from karar.passes.source import Table
from karar.tables.labels import find_column, match_column
from karar.tables.parts import Part


@dataclass(frozen=True, repr=False, eq=False)
class Evaluation(Summarised):
    model: Any
    rows: int
    assessment: Assessment | None  # if the rows have labels
    score_psi: float
    score_drift: str  # "stable", "moderate", "major", or "unclear" for want of rows
    drift: pl.DataFrame  # column, psi, p_value, drift, gaps_before, gaps_now, new_levels
    held_out: bool  # False if these seem to be the training rows
    notes: list[Note]

    def summary(self) -> Document:
        facts = Facts("", target_facts(self.model.fitted.target, self.rows))
        figures = assessment_sections(self.assessment) if self.assessment else []
        drift = drift_sections(self.score_psi, self.score_drift, self.drift)
        title = say("The model on new rows") if self.held_out else say("The model on its own rows")
        return Document(title, [facts, *figures, *drift, *notes_section(self.notes)])

    def results(self) -> dict[str, Any]:
        """The summary's figures as plain data, which `--json` prints."""
        return {
            "model": self.model.kind,
            "rows": self.rows,
            "held_out": self.held_out,
            "assessment": self.assessment and self.assessment.results(),
            "score_psi": self.score_psi,
            "score_drift": self.score_drift,
            "drift": self.drift,
            "notes": plain_notes(self.notes),
        }


@dataclass(frozen=True)
class _Seen:
    spread: Spread
    weights: Floats
    labels: Ints | None
    proba: Floats | None


def evaluate(
    model: Learner[Any],
    table: Any,
    target: Any = None,
    sample_weight: Any = None,
    *,
    cost: float | None = None,
) -> Evaluation:
    """Drift against the training rows and, where there are labels, the figures of `assess`.

    `target` is an array or a column's name; by default, the training target's if the table has it.
    `cost` defaults to the one that the model was fitted with. It does not move the cut-off.
    """
    if not isinstance(model, Learner):
        raise said.NotAKararModel(value=type(model).__name__)
    record = model.fitted
    rows, roles = _table_and_roles(model, table, target, sample_weight)
    if cost is not None:
        if roles.target is None or record.target is None:
            raise said.NeedsLabels(option="cost")
        check_policy(Policy(cost), record.target)
    bins = record.baseline.proba or Deciles.of(record.model.baseline_proba())
    with recording() as notes, activity(say("Scoring")):
        seen = score(record.blueprint, rows, partial(_look_at, record, bins, roles))
        spread = reduce(add, (piece.spread for piece in seen))
        if not spread.weight:
            raise said.NothingToEvaluate
        count = sum(int(np.count_nonzero(piece.weights)) for piece in seen)
        assessment = None
        if roles.target is not None and isinstance(model, Classifier):
            assessment = _assessed(model, seen, record.policy.cost if cost is None else cost)
        size = max(spread.weight, count)
        drift = column_drift(record, spread, size)
        psi, _, verdict = score_drift(record, bins, spread, size)
        held_out = not _is_training_table(record, spread, assessment, drift)
        if assessment and not held_out:
            note(said.TrainingRowsAgain())
    announce(notes)
    return Evaluation(model, count, assessment, psi, verdict, drift, held_out, notes)


def _table_and_roles(model: Learner[Any], X: Any, y: Any, weight: Any) -> tuple[Table, Roles]:
    record = model.fitted
    if y is not None and record.target is None:
        raise said.ModelHasNoClasses
    features = model._table_to_score(X)
    if y is None and record.target and record.target.name:
        y = match_column(record.target.name, list(features.schema))
    given = {TARGET_ARRAY: y, WEIGHT_ARRAY: weight}
    arrays = {key: v for key, v in given.items() if not isinstance(v, str | None)}
    table = model._table(X, arrays, list(features.schema)) if arrays else features
    target, weight = (
        key if key in arrays else None if value is None else find_column(value, table.schema)
        for key, value in given.items()
    )
    return table, Roles(target, weight)


def _look_at(record: Record[Any], bins: Deciles, roles: Roles, block: Block, part: Part) -> _Seen:
    weights, proba = row_weights(roles, part), record.model.proba(block)
    spread = Spread.of(record, bins, replace(block, weights=weights), proba)
    if roles.target is None or record.target is None:
        return _Seen(spread, weights, None, None)
    labels = roles.labels(part)
    for label in labels.totals(weights):
        record.target.position(label)  # refuses a class that the model does not know
    proba = record.proba(block) if record.calibration else proba
    return _Seen(spread, weights, record.target.encode(labels), proba)


def _assessed(model: Classifier[Any], seen: list[_Seen], cost: float | None) -> Assessment | None:
    record, threshold = model.fitted, model.threshold
    pieces: list[Any] = [(piece.labels, piece.weights, piece.proba) for piece in seen]
    labels, weights, proba = map(np.hstack, zip(*pieces, strict=True))
    kept = labelled_rows(Outcomes(model.target, labels, weights))
    if not kept.any():
        return None
    outcomes, proba = Outcomes(model.target, labels[kept], weights[kept]), proba[:, kept]
    if np.count_nonzero(outcomes.class_weights) == 1:
        note(said.OneClassOnly(label=model.target.names[outcomes.labels[0]]))
    if cost is not None and cost != record.policy.cost:
        cheapest = cheapest_threshold(cost)
        if not np.isclose(cheapest, threshold, rtol=1e-3):
            note(said.CutOffNotForCost(threshold=threshold, cost=cost, cheapest=cheapest))
    floor = least_probability(record.rows, record.weight)
    return assess_held_out(
        outcomes, proba, record.decisions(proba, threshold), threshold, cost, floor
    )


def _is_training_table(
    record: Record[Any], spread: Spread, assessment: Assessment | None, drift: pl.DataFrame
) -> bool:
    """Another sample would hardly match it in every class's count and every column's spread."""
    if assessment is None or assessment.confusion is None or record.target is None:
        return abs(spread.weight - record.weight) < 1e-6 and bool((drift["psi"] < 1e-9).all())
    same_classes = np.allclose(assessment.confusion.sum(axis=1), record.target.weights, rtol=1e-9)
    sampled = record.rows > SAMPLE_ROWS or record.weight != record.rows
    return same_classes and bool((drift["psi"] < (0.02 if sampled else 1e-3)).all())
