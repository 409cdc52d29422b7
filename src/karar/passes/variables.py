"""A table's columns in memory, read as a fit would read them, for statistics that need ranks."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from karar.columns.codebook import CodebookLike
from karar.columns.labels import find_column, label_text
from karar.columns.level_order import as_listed, natural_order
from karar.encoding.columns import Category, Number
from karar.encoding.special import tags
from karar.encoding.weights import check_weight_kind
from karar.numerics.arrays import Floats, Ints
from karar.options.vocabulary import WeightKind
from karar.passes.dataset import Dataset
from karar.passes.preparation import prepare
from karar.passes.training import Recipe, Training


@dataclass(frozen=True)
class Variable:
    """A category's `values` are positions in `levels`. What is not known is NaN."""

    name: str
    label: str
    values: Floats
    levels: list[str] | None = None
    ordered: bool = False
    special: Sequence[tuple[str, Ints]] = ()  # each code's meaning, and its rows
    answer: tuple[str, str] | None = None  # of a tick box: its list's column, and its own name
    list_label: str = ""


@dataclass(frozen=True)
class Variables:
    columns: list[Variable]
    labels: Ints  # positions in the target's classes
    weights: Floats
    training: Training
    subjects: Ints | None  # from 0

    @classmethod
    def of(
        cls,
        data: Dataset,
        names: Sequence[str] | None,
        event: Any,
        weight_kind: WeightKind,
        codebook: CodebookLike,
    ) -> "Variables":
        """The named columns in that order, or else all that a model would use."""
        return cls.in_rows(prepared(data, names, event, weight_kind, codebook), data, names)

    @classmethod
    def in_rows(cls, training: Training, data: Dataset, names: Sequence[str] | None) -> "Variables":
        blueprint, block = training.blueprint, training.rows.sample(training.rows.table_rows)
        found = {}
        for number, x in zip(blueprint.input_numbers, block.numbers.T, strict=True):
            found[number.name] = number_variable(training, number, x)
        for category, codes in zip(blueprint.input_categories, block.codes.T, strict=True):
            found[category.name] = category_variable(training, data, category, codes)
        order = listed_inputs(training, names)
        subjects = (
            None if block.clusters is None else np.unique(block.clusters, return_inverse=True)[1]
        )
        return cls([found[name] for name in order], block.labels, block.weights, training, subjects)


def prepared(
    data: Dataset,
    names: Sequence[str] | None,
    event: Any,
    weight_kind: WeightKind,
    codebook: CodebookLike,
    predicts: bool = True,
) -> Training:
    check_weight_kind(weight_kind)
    recipe = Recipe(event=event, features=names, weight_kind=weight_kind, codebook=codebook)
    return prepare(data, replace(recipe, special_terms=False, min_classes=1, predicts=predicts))


def listed_inputs(training: Training, names: Sequence[str] | None) -> list[str]:
    blueprint = training.blueprint
    order = [column.name for column in blueprint.inputs if isinstance(column, Number | Category)]
    return sorted(order, key=lambda name: names.index(blueprint.source(name))) if names else order


def named_columns(data: Dataset, names: str | Sequence[str]) -> list[str]:
    listed = [names] if isinstance(names, str) else names
    return list(dict.fromkeys(find_column(name, data.given_names) for name in listed))


def names_in_order(training: Training) -> list[str]:
    """The classes as a table lists them."""
    target = training.classes
    names, listed = target.names, training.blueprint.codebook[target.name or ""].levels
    declared = [names[k] for k in target.order or ()] or as_listed(names, listed)
    return natural_order(names, declared) or names


def declared_order(training: Training, data: Dataset, column: str) -> list[str] | None:
    """By rank or by code. The blueprint does not keep it where the reference is not the first."""
    levels = next(c.levels for c in training.blueprint.input_categories if c.name == column)
    listed = training.blueprint.codebook[column].levels
    return _ranks(training, data, column) or as_listed(levels, listed)


def levels_in_order(training: Training, data: Dataset, column: str) -> list[str]:
    """As a table lists them."""
    levels = next(c.levels for c in training.blueprint.input_categories if c.name == column)
    return natural_order(levels, declared_order(training, data, column)) or levels


def _ranks(training: Training, data: Dataset, column: str) -> list[str] | None:
    stored = data.table.schema[column].order
    return training.blueprint.codebook[column].order or [*map(label_text, stored or ())] or None


def number_variable(training: Training, number: Number, x: Floats) -> Variable:
    blueprint, found = training.blueprint, tags(x if number.special else x[:0])
    meanings = blueprint.codebook[number.name].special or {}
    special = [
        (meanings.get(code) or label_text(code), np.flatnonzero(found == tag))
        for tag, code in enumerate(number.special, 1)
    ]
    return Variable(
        number.name,
        blueprint.label(number.name),
        x,
        special=special,
        answer=blueprint.answers.get(number.name),
        list_label=blueprint.label(blueprint.source(number.name)),
    )


def category_variable(
    training: Training, data: Dataset, category: Category, codes: Ints
) -> Variable:
    name = category.name
    levels = levels_in_order(training, data, name)
    is_ranked = levels == natural_order(category.levels, _ranks(training, data, name))
    places = {level: k for k, level in enumerate(levels)}
    values = np.array([*map(places.get, category.levels), np.nan, np.nan], float)[codes]
    label = training.blueprint.label(category.name)
    return Variable(category.name, label, values, levels, is_ranked)
