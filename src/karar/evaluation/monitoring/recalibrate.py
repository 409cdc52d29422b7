"""Update a fitted model's risks on new rows, leaving its ranking as it is."""

import copy
from functools import partial
from typing import Any, TypeVar

import numpy as np
from msgspec import structs
from scipy.optimize import brentq
from scipy.special import expit, logit

from karar.encoding.block import Block
from karar.encoding.roles import Roles
from karar.evaluation.metrics.calibration import likeliest_calibration
from karar.evaluation.metrics.outcomes import Outcomes, labelled_rows
from karar.frames.parts import Part
from karar.learners.classifier import Classifier
from karar.messages import KararError, Note, announce, note, recording
from karar.messages import evaluation as said
from karar.models.restatement import Restatement
from karar.models.scorecard.card import Card
from karar.numerics.arrays import Floats, Ints
from karar.records.record import Calibration, Record

C = TypeVar("C", bound=Classifier[Any])

MAX_SHIFT = 50.0  # in log-odds
FEW_CASES = 25  # with fewer, the shift has a standard error above 0.2


def calibrate(
    model: C,
    table: Any,
    target: Any = None,
    sample_weight: Any = None,
    *,
    slope: bool = False,
    mean: float | None = None,
) -> C:
    """A copy of the model whose risks fit these rows. Its notes and its file say what was done.

    The log-odds are shifted, by maximum likelihood, so that the mean risk is the observed one.
    A scorecard gets new points on the same scale.

    Parameters
    ----------
    table, target, sample_weight : as in `evaluate`
    slope : bool
        Multiply the log-odds too, for risks that are too extreme or too timid.
    mean : float
        Shift to this mean risk instead, which needs no labels. Fitted grades keep their rows.
    """
    if not isinstance(model, Classifier):
        raise KararError("Only a fitted karar classifier can be calibrated.")
    record, classes = model.fitted, len(model.target.classes)
    data = model.dataset(table, target, sample_weight)
    if mean is not None:
        said.check_share("mean", mean)
        if classes != 2:
            raise said.OnlyForTwoClasses(option="mean", classes=classes)
    needs_labels = mean is None or slope
    data = data.or_target(model.target.name) if needs_labels else data
    roles = data.roles if needs_labels else Roles(None, data.weight)
    if needs_labels and roles.target is None:
        raise KararError(
            "Calibration needs the true classes. Name their column with `target=`, or give the "
            "mean risk to reach with `mean=`."
        )
    with recording() as notes:
        pieces = model.on_blocks(data, partial(_scored, record, roles))
        labels, weights, scores = map(np.hstack, zip(*pieces, strict=True))
        outcomes = Outcomes(model.target, labels, weights)
        kept = labelled_rows(outcomes)
        if not kept.any():
            raise KararError("The table has no rows to calibrate on.")
        found = Calibration(1.0, np.zeros(2))
        if needs_labels:
            found = _fitted(outcomes[kept], scores[:, kept], slope)
        if mean is not None:  # it is of all rows, with an outcome or without
            kept, outcomes = weights > 0, outcomes.unlabelled_as(0)
            found = _anchored(found, outcomes[kept], scores[:, kept], mean)
        outcomes = outcomes[kept]
    announce(notes)
    updated = copy.copy(model)
    if mean is not None or record.restatement:
        restated = (record.restatement or Restatement()).then(found.slope, _shift(found, model))
        updated.record_ = structs.replace(record, restated=restated)
    updated.calibrate(found, stated=mean is not None)
    done = _account(model, updated, data, outcomes, kept, found, mean)
    return _accounted(model, updated, found, done)


def shrunk(model: C, table: Any, sample_weight: Any, slope: float | None) -> C:
    """A copy with its log-odds times this slope, and the same mean risk on its training rows."""
    if not isinstance(model, Classifier) or slope is None or not slope > 0:
        raise KararError(
            "Shrinkage needs a fitted karar model of two classes, whose corrected calibration "
            "slope is above 0."
        )
    data, slope = model.dataset(table, None, sample_weight), min(slope, 1.0)
    with recording():
        pieces = model.on_blocks(data, partial(_scored, model.fitted, Roles(None, data.weight)))
    labels, weights, scores = map(np.hstack, zip(*pieces, strict=True))
    outcomes = Outcomes(model.target, labels, weights)
    mean = outcomes.mean(expit(scores[outcomes.event] - scores[1 - outcomes.event]))
    found, updated = (
        _anchored(Calibration(slope, np.zeros(2)), outcomes, scores, mean),
        copy.copy(model),
    )
    updated.calibrate(found, stated=True)
    return _accounted(model, updated, found, [said.Shrunk(slope=slope)])


