"""Cut points for numbers and groups for levels, chosen by how well they tell the classes apart.

Bins are chosen on cases. With sampling weights those are each class's effective rows, since a row
of weight 10 is no more evidence for a cut than any other.
"""

from bisect import bisect
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, pairwise
from typing import Any, Literal

import numpy as np
from msgspec import structs

from karar.columns.labels import find_column, label_text
from karar.encoding.block import Block
from karar.encoding.blueprint import Blueprint
from karar.encoding.columns import Category
from karar.encoding.derived import Bins
from karar.messages import KararError, note
from karar.messages.scorecard import CutsAgainstTrend, GroupsAgainstTrend
from karar.models.scorecard.cuts import candidate_cuts
from karar.models.scorecard.joins import Merges, joined_codes, pooled
from karar.models.scorecard.merging import Merging, even_starts
from karar.numerics.arrays import Floats, Ints, ratio
from karar.numerics.threads import in_order
from karar.options.vocabulary import Monotonic, Trend
from karar.passes.training import MISSING_TERM_CASES, Training

SAMPLE_ROWS = 50_000  # for the candidate cut points; the choice among them counts every row
MIN_SHARE = 0.05
RARE_CASES = 30  # a level with so many rows has a rate of its own
MANY_LEVELS = 11
THIN_SHARE = 0.01  # more rows than this keep their own weight of evidence, however rare the event


