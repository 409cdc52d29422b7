"""The learners' settings that an interface can ask for. Each learner inherits its own.

They stand apart from the learners, so that options can be listed without the numerical libraries.
"""

import os
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal

from karar.options import text_forms as forms
from karar.options.fields import (
    ColumnRole,
    FileRole,
    Parameter,
    Topic,
    field_for,
    parameter,
    same_as,
)
from karar.options.vocabulary import (
    Covariance,
    Intervals,
    MetricName,
    Monotonic,
    Pairs,
    PenaltyName,
    Priors,
    RejectMethod,
    Shape,
    Shrinkage,
    Trend,
    UnseenRule,
    Weighting,
    WeightKind,
)

DEFAULT_THRESHOLD = 0.5
DEFAULT_IMPUTATIONS = 20
DEFAULT_P_REMOVE = 0.05

_TREND = Parameter(
    "A column's risk goes up or down; in a scorecard, also free.",
    "COL=up",
    Topic.SCORECARD,
    name="trend",
    form=forms.TRENDS,
)


@dataclass(eq=False, repr=False, kw_only=True)
class LearnerSettings:
    weight_kind: WeightKind = parameter(
        "Whether the weights count rows, or undo the sampling.",
        None,
        Topic.COLUMNS,
        default="auto",
    )


@dataclass(eq=False, repr=False, kw_only=True)
class ClassifierSettings:
    event: Any = parameter("The class of interest, such as bad or ill.", "LABEL", takes=str)
    threshold: float = parameter(
        "Predict the event from this probability.",
        "P",
        Topic.DECISIONS,
        default=DEFAULT_THRESHOLD,
    )


@dataclass(eq=False, repr=False, kw_only=True)
class RegressionSettings:
    penalty: PenaltyName | None = parameter(
        "Shrink the coefficients, or use Firth's fit.", None, Topic.REGRESSION
    )
    strength: float | Literal["auto"] = parameter(
        "The penalty's lambda.",
        "X",
        Topic.REGRESSION,
        default="auto",
        form=forms.auto_or(float, "0.01"),
    )
    l1_ratio: float | None = parameter("An elastic net's lasso share (0.5).", "X", Topic.REGRESSION)
    missing: Literal["indicator", "drop", "impute"] = parameter(
        "Fit terms for missing values, drop those rows, or impute them.",
        None,
        Topic.REGRESSION,
        default="indicator",
    )
    imputations: int = parameter(
        "How many tables to impute.", "N", Topic.REGRESSION, default=DEFAULT_IMPUTATIONS
    )
    random_state: int = 0
    thin_levels: Literal["auto", "plain"] = parameter(
        "Give many thin levels a random intercept, or plain terms.",
        None,
        Topic.REGRESSION,
        default="auto",
    )
    reference: Mapping[str, Any] | None = parameter(
        "Choose a reference level.", "COL=LEVEL", Topic.REGRESSION, form=forms.REFERENCES
    )
    offset: str | None = parameter(
        "Add this column to the log-odds.", "COL", Topic.REGRESSION, column=ColumnRole.KEY
    )
    covariance: Covariance | None = parameter("Robust standard errors.", None, Topic.REGRESSION)
    cluster: str | None = parameter(
        "Cluster the standard errors.", "COL", Topic.REGRESSION, column=ColumnRole.KEY
    )
    intervals: Intervals = parameter(
        "The kind of confidence interval.", None, Topic.REGRESSION, default="auto"
    )
    select: Literal["backward"] | None = parameter(
        "Drop the weakest column, one at a time.", None, Topic.REGRESSION
    )
    p_remove: float = parameter(
        "Selection drops a column whose p is above this.",
        "P",
        Topic.REGRESSION,
        default=DEFAULT_P_REMOVE,
    )
    force_in: Sequence[str] | None = parameter(
        "Never drop this column, in a selection or from a card.",
        "COL",
        Topic.COLUMNS,
        form=forms.NAMES,
        column=ColumnRole.FEATURES,
    )


@dataclass(eq=False, repr=False, kw_only=True)
class LogisticSettings:
    strata: str | None = parameter(
        "Condition on the matched sets of this column.",
        "COL",
        Topic.REGRESSION,
        column=ColumnRole.KEY,
    )


@dataclass(eq=False, repr=False)
class OrdinalSettings:
    order: Sequence[Any] | None = parameter(
        "Ordered classes, from lowest to highest.", "A,B,C", Topic.REGRESSION, form=forms.ORDER
    )


@dataclass(eq=False, repr=False, kw_only=True)
class AdditiveSettings:
    pairs: Pairs = parameter(
        "Additive: how many pairs, or one to fit.",
        "N|A,B",
        Topic.ADDITIVE,
        default="auto",
        form=forms.PAIRS,
    )
    monotonic: Mapping[str, Literal["up", "down"]] | None = field_for(_TREND)
    offset: str | None = same_as(RegressionSettings, "offset")


