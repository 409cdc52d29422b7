"""Who counts beside the labelled rows as they were sampled: the refused, and the population."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from scipy.special import logit

from karar.evaluation.metrics.auc import Ranking
from karar.evaluation.metrics.outcomes import Outcomes
from karar.numerics.arrays import Flags, Floats, Ints
from karar.records.record import Record


class Unlabelled(NamedTuple):
    """Rows without an outcome. They count in every share that needs none, at their own weights."""

    weights: Floats = np.zeros(0)
    risks: Floats = np.zeros(0)
    flagged: Flags = np.zeros(0, bool)

    @classmethod
    def among(cls, outcomes: Outcomes, proba: Floats, decisions: Ints) -> "Unlabelled":
        """Of outcomes that still hold their missing labels. Many classes have no approval."""
        if len(proba) != 2:
            return cls()
        rows, event = (outcomes.labels == 2) & (outcomes.weights > 0), outcomes.event
        return cls(outcomes.weights[rows], proba[event, rows], decisions[rows] == event)

    def approval_rate(self, outcomes: Outcomes, flagged: Flags) -> float:
        """Of these rows and the labelled ones together."""
        labelled = outcomes.population_weights
        approved = labelled @ ~flagged + self.weights @ ~self.flagged
        return float(approved / (labelled.sum() + self.weights.sum()))

    def ranked_with(self, ranking: Ranking) -> tuple[Ranking, Floats]:
        """The ranking with these rows' scores among its own, and their weight as in `flagged`."""
        if not len(self.weights):
            return ranking, np.zeros(len(ranking.scores) + 1)
        negated, at = np.unique(-np.append(ranking.scores, self.risks), return_inverse=True)
        old, new = np.split(at, [len(ranking.scores)])
        events, others, own = (
            np.bincount(places, weights, len(negated)).astype(float)
            for places, weights in (
                (old, ranking.events),
                (old, ranking.others),
                (new, self.weights),
            )
        )
        ranks = old[ranking.ranks]
        merged = replace(ranking, scores=-negated, events=events, others=others, ranks=ranks)
        return merged, np.append(0, own.cumsum())


NO_UNLABELLED = Unlabelled()


def as_stated(record: Record[Any], outcomes: Outcomes, proba: Floats) -> Outcomes:
    """A model's own labelled rows, at the prevalence or the mean risk that it was given."""
    if record.restated is None or not outcomes.class_weights.all():
        return replace(outcomes, prevalence=record.policy.prevalence)
    other, event = record.restated.factors(logit(proba[outcomes.event]))
    weights = outcomes.weights * np.where(outcomes.is_event, event, other)
    totals = np.bincount(outcomes.labels, weights, 2)
    # Each class keeps its size, on which intervals rest, and the prevalence does the remainder.
    weights *= (outcomes.class_weights / totals)[outcomes.labels]
    kind = "sampling" if (outcomes.weights == 1).all() else outcomes.weight_kind
    share = float(totals[outcomes.event] / totals.sum())
    return replace(outcomes, weights=weights, prevalence=share, weight_kind=kind)
