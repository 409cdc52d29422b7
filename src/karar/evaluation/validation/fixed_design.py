"""A short cut for a plain logistic regression, whose terms are the same in every resample.

With no missing values, knots or penalty, refitting only maximises the likelihood under new
weights. So the rows are encoded once, and each search starts at the whole sample's optimum. A
resample with no clear optimum, as under separation or without some level, is fitted in full.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg.lapack import dpotrf, dpotri

from karar.encoding.block import joined
from karar.encoding.derived import Cross, Product
from karar.evaluation.resampling.procedures import Fitted, Native, Procedure
from karar.evaluation.resampling.table import Subset
from karar.evaluation.validation.held_variances import HeldVariances
from karar.learners.regression.logistic import Logistic
from karar.numerics.arrays import Floats

MAX_CELLS = 20_000_000  # of the design, which is dense here
MAX_STEPS = 25
TOLERANCE = 1e-5  # on a step's root mean square change in log-odds; the step is still taken
LEAST_PIVOT = 1e-5


@dataclass(eq=False)
class FixedDesign(Native):
    whole: Fitted
    design: Floats  # terms × the study's rows; its terms are orthonormal on the rows in use
    is_second: Floats  # 1 for the rows of the second class
    start: Floats

    def fit(self, rows: Subset) -> Fitted:
        design, y = self.design.take(rows.rows, axis=1), self.is_second.take(rows.rows)
        weights = rows.weights * rows.study.labelled.take(rows.rows)
        theta = _maximum(design, y, weights / (weights.sum() or 1), self.start)
        if theta is None:
            return super().fit(rows)
        scores = theta @ self.design
        second = np.minimum(scores, 0) - np.log1p(np.exp(-np.abs(scores)))
        logs = np.array([second - scores, second])
        return self.whole._replace(log_proba=lambda test: logs.take(test.rows, axis=1).T)


def quickest(procedure: Procedure, whole: Fitted, rows: Subset) -> Procedure:
    """The short cut, if it applies and reproduces the `whole` fit on these rows."""
    model, study = whole.model, rows.study
    if not isinstance(model, Logistic) or len(study.target.classes) != 2:
        return procedure
    blueprint, fit = model.fitted.blueprint, model.fitted.model
    if model.select or blueprint.strata:
        return procedure
    if fit.random_intercepts:
        own = (procedure.name, procedure.model, procedure.policy)
        return HeldVariances(*own, fit.random_intercepts)
    terms = 1 + len(blueprint.numbers) + int(blueprint.code_starts[-1])
    fixed = all(isinstance(feature, Product | Cross) for feature in blueprint.derived)
    plain = fit.method == "likelihood" and model.solver is None and blueprint.offset is None
    if not (fixed and plain) or terms * len(study.weights) > MAX_CELLS:
        return procedure
    block = joined(model.on_blocks(rows.data, lambda block, _: block))
    if blueprint.incomplete(block).any() or np.isnan(block.numbers).any():
        return procedure
    levels = np.zeros((terms - 1 - len(blueprint.numbers), len(block)))
    np.put_along_axis(levels, (block.codes + blueprint.code_starts[:-1].astype(int)).T, 1, axis=0)
    centred = np.vstack([block.numbers.T, levels])
    centred -= centred.mean(axis=1, keepdims=True)
    spreads = centred.std(axis=1, keepdims=True)
    scaled = np.vstack([np.ones(len(block)), centred / np.where(spreads > 0, spreads, 1)])
    variances, directions = np.linalg.eigh(scaled @ scaled.T / len(block))
    # Where the rank is in doubt, the two ways could disagree on which terms are aliased.
    kept = variances > 1e-9
    if kept.sum() != fit.parameters:
        return procedure
    design = np.zeros((kept.sum(), len(study.weights)))
    design[:, rows.rows] = (directions[:, kept] / np.sqrt(variances[kept])).T @ scaled
    scores = np.diff(model.fitted.scores(block), axis=0)[0]
    start = design[:, rows.rows] @ scores / len(block)
    if not np.allclose(start @ design[:, rows.rows], scores, rtol=0, atol=1e-6):
        return procedure
    own = (procedure.name, procedure.model, procedure.policy)
    return FixedDesign(*own, whole, design, 1.0 * (study.labels == 1), start)


def _maximum(design: Floats, y: Floats, weights: Floats, theta: Floats) -> Floats | None:
    """BFGS from one exact Hessian. Under separation its steps never shrink, and it gives up."""
    signs = 2 * y - 1  # tanh(score / 2) is 2p − 1, and cannot overflow
    halves = np.tanh(0.5 * theta @ design)
    rooted = design * np.sqrt(0.25 * weights * (1 - halves * halves))
    factor, failed = dpotrf(rooted @ rooted.T)
    if failed or factor.diagonal().min() < LEAST_PIVOT:
        return None
    upper = dpotri(factor)[0]
    inverse = upper + upper.T - np.diag(upper.diagonal())
    gradient = 0.5 * (design @ (weights * (halves - signs)))
    for _ in range(MAX_STEPS):
        step = -(inverse @ gradient)
        theta = theta + step
        if step @ step < TOLERANCE**2:
            return theta
        before, gradient = (
            gradient,
            0.5 * (design @ (weights * (np.tanh(0.5 * theta @ design) - signs))),
        )
        change = gradient - before
        if not (curvature := change @ step) > LEAST_PIVOT**2 * (step @ step):
            return None
        mapped = inverse @ change
        half = (0.5 * (1 + change @ mapped / curvature) * step - mapped)[:, None] * (
            step / curvature
        )
        inverse += half + half.T
    return None
