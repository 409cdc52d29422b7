"""A fitted model on given rows: how it does, and how far they are from those it learned on."""

from dataclasses import dataclass, replace
from functools import cache, partial, reduce
from operator import add
from typing import Any

import numpy as np
import polars as pl
from msgspec import structs
from scipy.special import logit

from karar.columns.codebook import Codebook, CodebookLike
from karar.encoding.block import Block, joined
from karar.encoding.blueprint import Blueprint
from karar.encoding.class_statistics import ClassStatistics
from karar.encoding.columns import with_later_codes
from karar.encoding.digests import row_digests
from karar.encoding.roles import Roles
from karar.encoding.target import Target
from karar.evaluation.metrics.applicants import Unlabelled, as_stated
from karar.evaluation.metrics.assessing import assess_model, note_idle_cut_off
from karar.evaluation.metrics.assessment import Assessment
from karar.evaluation.metrics.cut_offs import scale_of
from karar.evaluation.metrics.groups import Scored, group_table
from karar.evaluation.metrics.outcomes import (
    Outcomes,
    labelled_rows,
    least_probability,
)
from karar.evaluation.metrics.rates import cheapest_threshold, check_policy
from karar.evaluation.monitoring.card_checks import CardChecks
from karar.evaluation.monitoring.challenger import compared, compared_with_column
from karar.evaluation.monitoring.drift import Spread, column_drift, incomplete_share, score_drift
from karar.evaluation.monitoring.incumbent import Incumbent
from karar.evaluation.monitoring.new_cohort import NewCohort
from karar.evaluation.monitoring.overlap import shared_rows
from karar.evaluation.monitoring.periods import Watched
from karar.evaluation.monitoring.result import Evaluation
from karar.evaluation.monitoring.segments import segments_of
from karar.evaluation.monitoring.unjudged import Unjudged
from karar.frames.adapters import Factor
from karar.frames.parts import Part
from karar.learners.classifier import Classifier
from karar.learners.learner import Learner
from karar.messages import KararError, announce, note, recording, say
from karar.messages import evaluation as said
from karar.messages.options import DoesNotApply
from karar.messages.progress import activity
from karar.models.base import Model
from karar.models.scorecard.card import Card
from karar.numerics.arrays import Flags, Floats, Ints, ratio
from karar.options.vocabulary import WeightKind
from karar.passes.scoring import score
from karar.records.baseline import SAMPLE_ROWS, Deciles
from karar.records.policy import Policy
from karar.records.record import Record


@dataclass(frozen=True)
class _Seen:
    spread: Spread
    complete: Spread | None  # of the rows without a missing value, if training left out others
    fitted: ClassStatistics  # of the rows that a fit would have used
    weights: Floats
    labels: Ints | None
    proba: Floats
    digests: Ints  # of the rows that have a weight
    points: Ints | None  # a card's scores
    kept: tuple[Block, Floats] | None  # for periods: the rows, and their risks as developed


