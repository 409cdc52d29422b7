"""The fit with random intercepts: the fixed effects θ and the standard deviations σ together."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from karar.messages.logistic import DidNotConverge
from karar.models.design import Matrix, sandwiched
from karar.models.inference import inference_wanted
from karar.models.logistic.likelihoods.multinomial import Multinomial
from karar.models.logistic.model import LevelSpread
from karar.models.logistic.solvers.laplace import LevelLayout, LevelMode, LevelScores, loadings_of
from karar.models.logistic.solvers.newton import Solution
from karar.models.logistic.solvers.objective import Point
from karar.models.logistic.solvers.problem import Problem
from karar.models.logistic.solvers.quadrature import integrated
from karar.numerics.arrays import Floats

FIRST_DEVIATION = 0.5
# With a row or two in each level, Laplace's approximation has a false optimum at a huge σ. So one
# above the first figure is checked by quadrature, and may be at most the second times too large.
CHECKED_DEVIATION, MOST_OVERSTATED = 1.0, 1.25
# These three are in standard errors.
TOLERANCE, STALLED, DIFFERENCE = 1e-6, 0.02, 1e-4
MAX_ROUNDS, EVALUATIONS_IN_ROUND = 20, 25
QUADRATURE_ROUNDS = 4  # It needs more only at a σ so large that its nodes are too few.
NO_DEVIATION = 1e-4
# Past so many parameters the information is that with σ held, which is lme4's other way.
MAX_DIFFERENCED = 100
# So it is past so many crossed effects, whose matrix is inverted at every point. The search then
# stops within a hundredth of a standard error.
MANY_CROSSED, ROUGH_TOLERANCE = 500, 0.01

_held: ContextVar[Sequence[LevelSpread]] = ContextVar("held_deviations", default=())


@contextmanager
def holding_deviations(spreads: Sequence[LevelSpread]) -> Iterator[None]:
    """Fits take these columns' standard deviations as known."""
    token = _held.set(spreads)
    try:
        yield
    finally:
        _held.reset(token)


@dataclass(frozen=True)
class LevelEstimate:
    """In the order of the `LevelLayout`."""

    deviations: Floats
    effects: Floats  # codes × scores: the conditional modes, as log-odds against the reference
    quadrature: bool

    @classmethod
    def mean(cls, estimates: "list[LevelEstimate]") -> "LevelEstimate":
        deviations = np.mean([one.deviations for one in estimates], axis=0)
        effects = np.mean([one.effects for one in estimates], axis=0)
        return cls(deviations, effects, any(one.quadrature for one in estimates))


@dataclass(frozen=True)
class MixedPoint:
    parameters: Floats  # θ, then σ
    loss: float
    value: float  # with any prior
    gradient: Floats
    mode: LevelMode


