"""The table of a comparison: each model's figures, and whether it differs from the best."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from karar.evaluation.comparison.cross_validation import Predictions
from karar.evaluation.metrics.applicants import Unlabelled
from karar.evaluation.metrics.assessing import losses, row_log_losses
from karar.evaluation.metrics.auc import area_of, z_test
from karar.evaluation.metrics.multiplicity import holm
from karar.evaluation.metrics.outcomes import Outcomes
from karar.evaluation.metrics.rates import binary_rates, row_costs
from karar.evaluation.resampling.procedures import BaseRate, Procedure
from karar.numerics.arrays import Floats, Ints

LEVEL = 0.05


@dataclass(frozen=True, eq=False)
class CandidateResult:
    """One candidate's cross-validation."""

    name: str
    outcomes: Outcomes
    proba: Floats  # classes × rows
    decisions: Ints
    row_losses: Floats  # of what models are chosen by
    figures: dict[str, float]
    unlabelled: Unlabelled

    @classmethod
    def of(
        cls, procedure: Procedure, predictions: Predictions, outcomes: Outcomes, floor: float
    ) -> "CandidateResult":
        proba, decisions = predictions.proba, predictions.decisions
        # The base rate ranks no rows: its values differ only from fold to fold.
        is_flat = isinstance(procedure, BaseRate)
        area = area_of(outcomes, np.zeros_like(proba) if is_flat else proba)
        low, high = area.interval(outcomes)
        figures = {"auc": area.auc, "auc_low": low, "auc_high": high}
        figures |= losses(outcomes, proba, floor)
        figures["accuracy"] = outcomes.mean(decisions == outcomes.labels)
        if len(proba) == 2:
            rates = binary_rates(outcomes, decisions)
            figures |= {name: rates[name].value for name in ("sensitivity", "specificity")}
        if procedure.policy.cost is None:
            row_losses = row_log_losses(outcomes, proba, floor)
        else:
            row_losses = row_costs(outcomes, decisions, procedure.policy.cost)
            figures["cost"] = outcomes.mean(row_losses)
        figures["seconds"] = procedure.seconds
        return cls(
            procedure.name, outcomes, proba, decisions, row_losses, figures, predictions.unlabelled
        )


@dataclass(frozen=True, eq=False)
class Repeated:
    """One candidate's results on each shuffle of the rows into folds."""

    shuffles: Sequence[CandidateResult]

    @property
    def first(self) -> CandidateResult:
        return self.shuffles[0]

    @cached_property
    def figures(self) -> dict[str, float]:
        """The means, and the range of the AUC."""
        by_name = {k: np.array([r.figures[k] for r in self.shuffles]) for k in self.first.figures}
        figures = {name: float(values.mean()) for name, values in by_name.items()}
        if len(self.shuffles) > 1:
            figures |= {"auc_min": by_name["auc"].min(), "auc_max": by_name["auc"].max()}
        return figures

    @property
    def key(self) -> tuple[float, float]:
        """The least is the best."""
        return round(self.figures.get("cost", 0.0), 12), round(self.figures["log_loss"], 12)

    def p_value(self, other: "Repeated") -> float:
        """The paired test of the row losses. Shuffles add no rows, so their errors are averaged."""
        found = []
        for own, others in zip(self.shuffles, other.shuffles, strict=True):
            differences = own.row_losses - others.row_losses
            differences *= np.abs(differences).max() >= 1e-9
            found.append(
                (own.outcomes.mean(differences), own.outcomes.std_err_of_mean(differences))
            )
        return z_test(*np.mean(found, axis=0).tolist())[1]

    def beats(self, other: "Repeated") -> bool:
        return self.key < other.key and self.p_value(other) < LEVEL


def league_table(
    results: Sequence[Repeated], best: Repeated, failures: Mapping[str, str]
) -> pl.DataFrame:
    """The best first, then the others by merit, then those that failed."""
    others = sorted((s for s in results if s is not best), key=lambda result: result.key)
    p_values = holm(np.array([result.p_value(best) for result in others])).tolist()
    rows = [
        {"model": best.first.name, **best.figures},
        *(
            {"model": result.first.name, **result.figures, "p_value": p, "differs": p < LEVEL}
            for result, p in zip(others, p_values, strict=True)
        ),
        *({"model": name, "failure": reason} for name, reason in failures.items()),
    ]
    figures = dict.fromkeys([*best.figures, "p_value"], pl.Float64)
    return pl.DataFrame(rows, {"model": str, **figures, "differs": bool, "failure": str})