def evaluate(
    model: Learner[Any],
    table: Any,
    target: Any = None,
    sample_weight: Any = None,
    *,
    cost: float | None = None,
    codebook: CodebookLike = None,
    weight_kind: WeightKind = "auto",
    by: Any = None,
    period: Any = None,
    against: Any = None,
    development: Evaluation | None = None,
) -> Evaluation:
    """Drift against the training rows and, where there are labels, the figures of `assess`.

    `target` is an array or a column's name; by default, the training target's if the table has it.
    `cost` defaults to the one that the model was fitted with. It does not move the cut-off.
    `codebook` describes this table's units, missing codes and labels. The model keeps its own
    special codes.

    Parameters
    ----------
    by : a column's name, or an array
        Adds `groups`, the figures within each of its values. It need not be a feature.
    period : a column's name, or an array
        Adds `periods`, and in `monitoring` each period's traffic lights, grades, score bands and
        drift, and the migration of subjects. Dates go by month.
    against : another fitted model, or the name of a column of its scores or risks
        Adds `against`: paired tests, and the rows whose decision changes.
    development : the result of `evaluate` on the training rows
        Adds `side_by_side`, a table of both sets of figures.
    """
    if not isinstance(model, Learner):
        raise KararError(
            "evaluate needs one of karar's models, which remember their training rows, not a "
            "{value}. Pass its probabilities to karar.assess.",
            value=type(model).__name__,
        )
    record = model.fitted
    if target is not None and record.target is None:
        raise KararError(
            "This model was fitted without classes, so only its drift can be measured."
        )
    for option, value in (("by", by), ("period", period), ("against", against)):
        if value is not None and record.target is None:
            raise DoesNotApply(option=option, setting=model.kind)
    is_column = against is not None and not hasattr(against, "fit")
    if (period is not None or is_column) and (classes := len(record.target.classes)) != 2:  # type: ignore[union-attr]
        raise said.OnlyForTwoClasses(option="against" if is_column else "period", classes=classes)
    data = model.dataset(table, target, sample_weight, codebook)
    data = data.or_target(record.target.name if record.target else None)
    rows, roles = data.table, data.roles
    declared = rows.reading.declared
    labels = rows.codebook.overruled_by(record.blueprint.codebook).overruled_by(declared)
    inputs, book = with_later_codes(record.blueprint.inputs, record.blueprint.codebook, declared)
    blueprint = structs.replace(record.blueprint, inputs=inputs, codebook=book)
    record = structs.replace(record, blueprint=blueprint)
    if cost is not None:
        if roles.target is None or record.target is None:
            raise KararError(
                "{option} needs the true classes. Name their column with `target=`.", option="cost"
            )
        check_policy(Policy(cost), record.target)
    bins = record.baseline.proba or Deciles.of(record.model.baseline_proba())
    with recording() as notes, activity(say("Scoring")):
        first = (
            record.model.as_developed(record.blueprint)
            if isinstance(record.model, Card)
            else record.model
        )
        keeps = (model.recipe().keep_unlabelled, period is not None)
        step = partial(_look_at, record, first, bins, roles, *keeps)
        seen = score(record.blueprint, rows, step)
        spread = reduce(add, (piece.spread for piece in seen))
        if not spread.weight:
            raise KararError("The table has no rows to evaluate, or all their weights are zero.")
        weights = np.concatenate([piece.weights for piece in seen])
        known = None if seen[0].labels is None else np.concatenate([p.labels for p in seen])
        proba = np.hstack([piece.proba for piece in seen])
        counted = NewCohort.of(model, data, known, weights, proba, weight_kind)
        count, kind = int(np.count_nonzero(weights)), counted.weight_kind
        size = (
            weights.sum() ** 2 / (weights @ weights)
            if kind == "sampling"
            else max(weights.sum(), count)
        ) / counted.rows_per_case
        complete = reduce(add, (piece.complete for piece in seen)) if seen[0].complete else None
        complete = complete if complete and complete.weight else None
        drift = column_drift(record, spread, complete, size)
        fitted = reduce(add, (piece.fitted for piece in seen))
        own_rows = _is_training_table(record, fitted, drift)
        if record.baseline.stated and not (own_rows or _is_sampled_alike(record, seen)):
            record = structs.replace(record, baseline=record.baseline.at_prevalence())
            drift, bins = (
                column_drift(record, spread, complete, size),
                record.baseline.proba or bins,
            )
        alike = complete or spread
        psi, _, verdict = score_drift(record, bins, alike, size * alike.weight / spread.weight)
        if own_rows and model.traits.keeps_rows and _is_everyone(record, alike, count):
            psi, verdict = 0.0, "stable"  # here alone a row is its own neighbour, which is no drift
        assessment, scored = None, cache(partial(_scored, model, known, weights, proba, counted))
        if roles.target is not None and isinstance(model, Classifier):
            assessment = _assessed(model, scored(), cost, labels, own_rows)
        if assessment and own_rows:
            note(said.TrainingRowsAgain())
        added: dict[str, Any] = {"development": development}
        added["digests"] = np.concatenate([piece.digests for piece in seen])
        # Digests hold the labels, so both samples need them.
        if assessment and development and development.assessment and not own_rows:
            assert development.digests is not None
            added["shared_rows"] = shared = shared_rows(development.digests, added["digests"])
            if shared:
                note(said.SharedWithDevelopment(shared=shared, rows=count))
        if isinstance(model, Classifier) and len(proba) == 2 and assessment is None:
            added["unjudged"] = Unjudged.of(scored(), model.threshold, scale_of(model))
        if isinstance(record.model, Card):
            points = np.concatenate([piece.points for piece in seen])
            by_class = fitted.codes[:2] if assessment else None
            codes = (spread.codes, by_class)
            added["card"] = CardChecks.of(record, *codes, scored().outcomes, points, own_rows)
        used = weights > 0
        if by is not None and isinstance(model, Classifier):
            found = segments_of(table, by, weights, record.blueprint, labels)
            groups = group_table(scored()[used], found.codes[used], found.names)
            added |= {"groups": groups, "by": found.column}
        if period is not None:
            blocks, risks = zip(*(piece.kept for piece in seen if piece.kept), strict=True)
            kept = (joined(blocks)[used], np.hstack(risks)[:, used], scored()[used])
            gini = _developed_gini(record, development)
            watched = Watched(record, bins, *kept, counted.rows_per_case, gini)
            found = segments_of(table, period, weights, record.blueprint, labels, "period")
            added["monitoring"] = watched.monitoring(found.codes[used], found.names)
        floor = least_probability(record.rows, record.weight)
        if is_column:
            incumbent = Incumbent.of(table, against, proba[scored().outcomes.event], labels)
            added["against"] = compared_with_column(scored(), incumbent, floor)
        elif against is not None and isinstance(model, Classifier):
            other = _scored_by(against, model.target, table, codebook, scored().outcomes)
            added["against"] = compared(scored()[used], other[used], np.flatnonzero(used), floor)
    announce(notes)
    figures = (count, assessment, psi, verdict, drift, own_rows)
    return Evaluation(model, *figures, labels, [*rows.notes, *notes], counted.cohort, **added)


