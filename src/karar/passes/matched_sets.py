"""Recognise the column that numbers matched sets: in nearly every set, one row is the case."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from karar.columns.identifiers import may_name_sets
from karar.encoding.block import Block
from karar.encoding.digests import column_digests
from karar.frames.parts import Part
from karar.numerics.arrays import Ints
from karar.passes.source import Table
from karar.passes.training import Training

MIN_SETS, MAX_SET_SIZE, MAX_ROWS = 15, 12, 1_000_000
REGULAR = 0.9  # the share of the sets with one case. By chance, 15 pairs reach it once in 2,000.
# Of one size, unless the name says what they are: visits until an event have one "case" too.
SAME_SIZE = 0.7


def matched_column(training: Training, table: Table) -> str | None:
    blueprint, rows = training.blueprint, training.statistics.rows
    is_possible = blueprint.named and not table.sparse and len(training.classes.classes) == 2
    if not is_possible or not 2 * MIN_SETS <= rows <= MAX_ROWS or training.cohort.weight_kind:
        return None
    book, target = table.codebook.overruled_by(blueprint.codebook), training.classes.name
    named = [name for name in table.schema if name != target and may_name_sets(name)]
    names = dict.fromkeys([*named, *_of_the_right_size(training)])
    if not (candidates := [n for n in names if n in table.schema and book[n].subject is not False]):
        return None
    positions, labels = map(np.concatenate, zip(*training.rows.total(_outcomes), strict=True))
    for name in candidates:
        digests = np.concatenate(table.parts_for([name]).total(partial(_digests, name)))
        if _are_matched(digests[positions], labels, name in named):
            return name
    return None


def _of_the_right_size(training: Training) -> Iterator[str]:
    """The columns with about as many values as there are rows of the rarer class."""
    statistics, blueprint = training.statistics, training.blueprint
    cases = statistics.weights.min()
    if cases * MAX_SET_SIZE < statistics.rows:
        return
    spans = statistics.highs.max(axis=0) - statistics.lows.min(axis=0) + 1
    for j in np.flatnonzero((spans >= 0.9 * cases) & (spans <= 1.5 * cases)).tolist():
        if j < len(blueprint.input_numbers) and spans[j].is_integer():
            yield blueprint.input_numbers[j].name
    yield from (c.name for c in blueprint.input_categories if len(c.levels) >= 0.9 * cases)
    yield from filter(None, [training.cohort.subject])


def _are_matched(digests: Ints, labels: Ints, is_named: bool) -> bool:
    _, sets, sizes = np.unique(digests, return_inverse=True, return_counts=True)
    if len(sizes) < MIN_SETS or sizes.mean() > MAX_SET_SIZE:
        return False
    ones = np.bincount(sets, labels)
    has_one_case = max(np.mean((count == 1) & (sizes > 1)) for count in (ones, sizes - ones))
    is_even = np.bincount(sizes).max() >= SAME_SIZE * len(sizes)
    return bool(has_one_case >= REGULAR and (is_named or is_even))


def _outcomes(block: Block) -> list[tuple[Ints, Ints]]:
    return [(block.positions, block.labels)]


def _digests(name: str, part: Part) -> list[Ints]:
    return [column_digests(part, name)]
