"""How a model's training rows are spread once their classes are weighted to a prevalence."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from karar.encoding.roles import Roles
from karar.frames.parts import Part
from karar.models.restatement import Restatement
from karar.numerics.arrays import Floats
from karar.passes.dataset import Dataset
from karar.passes.unlabelled import scorable
from karar.records.baseline import StatedSpread
from karar.records.record import Record


def stated_spread(record: Record[Any], data: Dataset, stated: Restatement) -> StatedSpread:
    """`record` is as the fit on `data` left it. Rows without an outcome keep their weights."""
    assert record.target is not None
    factors = np.array([*stated.class_factors[:: 1 if record.target.event else -1], 1.0])
    pieces = data.table.parts.total(partial(_weights, record, data.roles, factors))
    total, numbers, codes, proba = (np.sum(each, axis=0) for each in zip(*pieces, strict=True))
    return StatedSpread(numbers / total, codes / total, proba / total if proba.size else None)


def _weights(
    record: Record[Any], roles: Roles, factors: Floats, part: Part
) -> list[tuple[float, Floats, Floats, Floats]]:
    blueprint, baseline = record.blueprint, record.baseline
    assert record.target is not None
    weights = roles.all_weights(part) * factors[record.target.encode(roles.labels(part))]
    block = blueprint.expand(replace(blueprint.encode(part), weights=weights)[weights > 0])
    block = scorable(block)
    if baseline.incomplete:
        block = block[~blueprint.incomplete(block)]
    weights = block.weights
    numbers = baseline.numbers.counts(block.numbers[:, : len(blueprint.input_numbers)].T, weights)
    proba = np.zeros(0)
    if baseline.proba is not None:
        risks = record.model.proba(block) if len(block) else np.zeros((2, 0))
        proba = baseline.proba.counts(risks, weights)
    return [(float(weights.sum()), numbers, blueprint.code_weights(block), proba)]
