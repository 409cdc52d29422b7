"""The choices that shape a regression, and which of them go together."""

from dataclasses import dataclass, replace
from typing import Literal

from karar.messages import KararError
from karar.messages.logistic import NeedsCovariance
from karar.messages.options import (
    BadChoice,
    DoesNotApply,
    NeedsOption,
    check_choice,
    check_positive,
    check_range,
)
from karar.models.logistic.solvers.descent import GradientDescent
from karar.options.vocabulary import Covariance, Intervals, PenaltyName

DEFAULT_L1_RATIO = 0.5


@dataclass(frozen=True)
class Settings:
    penalty: PenaltyName | None = None
    strength: float | Literal["auto"] = "auto"
    l1_ratio: float | None = None
    covariance: Covariance | None = None
    cluster: str | None = None
    intervals: Intervals = "auto"
    solver: GradientDescent | None = None

    def __post_init__(self) -> None:
        check_choice("penalty", self.penalty, [None, "l2", "l1", "elasticnet", "firth"])
        check_choice("covariance", self.covariance, [None, "HC0", "HC1", "HC2", "HC3", "sampling"])
        check_choice("intervals", self.intervals, ["auto", "wald", "profile"])
        if not isinstance(self.solver, GradientDescent | None):
            raise BadChoice(
                option="solver", value=str(self.solver), choices=["None", "GradientDescent"]
            )
        if not (isinstance(self.strength, str) and self.strength == "auto"):
            check_positive("strength", self.strength)
            if not self.penalised:
                raise NeedsOption(option="strength", needed="penalty='l2' | 'l1' | 'elasticnet'")
        if self.l1_ratio is not None:
            check_range("l1_ratio", self.l1_ratio, 0, 1)
            if self.penalty != "elasticnet":
                raise NeedsOption(option="l1_ratio", needed="penalty='elasticnet'")
        self._check_combinations()

    def _check_combinations(self) -> None:
        profile, penalty = self.intervals == "profile", f"penalty={self.penalty!r}"
        covariance = f"covariance={self.covariance!r}"
        conflicts = [
            (self.penalised and self.covariance, "covariance", penalty),
            (self.penalised and self.cluster is not None, "cluster", penalty),
            (self.penalised and self.intervals != "auto", "intervals", penalty),
            (
                self.cluster is not None and self.covariance not in (None, "sampling", "HC0"),
                "cluster",
                covariance,
            ),
            (profile and self.covariance, "intervals='profile'", covariance),
            (profile and self.cluster is not None, "intervals='profile'", "cluster"),
            (profile and self.solver, "intervals='profile'", "solver=GradientDescent"),
            (self.solver and self.penalty not in (None, "l2"), "solver=GradientDescent", penalty),
        ]
        for conflicting, option, setting in conflicts:
            if conflicting:
                raise DoesNotApply(option=option, setting=setting)

    def under(self, weight_kind: str, subject: str | None = None) -> "Settings":
        """Subjects call for the jackknife, and sampling weights for a sandwich by default."""
        if subject is not None and self.cluster is None and not self.penalised:
            if self.intervals == "profile":
                raise KararError(
                    "Profile intervals take the rows to be independent, but {column!r} repeats. "
                    "Leave out `intervals=`.",
                    column=subject,
                )
            covariance = self.covariance if self.covariance in ("HC0", "sampling") else None
            return replace(self, cluster=subject, covariance=covariance)
        if weight_kind != "sampling" or self.penalised or self.is_robust:
            return self
        if self.intervals == "profile":
            raise DoesNotApply(option="intervals='profile'", setting="weight_kind='sampling'")
        return replace(self, covariance="sampling")

    def check_gives(self, table: str, asked_as: str | None = None) -> None:
        """Refuse, before any fit, one of the `diagnostics` that these settings rule out."""
        if table == "lr_tests" and (self.penalised or self.solver):
            raise KararError(
                "{result} needs a fit by maximum likelihood or Firth's method: no ridge, lasso or "
                "gradient descent.",
                result=asked_as or table,
            )
        if table in ("vif", "odds_ratio_table", "risks") and self.penalised:
            raise NeedsCovariance(result=asked_as or table)

    @property
    def bar_to_random_intercepts(self) -> str | None:
        """The setting, if any, that Laplace's approximation does not go with."""
        bars = {
            f"penalty={self.penalty!r}": self.penalty,
            "cluster": self.cluster is not None,
            "weight_kind='sampling'": self.covariance == "sampling",
            f"covariance={self.covariance!r}": self.covariance,
            "intervals='profile'": self.intervals == "profile",
            "solver=GradientDescent": self.solver,
        }
        return next((setting for setting, given in bars.items() if given), None)

    @property
    def penalised(self) -> bool:
        """Whether the slopes are shrunk, which leaves them without standard errors."""
        return self.penalty in ("l2", "l1", "elasticnet")

    @property
    def lasso_share(self) -> float:
        if self.penalty == "elasticnet":
            return DEFAULT_L1_RATIO if self.l1_ratio is None else self.l1_ratio
        return float(self.penalty == "l1")

    @property
    def is_robust(self) -> bool:
        return self.covariance is not None or self.cluster is not None