@dataclass(frozen=True)
class Binning:
    max_bins: int
    monotonic: Monotonic | Mapping[str, Trend]
    min_share: float | Literal["auto"]
    cuts: Mapping[str, Sequence[float]]
    groups: Mapping[str, Sequence[Sequence[Any]]]
    round_cuts: bool
    merge: Mapping[str, Merges] = field(default_factory=dict)

    def binned(self, training: Training) -> Training:
        """With `Bins` for each number, and a term for missing values where they are not too few."""
        blueprint = training.blueprint
        fixed, trends = self._fixed_cuts(blueprint), self.trends(blueprint)
        sample = training.sample(SAMPLE_ROWS)
        cases = sample.weights / np.broadcast_to(training.case_weights, 2)[sample.labels]
        least = cases.sum() * (MIN_SHARE if self.min_share == "auto" else self.min_share)

        def cells_of(j: int) -> Bins:
            name, x = blueprint.input_numbers[j].name, sample.numbers[:, j]
            cuts = (
                fixed[name] if name in fixed else candidate_cuts(x, cases, self.round_cuts, least)
            )
            return Bins(name, cuts, False, blueprint.input_numbers[j].special)

        each = in_order if len(sample) > SAMPLE_ROWS // 2 else map
        candidates = [*each(cells_of, range(len(blueprint.input_numbers)))]
        counts = training.rows.total(partial(_cell_counts, candidates))
        chosen = []
        for cells, weights in zip(candidates, counts, strict=True):
            joined, name = self.joined(blueprint, cells), cells.column
            found = pooled(cases_of(training, weights), joined.items())
            choose = self._kept_cuts if name in fixed else self._best_cuts
            cuts = choose(training, cells, found[:, : len(cells.cuts) + 1], trends[name])
            code = joined.get(cells.missing_code, cells.missing_code)
            has_term = code <= len(cells.cuts) or not is_thin(training, found[:, code])
            chosen.append(Bins(name, cuts, has_term, cells.special))
        categories = {}
        for j, category in enumerate(blueprint.input_categories):
            found = cases_of(training, training.statistics.codes[:, blueprint.code_range(j)])
            is_merged = bool(self.joined(blueprint, category))
            has_term = is_merged or not is_thin(training, found[:, category.missing_code])
            categories[category.name] = structs.replace(category, missing_term=has_term)
        inputs = [categories.get(column.name, column) for column in blueprint.inputs]
        return training.expanded(structs.replace(blueprint, inputs=inputs, derived=[*chosen]))

    def merges(self, blueprint: Blueprint, name: str) -> Merges:
        given = {find_column(c, blueprint.nameable_columns): m for c, m in self.merge.items()}
        return given.get(name, {})

    def joined(self, blueprint: Blueprint, feature: Bins | Category) -> dict[int, int]:
        return joined_codes(feature, self.merges(blueprint, feature.name))

    def trends(self, blueprint: Blueprint) -> dict[str, Trend]:
        """Of every column."""
        usual = "auto" if isinstance(self.monotonic, Mapping) else self.monotonic
        return {column.name: usual for column in blueprint.inputs} | self.named_trends(blueprint)

    def named_trends(self, blueprint: Blueprint) -> dict[str, Trend]:
        given = self.monotonic if isinstance(self.monotonic, Mapping) else {}
        trends = {find_column(name, blueprint.nameable_columns): t for name, t in given.items()}
        for category in blueprint.input_categories:
            if not category.ordered and trends.get(category.name) in ("up", "down"):
                raise KararError(
                    "The levels of {column!r} have no order, so its risk cannot rise or fall "
                    "along them. Give their order in a codebook.",
                    column=category.name,
                )
        return trends

    def _fixed_cuts(self, blueprint: Blueprint) -> dict[str, list[float]]:
        fixed = {
            find_column(name, blueprint.nameable_columns): sorted(set(map(float, cuts)))
            for name, cuts in self.cuts.items()
        }
        if others := fixed.keys() - {number.name for number in blueprint.input_numbers}:
            raise KararError(
                "{column!r} is not used as a number, so it cannot have cut points.",
                column=min(others),
            )
        return fixed

    def _best_cuts(
        self, training: Training, cells: Bins, cases: Floats, trend: Trend
    ) -> list[float]:
        merger = self._merging(training, _is_like_flag(cases)).best(cases, trend)
        return [cells.cuts[start - 1] for start in merger.starts]

    def _kept_cuts(
        self, training: Training, given: Bins, cases: Floats, trend: Trend
    ) -> list[float]:
        """The user's cuts yield only to a direction that the user gave for that column."""
        if trend not in ("up", "down"):
            return given.cuts
        starts = self._merging(training, False).pooled(cases, rising=trend == "up")
        kept = [given.cuts[start - 1] for start in starts]
        if dropped := [cut for cut in given.cuts if cut not in kept]:
            note(CutsAgainstTrend(column=given.column, cuts=dropped))
        return kept

    def level_bins(
        self, training: Training, category: Category, cases: Floats, trend: Trend
    ) -> list[list[int]]:
        """The codes in each bin of a category."""
        if (given := self.given_groups(training.blueprint).get(category.name)) is not None:
            return self._kept_groups(training, category, _coded(category, given), cases, trend)
        if not category.ordered:
            return self._by_rate(training, cases)
        seen = np.flatnonzero(cases.any(axis=0))
        runs = self._merged(training, cases[:, seen], np.arange(len(seen)), trend, 0.0)
        return _with_neighbours([seen[run].tolist() for run in runs], cases) if runs else []

    def given_groups(self, blueprint: Blueprint) -> dict[str, Sequence[Sequence[Any]]]:
        given = {
            find_column(name, blueprint.nameable_columns): g for name, g in self.groups.items()
        }
        if others := given.keys() - {category.name for category in blueprint.input_categories}:
            raise KararError(
                "{column!r} is not used as a category, so it cannot have groups of levels.",
                column=min(others),
            )
        return given

    def _kept_groups(
        self,
        training: Training,
        category: Category,
        given: list[list[int]],
        cases: Floats,
        trend: Trend,
    ) -> list[list[int]]:
        """Like the user's cuts, groups yield only to a direction that was given for the column."""
        if trend not in ("up", "down") or not given:
            return given
        given = sorted(given)
        by_group = np.column_stack([cases[:, codes].sum(axis=1) for codes in given])
        starts = self._merging(training, True).pooled(by_group, rising=trend == "up")
        if len(starts) + 1 < len(given):
            note(GroupsAgainstTrend(column=category.name))
        return [sorted(chain(*given[a:b])) for a, b in pairwise([0, *starts, len(given)])]

    def _by_rate(self, training: Training, cases: Floats) -> list[list[int]]:
        """A category's codes, safest group first. Rare levels are pooled, whatever their rates."""
        sizes = cases.sum(axis=0)
        rare = sizes < _rare_cases(training) * (1 - 1e-9)
        rates = np.where(
            rare, cases[1, rare].sum() / (sizes[rare].sum() or 1), ratio(cases[1], sizes)
        )
        # Levels of one rate stay together, so their names and order cannot matter.
        _, ranks = np.unique(rates.round(12), return_inverse=True)
        # Sorting L levels by their rates gains about (L − 1) / 2 by chance alone.
        by_chance = (np.count_nonzero(~rare) + rare.any() - 2) / 2
        # That gain's variance equals its mean, so with many levels noise alone can pass the mean by
        # enough to look like a strong column. A margin that nears two deviations prevents it.
        margin = 2 * max(by_chance - (MANY_LEVELS - 1) / 2, 0) ** 0.5
        return self._merged(training, cases, ranks, False, by_chance + margin)

    def _merged(
        self, training: Training, cases: Floats, ranks: Ints, trend: Trend, least_gain: float
    ) -> list[list[int]]:
        """Bins of levels whose ranks are neighbours."""
        if not len(ranks):
            return []
        sizes = np.bincount(ranks, cases.sum(axis=0))
        cells = np.searchsorted(even_starts(sizes), ranks, side="right")
        by_cell = np.array([np.bincount(cells, side) for side in cases])
        merger = self._merging(training, True).best(by_cell, trend)
        starts = merger.starts if merger.gain > least_gain else []
        bins = np.searchsorted(starts, cells, side="right")
        return [np.flatnonzero(bins == b).tolist() for b in range(len(starts) + 1)]

    def _merging(self, training: Training, of_levels: bool) -> Merging:
        """A flag, like a level, may be rare and still matter."""
        totals = class_cases(training)
        if self.min_share != "auto":
            least = self.min_share * totals.sum()
        else:
            least = _rare_cases(training) if of_levels else MIN_SHARE * totals.sum()
        return Merging(totals, self.max_bins, least)