def on_development_rows(model: Learner[Any], table: Any, target: Any, weights: Any) -> Evaluation:
    """Of the table that it was fitted on, without the rows that the fit left out as incomplete."""
    with recording():  # that these are the training rows is no news
        if (complete := complete_rows(model, table)) is not None:
            weights = model.dataset(table, target, weights).weights() * complete
        return evaluate(model, table, target, weights, weight_kind=model.fitted.weight_kind)


def complete_rows(model: Learner[Any], table: Any) -> Flags | None:
    """None unless the fit left out rows for their missing values."""
    if not incomplete_share(model.fitted):
        return None
    return ~np.concatenate(model.on_blocks(table, partial(_incomplete, model.fitted.blueprint)))


def _incomplete(blueprint: Blueprint, block: Block, part: Part) -> Flags:
    return blueprint.incomplete(block)


def _developed_gini(record: Record[Any], development: Evaluation | None) -> float | None:
    if development and development.assessment:
        return development.assessment.gini
    return record.model.training_gini if isinstance(record.model, Card) else None


def _scored(
    model: Any, labels: Ints | None, weights: Floats, proba: Floats, counted: NewCohort
) -> Scored:
    """All rows, even those of no weight."""
    labels = np.full(len(weights), len(proba)) if labels is None else labels
    outcomes = Outcomes(model.target, labels, weights, counted.subjects, None, counted.weight_kind)
    return Scored(outcomes, proba, model.fitted.decisions(proba, model.threshold))


def _scored_by(
    other: Any, target: Target, table: Any, codebook: CodebookLike, outcomes: Outcomes
) -> Scored:
    """The other model's answers, for the classes of the first."""
    if not isinstance(other, Classifier):
        raise KararError("`against=` needs a fitted karar classifier, or a column's name.")
    order = other.target.encode(Factor(list(target.classes), np.arange(len(target.classes))))
    if sorted(order) != [*range(len(other.target.classes))]:
        raise KararError(
            "The models must have the same classes, but have {first!r} and {second!r}.",
            first=target.names,
            second=other.target.names,
        )
    proba = other.predict_proba(other.dataset(table, codebook=codebook)).T
    decisions = order.argsort()[other.fitted.decisions(proba, other.threshold)]
    return Scored(outcomes, proba[order], decisions)


def _look_at(
    record: Record[Any],
    uncalibrated: Model,
    bins: Deciles,
    roles: Roles,
    keep_unlabelled: bool,
    keeps_rows: bool,
    block: Block,
    part: Part,
) -> _Seen:
    weights, proba = roles.all_weights(part), uncalibrated.proba(block)
    block, used, complete = replace(block, weights=weights), weights > 0, None
    spread = Spread.of(record, bins, block, proba)
    kept = (replace(block, counts=None), proba) if keeps_rows else None
    points = record.model.total_points(block) if isinstance(record.model, Card) else None
    if incomplete_share(record):
        used &= ~record.blueprint.incomplete(block)
        complete = Spread.of(record, bins, block.reweighted(used), proba)
    proba = record.proba(block) if record.calibration or uncalibrated is not record.model else proba
    labels, groups = None, 1
    if roles.target is not None and record.target is not None:
        entry = record.blueprint.codebook[record.target.name or ""]
        labels = record.target.encode_known(roles.labels(part), weights, entry)
        block, groups = replace(block, labels=labels), len(record.target.classes) + 1
        used &= keep_unlabelled | (labels < groups - 1)
    fitted = ClassStatistics.of(record.blueprint, groups, block if used.all() else block[used])
    digests = row_digests(block, labels)[weights > 0]
    return _Seen(spread, complete, fitted, weights, labels, proba, digests, points, kept)


