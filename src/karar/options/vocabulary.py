"""The values that settings may take."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

WeightKind = Literal["auto", "frequency", "sampling"]

PenaltyName = Literal["l2", "l1", "elasticnet", "firth"]
Covariance = Literal["HC0", "HC1", "HC2", "HC3", "sampling"]
Intervals = Literal["auto", "wald", "profile"]

Pairs = Literal["auto"] | int | Sequence[tuple[str, str]]

Monotonic = bool | Literal["auto"]
Trend = Monotonic | Literal["up", "down"]  # of the risk, as a column's values rise
RejectMethod = Literal["fuzzy", "parcelling"]
UnseenRule = Literal["worst", "neutral", "refer"]

Priors = Mapping[Any, float] | Sequence[float] | None
Shrinkage = float | Literal["auto"]
Shape = Literal["full", "tied", "diagonal"]

MetricName = Literal["euclidean", "manhattan", "gower"]
Weighting = Literal["uniform", "distance"]
