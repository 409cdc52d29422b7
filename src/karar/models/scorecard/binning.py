"""Cut points for numbers and groups for levels, chosen by how well they tell the classes apart."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import ROUND_FLOOR, Context
from functools import partial
from typing import Literal

import numpy as np
from msgspec import structs

from karar.encoding.block import Block
from karar.encoding.blueprint import Blueprint
from karar.encoding.columns import Category
from karar.encoding.derived import Bins
from karar.messages.scorecard import CutsNeedNumbers
from karar.models.scorecard.merging import Merging, Monotonic, even_starts
from karar.numerics.arrays import Floats
from karar.passes.training import Training
from karar.tables.labels import find_column

SAMPLE_ROWS = 50_000  # for the candidate cut points; the choice among them counts every row
MIN_SHARE = 0.05
RARE_WEIGHT = 30  # a level with so many rows has a rate of its own
CUT_DIGITS = 6
CUT_LEEWAY = 1e-3  # of the way down to the next observed value


@dataclass(frozen=True)
class Binning:
    max_bins: int
    monotonic: Monotonic
    min_share: float | Literal["auto"]
    cuts: Mapping[str, Sequence[float]]

    def binned(self, training: Training) -> Training:
        """With `Bins` for each number, and a term for each column's gaps."""
        blueprint, fixed = training.blueprint, self.fixed_cuts(training.blueprint)
        sample, gaps = training.sample(SAMPLE_ROWS), training.profile.column_gaps(blueprint)
        candidates = [
            Bins(number.name, [] if number.name in fixed else _candidate_cuts(x, sample.weights))
            for number, x in zip(blueprint.input_numbers, sample.numbers.T, strict=True)
        ]
        counts = training.rows.total(partial(_cell_counts, candidates))
        chosen = []
        for cells, found in zip(candidates, counts, strict=True):
            found = by_event(training, found)[:, : cells.gap_code]
            merger = self._merging(training, _is_like_flag(found)).best(found, self.monotonic)
            cuts = fixed.get(cells.column, [cells.cuts[start - 1] for start in merger.starts])
            chosen.append(Bins(cells.column, cuts, cells.column in gaps))
        inputs = [
            structs.replace(c, gap_term=c.name in gaps) if isinstance(c, Category) else c
            for c in blueprint.inputs
        ]
        return training.expanded(structs.replace(blueprint, inputs=inputs, derived=[*chosen]))

    def fixed_cuts(self, blueprint: Blueprint) -> dict[str, list[float]]:
        fixed = {
            find_column(name, blueprint.table_columns): sorted(set(map(float, cuts)))
            for name, cuts in self.cuts.items()
        }
        for name in sorted(fixed.keys() - {number.name for number in blueprint.input_numbers}):
            raise CutsNeedNumbers(column=name)
        return fixed

    def groups(self, training: Training, counts: Floats) -> list[list[int]]:
        """A category's codes, safest group first. Rare levels are pooled, whatever their rates."""
        weights = counts.sum(axis=0)
        if not len(weights):
            return []
        rare = weights < _rare_weight(training) * (1 - 1e-9)
        rates = np.where(
            rare, counts[1, rare].sum() / (weights[rare].sum() or 1), counts[1] / weights
        )
        # Levels of one rate stay together, so their names and order cannot matter.
        _, ranks = np.unique(rates.round(12), return_inverse=True)
        cells = np.searchsorted(even_starts(np.bincount(ranks, weights)), ranks, side="right")
        by_cell = np.array([np.bincount(cells, side) for side in counts])
        merger = self._merging(training, True).best(by_cell, False)
        # Sorting L levels by their rates gains about (L − 1) / 2 by chance alone.
        by_chance = (np.count_nonzero(~rare) + rare.any() - 2) / 2
        starts = merger.starts if merger.gain > by_chance else []
        bins = np.searchsorted(starts, cells, side="right")
        return [np.flatnonzero(bins == b).tolist() for b in range(len(starts) + 1)]

    def _merging(self, training: Training, of_levels: bool) -> Merging:
        """A flag, like a level, may be rare and still matter."""
        if self.min_share != "auto":
            least = self.min_share * training.profile.total_weight
        else:
            least = (
                _rare_weight(training) if of_levels else MIN_SHARE * training.profile.total_weight
            )
        return Merging(by_event(training, training.profile.weights), self.max_bins, least)


def by_event(training: Training, by_class: Floats) -> Floats:
    """The other class first, and the event second."""
    return by_class if training.classes.event else by_class[::-1]


def _rare_weight(training: Training) -> float:
    return min(RARE_WEIGHT, MIN_SHARE * training.profile.total_weight)


def _is_like_flag(counts: Floats) -> bool:
    """Whether a number has two values, or nearly always one, as a count of late payments has."""
    weights = counts.sum(axis=0)
    return len(weights) == 2 or bool(weights.max() > (1 - 2 * MIN_SHARE) * weights.sum())


def _candidate_cuts(x: Floats, weights: Floats) -> list[float]:
    """Observed values, so that a change of units moves no row to another bin."""
    present = ~np.isnan(x)
    values, positions = np.unique(x[present], return_inverse=True)
    starts = even_starts(np.bincount(positions, weights[present]))
    return list(map(_shortened, values[starts].tolist(), values[starts - 1].tolist()))


def _shortened(cut: float, previous: float) -> float:
    """A ratio's 17 digits are of no use on a card, so the cut moves down by a hair to lose some."""
    for digits in range(CUT_DIGITS, 17):
        short = float(Context(digits, ROUND_FLOOR).create_decimal(repr(cut)))
        if cut - short <= CUT_LEEWAY * (cut - previous):
            return short
    return cut


def _cell_counts(candidates: list[Bins], block: Block) -> Floats:
    """Numbers × classes × codes."""
    size = max((cells.gap_code for cells in candidates), default=0) + 1
    counts, by_class = np.zeros((len(candidates), 2 * size)), block.labels * size
    for j, cells in enumerate(candidates):
        counts[j] = np.bincount(by_class + cells.of(block.numbers[:, j]), block.weights, 2 * size)
    return counts.reshape(len(candidates), 2, size)
