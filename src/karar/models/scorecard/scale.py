"""Points as log-odds."""

import math

import numpy as np
from msgspec import Struct
from msgspec.structs import replace
from scipy.special import expit

from karar.numerics.arrays import Floats
from karar.numerics.elementary import softmax


class Scale(Struct, frozen=True):
    """A score of `points` means `odds` to 1 against the event, and `pdo` more doubles them."""

    points: float
    odds: float
    pdo: float
    floor: float = 0.0  # the least risk that any score stands for

    @property
    def factor(self) -> float:
        """Points for one unit of log-odds."""
        return self.pdo / math.log(2)

    @property
    def even_score(self) -> float:
        return self.points - self.factor * math.log(self.odds)

    @property
    def floored_from(self) -> int | None:
        """The least score whose risk is the floor."""
        return replace(self, floor=0.0).cut_off(self.floor) + 1 if self.floor else None

    @property
    def floor_log_odds(self) -> float:
        return math.log(self.floor / (1 - self.floor))

    def log_odds(self, score: Floats) -> Floats:
        """Of the event, before any floor."""
        return (self.even_score - score) / self.factor

    def cut_off(self, risk: float) -> int:
        """The highest score at which the event is at least so likely, for 0 < risk < 1."""
        nearest = round(self.even_score - self.factor * math.log(risk / (1 - risk)))
        return nearest if self.risks(np.array([nearest]))[0] >= risk else nearest - 1

    def threshold_at(self, least: int) -> float:
        """The risk midway between the last score that is refused and the `least` that is not."""
        return float(expit(self.log_odds(np.array(least - 0.5))))

    def same_cut_off(self, other: "Scale", least: int) -> int:
        """The least score to approve here, for one on another scale. It lies between two scores."""
        boundary = self.even_score - self.factor / other.factor * (other.even_score - least + 0.5)
        return math.floor(boundary) + 1

    def risks(self, scores: Floats) -> Floats:
        """The same bits as a card's probabilities of the event."""
        log_odds = self.log_odds(scores)
        return np.maximum(softmax(np.vstack([np.zeros_like(log_odds), log_odds]))[1], self.floor)
