"""Columns that only pass through to an output are numbers only where that changes no cell.

The diagnosis `008.40`, the version `1.10` and a 20-digit account all look like numbers.
"""

import operator
from collections.abc import Mapping
from typing import NamedTuple

import polars as pl

from karar.tables.batches import Batches

_FLOAT_DIGITS, _DECIMAL_DIGITS = 15, 38


class Amounts(NamedTuple):
    """Two readings of a column that looks like numbers."""

    numbers: pl.Expr
    digits: pl.Expr  # as typed, but with a decimal point and no other mark
    marked: bool  # whether it has a decimal comma or groups, which codes do not


def without_loss(cells: Batches, columns: Mapping[str, Amounts]) -> dict[str, pl.Expr]:
    """An expression for each of the columns that some type of number holds exactly."""
    if not columns:
        return {}
    shapes = [_shapes(amounts).alias(name) for name, amounts in columns.items()]
    found = cells.changed(operator.methodcaller("select", shapes)).total(_distinct, operator.or_)
    exact = {
        name: _exact(amounts, [shape for column, shape in found if column == name])
        for name, amounts in columns.items()
    }
    return {name: values.alias(name) for name, values in exact.items() if values is not None}


class _Shape(NamedTuple):
    same: bool  # The number prints as the cell does.
    padded: bool
    length: int
    places: int


def _shapes(amounts: Amounts) -> pl.Expr:
    digits = amounts.digits.str.strip_prefix("-")
    printed = amounts.numbers.abs().cast(pl.String).str.strip_suffix(".0")
    point = digits.str.find(".", literal=True)
    shape = pl.struct(
        same=(printed == digits.str.strip_suffix(".0")) | digits.str.contains("[eE][-+]"),
        padded=digits.str.contains("^0[0-9]|[^0-9.]"),
        length=digits.str.len_bytes() - point.is_not_null(),
        places=(digits.str.len_bytes() - point - 1).fill_null(0),
    )
    return pl.when(amounts.numbers.is_not_null()).then(shape)


def _distinct(shapes: pl.DataFrame) -> set[tuple[str, _Shape]]:
    return {(s.name, _Shape(**shape)) for s in shapes for shape in s.drop_nulls().unique()}


def _exact(amounts: Amounts, shapes: list[_Shape]) -> pl.Expr | None:
    if all(shape.same for shape in shapes):
        return amounts.numbers
    if any(shape.padded for shape in shapes):
        return None
    longest, places = max(shape.length for shape in shapes), {shape.places for shape in shapes}
    if len(places) == 1 and longest <= _DECIMAL_DIGITS:
        return amounts.digits.cast(pl.Decimal(_DECIMAL_DIGITS, places.pop()), strict=False)
    return amounts.numbers if amounts.marked and longest <= _FLOAT_DIGITS else None
