"""Which model, how good, and at what cut-off."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from karar.columns.codebook import CodebookLike
from karar.encoding.terms import AnyTerm, checked_terms
from karar.evaluation.comparison import candidates
from karar.evaluation.comparison.cross_validation import CrossValidation
from karar.evaluation.comparison.leaks import note_leaks
from karar.evaluation.comparison.periods import period_table
from karar.evaluation.comparison.ranking import CandidateResult, Repeated, league_table
from karar.evaluation.comparison.result import Comparison, OutOfFold
from karar.evaluation.metrics.assessing import assess_model, note_idle_cut_off
from karar.evaluation.metrics.averaging import averaged
from karar.evaluation.metrics.cut_offs import scale_of
from karar.evaluation.metrics.rates import check_policy
from karar.evaluation.resampling.folds import DEFAULT_FOLDS, Splitter
from karar.evaluation.resampling.policy import HeldOut, Rule, learns_cut_off, needs_held_out
from karar.evaluation.resampling.procedures import BaseRate, Procedure, failure_reason
from karar.evaluation.resampling.table import ResampledTable
from karar.learners.classifier import Classifier
from karar.learners.traits import Task
from karar.messages import KararError, Note, announce, note, recording, say
from karar.messages import evaluation as said
from karar.messages.options import DoesNotApply, check_count
from karar.messages.progress import activity
from karar.messages.wording import option
from karar.options.vocabulary import WeightKind
from karar.passes.training import Recipe
from karar.records.policy import Policy

MAX_REPEATS = 100


def compare(
    X: Any,
    y: Any,
    sample_weight: Any = None,
    *,
    models: Any = None,
    folds: int = DEFAULT_FOLDS,
    repeats: int = 1,
    groups: Any = None,
    order_by: Any = None,
    random_state: int = 0,
    event: Any = None,
    order: Sequence[Any] | None = None,
    terms: Sequence[AnyTerm] | None = None,
    cost: float | None = None,
    min_sensitivity: float | None = None,
    approval_rate: float | None = None,
    max_bad_rate: float | None = None,
    min_points: int | None = None,
    prevalence: float | None = None,
    calibrate: bool = False,
    codebook: CodebookLike = None,
    weight_kind: WeightKind = "auto",
) -> Comparison:
    """Cross-validate several models on the same folds, and refit the best on all rows.

    The best has the least log loss or, given `cost`, the least expected cost.

    Parameters
    ----------
    X, y, sample_weight : as in `fit`
    models : a list or dict of names such as "lda", and of karar's or scikit-learn's classifiers
    folds, random_state : how many stratified folds, and their seed
    repeats : int
        Average the figures over so many shuffles, with the seeds from `random_state` upward.
    groups : a column's name, or an array
        Rows with equal values stay in one fold. By default: a given model's `cluster`, an
        identifier that repeats, or the copies of a row.
    order_by : a column's name, or an array
        Each fold is tested on later rows than it learned from.
    event : label
    order : the classes from lowest to highest, which adds the ordinal model
    terms : for the models that are given by name, or by default
    cost : float
        How many false alarms one missed event costs.
    min_sensitivity : float
        The share of the events that the cut-off must catch.
    approval_rate, max_bad_rate : float
        The share of the rows that the cut-off approves, or the most that the event may be of them.
    min_points : int
        Scorecards approve from this score.
    prevalence : float
        The event's share where the model will be used.
    calibrate : bool
        Fit an affine map of the log-odds on out-of-fold scores.
    codebook, weight_kind : as for a model
        What is left to be inferred is settled once, on all rows.
    """
    lending = (approval_rate, max_bad_rate, min_points)
    policy = Policy(cost, min_sensitivity, prevalence, bool(calibrate), *lending)
    check_count("repeats", repeats, 1, MAX_REPEATS)
    if repeats > 1 and order_by is not None:
        raise DoesNotApply(option="repeats", setting=option("order_by"))
    given, terms = candidates.listed(models), checked_terms(terms)
    natives = [model for _, model in given if isinstance(model, Classifier)]
    events = [e for e in (event, *(model.event for model in natives)) if e is not None]
    recipes = [Recipe(terms), *(model.full_recipe() for model in natives)]
    kinds = [k for k in (weight_kind, *(model.weight_kind for model in natives)) if k != "auto"]
    if len(set(map(str, kinds))) > 1:
        raise KararError("The models must share one weight_kind, since they share the weights.")
    with recording() as reading_notes:
        study = ResampledTable.of(
            (X, y, sample_weight),
            recipes,
            groups,
            order_by,
            event=next(iter(events), None),
            codebook=codebook,
            weight_kind=next(iter(kinds), "auto"),
        )
    if len({study.target.position(label) for label in events}) > 1:
        raise KararError(
            "The models must share one event, but {events!r} were given.",
            events=sorted({str(label) for label in events}),
        )
    check_policy(policy, study.target)
    with recording() as notes, activity(say("Comparing")):
        splitter = Splitter.of(study, folds, random_state)
        task = Task(study.training, study.features, terms, order)
        entered = candidates.procedures(task, given, X, policy)
        note_leaks(study.training)
        result = _compared(splitter, int(repeats), entered, policy, notes)
        if not isinstance(result.best, Classifier):
            announce(reading_notes)
        if not learns_cut_off(policy):
            note_idle_cut_off(result.assessment)
    announce(notes)
    notes[:0] = [message for message in study.table.notes if message not in notes]
    return result


def _compared(
    splitter: Splitter, repeats: int, entered: list[Procedure], policy: Policy, notes: list[Note]
) -> Comparison:
    study, codebook = splitter.study, splitter.study.training.blueprint.codebook
    yardstick = next((p for p in entered if isinstance(p, BaseRate)), candidates.base_rate(policy))
    tested, results = _shuffles(
        splitter, repeats, list(dict.fromkeys([*entered, yardstick])), policy
    )
    winner, rule, best = _refitted_best(study, tested, entered, results)
    top, base = results[winner], results.get(yardstick)
    outcomes = top.first.outcomes
    if base and not top.beats(base):
        doubt = said.NoBetterThanBaseRate if policy.cost is None else said.NoCheaperThanBaseRate
        note(doubt(model=winner.name))
    in_order = np.argsort(tested.rows, kind="stable")
    sound = [p for p in entered if p not in tested.failures]
    out_of_fold = OutOfFold(
        tested.rows[in_order],
        tested.folds[in_order],
        outcomes.labels[in_order],
        tested.weights[in_order],
        {p.name: results[p].first.proba.T[in_order] for p in sound},
        {p.name: results[p].first.decisions[in_order] for p in sound},
    )
    failures = {p.name: failure_reason(tested.failures[p]) for p in entered if p not in sound}
    for name, reason in failures.items():
        note(said.CandidateFailed(model=name, reason=reason))
    figures, scale = (rule.threshold, policy.cost, study.floor), scale_of(winner.model)
    assessments = [
        assess_model(
            r.outcomes,
            r.proba,
            r.decisions,
            *figures,
            codebook=codebook,
            scale=scale,
            unlabelled=r.unlabelled,
        )
        for r in top.shuffles
    ]
    periods = None
    if splitter.scheme == "time":
        ranked = sorted(
            (p for p in sound if not isinstance(p, BaseRate)), key=lambda p: results[p].key
        )
        periods = period_table(study, tested, outcomes, [results[p].first for p in ranked])
    return Comparison(
        table=league_table([results[p] for p in sound], top, failures),
        best=best,
        best_name=winner.name,
        assessment=averaged(assessments),
        out_of_fold=out_of_fold,
        rows=study.training.statistics.rows,
        scheme=splitter.scheme,
        folds=int(tested.folds[-1]) + 1,
        policy=winner.policy,
        rule=rule,
        calibrated=[p.name for p in sound if p.policy.calibrate],
        codebook=codebook,
        notes=notes,
        cohort=study.training.cohort,
        repeats=repeats,
        periods=periods,
    )


def _shuffles(
    splitter: Splitter, repeats: int, procedures: list[Procedure], policy: Policy
) -> tuple[CrossValidation, dict[Procedure, Repeated]]:
    """The first shuffle, with the failures of all, and the results of the other models."""
    study, results = (
        splitter.study,
        {procedure: list[CandidateResult]() for procedure in procedures},
    )
    for k in range(repeats):
        for procedure in results:
            procedure.seconds = 0.0
        tested = CrossValidation.of(replace(splitter, seed=(splitter.seed + k) % 2**32), [*results])
        if k == 0:
            first = tested
        first.failures.update(tested.failures)
        outcomes = study.outcomes(tested.rows, tested.weights, policy.prevalence)
        results = {
            p: [*results[p], CandidateResult.of(p, found, outcomes, study.floor)]
            for p, found in tested.predictions.items()
        }
    return first, {procedure: Repeated(found) for procedure, found in results.items()}


def _refitted_best(
    study: ResampledTable,
    tested: CrossValidation,
    entered: list[Procedure],
    results: dict[Procedure, Repeated],
) -> tuple[Procedure, Rule, Any]:
    """The best model that can also be fitted on all rows. The base rate is only a yardstick."""
    models = [p for p in entered if not isinstance(p, BaseRate)]
    for procedure in sorted((p for p in models if p in results), key=lambda p: results[p].key):
        found, outcomes = tested.predictions[procedure], study.outcomes(tested.rows, tested.weights)
        held_out = HeldOut(
            outcomes, found.scores, found.unlabelled_weights, found.unlabelled_scores
        )
        rule = procedure.rule(study.target, held_out if needs_held_out(procedure.policy) else None)
        try:
            return procedure, rule, procedure.final(study, rule)
        except KararError as refusal:
            tested.failures[procedure] = refusal
    raise KararError(
        "No model could be fitted. The reason for {model!r}: {reason}",
        model=models[0].name,
        reason=failure_reason(tested.failures[models[0]]),
    ) from tested.failures[models[0]]