@dataclass(frozen=True)
class MixedObjective:
    problem: Problem
    precisions: Floats  # of a normal prior on θ; 0 for maximum likelihood
    quadrature: bool = False

    @cached_property
    def layout(self) -> LevelLayout:
        return LevelLayout.of(self.problem.training.blueprint)

    @cached_property
    def _likelihood(self) -> Multinomial:
        assert isinstance(self.problem.likelihood, Multinomial)
        return self.problem.likelihood

    @cached_property
    def _loadings(self) -> Floats:
        return loadings_of(self._likelihood.scores + 1, self._likelihood.reference)

    @cached_property
    def _basis(self) -> Matrix:
        """To the slots of the user's own numbers, since only those rows have the levels."""
        basis = self.problem.design.contrasts @ self.problem.coordinates.to_terms
        if self._likelihood.scores == 1:
            return basis
        unmixing = sparse.csr_array(np.linalg.inv(self._loadings[self._likelihood.others]))
        return sparse.kron(unmixing, basis, "csr")

    @property
    def _can_integrate(self) -> bool:
        return len(self.layout.positions) == 1 and self._likelihood.scores == 1

    @property
    def _is_costly(self) -> bool:
        crossed = self.layout.size - self.layout.starts[1]
        return bool(crossed * self._likelihood.scores > MANY_CROSSED)

    @property
    def _tolerance(self) -> float:
        return ROUGH_TOLERANCE if self._is_costly else TOLERANCE

    def at(self, parameters: Floats, effects: Floats) -> MixedPoint:
        """The search for the levels' mode starts at `effects`."""
        problem, (theta, deviations) = self.problem, np.split(parameters, [len(self.precisions)])
        beta = self._likelihood.by_score(self._basis @ theta)
        scores = LevelScores(problem.design.slots, self._loadings, self.layout, beta, effects)
        mode = LevelMode.of(problem.training.rows, scores, deviations, self._tolerance / 1_000)
        found = integrated(mode) if self.quadrature else (mode.loss, *mode.gradients)
        loss, by_slot, by_deviation = found
        gradient = np.append(self._basis.T @ by_slot + self.precisions * theta, by_deviation)
        return MixedPoint(parameters, loss, loss + self.precisions @ theta**2 / 2, gradient, mode)

    def minimum(self, start: Floats, free: Floats) -> tuple[MixedPoint, list[float]]:
        """Along the columns of `free`. The values are those at the start and after each round."""
        point = self.at(start, np.zeros((self.layout.size, self._likelihood.scores)))
        values = [point.value]
        for _ in range(QUADRATURE_ROUNDS if self.quadrature else MAX_ROUNDS):
            axes = self._axes(point, free)
            slope = np.abs(point.gradient @ axes).max(initial=0)
            stalled = len(values) > 1 and values[-2] - values[-1] < 1e-9
            if slope < (STALLED if stalled else self._tolerance):
                return point, values
            if stalled:
                break
            point = self._descended(point, axes)
            values.append(point.value)
        raise DidNotConverge

    def _descended(self, start: MixedPoint, axes: Floats) -> MixedPoint:
        from scipy.optimize import minimize

        last = start

        def along(move: Floats) -> tuple[float, Floats]:
            nonlocal last
            if not move.any():
                return start.value, start.gradient @ axes
            try:
                last = self.at(start.parameters + axes @ move, last.mode.scores.effects)
            except DidNotConverge:  # a wild step, which the search will shorten
                return 2 * start.value, np.zeros(len(move))
            return last.value, last.gradient @ axes

        stops = {"maxfun": EVALUATIONS_IN_ROUND, "gtol": self._tolerance / 3, "ftol": 0, "maxls": 5}
        found = minimize(along, np.zeros(axes.shape[1]), jac=True, method="L-BFGS-B", options=stops)
        if np.array_equal(best := start.parameters + axes @ found.x, last.parameters):
            return last
        return self.at(best, last.mode.scores.effects)

    def _rough_hessian(self, point: MixedPoint) -> Floats:
        by_slot, of_deviations = point.mode.rough_information()
        hessian, fixed = np.diag(np.append(self.precisions, of_deviations)), len(self.precisions)
        hessian[:fixed, :fixed] += sandwiched(by_slot, self._basis)
        return hessian

    def _axes(self, point: MixedPoint, free: Floats) -> Floats:
        """Directions of about one standard error, and about independent."""
        curvatures, axes = np.linalg.eigh(sandwiched(self._rough_hessian(point), free))
        return free @ axes / np.sqrt(np.maximum(curvatures, 1e-12 * curvatures.max(initial=1)))

    def information(self, point: MixedPoint) -> Floats:
        """That of θ, allowing for σ's being estimated, by differences of the exact gradient."""
        fixed = len(self.precisions)
        if fixed > MAX_DIFFERENCED or self._is_costly or not inference_wanted():
            return self._rough_hessian(point)[:fixed, :fixed]
        axes, effects = self._axes(point, np.eye(len(point.parameters))), point.mode.scores.effects
        moved = [self.at(point.parameters + DIFFERENCE * axis, effects).gradient for axis in axes.T]
        along = (np.array(moved) - point.gradient) @ axes / DIFFERENCE
        hessian = sandwiched((along + along.T) / 2, np.linalg.inv(axes))
        border, corner = hessian[:fixed, fixed:], hessian[fixed:, fixed:]
        return hessian[:fixed, :fixed] - border @ np.linalg.pinv(corner) @ border.T

    def solved(self, theta: Floats) -> tuple[Solution, LevelEstimate]:
        """By Laplace's approximation, unless quadrature shows it to fail."""
        start = np.append(theta, np.full(len(self.layout.positions), FIRST_DEVIATION))
        if spreads := _held.get():
            return self._solved_with(spreads, start)
        if not self._can_integrate:
            return self._solution(*self.minimum(start, np.eye(len(start))))
        exact = replace(self, quadrature=True)
        try:
            point, values = self.minimum(start, np.eye(len(start)))
        except DidNotConverge:
            return exact._solution(*exact.minimum(start, np.eye(len(start))))
        if (deviation := abs(point.parameters[-1])) > CHECKED_DEVIATION:
            with suppress(DidNotConverge):
                checked = exact.minimum(start, np.eye(len(start)))
                if deviation > MOST_OVERSTATED * abs(checked[0].parameters[-1]):
                    return exact._solution(*checked)
        return self._solution(point, values)

    def _solved_with(
        self, spreads: Sequence[LevelSpread], start: Floats
    ) -> tuple[Solution, LevelEstimate]:
        categories, known = self.problem.training.blueprint.categories, []
        deviations = {spread.column: spread.std_dev for spread in spreads}
        for k, j in enumerate(self.layout.positions, start=len(self.precisions)):
            if categories[j].name in deviations:
                start[k] = deviations[categories[j].name]
                known.append(k)
        same = replace(self, quadrature=spreads[0].quadrature and self._can_integrate)
        return same._solution(*same.minimum(start, np.delete(np.eye(len(start)), known, axis=1)))

    def _solution(self, point: MixedPoint, values: list[float]) -> tuple[Solution, LevelEstimate]:
        theta, deviations = np.split(point.parameters.copy(), [len(self.precisions)])
        deviations = np.abs(deviations) * (np.abs(deviations) > NO_DEVIATION)
        effects = point.mode.scores.effects @ self._loadings[self._likelihood.others].T
        effects[self.layout.membership @ deviations == 0] = 0
        flat, hessian = np.zeros(len(theta)), self.information(point)
        found = Point(theta, point.value, flat, hessian, point.loss, flat, hessian)
        return Solution(theta, found, True, values), LevelEstimate(
            deviations, effects, self.quadrature
        )

    def held_value(self, theta: Floats, constraints: Floats) -> float:
        """The least value at which constraints · (θ, σ) is 0."""
        free = np.linalg.qr(constraints.T, mode="complete").Q[:, len(constraints) :]
        start = np.append(theta, np.full(len(self.layout.positions), FIRST_DEVIATION))
        return self.minimum(free @ (start @ free), free)[0].value