@dataclass(eq=False, repr=False, kw_only=True)
class BinningSettings:
    """How a scorecard's bins and columns are chosen."""

    bins: str | os.PathLike[str] | None = parameter(
        "Obey this workbook, from karar bins.", "FILE", Topic.SCORECARD, file=FileRole.INPUT
    )
    cuts: Mapping[str, Sequence[float]] | None = parameter(
        "Scorecard: fix a column's cut points.", "COL=1,2.5", Topic.SCORECARD, form=forms.CUTS
    )
    max_bins: int = parameter("The most bins in a column.", "N", Topic.SCORECARD, default=6)
    min_share: float | Literal["auto"] = parameter(
        "The least share of the rows in a bin.",
        "P",
        Topic.SCORECARD,
        default="auto",
        form=forms.auto_or(float, "0.05"),
    )
    monotonic: Monotonic | Mapping[str, Trend] = field_for(
        Parameter("Scorecard: keep risk monotonic.", None, Topic.SCORECARD, takes=bool),
        _TREND,
        default="auto",
    )
    min_iv: float = parameter("The least information value.", "X", Topic.SCORECARD, default=0.01)
    max_correlation: float = parameter(
        "The most that two columns may correlate.", "X", Topic.SCORECARD, default=0.95
    )
    max_features: int | None = parameter("The most columns on the card.", "N", Topic.SCORECARD)
    stepwise: bool = parameter(
        "Drop the columns that add little (yes).", None, Topic.SCORECARD, default=True
    )
    force_in: Sequence[str] | None = same_as(RegressionSettings, "force_in")
    groups: Mapping[str, Sequence[Sequence[Any]]] | None = parameter(
        "Fix a column's groups of levels.",
        "COL=A+B,C",
        Topic.SCORECARD,
        name="level_groups",
        form=forms.LEVEL_GROUPS,
    )
    merge: Mapping[str, Mapping[Any, Any]] | None = parameter(
        "Merge missing values or a code into the bin of a value.",
        "COL=missing:X",
        Topic.SCORECARD,
        form=forms.MERGES,
    )
    round_cuts: bool = parameter("Cut at round numbers (yes).", None, Topic.SCORECARD, default=True)


@dataclass(eq=False, repr=False, kw_only=True)
class ScorecardSettings(BinningSettings):
    points: float = parameter("Scorecard: the score at `odds=`.", "X", Topic.SCORECARD, default=600)
    odds: float = parameter("Scorecard: odds against the event.", "X", Topic.SCORECARD, default=50)
    pdo: float = parameter(
        "Scorecard: points to double the odds.", "X", Topic.SCORECARD, default=20
    )
    unseen: UnseenRule = parameter(
        "What a new level or an unexpected missing value scores.",
        None,
        Topic.SCORECARD,
        default="worst",
    )
    grades: int | Mapping[str, float] | None = parameter(
        "How many grades, or each one's upper limit of risk.",
        "N|A=0.02,B=1",
        Topic.SCORECARD,
        form=forms.GRADES,
    )
    floor: float | None = parameter(
        "Scorecard: the least risk that it gives.", "P", Topic.SCORECARD
    )
    reject_inference: RejectMethod | None = parameter(
        "Infer outcomes for the rows that have none.", None, Topic.SCORECARD
    )
    reject_odds: float = parameter(
        "How many times worse the odds of the refused are.", "X", Topic.SCORECARD, default=1
    )


@dataclass(eq=False, repr=False, kw_only=True)
class NaiveBayesSettings:
    laplace: float = parameter(
        "Naive Bayes: added to each count.", "X", Topic.GENERATIVE, default=1.0
    )
    priors: Priors = parameter(
        "The classes' prior probabilities.", "A=0.8,B=0.2", Topic.GENERATIVE, form=forms.PRIORS
    )


@dataclass(eq=False, repr=False, kw_only=True)
class DiscriminantSettings:
    priors: Priors = same_as(NaiveBayesSettings, "priors")
    shrinkage: Shrinkage = parameter(
        "LDA, QDA: from 0 to 1.",
        "X",
        Topic.GENERATIVE,
        default="auto",
        form=forms.auto_or(float, "0.1"),
    )
    missing: Literal["indicator", "drop"] = same_as(RegressionSettings, "missing")


@dataclass(eq=False, repr=False)
class NeighbourSettings:
    k: int | Literal["auto"] = parameter(
        "How many neighbours.",
        "N",
        Topic.NEIGHBOURS,
        default="auto",
        form=forms.auto_or(int, "5"),
    )
    _: KW_ONLY
    metric: Literal["auto"] | MetricName = parameter(
        "The distance.", None, Topic.NEIGHBOURS, default="auto"
    )
    weights: Weighting = parameter(
        "How the votes are weighted.", None, Topic.NEIGHBOURS, default="uniform", name="votes"
    )
    scale: bool = parameter("Put the columns on one scale.", None, Topic.NEIGHBOURS, default=True)
    ordered: Mapping[str, Sequence[Any]] | Sequence[str] | None = parameter(
        "Compare a column's levels by rank.", "COL=A,B,C", Topic.NEIGHBOURS, form=forms.RANKS
    )


@dataclass(eq=False, repr=False)
class MixtureSettings:
    n_components: int | Literal["auto"] = parameter(
        "How many; auto chooses by BIC.",
        "N",
        default="auto",
        name="clusters",
        aliases=("k",),
        form=forms.auto_or(int, "3"),
    )
    _: KW_ONLY
    covariance: Shape = parameter("The clusters' shape.", default="full")
    n_init: int = parameter("How many starts to try.", "N", default=10, name="starts", least=1)
    max_iter: int = parameter("The most EM steps.", "N", default=1_000, name="steps", least=1)
    tol: float = 1e-10
    random_state: int | None = parameter("Seeds the starts.", "N", default=0, name="seed", least=0)


# Those of the models that `fit` offers. Of two options of one name, the first is shown.
OF_CLASSIFIERS = (
    LearnerSettings,
    ClassifierSettings,
    OrdinalSettings,
    RegressionSettings,
    LogisticSettings,
    ScorecardSettings,
    AdditiveSettings,
    NaiveBayesSettings,
    DiscriminantSettings,
    NeighbourSettings,
)
