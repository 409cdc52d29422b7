"""What happens at one cut-off."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from karar.evaluation.outcomes import Outcomes
from karar.models.logistic.likelihood_ratio import Z_95
from karar.numerics.arrays import Floats, Ints


class Rate(NamedTuple):
    """A share with its 95% interval; NaN if there is nothing to take a share of."""

    value: float
    low: float
    high: float

    @classmethod
    def of(cls, hits: float, misses: float, log_odds_shift: float = 0.0) -> "Rate":
        """Wilson's interval. The shift carries it to another prevalence, by Bayes' theorem."""
        total = hits + misses
        if not total:
            return cls(math.nan, math.nan, math.nan)
        centre = (hits + Z_95**2 / 2) / (total + Z_95**2)
        margin = Z_95 * math.sqrt(hits * misses / total + Z_95**2 / 4) / (total + Z_95**2)
        shares = np.clip([hits / total, centre - margin, centre + margin], 0, 1)
        return cls(*shifted(shares, log_odds_shift).tolist())


@dataclass(frozen=True)
class Costs:
    """The mean cost of a row, in false alarms."""

    ratio: float  # how many false alarms one missed event costs
    expected: float
    accept_all: float  # never predicting the event
    reject_all: float  # always predicting it

    @classmethod
    def of(cls, outcomes: Outcomes, decisions: Ints, ratio: float) -> "Costs":
        share = outcomes.mean(outcomes.is_event)
        return cls(
            ratio, outcomes.mean(row_costs(outcomes, decisions, ratio)), ratio * share, 1 - share
        )


def row_costs(outcomes: Outcomes, decisions: Ints, ratio: float) -> Floats:
    return (decisions != outcomes.labels) * np.where(outcomes.is_event, ratio, 1.0)


def cheapest_threshold(ratio: float) -> float:
    """Predicting the event risks 1 − p, and not predicting it ratio · p."""
    return 1 / (1 + ratio)


def confusion_of(outcomes: Outcomes, decisions: Ints) -> Floats:
    """True classes × predicted classes."""
    classes = len(outcomes.target.classes)
    cells = np.bincount(outcomes.labels * classes + decisions, outcomes.weights, classes**2)
    return cells.reshape(classes, classes)


def binary_rates(outcomes: Outcomes, confusion: Floats) -> dict[str, Rate]:
    order = [outcomes.event, 1 - outcomes.event]
    (caught, missed), (alarms, cleared) = confusion[np.ix_(order, order)].tolist()
    return {
        "sensitivity": Rate.of(caught, missed),
        "specificity": Rate.of(cleared, alarms),
        "ppv": Rate.of(caught, alarms, outcomes.log_odds_shift),
        "npv": Rate.of(cleared, missed, -outcomes.log_odds_shift),
    }


def shifted(proba: Any, log_odds_shift: float) -> Floats:
    if not log_odds_shift:
        return proba
    raised = proba * math.exp(log_odds_shift)
    return raised / (raised + 1 - proba)
