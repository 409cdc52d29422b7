"""Efron's bootstrap estimate of optimism, as Harrell applies it to a whole modelling procedure."""

from collections import Counter
from copy import copy
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from scipy.special import ndtr, stdtrit

from karar.columns.codebook import CodebookLike
from karar.evaluation.comparison import candidates
from karar.evaluation.metrics.outcomes import Outcomes
from karar.evaluation.monitoring.recalibrate import shrunk
from karar.evaluation.resampling.bootstrap import bootstrap_weights, unit_of
from karar.evaluation.resampling.folds import DEFAULT_FOLDS, Resample, Splitter
from karar.evaluation.resampling.implied_groups import with_implied_groups
from karar.evaluation.resampling.loop import Trial, resampled, rule_of
from karar.evaluation.resampling.policy import Rule, is_mapped
from karar.evaluation.resampling.procedures import Fitted, Procedure, failure_reason
from karar.evaluation.resampling.table import ResampledTable, Subset
from karar.evaluation.validation.figures import (
    OF_CALIBRATION,
    concordances,
    figure_names,
    figures_under,
)
from karar.evaluation.validation.fixed_design import quickest
from karar.evaluation.validation.result import Validation
from karar.evaluation.validation.sample_size import SampleSize
from karar.explanations.explainer import Explainer
from karar.explanations.frames import evidence_sizes
from karar.learners.classifier import Classifier
from karar.learners.traits import Task
from karar.limits import MAX_RESAMPLES
from karar.messages import KararError, announce, note, recording, say
from karar.messages.evaluation import ResamplesFailed
from karar.messages.options import check_count
from karar.messages.progress import activity, tracked
from karar.models.inference import predictions_only
from karar.models.logistic.inference.cases import FEW_EVENTS
from karar.models.logistic.model import OrdinalRegression
from karar.numerics.arrays import Floats
from karar.numerics.threads import serial_blas
from karar.options.vocabulary import WeightKind
from karar.passes.training import Recipe
from karar.records.policy import Policy

OF_THE_LINE = ("calibration_slope", "calibration_intercept")
FEWEST_FOR_INTERVAL = 40  # with fewer, a 2.5% tail holds no resample


def validate(
    model: Any,
    X: Any,
    y: Any,
    sample_weight: Any = None,
    *,
    bootstrap: int = 200,
    groups: Any = None,
    random_state: int = 0,
    event: Any = None,
    codebook: CodebookLike = None,
    weight_kind: WeightKind = "auto",
    shrink: bool = False,
) -> Validation:
    """A model's figures on its own rows, and what to expect on new ones.

    Each bootstrap sample repeats the whole fit: bins, selection, knots, penalties and imputation.
    How much better that fit looks on its own sample than on the original rows is the optimism.

    Parameters
    ----------
    model : a classifier of karar's or scikit-learn's, or a name as in `compare`
        It is left unchanged. A calibration or prevalence that it was fitted with is repeated too.
    X, y, sample_weight : as in `fit`
    bootstrap, random_state : how many resamples, and their seed
    groups : a column's name, or an array
        Rows with equal values are drawn together. The default is that of `compare`.
    event, codebook, weight_kind : as for a model, and by default the model's own
    shrink : bool
        The result's `model` is then a copy of the fitted model, whose log-odds are multiplied by
        the corrected calibration slope. Its mean risk stays.
    """
    check_count("bootstrap", bootstrap, 2, MAX_RESAMPLES)
    check_count("random_state", random_state, 0, 2**32 - 1)
    given, recipes, policy = candidates.listed([model]), [Recipe()], Policy()
    if isinstance(model, Classifier):
        given = candidates.listed([model := _with_its_design(model)])
        recipes, event = [model.full_recipe()], model.event if event is None else event
        codebook = model.codebook if codebook is None else codebook
        weight_kind = model.weight_kind if weight_kind == "auto" else weight_kind
        if record := vars(model).get("record_"):
            policy = Policy(prevalence=record.policy.prevalence, calibrate=record.policy.calibrate)
    meaning: dict[str, Any] = {"event": event, "codebook": codebook, "weight_kind": weight_kind}
    with recording() as notes, serial_blas(), activity(say("Bootstrapping")):
        study = with_implied_groups(
            ResampledTable.of((X, y, sample_weight), recipes, groups, **meaning)
        )
        task = Task(study.training, study.features, (), None)
        [procedure] = candidates.procedures(task, given, X, policy)
        result = _validated(study, task, procedure, int(bootstrap), int(random_state))
    announce(notes)
    result.notes.extend(notes)
    if not shrink:
        return result
    slopes = result.table.filter(figure="calibration_slope")["corrected"]
    return replace(
        result, model=shrunk(model, X, sample_weight, slopes[0] if len(slopes) else None)
    )


def _with_its_design(model: Any) -> Any:
    """Matched sets that the fit found are resampled whole."""
    record = vars(model).get("record_")
    if record and record.blueprint.strata:
        (model := copy(model)).strata = record.blueprint.strata
    return model


class _Answer(NamedTuple):
    training: Floats  # the figures on the resample
    test: Floats
    kept: frozenset[str]


