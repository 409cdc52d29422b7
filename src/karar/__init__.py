"""karar turns a real table into a classifier that its user can defend.

Names are imported on first use, so that the command line starts without the numerical libraries.
"""

import importlib
from typing import Any

__version__ = "0.1.0"

_MODULES = {
    "messages": ["KararError", "Note", "language"],
    "tables.reading": ["read"],
    "passes.scan": ["scan"],
    "encoding.terms": ["interaction", "poly", "rbf", "spline", "text"],
    "models.logistic.descent": ["GradientDescent"],
    "models.logistic.odds": ["logit", "odds", "sigmoid"],
    "models.generative.bayes_rule": ["bayes"],
    "estimators.logistic": ["Logistic"],
    "estimators.ordinal": ["Ordinal"],
    "estimators.naive_bayes": ["NaiveBayes"],
    "estimators.discriminant": ["LDA", "QDA"],
    "estimators.mixture": ["Mixture"],
    "estimators.semi_supervised": ["SemiSupervised"],
    "estimators.knn": ["KNN"],
    "estimators.scorecard": ["Scorecard"],
    "estimators.loading": ["load"],
    "learners.sql": ["to_sql"],
    "evaluation.assessment": ["assess"],
    "evaluation.auc": ["delong"],
    "evaluation.comparison": ["compare"],
    "evaluation.monitoring": ["evaluate"],
    "report.page": ["write_report"],
}
_HOMES = {name: module for module, names in _MODULES.items() for name in names}

__all__ = [*_HOMES]


def __getattr__(name: str) -> Any:
    if name == "plot":
        return importlib.import_module("karar.plot")
    if name not in _HOMES:
        raise AttributeError(f"module 'karar' has no attribute {name!r}")
    return getattr(importlib.import_module(f"karar.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted([*_HOMES, "plot"])
