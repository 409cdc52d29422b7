"""The likelihood with random intercepts, which Laplace's approximation removes.

The classes' scores are Lη, with η = Xβ + ZSv. Z marks each row's levels, S has each level's
standard deviation, and v is standard normal. With v at its mode, and W the rows' curvature in η,

    loss(β, σ) = −log P(y | η) + ½ vᵀv + ½ log det H,    H = I + S ZᵀWZ S.

For two classes η is the log-odds, and this is lme4's glmer. The loss is even in each σ, so σ = 0 is
an ordinary point and needs no bound. Arrays by level are codes × scores.
"""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from karar.encoding.block import Block
from karar.encoding.blueprint import Blueprint, known_codes
from karar.messages.logistic import DidNotConverge
from karar.models.logistic.solvers.arrowhead import Arrowhead, Factored
from karar.models.slots import Slots, mirrored
from karar.numerics.arrays import Floats, Ints
from karar.numerics.elementary import log_softmax
from karar.passes.source import Rows

MAX_MODE_STEPS = 60
MAX_LEVEL_STEP = 3.0  # in log-odds, so that no level overshoots to where its curvature is lost


@dataclass(frozen=True)
class LevelLayout:
    """The codes of the random columns, end to end. The longest is first: H is diagonal there."""

    positions: list[int]  # among the blueprint's categories
    starts: Ints
    membership: Floats  # codes × columns; all 0 for a code that carries no evidence

    @classmethod
    def of(cls, blueprint: Blueprint) -> "LevelLayout":
        categories = blueprint.categories
        positions = sorted(blueprint.random_positions, key=lambda j: -len(categories[j].levels))
        starts = np.cumsum([0, *(len(categories[j].levels) + 2 for j in positions)])
        # One spare code keeps the arrowhead's corner from being empty.
        membership = np.zeros((starts[-1] + 1, len(positions)))
        for k, j in enumerate(positions):
            membership[starts[k] : starts[k] + known_codes(categories[j]), k] = 1
        return cls(positions, starts, membership)

    @property
    def size(self) -> int:
        return len(self.membership)

    def codes(self, block: Block) -> Ints:
        """Columns × rows."""
        return (block.codes[:, self.positions] + self.starts[:-1]).T

    def totals(self, codes: Ints, values: Floats) -> Floats:
        """Zᵀ · values, from … × rows to codes × …"""
        return _binned(codes, values, self.size)

    def crossed(self, codes: Ints, curvature: Floats) -> Floats:
        """The columns of ZᵀWZ that belong to all but the first random column."""
        first, width = self.starts[1], self.size - self.starts[1]
        cells = codes[:, None] * width + codes[None, 1:] - first
        sums = _binned(
            cells.reshape(len(codes) * (len(codes) - 1), codes.shape[1]),
            curvature,
            self.size * width,
        )
        return sums.reshape(self.size, width, *curvature.shape[:2]).swapaxes(1, 2)

    def entries(self, matrix: Arrowhead, codes: Ints, a: int, b: int) -> Floats:
        """Rows × scores × scores: for each row, the block of its levels in two of the columns."""
        if a > b:
            return self.entries(matrix, codes, b, a).swapaxes(1, 2)
        first, scores = matrix.blocks.shape[:2]
        if b == 0:
            return matrix.blocks[codes[0]]
        if a == 0:
            return matrix.border.reshape(first, scores, -1, scores)[codes[0], :, codes[b] - first]
        corner = matrix.corner.reshape(self.size - first, scores, -1, scores)
        return corner[codes[a] - first, :, codes[b] - first]


def loadings_of(classes: int, reference: int) -> Floats:
    """L, classes × scores. Every class has an effect of variance σ²/2 at each level.

    So the log-odds of any two classes vary with SD σ, and the reference does not matter.
    """
    root = np.linalg.cholesky((np.eye(classes - 1) + 1) / 2)
    return np.insert(root, reference, 0, axis=0)


class RowCumulants(NamedTuple):
    """The derivatives of a row's loss in η are the cumulants of its class's loadings."""

    fixed: Block  # without the random columns
    codes: Ints
    loss: Floats
    residuals: Floats  # scores × rows
    shares: Floats  # classes × rows: the probabilities, times the weight
    centred: Floats  # classes × scores × rows: the loadings, less their mean

    @property
    def curvature(self) -> Floats:
        """Scores × scores × rows."""
        return np.einsum("kan,kbn->abn", self.shares[:, None] * self.centred, self.centred)


