"""Which categories get random intercepts: those asked for, and those of many thin levels."""

from collections.abc import Collection, Sequence

import numpy as np

from karar.encoding.block import Block
from karar.encoding.blueprint import Blueprint
from karar.encoding.class_statistics import ClassStatistics
from karar.limits import MAX_CROSSED_LEVELS
from karar.messages import KararError, note
from karar.messages.logistic import ThinLevels
from karar.numerics.arrays import Floats, ratio

# A level is thin if its size promises fewer cases of the rarest class than a term needs. Its own
# outcomes are not read, so that the choice of model does not depend on its effect.
THIN_CASES = 5
MANY_THIN_LEVELS = 20
FEW_LEVELS = 50
# Where levels all but settle the outcome, the SD is 5 or more and Laplace's approximation fails.
LEAST_MIXING = 0.3
TELLING_MIXING = 3  # less than this could be missed by chance


def asked_columns(
    blueprint: Blueprint, statistics: ClassStatistics, names: Sequence[str]
) -> list[str]:
    positions = {c.name: j for j, c in enumerate(blueprint.input_categories) if len(c.levels) > 1}
    for name in names:
        if name not in positions:
            raise KararError(
                "A random intercept needs a category of two or more levels, and {column!r} is not "
                "one.",
                column=name,
            )
        if not _mixing(_by_level(blueprint, statistics, positions[name])):
            raise KararError(
                "The outcome never varies within a level of {column!r}, so a random intercept has "
                "no finite variance. Use `cluster=` instead, or one row for each level.",
                column=name,
            )
    if _crossed_levels(blueprint, names) > MAX_CROSSED_LEVELS:
        raise KararError(
            "Beside the largest, the columns with random intercepts may have {limit} levels in "
            "all. Leave out one of {columns!r}, or merge its levels.",
            limit=MAX_CROSSED_LEVELS,
            columns=list(names),
        )
    return list(names)


def with_thin_columns(
    blueprint: Blueprint, statistics: ClassStatistics, asked: list[str], plain: Collection[str]
) -> list[str]:
    """`plain` has the columns whose levels the user has shown an interest in."""
    chosen, share = [*asked], statistics.weights.min() / statistics.total_weight
    for j, category in enumerate(blueprint.input_categories):
        counts = _by_level(blueprint, statistics, j)
        sizes = counts.sum(axis=0)
        thin, name = int((sizes * share < THIN_CASES - 1e-9).sum()), category.name
        is_open = thin >= MANY_THIN_LEVELS and name not in {*asked, *plain}
        is_open = is_open and _mixing(counts) >= LEAST_MIXING
        if is_open and _crossed_levels(blueprint, [*chosen, name]) <= MAX_CROSSED_LEVELS:
            note(ThinLevels(column=name, levels=len(sizes), thin=thin))
            chosen.append(name)
    return chosen


def _by_level(blueprint: Blueprint, statistics: ClassStatistics, position: int) -> Floats:
    """Classes × levels."""
    return statistics.codes[:, blueprint.code_range(position)][:, :-2]


def _mixing(counts: Floats) -> float:
    """The outcome's variance within the levels, over what it would be if they meant nothing."""
    sizes, shares = counts.sum(axis=0), ratio(counts.sum(axis=1), counts.sum())
    within = (sizes - ratio((counts**2).sum(axis=0), sizes)).sum()
    expected = np.maximum(sizes - 1, 0).sum() * (1 - shares @ shares)
    return float(within / expected) if expected >= TELLING_MIXING else 1.0


def _crossed_levels(blueprint: Blueprint, names: Collection[str]) -> int:
    return sum(sorted(len(c.levels) for c in blueprint.input_categories if c.name in names)[:-1])


def between_df(blueprint: Blueprint, rows: Block) -> int | None:
    """For t: a column that is constant within a few levels rests on those levels alone.

    They give G − 1 degrees of freedom, less the terms of such columns. Large levels dominate, so G
    is Kish's effective number, (Σ n)² / Σ n². None if z will do.
    """
    random, found = blueprint.random_positions, []
    columns = [(np.nan_to_num(x), 1) for x in rows.numbers.T]
    columns += [(x, len(np.unique(x)) - 1) for j, x in enumerate(rows.codes.T) if j not in random]
    for position in random:
        _, firsts, levels = np.unique(rows.codes[:, position], True, True)
        terms = sum(count for x, count in columns if (x == x[firsts][levels]).all())
        sizes = np.bincount(levels, rows.weights)
        effective = round(sizes.sum() ** 2 / (sizes @ sizes))
        found += [max(effective - 1 - terms, 1)] if terms and effective < FEW_LEVELS else []
    return min(found, default=None)
