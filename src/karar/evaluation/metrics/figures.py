"""The figures that say how good one model's scores are."""

from dataclasses import dataclass, field, fields
from typing import Any

import polars as pl

from karar.encoding.target import Target
from karar.encoding.weights import SettledWeightKind
from karar.evaluation.metrics.calibration import MeanRisk
from karar.evaluation.metrics.rates import Costs, Rate
from karar.messages import Note
from karar.models.logistic.inference.hosmer_lemeshow import HosmerLemeshow
from karar.numerics.arrays import Floats


@dataclass(frozen=True, repr=False, eq=False)
class Figures:
    """Intervals are 95%. A figure that does not apply is None; one that the rows cannot give, NaN.

    With more than two classes, `auc` and `f1` are macro averages of each class against the rest.
    """

    target: Target
    rows: int
    auc: float
    auc_ci: tuple[float, float]
    auc_std_err: float
    weight_kind: SettledWeightKind
    cases: Floats  # of each class; with sampling weights, Kish's effective number
    # Of probabilities.
    log_loss: float | None = None
    brier: float | None = None
    risk_apart: MeanRisk | None = None  # if a class's mean probability is clearly off its share
    # Of decisions.
    threshold: float | None = None
    accuracy: float | None = None
    balanced_accuracy: float | None = None
    f1: float | None = None
    confusion: Floats | None = None  # true × predicted, in the order of the target's classes
    # Of two classes.
    prevalence: float | None = None
    gini: float | None = None
    ks: float | None = None
    average_precision: float | None = None
    rates: dict[str, Rate] = field(default_factory=dict)  # sensitivity, specificity, ppv, npv
    approval_rate: float | None = None  # the share for which no event is predicted
    costs: Costs | None = None
    predicted: float | None = None  # the mean probability of the event
    calibration_intercept: float | None = None  # fitted jointly with the slope
    calibration_slope: float | None = None
    calibration_slope_ci: tuple[float, float] | None = None
    observed_expected: float | None = None  # above 1 if the risks are too low
    observed_expected_ci: tuple[float, float] | None = None
    calibration_error: float | None = None  # the mean distance from the smooth curve (ICI)
    calibration_in_the_large: float | None = None  # above 0 if the risks are too low
    calibration_in_the_large_ci: tuple[float, float] | None = None
    hosmer_lemeshow: HosmerLemeshow | None = None
    curve: pl.DataFrame | None = None  # threshold, sensitivity, specificity, precision[, cost]
    calibration_curve: pl.DataFrame | None = None  # rows, predicted, observed, low, high
    smooth_calibration: pl.DataFrame | None = None  # predicted, observed, low, high
    cut_offs: pl.DataFrame | None = None  # threshold[, points], approval_rate, bad_rate, ...
    net_benefit: pl.DataFrame | None = None  # threshold, model, all
    gains: pl.DataFrame | None = None  # decile, lowest_score, event_rate, lift, captured
    # Of more classes.
    by_class: pl.DataFrame | None = None  # class, rows, auc, sensitivity, precision, f1, ...
    class_curves: dict[str, pl.DataFrame] = field(default_factory=dict)  # each like `curve`
    target_label: str | None = None  # the target's variable label
    notes: list[Note] = field(default_factory=list)

    @property
    def event(self) -> Any:
        return self.target.event_label

    @property
    def observed(self) -> float | None:
        """The event's share of the rows."""
        return self.prevalence

    def _rate(self, name: str) -> float | None:
        return self.rates[name].value if self.rates else None

    @property
    def sensitivity(self) -> float | None:
        return self._rate("sensitivity")

    @property
    def specificity(self) -> float | None:
        return self._rate("specificity")

    @property
    def ppv(self) -> float | None:
        return self._rate("ppv")

    @property
    def npv(self) -> float | None:
        return self._rate("npv")

    @property
    def bad_rate(self) -> float | None:
        """The event's share among the approved rows."""
        return None if self.npv is None else 1 - self.npv

    @property
    def bad_rate_ci(self) -> tuple[float, float] | None:
        return (1 - self.rates["npv"].high, 1 - self.rates["npv"].low) if self.rates else None

    @property
    def min_points(self) -> int | None:
        """A scorecard's cut-off."""
        if (table := self.cut_offs) is None or "points" not in table.columns or not self.threshold:
            return None
        return next(iter(table.filter(threshold=self.threshold)["points"]), None)

    @property
    def gini_ci(self) -> tuple[float, float]:
        return 2 * self.auc_ci[0] - 1, 2 * self.auc_ci[1] - 1

    def results(self, cut_offs: bool = False, net_benefit: bool = False) -> dict[str, Any]:
        """The figures as plain data. The long tables are left out unless they are asked for."""
        left_out = ["target", "curve", "class_curves", "smooth_calibration", "notes"]
        left_out += ["cut_offs"] * (not cut_offs) + ["net_benefit"] * (not net_benefit)
        figures = {f.name: getattr(self, f.name) for f in fields(self) if f.name not in left_out}
        figures["rates"] = {name: rate._asdict() for name, rate in self.rates.items()} or None
        figures["hosmer_lemeshow"] = self.hosmer_lemeshow and self.hosmer_lemeshow._asdict()
        figures["risk_apart"] = self.risk_apart and self.risk_apart._asdict()
        figures |= {"observed": self.observed, "bad_rate": self.bad_rate}
        known = {name: value for name, value in figures.items() if value is not None}
        return {"classes": self.target.classes, "event": self.event, **known}
