"""A table and a likelihood, made ready for the solver."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy import sparse

from karar.encoding.block import Block
from karar.limits import MAX_COEFFICIENTS
from karar.messages.logistic import MoreTermsThanRows, TooManyCoefficients
from karar.models.design import INTERCEPT, Design, Matrix, as_dense
from karar.models.logistic.likelihoods.cumulative import Cumulative
from karar.models.logistic.likelihoods.likelihood import Likelihood
from karar.models.logistic.likelihoods.multinomial import Multinomial
from karar.models.logistic.solvers.coordinates import Coordinates, independent, standardised
from karar.models.logistic.solvers.head_start import Subsample, draw_sample, head_start
from karar.models.logistic.solvers.many_levels import MANY_PARAMETERS, LevelSplit, ManyLevels
from karar.models.logistic.solvers.matching import conditioned
from karar.models.logistic.solvers.newton import MAX_STEPS, Solution, is_costly, newton
from karar.models.logistic.solvers.objective import Objective, Penalty
from karar.models.logistic.solvers.penalties import ElasticNet
from karar.models.logistic.solvers.working_set import penalised_minimum
from karar.numerics.arrays import Flags, Floats
from karar.passes.training import Training

WIDE_PARAMETERS = 1_000  # past this, a penalised fit forms no Hessian
WIDE_TOLERANCE = 1e-9  # on the mean gradient
MAX_SATURATED_TERMS = 200


@dataclass(frozen=True)
class Reported:
    """The coefficients as users read them: matrix · θ, in their units."""

    terms: list[str]
    classes: list[str] | None
    positions: list[int]  # among the design's terms; 0 for intercepts and thresholds
    matrix: Matrix


@dataclass(frozen=True)
class Problem:
    """Only `training` has the columns with random intercepts. All else is of the fixed effects."""

    training: Training
    coordinates: Coordinates
    likelihood: Likelihood
    sample: Subsample | None  # of a long table, to start from
    penalised: bool

    @classmethod
    def of(
        cls, training: Training, order: list[int] | None, penalised: bool, rotate: bool = True
    ) -> "Problem":
        """`order` makes it ordinal. A penalty settles aliased terms itself, so they are kept."""
        target, fixed = training.classes, training.fixed_part()
        coordinates = standardised(Design(fixed.blueprint, fixed.statistics), fixed.rows)
        scores = 1 if order else len(target.classes) - 1
        if not penalised:
            _refuse_too_many(len(coordinates), scores, training.statistics.rows)
        if training.blueprint.strata:
            return cls(
                training, *conditioned(training, coordinates, 1 - (target.event or 0)), None, False
            )
        sample = None if training.blueprint.texts else draw_sample(fixed, coordinates)
        if not penalised:
            coordinates = independent(coordinates, sample.rows if sample else None, rotate)
            if coordinates.rotated and sample:
                sample = draw_sample(replace(fixed, rows=coordinates.rows), coordinates)
        if order:
            return cls(
                training, coordinates, Cumulative(coordinates.slots, order), sample, penalised
            )
        reference = (
            1 - target.event if scores == 1 and target.event is not None else target.reference
        )
        likelihood = Multinomial(coordinates.slots, scores + 1, reference, symmetric=penalised)
        return cls(training, coordinates, likelihood, sample, penalised)

    @property
    def design(self) -> Design:
        return self.coordinates.design

    @cached_property
    def objective(self) -> Objective:
        return Objective.of(self.likelihood, self.coordinates)

    @cached_property
    def stepping(self) -> Objective:
        """The objective in the form whose Newton steps cost least."""
        objective, likelihood = self.objective, self.likelihood
        suits = not self.penalised and len(self.null) > MANY_PARAMETERS and not is_costly(objective)
        if suits and type(likelihood) is Multinomial:
            layout = LevelSplit.of(likelihood, self.coordinates)
            return ManyLevels(**vars(objective), layout=layout) if layout else objective
        return objective

    def with_matrices(self, solution: Solution) -> Solution:
        """A solution of `stepping`, with the information as the matrix that inference needs."""
        if isinstance(solution.point.information, np.ndarray):
            return solution
        matrix = self.objective.at(solution.point.theta).information
        return replace(solution, point=replace(solution.point, hessian=matrix, information=matrix))

    @cached_property
    def null(self) -> Floats:
        statistics, offset = self.training.statistics, 0.0
        if self.training.blueprint.offset is not None:
            offset = self.training.rows.total(_summed_offsets) / statistics.total_weight
        return self.likelihood.start(statistics.weights, len(self.coordinates), offset)

    @cached_property
    def is_slope(self) -> Flags:
        """Which parameters are neither intercepts nor thresholds."""
        return self.likelihood.coordinate_of(len(self.coordinates)) > 0

    @property
    def is_wide(self) -> bool:
        has_words = bool(self.training.blueprint.texts)
        return self.penalised and (has_words or len(self.null) > WIDE_PARAMETERS)

    def elastic_net(self, strength: float, l1_ratio: float) -> ElasticNet:
        """`strength` is stated against the mean loss, and the objective is the summed loss."""
        return ElasticNet.of(
            self.is_slope * strength * self.training.statistics.total_weight, l1_ratio
        )

    def solved(
        self, penalty: Penalty, start: Floats | None = None, max_steps: int = MAX_STEPS
    ) -> Solution:
        """The optimum on all rows. A sample only shortens the way there."""
        objective = self.objective.with_penalty(penalty)
        values: list[float] = []
        if self.is_wide:
            tolerance = WIDE_TOLERANCE * self.training.statistics.total_weight
            point, converged, values = penalised_minimum(
                objective, self.null if start is None else start, tolerance
            )
            return Solution(point.theta, point, converged, values)
        if start is None and self.sample and is_costly(objective):
            start, values = head_start(objective, self.sample, self.null, self.is_slope)
        if not isinstance(penalty, ElasticNet):
            objective = self.stepping.with_penalty(penalty)
        solution = newton(objective, self.null if start is None else start, max_steps)
        solution = self.with_matrices(solution)
        return replace(solution, values=values + solution.values)

    @cached_property
    def reported(self) -> Reported:
        design, likelihood = self.design, self.likelihood
        raw = design.in_user_units @ self.coordinates.to_terms
        shown = np.flatnonzero(abs(raw).sum(axis=1)).tolist()
        names = self.training.classes.names
        terms = [design.terms[j].name for j in shown]
        matrix = likelihood.spread(raw[shown])
        if isinstance(likelihood, Multinomial):
            classes = [names[k] for k in likelihood.others for _ in shown]
            many = likelihood.scores > 1
            return Reported(
                terms * likelihood.scores,
                classes if many else None,
                shown * likelihood.scores,
                matrix,
            )
        assert isinstance(likelihood, Cumulative) and terms[0] == INTERCEPT
        cuts = [f"{names[a]}|{names[b]}" for a, b in pairwise(likelihood.order)]
        # The centring of the terms, which an intercept would absorb, goes into each threshold.
        folding = sparse.eye_array(matrix.shape[0], format="lil")
        folding[len(shown) :, 0] = -1
        return Reported(
            [*terms[1:], *cuts], None, shown[1:] + [0] * len(cuts), folding.tocsr()[1:] @ matrix
        )

    @cached_property
    def slope_rows(self) -> Floats:
        """The map from θ to the slopes of the terms that are kept, score by score."""
        return self.holding_at_zero(np.arange(len(self.design.terms)) > 0)

    def holding_at_zero(self, terms: Flags) -> Floats:
        """The constraints on θ that say that these of the design's terms have no effect."""
        chosen = np.intersect1d(np.flatnonzero(terms), self.coordinates.kept)
        spread = as_dense(self.likelihood.spread(self.coordinates.to_terms[chosen]))
        return spread[: self.likelihood.by_score(np.zeros(len(spread))).size]


def _summed_offsets(block: Block) -> float:
    assert block.offsets is not None
    return float(block.weights @ block.offsets)


def _refuse_too_many(terms: int, scores: int, rows: int) -> None:
    if terms * scores > MAX_COEFFICIENTS:
        raise TooManyCoefficients(coefficients=terms * scores, limit=MAX_COEFFICIENTS)
    if terms > max(rows, MAX_SATURATED_TERMS):
        raise MoreTermsThanRows(terms=terms, rows=rows)