@dataclass(frozen=True)
class _Judge:
    """Takes a fit's figures on its resample, and on the original rows or those left out."""

    labelled: Subset
    outcomes: Outcomes
    splitter: Splitter | None  # for a calibration, which is learned on folds of each resample
    out_of_bag: bool
    kept: dict[Any, frozenset[str]]  # by fitted model, for the one that a short cut shares
    order: list[int] | None  # of an ordinal model's classes

    def __call__(self, trial: Trial) -> _Answer:
        drawn, original = trial.train.all_weights[self.labelled.rows], self.labelled.weights
        rule = rule_of(self.splitter, trial.procedure, trial.train) if self.splitter else _AS_IT_IS
        scores = trial.fitted.scores(self.labelled)
        proba = rule.proba(scores)
        weightings = [drawn, original * (drawn == 0) if self.out_of_bag else original]
        training, test = figures_under(self.outcomes, proba, weightings, self.labelled.study.floor)
        if self.order:
            own, other = concordances(self.outcomes.labels, self.order, scores, weightings)
            training, test = np.r_[own, training], np.r_[other, test]
        kept = self.kept.get(trial.fitted.model)
        return _Answer(
            training, test, _columns_used(trial.fitted, trial.train) if kept is None else kept
        )


_AS_IT_IS = Rule(None, 0.5, [])


def _validated(
    study: ResampledTable, task: Task, procedure: Procedure, count: int, seed: int
) -> Validation:
    rows, whole = _whole_fit(study, procedure)
    labelled = study.subset(rows.all_weights * study.labelled)
    outcomes = study.outcomes(labelled.rows, labelled.weights, procedure.policy.prevalence)
    # A model that can learn rows by heart does as well on the 63% of the original rows that it saw.
    out_of_bag = not isinstance(whole.model, Classifier) or whole.model.traits.keeps_rows
    with recording():
        splitter = Splitter.of(study, DEFAULT_FOLDS, seed) if is_mapped(procedure.policy) else None
        in_model = _columns_used(whole, rows)
        order = _class_order(study, whole)
        judge = _Judge(labelled, outcomes, splitter, out_of_bag, {whole.model: in_model}, order)
        apparent = judge(Trial(procedure, whole, rows, labelled)).training
        procedure = quickest(procedure, whole, rows)
    draws = bootstrap_weights(study, rows.all_weights, count, seed)
    if not out_of_bag and whole.model.traits.smoothed and outcomes.weight_kind == "frequency":
        # A resample has its own noise on top of the sample's, as would half as many rows. At full
        # weight that would pass for signal. Sampling weights are halved already, by Kish's rule.
        draws = (weights / 2 for weights in draws)
    resamples = tracked((Resample(weights, labelled.all_weights) for weights in draws), count)
    found = [answer for _, _, [answer] in resampled(study, [procedure], resamples, judge)]
    answers = _successes(found)
    names, chosen = figure_names(len(study.target.classes)), list(answers.values())
    names = ("concordance", *names) if order else names
    training, test = (np.array([answer[side] for answer in chosen]) for side in (0, 1))
    own = apparent if out_of_bag else training
    cases = (outcomes.class_weights / outcomes.case_weights)[outcomes.class_weights > 0]
    table = _corrected(names, apparent, own, test, float(cases.min()))
    offset = isinstance(whole.model, Classifier) and whole.model.fitted.blueprint.offset
    offered = [] if study.table.sparse else [name for name in study.features if name != offset]
    times = Counter(column for answer in chosen for column in answer.kept)
    columns = sorted(dict.fromkeys([*offered, *sorted(times)]), key=lambda name: -times[name])
    kept = [(name, times[name] / len(chosen), name in in_model) for name in columns]
    by_resample = {
        "resample": np.repeat(list(answers), len(names)),
        "figure": names * len(chosen),
        "training": training.ravel(),
        "test": test.ravel(),
    }
    size = None
    if len(study.target.classes) == 2 and outcomes.prevalence is None and not out_of_bag:
        _, own, _, corrected, *_ = table.row(names.index("log_loss"))
        size = _sample_size(outcomes, _parameters(task, whole), own, corrected)
    return Validation(
        table=table,
        kept=pl.DataFrame(kept, {"column": str, "share": float, "in_model": bool}, orient="row"),
        resamples=pl.DataFrame(by_resample),
        bootstrap=count,
        failed=count - len(answers),
        method="out-of-bag" if out_of_bag else "optimism",
        unit=unit_of(study),
        sample_size=size,
        rows=len(labelled.rows),
        target=study.target,
        codebook=study.training.blueprint.codebook,
        notes=[],
        cohort=study.training.cohort,
    )


def _whole_fit(study: ResampledTable, procedure: Procedure) -> tuple[Subset, Fitted]:
    """With the rows to resample: a model of the complete cases is validated on those."""
    rows = study.subset(study.weights)
    with predictions_only(), recording():
        whole = procedure.fit(rows)
        if isinstance(whole.model, Classifier) and whole.model.recipe().missing == "drop":
            step = partial(_incomplete, whole.model.fitted.blueprint)
            weights = study.weights.copy()
            weights[rows.rows[np.concatenate(whole.model.on_blocks(rows.data, step))]] = 0
            rows = study.subset(weights)
    return rows, whole


