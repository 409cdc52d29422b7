"""The kinds of model, by their name in a model file and on the command line."""

import importlib
from typing import Any, Literal

Package = Literal["learners", "estimators"]

# A class has the same module and name in both packages.
KINDS = {
    "logistic": ("logistic", "Logistic"),
    "ordinal": ("ordinal", "Ordinal"),
    "naive-bayes": ("naive_bayes", "NaiveBayes"),
    "lda": ("discriminant", "LDA"),
    "qda": ("discriminant", "QDA"),
    "mixture": ("mixture", "Mixture"),
    "semi-supervised": ("semi_supervised", "SemiSupervised"),
    "knn": ("knn", "KNN"),
    "scorecard": ("scorecard", "Scorecard"),
}


def class_of(kind: str, package: Package = "learners") -> Any:
    module, name = KINDS[kind]
    return getattr(importlib.import_module(f"karar.{package}.{module}"), name)