def _accounted(model: C, updated: C, found: Calibration, done: list[Note]) -> C:
    """A cut-off that was chosen for the rows that it flags goes on flagging them."""
    record = model.fitted
    if record.policy.min_sensitivity is not None or record.policy.approval_rate is not None:
        updated.threshold = _moved_threshold(model, updated, found)
        done.append(said.CutOffMoved(before=model.threshold, after=updated.threshold))
    updated.record_ = structs.replace(updated.fitted, notes=[*record.notes, *done])
    announce(done)
    return updated


def _scored(
    record: Record[Any], roles: Roles, block: Block, part: Part
) -> tuple[Ints, Floats, Floats]:
    weights, target = roles.all_weights(part), record.target
    assert target is not None
    labels: Ints = np.zeros(len(weights), np.int32)
    if roles.target is not None:
        entry = record.blueprint.codebook[target.name or ""]
        labels = target.encode_known(roles.labels(part), weights, entry)
    return labels, weights, record.scores(block)


def _fitted(outcomes: Outcomes, scores: Floats, slope: bool) -> Calibration:
    rarest = int(outcomes.class_weights.argmin())
    label, cases = outcomes.target.names[rarest], outcomes.class_weights[rarest]
    if not cases:
        raise KararError("No row is {label!r}, so its risk cannot be calibrated.", label=label)
    found = likeliest_calibration(outcomes, scores, None if slope else 1.0)
    if found is None:
        raise KararError(
            "These rows give no slope: the model ranks them backwards, not at all, or without a "
            "single error. Leave out `slope=`."
        )
    if cases < FEW_CASES:
        note(said.FewToCalibrate(label=label, cases=float(cases)))
    return found


def _anchored(start: Calibration, outcomes: Outcomes, scores: Floats, mean: float) -> Calibration:
    event, mapped = outcomes.event, start.applied(scores)
    log_odds = mapped[event] - mapped[1 - event]

    def excess(shift: float) -> float:
        return outcomes.mean(expit(log_odds + shift)) - mean

    if excess(-MAX_SHIFT) > 0 or excess(MAX_SHIFT) < 0:
        raise KararError(
            "No shift gives a mean risk of {mean:.2%}, since too many risks are 0 or 1.", mean=mean
        )
    shift = brentq(excess, -MAX_SHIFT, MAX_SHIFT, xtol=1e-13)
    return Calibration(start.slope, start.shifts + shift * (np.arange(2) == event))


def _moved_threshold(old: Classifier[Any], new: Classifier[Any], found: Calibration) -> float:
    """A card's base is rounded to whole points, so its cut-off follows the base, not the shift."""
    card = old.fitted.model
    if not (isinstance(card, Card) and 0 < old.threshold < 1):
        return float(expit(found.slope * logit(old.threshold) + _shift(found, old)))
    from_base = card.cut_off(old.threshold) + 0.5 - card.base_points
    edge = new.fitted.model.base_points + found.slope * from_base
    return float(expit(card.scale.log_odds(np.array(edge))))


def _shift(found: Calibration, model: Classifier[Any]) -> float:
    event = model.target.event or 0
    return float(found.shifts[event] - found.shifts[1 - event])


def _account(
    old: Classifier[Any],
    new: Classifier[Any],
    data: Any,
    outcomes: Outcomes,
    kept: Any,
    found: Calibration,
    mean: float | None,
) -> list[Note]:
    """The mean risks are measured, since a scorecard's whole points cannot meet every mean."""
    rows = len(outcomes.labels)
    if len(found.shifts) > 2:
        return [
            said.ClassesRecalibrated(rows=rows, slope=found.slope, shifts=found.shifts.tolist())
        ]
    with recording():
        before, after = (
            outcomes.mean(model.predict_proba(data)[kept, outcomes.event]) for model in (old, new)
        )
    fields: dict[str, Any] = {"rows": rows, "slope": found.slope, "shift": _shift(found, old)}
    fields |= {"before": before, "after": after}
    return [said.Recalibrated(**fields) if mean is None else said.Anchored(**fields, mean=mean)]
