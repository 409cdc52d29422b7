"""A fitted regression, as plain data."""

import math
from typing import Literal

import numpy as np
import polars as pl
from msgspec import Struct, field

from karar.encoding.block import Block
from karar.encoding.blueprint import Blueprint
from karar.models.base import check_array
from karar.models.contrast import ChiSquared, Contrast
from karar.models.ledger import LedgerModel
from karar.models.logistic.effects.comparisons import OddsComparison, Part, compound_columns
from karar.models.logistic.effects.slopes import Slopes
from karar.models.logistic.likelihoods.cumulative import log_proba
from karar.numerics.arrays import Floats

Method = Literal["likelihood", "firth", "prior", "l2", "l1", "elasticnet"]


class Coefficients(Struct, frozen=True):
    """In the user's units. What a fit does not give is NaN."""

    terms: list[str]
    classes: list[str] | None  # in a multinomial fit, each against the reference class
    coef: Floats
    std_err: Floats
    p_value: Floats
    ci_low: Floats
    ci_high: Floats
    intervals: Literal["wald", "profile"] | None
    # After imputation: Barnard and Rubin's degrees of freedom, and the share of missing information
    df: Floats | None = None
    fmi: Floats | None = None

    @classmethod
    def of(cls, terms: list[str], classes: list[str] | None, found: Contrast) -> "Coefficients":
        figures = (found.estimate, found.std_err, *found.wald())
        return cls(terms, classes, *figures, "wald", *found.pooling)

    @classmethod
    def without_errors(
        cls, terms: list[str], classes: list[str] | None, coef: Floats
    ) -> "Coefficients":
        unknown = np.full(len(coef), np.nan)
        return cls(terms, classes, coef, unknown, unknown, unknown, unknown, None)

    def frame(self) -> pl.DataFrame:
        figures = {
            name: getattr(self, name)
            for name in ("coef", "std_err", "p_value", "ci_low", "ci_high")
        }
        with np.errstate(over="ignore"):
            figures["odds_ratio"] = np.exp(self.coef)
            figures["odds_ratio_low"] = np.exp(self.ci_low)
            figures["odds_ratio_high"] = np.exp(self.ci_high)
        if self.fmi is not None:
            figures |= {"df": self.df, "fmi": self.fmi}
        names = (
            {"term": self.terms}
            if self.classes is None
            else {"class": self.classes, "term": self.terms}
        )
        return pl.DataFrame({**names, **figures}, nan_to_null=True)

    @property
    def keys(self) -> list[tuple[str | None, str]]:
        if self.classes is None:
            return [(None, term) for term in self.terms]
        return list(zip(self.classes, self.terms, strict=True))

    def check(self) -> None:
        check_array("coef", self.coef, len(self.keys))
        if (self.df is None) != (self.fmi is None):
            raise ValueError("df and fmi come together")
        pooling = [] if self.df is None else ["df", "fmi"]
        for name in ("std_err", "p_value", "ci_low", "ci_high", *pooling):
            check_array(name, getattr(self, name), len(self.terms), finite=False)


class CompleteCases(Struct, frozen=True):
    rows: int
    method: Method
    coefficients: Coefficients


class Imputation(Struct, frozen=True):
    imputations: int
    cycles: int
    missing: dict[str, int]  # how many cases lack each column
    incomplete_rows: int
    overall: ChiSquared | None  # the pooled test of all the slopes


class LevelSpread(Struct, frozen=True):
    """A random intercept. Its levels' effects are in the ledger."""

    column: str
    levels: int
    std_dev: float  # in log-odds
    quadrature: bool  # in place of Laplace's approximation


class JointTest(Struct, frozen=True):
    column: str
    part: Part
    outcome: ChiSquared


class Effects(Struct, frozen=True):
    """What odds ratios are reported from: the complete cases' fit, where there is one."""

    slopes: Slopes
    medians: dict[str, float]  # of the compound numbers
    comparisons: list[OddsComparison]
    estimates: Coefficients | None  # the comparisons' log odds ratios, class by class
    tests: list[JointTest]

    def check(self, blueprint: Blueprint, scores: int) -> None:
        self.slopes.check(blueprint, scores)
        if self.estimates:
            self.estimates.check()
        estimates = len(self.estimates.terms) if self.estimates else 0
        named = {test.column for test in self.tests}
        named |= {name for compared in self.comparisons for name in compared.rows()[0]}
        categories = {category.name for category in blueprint.input_categories}
        if (
            estimates != scores * len(self.comparisons)
            or named - {*compound_columns(blueprint)}
            or any(isinstance(c.against, str) != (c.column in categories) for c in self.comparisons)
        ):
            raise ValueError("the effects do not fit the columns")


