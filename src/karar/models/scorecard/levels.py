"""The order of ratings, and levels that training lacks but an order or a group places."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
from msgspec import structs

from karar.columns.labels import label_text
from karar.columns.level_order import rating_order
from karar.encoding.block import Block
from karar.encoding.columns import Category
from karar.limits import MAX_LEVELS
from karar.messages import note
from karar.messages.scorecard import RatingsOrdered
from karar.numerics.arrays import Ints
from karar.passes.training import Training


def with_listed_levels(
    training: Training,
    orders: Mapping[str, Sequence[Any] | None],
    groups: Mapping[str, Sequence[Sequence[Any]]],
) -> Training:
    """`orders` are those of the table's own types. The codebook's overrule them."""
    blueprint, wider, recodings = training.blueprint, {}, {}
    for j, category in enumerate(blueprint.input_categories):
        name = category.name
        order = (blueprint.codebook[name].order or orders[name] or ()) if category.ordered else ()
        ratings = None
        if not (category.ordered or blueprint.codebook[name].levels):
            ratings = rating_order(name, category.levels)
        if ratings and name not in groups:
            note(RatingsOrdered(column=name, levels=ratings))
        levels = _widened(
            category, ratings or order, [*chain(*groups[name])] if name in groups else None
        )
        if ratings or len(category.levels) < len(levels) <= MAX_LEVELS:
            is_ordered = category.ordered or bool(ratings)
            wider[name] = new = structs.replace(category, levels=levels, ordered=is_ordered)
            recodings[j] = np.array(
                [*map(new.code, category.levels), new.missing_code, new.unseen_code]
            )
    if not wider:
        return training
    inputs = [wider.get(column.name, column) for column in blueprint.inputs]
    rows = training.rows.map(partial(_recoded, recodings))
    return training.on(rows, structs.replace(blueprint, inputs=inputs))


def _widened(category: Category, order: Sequence[Any], grouped: list[Any] | None) -> list[str]:
    """With groups, only the levels that they list are added."""
    if not category.levels or not (order or grouped):
        return category.levels
    new = [label_text(v) for v in grouped or order if category.code(v) == category.unseen_code]
    wide = structs.replace(category, levels=[*category.levels, *dict.fromkeys(new)])
    codes = dict.fromkeys([*map(wide.code, order), *range(wide.missing_code)])
    return [wide.levels[code] for code in codes if code < wide.missing_code]


def _recoded(recodings: Mapping[int, Ints], block: Block) -> Block:
    codes = block.codes.copy()
    for j, recoding in recodings.items():
        codes[:, j] = recoding[codes[:, j]]
    return replace(block, codes=codes)
