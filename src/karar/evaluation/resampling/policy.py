"""From what the user asked of the decisions to a rule: calibration, prevalence, then cut-off."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from msgspec import structs

from karar.encoding.target import Target
from karar.evaluation.metrics.applicants import Unlabelled
from karar.evaluation.metrics.auc import Ranking
from karar.evaluation.metrics.calibration import fitted_calibration
from karar.evaluation.metrics.cut_offs import scale_of, threshold_approving, threshold_within
from karar.evaluation.metrics.outcomes import Outcomes
from karar.evaluation.metrics.rates import cheapest_threshold
from karar.learners.classifier import Classifier
from karar.learners.settings import DEFAULT_THRESHOLD
from karar.messages import KararError, Note, say
from karar.messages import evaluation as said
from karar.messages.options import DoesNotApply, NeedsOption
from karar.numerics.arrays import Floats
from karar.numerics.elementary import softmax
from karar.records.policy import CUT_OFF_RULES, Policy
from karar.records.record import Calibration


class HeldOut(NamedTuple):
    """Scores are log-probabilities, classes × rows."""

    outcomes: Outcomes
    scores: Floats
    unlabelled_weights: Floats
    unlabelled_scores: Floats


def policy_for(model: Any, policy: Policy) -> Policy:
    """A cost's cut-off holds only for calibrated probabilities, so it may bring calibration."""
    native = isinstance(model, Classifier)
    for option in CUT_OFF_RULES:
        if getattr(policy, option) is not None and own_threshold(model) != DEFAULT_THRESHOLD:
            raise DoesNotApply(option="threshold", setting=option)
    if policy.min_points is not None and scale_of(model) is None:
        raise NeedsOption(option="min_points", needed=say("the model 'scorecard'"))
    calibrated = native and model.traits.calibrated
    calibrate = policy.calibrate or (policy.cost is not None and not calibrated)
    if native and model.has_given_priors and (calibrate or policy.prevalence is not None):
        raise KararError(
            "Calibration would undo the priors, and a prevalence would count them twice. Leave "
            "the priors out, and give the event's share as the prevalence."
        )
    return structs.replace(policy, calibrate=calibrate)


def own_threshold(model: Any) -> float:
    return model.threshold if isinstance(model, Classifier) else DEFAULT_THRESHOLD


def is_mapped(policy: Policy) -> bool:
    return policy.calibrate or policy.prevalence is not None


def needs_held_out(policy: Policy) -> bool:
    return policy.calibrate or learns_cut_off(policy)


def learns_cut_off(policy: Policy) -> bool:
    return (policy.min_sensitivity, policy.approval_rate, policy.max_bad_rate) != (None, None, None)


class Rule(NamedTuple):
    """What turns a model's log-probabilities into decisions."""

    calibration: Calibration | None
    threshold: float
    notes: list[Note]  # how it came about

    @classmethod
    def learned(
        cls, policy: Policy, target: Target, model: Any, held_out: HeldOut | None
    ) -> "Rule":
        """`target` has the training rows' weights. The model's cut-off stands unless overruled."""
        notes: list[Note] = []
        calibration, threshold = None, own_threshold(model)
        if policy.calibrate and held_out:
            calibration = fitted_calibration(held_out.outcomes, held_out.scores)
            notes.append(said.Calibrated(slope=calibration.slope))
        if target.event is None:
            return cls(calibration, threshold, notes)
        event = target.names[target.event]
        if policy.prevalence is not None:
            prevalence, share = float(policy.prevalence), _event_share(target)
            calibration = _at_prevalence(calibration, target.event, share, prevalence)
            notes.append(said.PrevalenceCorrected(event=event, share=share, prevalence=prevalence))
        cut_offs: list[Any] = []
        if policy.cost is not None:
            cost = float(policy.cost)
            cheapest = cheapest_threshold(cost)
            cut_offs.append(said.CutOffByCost(event=event, cost=cost, threshold=cheapest))
        if policy.min_points is not None and (scale := scale_of(model)):
            risk = scale.threshold_at(policy.min_points)
            cut_offs.append(said.CutOffByPoints(points=int(policy.min_points), threshold=risk))
        if learns_cut_off(policy) and held_out:
            outcomes = replace(held_out.outcomes, prevalence=policy.prevalence)
            risks = _proba(calibration, held_out.unlabelled_scores)[target.event]
            unlabelled = Unlabelled(held_out.unlabelled_weights, risks)
            proba = _proba(calibration, held_out.scores)
            cut_offs += _learned_cut_offs(policy, outcomes, proba, unlabelled)
        if not cut_offs:
            return cls(calibration, threshold, notes)
        # The lowest keeps within every bound, since it flags the most.
        lowest = min(cut_offs, key=lambda cut_off: cut_off.threshold)
        return cls(calibration, lowest.threshold, [*notes, lowest])

    def proba(self, scores: Floats) -> Floats:
        return _proba(self.calibration, scores)


def _proba(calibration: Calibration | None, scores: Floats) -> Floats:
    return softmax(calibration.applied(scores)) if calibration and scores.size else np.exp(scores)


def _event_share(target: Target) -> float:
    return float(target.weights[target.event or 0] / sum(target.weights))


def _at_prevalence(
    calibration: Calibration | None, event: int, share: float, prevalence: float
) -> Calibration:
    """Bayes' theorem: the odds are multiplied by the ratio of the prior odds."""
    start = calibration or Calibration(1.0, np.zeros(2))
    shift = np.log(prevalence / (1 - prevalence)) - np.log(share / (1 - share))
    return Calibration(start.slope, start.shifts + shift * (np.arange(2) == event))


def _learned_cut_offs(
    policy: Policy, outcomes: Outcomes, proba: Floats, unlabelled: Unlabelled
) -> list[Note]:
    def approved(threshold: float) -> float:
        decided = unlabelled._replace(flagged=unlabelled.risks >= threshold)
        return decided.approval_rate(outcomes, proba[outcomes.event] >= threshold)

    ranking = Ranking.of(outcomes, outcomes.event, proba[outcomes.event])
    event, found = outcomes.target.names[outcomes.event], list[Note]()
    if wanted := policy.min_sensitivity:
        risk = _threshold_reaching(wanted, ranking)
        found.append(
            said.CutOffBySensitivity(event=event, sensitivity=float(wanted), threshold=risk)
        )
    if wanted := policy.approval_rate:
        risk = threshold_approving(wanted, outcomes, ranking, unlabelled)
        found.append(said.CutOffByApproval(event=event, approved=approved(risk), threshold=risk))
    if wanted := policy.max_bad_rate:
        if (within := threshold_within(wanted, outcomes, ranking)) is None:
            raise KararError(
                "No cut-off keeps the bad rate within {rate:.2%}: even the safest rows exceed it. "
                "Raise `max_bad_rate=`.",
                rate=wanted,
            )
        fields: dict[str, Any] = {"bad_rate": float(wanted), "approved": approved(within)}
        found.append(said.CutOffByBadRate(event=event, threshold=within, **fields))
    return found


def _threshold_reaching(sensitivity: float, ranking: Ranking) -> float:
    """Just under the highest score that catches enough, so that rounding loses no tied row."""
    caught = ranking.flagged[0, 1:]
    enough = caught.searchsorted(sensitivity * caught[-1] * (1 - 1e-12))
    return float(ranking.scores[enough] * (1 - 1e-9))