def pseudo_r2(fitted: float, null: float, n: float) -> dict[str, float]:
    """From the two log-likelihoods."""
    cox_snell = -math.expm1(min(2 * (null - fitted) / n, 700))
    return {
        "mcfadden_r2": 1 - fitted / null,
        "cox_snell_r2": cox_snell,
        "nagelkerke_r2": cox_snell / -math.expm1(2 * null / n),
    }


class Regression(LedgerModel, frozen=True, kw_only=True):
    method: Method
    strength: float | None
    coefficients: Coefficients
    clusters: int | None
    complete_cases: CompleteCases | None  # where features have missing values
    log_likelihood: float
    null_log_likelihood: float
    parameters: int
    null_parameters: int
    costs: Floats  # the mean objective, at the start and after each step over all rows
    path: Floats | None  # for gradient descent, the coefficients at each of those
    intercepts_refitted: bool = False  # after Firth's fit, so that mean risk is the observed rate
    effects: Effects | None = None
    importances: Floats | None = None  # of the table's columns
    slopes: Slopes | None = None  # of all rows, where `effects` has those of the complete cases
    imputation: Imputation | None = None  # the log-likelihood is then the imputed tables' mean
    random_intercepts: list[LevelSpread] = field(default_factory=list)
    matched_sets: int | None = None  # with both outcomes; the likelihood is then conditional

    def statistics(self, n: float, sampled: bool = False) -> dict[str, float]:
        """Information criteria need unshrunken parameters, observed rows, and counting weights."""
        fitted, null = self.log_likelihood, self.null_log_likelihood
        figures = {"log_likelihood": fitted, "deviance": -2 * fitted, "null_deviance": -2 * null}
        if self.strength is None and not sampled and self.imputation is None:
            figures["aic"] = 2 * self.parameters - 2 * fitted
            figures["bic"] = math.log(n) * self.parameters - 2 * fitted
        return figures | pseudo_r2(fitted, null, n)

    def check(self, blueprint: Blueprint, classes: int) -> None:
        LedgerModel.check(self, blueprint, classes)
        self._check_figures(blueprint, classes - 1)

    def _check_figures(self, blueprint: Blueprint, scores: int) -> None:
        if self.effects:
            self.effects.check(blueprint, scores)
        if self.slopes:
            self.slopes.check(blueprint, scores)
        if self.importances is not None:
            check_array("importances", self.importances, len(blueprint.table_columns))
        if {spread.column for spread in self.random_intercepts} != {*blueprint.random_intercepts}:
            raise ValueError("the random intercepts do not fit the columns")
        self.coefficients.check()
        if self.complete_cases:
            self.complete_cases.coefficients.check()
        check_array("costs", self.costs, max(self.costs.size, 1), finite=False)
        if self.path is not None:
            check_array("path", self.path, len(self.costs), len(self.coefficients.terms))
        if not self.null_log_likelihood < 0:
            raise ValueError("the null log-likelihood must be negative")


class OrdinalRegression(Regression, frozen=True, kw_only=True):
    """The ledger's one score is η, in logit P(y ≤ j) = thresholds[j] − η."""

    link = "cumulative"

    order: list[int]  # the classes, lowest first
    thresholds: Floats
    proportional_odds: ChiSquared | None

    def scores(self, block: Block) -> Floats:
        return log_proba(self.thresholds, self.ledger.scores(block)[0])[np.argsort(self.order)]

    def check(self, blueprint: Blueprint, classes: int) -> None:
        self.ledger.check(blueprint, 1)
        self._check_figures(blueprint, 1)
        check_array("thresholds", self.thresholds, classes - 1)
        if sorted(self.order) != list(range(classes)) or (np.diff(self.thresholds) <= 0).any():
            raise ValueError("the classes or thresholds are out of order")
