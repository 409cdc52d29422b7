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
from karar.models.logistic.coordinates import Coordinates, independent, standardised
from karar.models.logistic.cumulative import Cumulative
from karar.models.logistic.likelihood import Likelihood
from karar.models.logistic.multinomial import Multinomial
from karar.models.logistic.newton import COSTLY_TOLERANCE, MAX_STEPS, Solution, is_costly, newton
from karar.models.logistic.objective import Objective, Penalty
from karar.models.logistic.penalties import ElasticNet, Jeffreys
from karar.models.logistic.quasi_newton import refined, wide_minimum
from karar.models.logistic.steps import inverse_of
from karar.numerics.arrays import Flags, Floats
from karar.passes.memory import rows_of
from karar.passes.source import Rows
from karar.passes.training import Training

MIN_SAMPLE_ROWS = 20_000
SAMPLED_CASES_PER_TERM = 25  # of the rarest class
MAX_SAMPLE_CELLS = 20_000_000
SAMPLE_TOLERANCE = 1.0  # a sample's own optimum is farther than this from the table's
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
    training: Training
    coordinates: Coordinates
    likelihood: Likelihood
    sample: Rows | None  # of a long table, to start from
    penalised: bool

    @classmethod
    def of(
        cls, training: Training, order: list[int] | None, penalised: bool, rotate: bool = True
    ) -> "Problem":
        """`order` makes it ordinal. A penalty settles aliased terms itself, so they are kept."""
        target = training.classes
        coordinates = standardised(Design(training.blueprint, training.profile), training.rows)
        scores = 1 if order else len(target.classes) - 1
        if not penalised:
            _refuse_too_many(len(coordinates), scores, training.profile.rows)
        sample = None if training.blueprint.texts else _sample(training, coordinates)
        if not penalised:
            coordinates = independent(coordinates, sample, rotate)
            if coordinates.rotated and sample:
                sample = _sample(replace(training, rows=coordinates.rows), coordinates)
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
    def null(self) -> Floats:
        return self.likelihood.start(self.training.profile.weights, len(self.coordinates))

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
            self.is_slope * strength * self.training.profile.total_weight, l1_ratio
        )

    def solved(
        self, penalty: Penalty, start: Floats | None = None, max_steps: int = MAX_STEPS
    ) -> Solution:
        """The optimum on all rows. A sample only shortens the way there."""
        objective = self.objective.with_penalty(penalty)
        if self.is_wide:
            tolerance = WIDE_TOLERANCE * self.training.profile.total_weight
            point, converged, values = wide_minimum(
                objective, self.null if start is None else start, tolerance
            )
            return Solution(point.theta, point, converged, values)
        start, values = self._head_start(objective) if start is None else (start, [])
        solution = newton(objective, start, max_steps)
        return replace(solution, values=values + solution.values)

    def _head_start(self, objective: Objective) -> tuple[Floats, list[float]]:
        """Newton on the sample, then gradient passes over all rows with the sample's Hessian."""
        if self.sample is None or not is_costly(objective):
            return self.null, []
        rows = self.sample.total(len)
        factor = self.training.profile.total_weight / self.sample.total(_weight)
        own = objective.penalty if isinstance(objective.penalty, ElasticNet) else None
        # A weak prior holds the levels that the sample has too few rows of.
        prior = self.is_slope * (objective.radii / 3) ** 2
        penalty = ElasticNet(prior + (own.l2 / factor if own else 0))
        on_sample = replace(objective, rows=self.sample, row_count=rows, penalty=penalty)
        rough = newton(on_sample, self.null, tolerance=SAMPLE_TOLERANCE)
        assert rough.point.hessian is not None
        solve = inverse_of(rough.point.hessian * factor)
        if solve is None or not rough.converged:
            return self.null, []
        if isinstance(objective.penalty, Jeffreys) or objective.penalty.l1 is not None:
            return rough.theta, []
        point = objective.at(rough.theta, second_order=False)
        return refined(objective, point, solve, COSTLY_TOLERANCE)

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

    def holding_at_zero(self, terms: Flags) -> Floats:
        """The constraints on θ that say that these of the design's terms have no effect."""
        chosen = np.intersect1d(np.flatnonzero(terms), self.coordinates.kept)
        spread = as_dense(self.likelihood.spread(self.coordinates.to_terms[chosen]))
        return spread[: self.likelihood.by_score(np.zeros(len(spread))).size]


def _sample(training: Training, coordinates: Coordinates) -> Rows | None:
    profile = training.profile
    if profile.rows < 4 * MIN_SAMPLE_ROWS:
        return None
    needed = (
        SAMPLED_CASES_PER_TERM * len(coordinates) * profile.total_weight / profile.weights.min()
    )
    affordable = MAX_SAMPLE_CELLS / (coordinates.slots.one + len(coordinates.slots.first_slots))
    rows = max(MIN_SAMPLE_ROWS, min(needed, affordable, profile.rows / 8))
    sample = training.sample(int(rows))
    return rows_of(sample) if len(np.unique(sample.labels)) == len(profile.weights) else None


def _weight(block: Block) -> float:
    return float(block.weights.sum())


def _refuse_too_many(terms: int, scores: int, rows: int) -> None:
    if terms * scores > MAX_COEFFICIENTS:
        raise TooManyCoefficients(coefficients=terms * scores, limit=MAX_COEFFICIENTS)
    if terms > max(rows, MAX_SATURATED_TERMS):
        raise MoreTermsThanRows(terms=terms, rows=rows)
