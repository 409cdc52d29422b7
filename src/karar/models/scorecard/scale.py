"""Points as log-odds."""

import math

import numpy as np
from msgspec import Struct

from karar.numerics.arrays import Floats
from karar.numerics.elementary import softmax


class Scale(Struct, frozen=True):
    """A score of `points` means `odds` to 1 against the event, and `pdo` more doubles them."""

    points: float
    odds: float
    pdo: float

    @property
    def factor(self) -> float:
        """Points for one unit of log-odds."""
        return self.pdo / math.log(2)

    @property
    def even_score(self) -> float:
        return self.points - self.factor * math.log(self.odds)

    def log_odds(self, score: Floats) -> Floats:
        """Of the event."""
        return (self.even_score - score) / self.factor

    def cut_off(self, risk: float) -> int:
        """The highest score at which the event is at least so likely, for 0 < risk < 1."""
        nearest = round(self.even_score - self.factor * math.log(risk / (1 - risk)))
        return nearest if self.risks(np.array([nearest]))[0] >= risk else nearest - 1

    def same_cut_off(self, other: "Scale", least: int) -> int:
        """The least score to approve here, for one on another scale. It lies between two scores."""
        boundary = self.even_score - self.factor / other.factor * (other.even_score - least + 0.5)
        return math.floor(boundary) + 1

    def risks(self, scores: Floats) -> Floats:
        """The same bits as a card's probabilities of the event."""
        log_odds = self.log_odds(scores)
        return softmax(np.vstack([np.zeros_like(log_odds), log_odds]))[1]
