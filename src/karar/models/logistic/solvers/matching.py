"""What a fit to matched sets needs beyond its likelihood."""

from dataclasses import replace

import numpy as np
from scipy.special import expit

from karar.encoding.block import Block
from karar.messages import KararError, note
from karar.messages.logistic import MatchedOn
from karar.models.design import sandwiched
from karar.models.logistic.likelihoods.conditional import Conditional
from karar.models.logistic.solvers.coordinates import GRAM_NOISE, Coordinates
from karar.models.logistic.solvers.newton import Solution, minimised
from karar.numerics.arrays import Floats
from karar.numerics.cholesky import ranked_cholesky
from karar.passes.memory import InMemory
from karar.passes.training import Training

# The information, in standardised terms, along a direction that sorts some sets without error.
SEPARATED = 1e-7


def conditioned(
    training: Training, coordinates: Coordinates, reference: int
) -> tuple[Coordinates, Conditional]:
    """Without the terms that do not vary within a set, as what the sets were matched on."""
    column, block = str(training.blueprint.strata), training.sample(training.rows.table_rows)
    likelihood = Conditional(coordinates.slots, reference, block)
    if not likelihood.shapes:
        raise KararError("No set of {column!r} has both outcomes.", column=column)
    is_even = all(not np.ptp(block.weights[s.rows], axis=1).any() for s in likelihood.shapes)
    if training.weight_kind == "sampling" or not is_even:
        raise KararError("With matched sets, a weight can only count copies of a whole set.")
    at_zero = likelihood.sums(np.zeros(coordinates.slots.size), True, replace(block, offsets=None))
    gram = sandwiched(at_zero.curvature, coordinates.to_slots)
    floors = np.full(len(gram), GRAM_NOISE * block.weights.sum())
    kept = ranked_cholesky(gram, np.r_[0, floors[1:]])[0]
    if not kept.all():
        note(MatchedOn(terms=[coordinates.design.names[j] for j in coordinates.kept[~kept]]))
    rows = InMemory([block], training.rows.table_rows)
    return replace(coordinates.only(np.flatnonzero(kept)), rows=rows), likelihood


def is_finite(solution: Solution) -> bool:
    information = solution.point.information
    assert information is not None
    return solution.converged and np.linalg.eigvalsh(information)[0] > SEPARATED


def with_intercept(coordinates: Coordinates, likelihood: Conditional, found: Solution) -> Solution:
    """The one that makes the mean risk the sample's, so that the model can score rows."""
    block: Block = coordinates.rows.sample(coordinates.rows.table_rows)
    scores = likelihood.x @ (coordinates.to_slots @ found.theta)
    scores += 0 if block.offsets is None else block.offsets
    is_event, weights = block.labels != likelihood.reference, block.weights

    def derivatives(shift: Floats) -> tuple[float, Floats, Floats]:
        z = scores + shift
        risks, loss = expit(z), weights @ (np.logaddexp(0, z) - is_event * z)
        slope, curvature = weights @ (risks - is_event), weights @ (risks * (1 - risks))
        return loss, np.array([slope]), np.array([[curvature]])

    theta = found.theta.copy()
    theta[0] += minimised(derivatives, np.zeros(1), np.ones(1))[0]
    return replace(found, theta=theta)