@dataclass(frozen=True)
class LevelScores:
    """The steps of a pass, at given slopes and level effects."""

    slots: Slots  # of the other columns
    loadings: Floats
    layout: LevelLayout
    beta: Floats  # scores × slots
    effects: Floats

    def by_row(self, block: Block) -> RowCumulants:
        codes, w, rows = self.layout.codes(block), block.weights, np.arange(len(block))
        fixed = replace(block, codes=np.delete(block.codes, self.layout.positions, axis=1))
        eta = self.slots.products(fixed, self.beta) + self.effects[codes].sum(axis=0).T
        logs = log_softmax(self.loadings @ eta)
        proba = np.exp(logs)
        centred = self.loadings[:, :, None] - self.loadings.T @ proba
        loss, residuals = -w * logs[block.labels, rows], -w * centred[block.labels, :, rows].T
        return RowCumulants(fixed, codes, loss, residuals, w * proba, centred)

    def by_level(self, block: Block) -> tuple[Any, ...]:
        rows = self.by_row(block)
        curvature, totals = rows.curvature, partial(self.layout.totals, rows.codes)
        crossed = self.layout.crossed(rows.codes, curvature)
        return rows.loss.sum(), totals(rows.residuals), totals(curvature), crossed

    def determinant_sums(self, inverse: Arrowhead, scales: Floats, block: Block) -> tuple[Any, ...]:
        """The derivatives of ½ log det H at fixed v: through η by slot and level, and through S."""
        rows = self.by_row(block)
        codes, own = rows.codes, scales[rows.codes, None, None]
        columns, entries = range(len(codes)), partial(self.layout.entries, inverse, codes)
        pulls = np.array([sum(entries(a, b) * own[b] for b in columns) for a in columns])
        # Each class's squared distance from the mean, by the covariance of the row's effects.
        spread = np.einsum("nab,kbn->kan", (own * pulls).sum(axis=0), rows.centred)
        distances = (spread * rows.centred).sum(axis=1)
        moving = np.einsum("kn,kan->an", 0.5 * rows.shares * distances, rows.centred)
        traces = np.einsum("cnab,abn->cn", pulls, rows.curvature)
        by_scale = np.bincount(codes.ravel(), traces.ravel(), self.layout.size)
        return self.slots.sums(rows.fixed, moving), self.layout.totals(codes, moving), by_scale

    def moved_residuals(self, move: Floats, block: Block) -> tuple[Any, ...]:
        """The residuals by slot and by level, to first order, once the levels have moved."""
        rows = self.by_row(block)
        moved = np.einsum("abn,nb->an", rows.curvature, move[rows.codes].sum(axis=0))
        moved += rows.residuals
        return self.slots.sums(rows.fixed, moved), self.layout.totals(rows.codes, moved)

    def products(self, block: Block) -> tuple[Any, ...]:
        """XᵀWX and ZᵀWX, both for each pair of scores."""
        rows, slots, start = self.by_row(block), self.slots, 0
        pairs, size = np.concatenate(rows.curvature), self.layout.size
        places = rows.codes[:, None] + size * np.arange(len(pairs))[:, None]
        values, columns = (np.broadcast_to(x, places.shape) for x in (pairs, range(len(block))))
        entries = (values.ravel(), (places.ravel(), columns.ravel()))
        weighted = sparse.csc_array(entries, (len(pairs) * size, len(block)))
        crossed = np.zeros((len(pairs) * size, slots.size))
        for chunk in slots.chunks(rows.fixed):
            crossed += weighted[:, start : start + len(chunk)] @ slots.dense(chunk)
            start += len(chunk)
        return mirrored(slots.grams(rows.fixed, pairs)), crossed


