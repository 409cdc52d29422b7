"""The figures of fit that reviewers ask for under a table of odds ratios."""

from functools import partial
from typing import NamedTuple

import numpy as np

from karar.encoding.block import Block
from karar.encoding.ties import distinct_scores
from karar.models.contrast import ChiSquared
from karar.models.logistic.fit import Fit
from karar.models.logistic.inference.hosmer_lemeshow import hosmer_lemeshow, tenth_starts
from karar.models.logistic.likelihoods.likelihood import Likelihood
from karar.models.logistic.model import pseudo_r2
from karar.numerics.arrays import Floats


class Goodness(NamedTuple):
    nagelkerke_r2: float | None
    hosmer_lemeshow: ChiSquared | None

    @classmethod
    def of(cls, fit: Fit) -> "Goodness":
        """The test needs independent rows of two classes. Matched sets have no risks to test."""
        training = fit.problem.training
        if training.blueprint.strata or training.blueprint.random_intercepts:
            return cls(None, None)
        weight = training.statistics.total_weight
        r2 = pseudo_r2(fit.log_likelihood, fit.null_log_likelihood, weight)["nagelkerke_r2"]
        applies = len(training.classes.classes) == 2 and not fit.settings.is_robust
        return cls(r2, fit.pooled_test(_test) if applies else None)


def _test(fit: Fit) -> ChiSquared | None:
    objective = fit.problem.objective
    step = partial(_risks, objective.likelihood, objective.basis @ fit.estimate.final.theta)
    risks, labels, weights = np.hstack(objective.rows.total(step))
    distinct, ranks = distinct_scores(-risks)
    rows, events = (np.bincount(ranks, weights * x) for x in (1, labels))
    starts = tenth_starts(rows, min(1, weights.min()))
    rows, observed, expected = (
        np.add.reduceat(x, starts) for x in (rows, events, -rows * distinct)
    )
    cases = np.array([expected, rows - expected])
    found = hosmer_lemeshow(observed - expected, cases.prod(axis=0) / rows, cases, own_rows=True)
    return found and ChiSquared(*found)


def _risks(likelihood: Likelihood, beta: Floats, block: Block) -> list[Floats]:
    """Of the class that is not the reference."""
    event = 1 - getattr(likelihood, "reference", 0)
    return [np.array([likelihood.proba(beta, block)[event], block.labels == event, block.weights])]