def _class_order(study: ResampledTable, whole: Fitted) -> list[int] | None:
    """None unless the model is ordinal. The concordance of two classes is their AUC."""
    model = whole.model.fitted.model if isinstance(whole.model, Classifier) else None
    if not isinstance(model, OrdinalRegression) or len(study.target.classes) == 2:
        return None
    return [study.target.position(whole.classes[k]) for k in model.order]


def _incomplete(blueprint: Any, block: Any, _: Any) -> Any:
    return blueprint.incomplete(block)


def _columns_used(fitted: Fitted, rows: Subset) -> frozenset[str]:
    """Those that move some row's score, as far as the model can say."""
    model = fitted.model
    if not isinstance(model, Classifier):
        return frozenset(rows.study.features)
    if not model.has_ledger:
        return frozenset(model.fitted.blueprint.required_columns)
    explainer = Explainer(model.fitted)
    sizes = sum(
        found for _, found in model.on_blocks(rows.data, partial(evidence_sizes, explainer))
    )
    lines = zip(explainer.lines, np.asarray(sizes) > 1e-12 * len(rows.rows), strict=True)
    return frozenset(
        c for line, moves in lines if moves and not line.is_offset for c in line.columns
    )


def _successes(found: list[_Answer | KararError]) -> dict[int, _Answer]:
    """By the resample's number. Most must succeed, or the rest would be no fair sample."""
    answers = {k: answer for k, answer in enumerate(found) if isinstance(answer, _Answer)}
    if refusals := [answer for answer in found if isinstance(answer, KararError)]:
        reason = failure_reason(refusals[0])
        if len(refusals) >= len(answers):
            raise KararError(
                "The model could not be fitted on {failed} of the {count} resamples: {reason}",
                failed=len(refusals),
                count=len(found),
                reason=reason,
            )
        note(ResamplesFailed(failed=len(refusals), count=len(found), reason=reason))
    return answers


def _tail(events: float) -> float:
    """The share of the resamples beyond each end. Those of k events spread too little, by as much
    as z is less than t · √(k / (k − 1)).
    """
    k = max(events, 2.0)
    return float(ndtr(stdtrit(k - 1, 0.025) * np.sqrt(k / (k - 1))))


def _corrected(
    names: tuple[str, ...], apparent: Floats, own: Floats, test: Floats, events: float
) -> pl.DataFrame:
    """`own` and `test` are resamples × figures; out of bag, `own` is just the apparent figures.

    The interval is the percentile interval of the resamples' own figures, less the optimism (Noma
    and others, 2021). A fit is always calibrated on its own rows, so there it is that of the tests.
    """
    rows, tail = [], _tail(events)
    for k, name in enumerate(names):
        known = np.isfinite(own[..., k] - test[:, k]) if own.ndim > 1 else np.isfinite(test[:, k])
        tested, corrected, ends = test[known, k], np.nan, np.full(2, np.nan)
        if known.any():
            corrected = tested.mean() + (apparent[k] - own[known, k].mean() if own.ndim > 1 else 0)
        # The line's error is a ratio's, and a few events that look strong make it seem small.
        is_valid = events >= FEW_EVENTS or name not in OF_THE_LINE
        if is_valid and known.sum() >= FEWEST_FOR_INTERVAL:
            spread = tested if own.ndim == 1 or name in OF_CALIBRATION else own[known, k]
            # NumPy's usual quantiles of 200 resamples hold only 94% between them.
            ends = np.quantile(spread, [tail, 1 - tail], method="weibull")
            ends += corrected - spread.mean()
            if name not in OF_CALIBRATION:
                ends = np.clip(ends, 0, 1 if name in ("auc", "concordance") else None)
        rows.append((name, apparent[k], apparent[k] - corrected, corrected, *ends))
    figures = dict.fromkeys(["apparent", "optimism", "corrected", "low", "high"], float)
    return pl.DataFrame(rows, {"figure": str, **figures}, orient="row")


def _parameters(task: Task, whole: Fitted) -> int:
    """The candidates': those of every column, or the model's own if it has more."""
    model = whole.model.fitted.model
    if getattr(whole.model, "select", None):
        return task.width
    if hasattr(model, "null_parameters"):
        return max(model.parameters - model.null_parameters, 1)
    return max(task.width, sum(len(bins) - 1 for bins in model.level_groups().values()))


def _sample_size(
    outcomes: Outcomes, parameters: int, apparent: float, corrected: float
) -> SampleSize | None:
    """Sampling weights count by Kish's effective number of rows."""
    rows = round(outcomes.weights.sum() ** 2 / outcomes.squares.sum())
    events = round(rows * outcomes.mean(outcomes.is_event))
    if not 0 < events < rows:
        return None
    found = SampleSize.of(rows, events, parameters, apparent, corrected)
    return found._replace(is_effective=rows != round(outcomes.count()))
