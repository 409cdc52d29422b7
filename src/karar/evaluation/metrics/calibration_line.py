"""Cox's calibration line: the logistic regression of the event on logit(p)."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from karar.evaluation.metrics.calibration import affine_fit, reach_of
from karar.evaluation.metrics.outcomes import Outcomes
from karar.numerics.arrays import Flags, Floats, read_only
from karar.numerics.elementary import exp_of_negative
from karar.numerics.jit import kernel

CELLS = 2_048
MAX_STEPS = 8
TOLERANCE = 1e-5  # Newton's step is still taken, which leaves about its square


class CalibrationLine(NamedTuple):
    """Probabilities of 0 and 1 have no logit, so their rows get no weight."""

    logits: Floats
    totals: Floats
    is_event: Flags | Floats  # or the events' share of a cell

    @classmethod
    def of(cls, proba: Floats, weights: Floats, is_event: Flags) -> "CalibrationLine":
        if not (inside := (proba > 0) & (proba < 1)).all():
            proba, weights = np.where(inside, proba, 0.5), weights * inside
        return cls(np.log(proba / (1 - proba)), weights, is_event * 1.0)

    def figures(self) -> tuple[float, float, float]:
        """Intercept, slope, and the intercept at slope 1. What cannot be estimated is NaN."""
        low, high, other_low, other_high = _extremes(*self._arrays)
        if low > high or other_low > other_high:
            return math.nan, math.nan, math.nan
        in_the_large = self._fitted(1.0)[0]
        if low >= other_high or other_low >= high:
            return math.nan, math.nan, in_the_large
        return *self._fitted(None), in_the_large

    def interval(
        self, outcomes: Outcomes, shift: float, slope: float | None = None
    ) -> tuple[float, float]:
        """Wald's, for the slope or else for the shift at slope 1; a sandwich where it is needed."""
        value, line = (shift, (shift, 1.0)) if slope is None else (slope, (shift, slope))
        if math.isnan(value):
            return math.nan, math.nan
        _, _, information, moment, _ = _sums(*self._arrays, *line, 0.0)
        # Centred so, the slope is uncorrelated with the intercept.
        centre = moment / max(information, 1e-100)
        if slope is not None:
            information = _sums(*self._arrays, *line, centre)[4]
        variance = 1 / max(information, 1e-100)
        if not outcomes.is_plain_sample:
            residuals = self.is_event - expit(line[0] + line[1] * self.logits)
            residuals *= self.totals / outcomes.weights * variance
            variance = outcomes.variance(residuals * (1 if slope is None else self.logits - centre))
        margin = reach_of(outcomes) * math.sqrt(variance)
        return value - margin, value + margin

    @property
    def _arrays(self) -> tuple[Floats, Floats, Floats]:
        logits, totals, rates = (read_only(x, float) for x in self)
        return logits, totals, rates

    def _fitted(self, slope: float | None) -> tuple[float, float]:
        """From the ideal line. If that is far off, many rows are first fitted in narrow cells."""
        found = self._stepped(0.0, 1.0, slope is None)
        if not found and len(self.logits) > 4 * CELLS:
            found = self._stepped(*self._cells()._searched(slope), slope is None)
        return found or self._searched(slope)

    def _stepped(self, shift: float, slope: float, frees_slope: bool) -> tuple[float, float] | None:
        """By plain Newton steps; None unless they soon converge."""
        arrays = self._arrays
        for _ in range(MAX_STEPS):
            u, v, a, b, c = _sums(*arrays, shift, slope, 0.0)
            determinant = a * c - b * b
            if not determinant > 1e-6 * a * c > 0:
                return None
            across, up = (c * u - b * v) / determinant, (a * v - b * u) / determinant
            across, up = (across, up) if frees_slope else (u / a, 0.0)
            shift, slope = shift + across, slope + up
            if max(abs(across), abs(up)) < TOLERANCE:
                return shift, slope
        return None

    def _cells(self) -> "CalibrationLine":
        low, span = self.logits.min(), np.ptp(self.logits) or 1.0
        cells = ((self.logits - low) * (CELLS / span)).astype(np.intp)
        totals, logits, events = (
            np.bincount(cells, self.totals * x) for x in (1, self.logits, self.is_event)
        )
        totals, logits, events = (x[totals > 0] for x in (totals, logits, events))
        return CalibrationLine(logits / totals, totals, events / totals)

    def _searched(self, slope: float | None) -> tuple[float, float]:
        logits, totals, rates = (x[self.totals > 0] for x in self._arrays)
        scores, targets = np.array([0 * logits, logits]), np.array([1 - rates, rates])
        found = affine_fit(scores, targets, totals, slope)
        return float(found.shifts[1]), found.slope


@kernel
def _sums(
    logits: Floats, totals: Floats, rates: Floats, shift: float, slope: float, centre: float
) -> tuple[float, float, float, float, float]:
    """With x = logit − centre: Σ r, Σ r x, Σ c, Σ c x and Σ c x², of residuals and curvatures."""
    u = v = a = b = c = 0.0
    for i in range(len(logits)):
        score, x = shift + slope * logits[i], logits[i] - centre
        odds = exp_of_negative(-abs(score))
        larger = 1 / (1 + odds)
        residual = totals[i] * (rates[i] - (larger if score > 0 else odds * larger))
        curvature = totals[i] * odds * larger * larger
        u, v = u + residual, v + residual * x
        a, b, c = a + curvature, b + curvature * x, c + curvature * x * x
    return u, v, a, b, c


@kernel
def _extremes(logits: Floats, totals: Floats, rates: Floats) -> tuple[float, float, float, float]:
    """The least and greatest logit of the events, then of the others."""
    low = other_low = np.inf
    high = other_high = -np.inf
    for i in range(len(logits)):
        x, is_event, is_other = logits[i], totals[i] * rates[i] > 0, totals[i] * (1 - rates[i]) > 0
        low, high = min(low, x if is_event else np.inf), max(high, x if is_event else -np.inf)
        other_low = min(other_low, x if is_other else np.inf)
        other_high = max(other_high, x if is_other else -np.inf)
    return low, high, other_low, other_high