def by_event(training: Training, by_class: Floats) -> Floats:
    """The other class first, and the event second."""
    return by_class if training.classes.event else by_class[::-1]


def cases_of(training: Training, weights: Floats) -> Floats:
    """From weights that are classes × bins, with the event second."""
    return by_event(training, weights / np.reshape(training.case_weights, (-1, 1)))


def class_cases(training: Training) -> Floats:
    return by_event(training, training.statistics.weights / training.case_weights)


def is_thin(training: Training, cases: Floats) -> bool:
    """Whether a bin is small, with too few of the rarer class both found and expected."""
    totals = class_cases(training)
    held = max(cases[totals == totals.min()].max(), cases.sum() * totals.min() / totals.sum())
    is_small = cases.sum() < max(RARE_CASES, THIN_SHARE * totals.sum()) - 1e-9
    return bool(is_small and held < MISSING_TERM_CASES - 1e-9)


def _coded(category: Category, groups: Sequence[Sequence[Any]]) -> list[list[int]]:
    listed: set[int] = set()
    for level in chain(*groups):
        code = category.code(level)
        if code in listed or code >= category.missing_code:
            raise KararError(
                "The groups of {column!r} cannot list {level!r}: each level is listed once, and "
                "missing values have a bin of their own.",
                column=category.name,
                level=label_text(level),
            )
        listed.add(code)
    if lacking := [level for code, level in enumerate(category.levels) if code not in listed]:
        raise KararError(
            "The groups of {column!r} leave out {levels!r}. Put every level in a group.",
            column=category.name,
            levels=lacking,
        )
    return [sorted(map(category.code, group)) for group in groups]


def _with_neighbours(runs: list[list[int]], cases: Floats) -> list[list[int]]:
    """A level without rows joins the bin beside it; between two bins, the riskier."""
    rates = [cases[1, run].sum() / cases[:, run].sum() for run in runs]
    firsts, bins = [run[0] for run in runs], [[*run] for run in runs]
    for code in np.flatnonzero(~cases.any(axis=0)).tolist():
        before = max(bisect(firsts, code) - 1, 0)
        is_between = code > runs[before][-1] and before + 1 < len(runs)
        bins[before + (is_between and rates[before + 1] > rates[before])].append(code)
    return [sorted(codes) for codes in bins]


def _rare_cases(training: Training) -> float:
    return min(RARE_CASES, MIN_SHARE * class_cases(training).sum())


def _is_like_flag(counts: Floats) -> bool:
    """Whether a number has two values, or nearly always one, as a count of late payments has."""
    weights = counts.sum(axis=0)
    return len(weights) == 2 or bool(weights.max() > (1 - 2 * MIN_SHARE) * weights.sum())


def _cell_counts(candidates: list[Bins], block: Block) -> Floats:
    """Numbers × classes × codes."""
    size = max((cells.missing_code for cells in candidates), default=0) + 1
    counts, by_class = np.zeros((len(candidates), 2 * size)), block.labels * size
    for j, cells in enumerate(candidates):
        counts[j] = np.bincount(by_class + cells.of(block.numbers[:, j]), block.weights, 2 * size)
    return counts.reshape(len(candidates), 2, size)
