"""Each variable of a table as a `Sample`, in the least room that its statistics allow."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from karar.columns.labels import label_text
from karar.encoding.block import Block
from karar.evaluation.descriptive.samples import Sample
from karar.numerics.arrays import Floats, constant
from karar.passes.dataset import Dataset
from karar.passes.training import Training
from karar.passes.variables import (
    Variable,
    Variables,
    category_variable,
    listed_inputs,
    number_variable,
)

Sampler = Callable[[], tuple[Variable, Sample]]


def samplers(
    training: Training, data: Dataset, names: Sequence[str] | None
) -> tuple[Sample, list[Sampler]]:
    """All the cases, with their groups for values; and what gives each variable."""
    if data.weight or training.cohort.subject:
        found = Variables.in_rows(training, data, names)
        sampled = training.weight_kind == "sampling"
        everyone = Sample(found.labels * 1.0, found.labels, found.weights, sampled, found.subjects)
        return everyone, [partial(_of_rows, everyone, variable) for variable in found.columns]
    blueprint, sizes = training.blueprint, training.statistics.weights
    pieces = training.rows.total(partial(_by_group, len(sizes))) if blueprint.input_numbers else []
    each: dict[str, Sampler] = {
        **{
            c.name: partial(_tallied, training, data, j)
            for j, c in enumerate(blueprint.input_categories)
        },
        **{
            n.name: partial(_sorted, training, pieces, j)
            for j, n in enumerate(blueprint.input_numbers)
        },
    }
    groups = np.arange(len(sizes))
    return Sample(groups * 1.0, groups, sizes, False), [
        each[n] for n in listed_inputs(training, names)
    ]


def _of_rows(everyone: Sample, variable: Variable) -> tuple[Variable, Sample]:
    variable = _two_values_as_levels(variable)
    return variable, replace(everyone, values=variable.values)


def _tallied(training: Training, data: Dataset, position: int) -> tuple[Variable, Sample]:
    """A row for each level and group, weighted by its count."""
    blueprint = training.blueprint
    counts = training.statistics.codes[:, blueprint.code_range(position)]
    groups, codes = np.nonzero(counts)
    variable = category_variable(training, data, blueprint.input_categories[position], codes)
    return variable, Sample(variable.values, groups, counts[groups, codes], False)


def _by_group(count: int, block: Block) -> list[list[Floats]]:
    """For each group, numbers × rows."""
    order = np.argsort(block.labels.astype(np.uint16), kind="stable")
    ends = np.bincount(block.labels, minlength=count).cumsum()[:-1]
    return [np.split(np.ascontiguousarray(block.numbers.take(order, axis=0).T), ends, axis=1)]


def _sorted(training: Training, pieces: list[list[Floats]], j: int) -> tuple[Variable, Sample]:
    """Within each group, so that ranks and quartiles need only a merge."""
    number, sizes = training.blueprint.input_numbers[j], training.statistics.weights.astype(int)
    x = np.concatenate([piece[k][j] for k in range(len(sizes)) for piece in pieces])
    for run in np.split(x, sizes.cumsum()[:-1]):
        run.sort(kind="stable" if number.special else None)  # The quick sort would lose their tags.
    variable = _two_values_as_levels(number_variable(training, number, x))
    groups = np.repeat(np.arange(len(sizes), dtype=np.int16), sizes)
    return variable, Sample(variable.values, groups, constant(1, float, len(x)), False)


def _two_values_as_levels(variable: Variable) -> Variable:
    """A median says nothing of a column that is coded 0/1 or 1/2."""
    x = variable.values
    if variable.levels is not None or not 0 <= (low := np.fmin.reduce(x)) <= np.fmax.reduce(x) <= 2:
        return variable
    distinct = {*np.unique(x[x >= low]).tolist()}
    pair = next((pair for pair in ([0, 1], [1, 2]) if distinct <= {*pair}), None)
    if pair is None:
        return variable
    return replace(variable, values=x - pair[0], levels=[*map(label_text, pair)])