@dataclass(frozen=True)
class LevelMode:
    """The likeliest levels at one β and σ."""

    rows: Rows
    scores: LevelScores
    scales: Floats  # codes × 1
    v: Floats
    penalised_loss: float
    residuals: Floats
    curvatures: Floats  # codes × scores × scores
    factored: Factored  # H

    @classmethod
    def of(
        cls, rows: Rows, scores: LevelScores, deviations: Floats, tolerance: float
    ) -> "LevelMode":
        """Newton's method, from the effects that `scores` has."""
        scales = (scores.layout.membership @ deviations)[:, None]
        start = scores.effects * scales / np.maximum(scales**2, 0.01)
        mode = cls._at(rows, scores, scales, start)
        for _ in range(MAX_MODE_STEPS):
            step = -mode.solved(scales * mode.residuals + mode.v)
            if np.abs(step).max() < tolerance:
                return mode
            step /= max(np.abs(scales * step).max() / MAX_LEVEL_STEP, 1)
            ceiling = mode.penalised_loss * (1 + 1e-9)
            while (trial := cls._at(rows, scores, scales, mode.v + step)).penalised_loss > ceiling:
                step /= 2
            mode = trial
        raise DidNotConverge

    @classmethod
    def _at(cls, rows: Rows, scores: LevelScores, scales: Floats, v: Floats) -> "LevelMode":
        scores, first = replace(scores, effects=scales * v), scores.layout.starts[1]
        loss, residuals, curvatures, crossed = rows.total(scores.by_level, _added)
        crossed = (scales[:, :, None, None] * crossed * scales[first:]).reshape(*v.shape, -1)
        rest = crossed.shape[-1]
        matrix = Arrowhead(
            np.eye(v.shape[1]) + (scales[:, None] ** 2 * curvatures)[:first],
            crossed[:first],
            crossed[first:].reshape(rest, rest) + np.eye(rest),
        )
        if (factored := matrix.factored(np.zeros((first, v.shape[1], 0)))) is None:
            raise DidNotConverge
        return cls(
            rows, scores, scales, v, loss + (v**2).sum() / 2, residuals, curvatures, factored
        )

    def solved(self, by_level: Floats) -> Floats:
        """H⁻¹ times it."""
        return self.factored.solve(by_level.ravel()).reshape(by_level.shape)

    @property
    def loss(self) -> float:
        return float(self.penalised_loss + self.factored.half_log_det)

    @cached_property
    def gradients(self) -> tuple[Floats, Floats]:
        """In β and in σ. Both move the mode, on which only the determinant depends."""
        step = partial(self.scores.determinant_sums, self.factored.inverse(), self.scales[:, 0])
        by_slot, by_level, by_scale = self.rows.total(step, _added)
        pull = self.solved(self.scales * by_level)
        step = partial(self.scores.moved_residuals, -self.scales * pull)
        slot_residuals, level_residuals = self.rows.total(step, _added)
        by_scale += (self.v * (level_residuals + by_level) - pull * self.residuals).sum(axis=1)
        return (slot_residuals + by_slot).ravel(), by_scale @ self.scores.layout.membership

    def rough_information(self) -> tuple[Floats, Floats]:
        """That of β, with σ and the determinant held; and about that of each σ."""
        grams, crossed = self.rows.total(self.scores.products, _added)
        (codes, scores), size = self.v.shape, self.scores.beta.size
        gram = grams.reshape(scores, scores, *grams.shape[1:]).swapaxes(1, 2).reshape(size, size)
        crossed = self.scales * crossed.reshape(scores, scores, codes, -1)
        crossed = crossed.transpose(2, 0, 1, 3).reshape(self.v.size, size)
        solved = self.factored.solve(crossed).T
        curvatures = self.curvatures.diagonal(0, 1, 2)
        precisions = curvatures / (1 + self.scales**2 * curvatures)
        of_scales = 2 * np.maximum(self.scales, 0.3) ** 2 * precisions**2
        return gram - solved @ crossed, 1 + of_scales.sum(axis=1) @ self.scores.layout.membership


def _binned(places: Ints, values: Floats, size: int) -> Floats:
    """Each row's values (… × rows), added at each of its places (k × rows): size × …"""
    flat = np.tile(values.reshape(np.prod(values.shape[:-1], dtype=int), -1), len(places))
    sums = np.array([np.bincount(places.ravel(), each, size) for each in flat], float)
    return sums.T.reshape(size, *values.shape[:-1])


def _added(a: tuple[Any, ...], b: tuple[Any, ...]) -> tuple[Any, ...]:
    return tuple(x + y for x, y in zip(a, b, strict=True))
