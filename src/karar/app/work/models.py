"""Which options each model takes."""

import dataclasses

from karar.analyses.parts.models import TermOptions
from karar.analyses.parts.regression_tables import RegressionTables
from karar.learners.registry import CLASSIFIERS, class_of
from karar.learners.settings import OF_CLASSIFIERS
from karar.options.fields import parameters_of


def foreign_options() -> dict[str, set[str]]:
    """For each model, the options of `fit` that do not apply to it."""
    settings = {one.name for owner in OF_CLASSIFIERS for one in parameters_of(owner)}
    found = {}
    for kind in CLASSIFIERS:
        learner = class_of(kind)
        fields = {field.name for field in dataclasses.fields(learner)}
        foreign = settings - {one.name for one in parameters_of(learner)}
        foreign |= set() if "terms" in fields else {*TermOptions.parameters(), "text"}
        foreign |= set() if "solver" in fields else {"solver", "rate", "steps", "standardize"}
        foreign |= set() if learner.traits.tables else {*RegressionTables.parameters()}
        foreign |= (
            set() if "risks" in learner.traits.tables else {"risk_ratio", "subgroups", "nomogram"}
        )
        foreign |= set() if kind == "scorecard" else {"min_points"}
        foreign |= set() if "priors" in fields else {"semi_supervised"}
        found[kind] = foreign
    return found