def _assessed(
    model: Classifier[Any],
    scored: Scored,
    cost: float | None,
    codebook: Codebook,
    own_rows: bool,
) -> Assessment | None:
    record, threshold = model.fitted, model.threshold
    cost = record.policy.cost if cost is None else cost
    kept = labelled_rows(scored.outcomes)
    if not kept.any():
        return None
    judged = scored if kept.all() else scored[kept]
    outcomes, proba, decisions = judged.outcomes, judged.proba, judged.decisions
    if own_rows and record.restatement:
        outcomes = as_stated(record, outcomes, proba)
        note(said.FiguresAtPrevalence(prevalence=outcomes.mean(outcomes.is_event)))
    if np.count_nonzero(outcomes.class_weights) == 1:
        note(said.OneClassOnly(label=model.target.names[outcomes.labels[0]]))
    if cost is not None and cost != record.policy.cost:
        cheapest = cheapest_threshold(cost)
        if not np.isclose(cheapest, threshold, rtol=1e-3):
            note(said.CutOffNotForCost(threshold=threshold, cost=cost, cheapest=cheapest))
    floor = least_probability(record.rows, record.weight)
    figures = (outcomes, proba, decisions, threshold, cost, floor)
    unlabelled = Unlabelled.among(scored.outcomes, scored.proba, scored.decisions)
    found = assess_model(
        *figures, codebook=codebook, own_rows=own_rows, scale=scale_of(model), unlabelled=unlabelled
    )
    note_idle_cut_off(found)
    return found


def _is_sampled_alike(record: Record[Any], seen: list[_Seen]) -> bool:
    """Whether the event's odds here are nearer those of training than those of the prevalence."""
    target, prevalence = record.target, record.policy.prevalence
    weights = reduce(add, (piece.fitted.weights for piece in seen))[:2]
    if target is None or prevalence is None or len(weights) < 2 or not weights.all():
        return False
    event = target.event or 0
    here, before = (logit(w[event] / sum(w)) for w in (weights, target.weights))
    return bool(abs(here - before) < abs(here - logit(prevalence)))


def _is_everyone(record: Record[Any], spread: Spread, rows: int) -> bool:
    """Whether the training table still has its rows without an outcome."""
    everyone = record.baseline.everyone
    return (
        everyone is None
        or rows == everyone.rows
        or bool(np.isclose(spread.weight, everyone.weight))
    )


def _is_training_table(
    record: Record[Any], statistics: ClassStatistics, drift: pl.DataFrame
) -> bool:
    """Another sample would hardly match it in size, in every mean and in every level's share."""
    baseline, total = record.baseline, statistics.total_weight
    rows, weight = record.rows, record.weight
    if (everyone := baseline.everyone) and len(statistics.weights) == 1 and statistics.rows > rows:
        # Without their target, the rows that have no outcome cannot be told from the others.
        baseline = structs.replace(baseline, codes=everyone.codes, means=everyone.means)
        rows, weight = everyone.rows, everyone.weight
    if statistics.rows != rows and not np.isclose(total, weight, 1e-9):
        return False
    pairs = [(statistics.codes.sum(axis=0) / total, baseline.codes)]
    if record.target and len(statistics.weights) > 1:
        now, before = statistics.weights[:-1], np.array(record.target.weights)
        pairs.append((ratio(now, now.sum()), before / before.sum()))
    if not all(np.allclose(now, before, rtol=0, atol=1e-9) for now, before in pairs):
        return False
    if baseline.means is None:  # a file of format 1 has only the deciles of a sample
        return bool((drift["psi"] < (0.02 if record.weight > SAMPLE_ROWS else 1e-3)).all())
    width = len(baseline.means)
    leeway = 1e-7 * statistics.deviation[:width] + 1e-12 * np.abs(baseline.means)
    return bool((np.abs(statistics.mean[:width] - baseline.means) <= leeway).all())
