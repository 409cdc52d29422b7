"""One row that comes as a dict, encoded without the frame that would take most of its time.

The block is the one that the row would have in a table, so the same steps give the same bits.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from datetime import date, datetime
from decimal import Decimal
from operator import le
from typing import Any

import numpy as np

from karar.encoding.block import Block
from karar.encoding.blueprint import Blueprint
from karar.encoding.derivation import Computation, note_faults
from karar.frames.adapters import Column, Factor, as_column, as_numbers, frame_of_records
from karar.frames.parts import Part
from karar.numerics.arrays import constant
from karar.passes.scoring import unknowns_in

_NUMBERS = frozenset({float, int, np.float64, np.int64, type(None)})
_CELLS = _NUMBERS | {str, bool, date, datetime, Decimal}
_LABELS = frozenset({str, bool, int, float, type(None)})
_EXACT = 2**53  # a frame may hold a longer whole number as another type, or not at all


def lone_row(X: Any) -> dict[str, Any] | None:
    """The cells of `[row]` or of `row`, if they are all of ordinary types."""
    row = X[0] if type(X) is list and len(X) == 1 else X
    is_plain = type(row) is dict and _CELLS.issuperset(map(type, row.values()))
    return row if is_plain and {str}.issuperset(map(type, row)) else None


class RowColumns(Mapping[str, Column]):
    """A row as columns of one cell, each made when it is asked for."""

    def __init__(self, row: dict[str, Any], converted: Mapping[str, Column]) -> None:
        self.row, self.converted = row, converted

    def __getitem__(self, name: str) -> Column:
        return self.converted[name] if name in self.converted else _column(self.row[name])

    def __contains__(self, name: object) -> bool:
        return name in self.row

    def __iter__(self) -> Iterator[str]:
        return iter(self.row)

    def __len__(self) -> int:
        return len(self.row)


class RowEncoder:
    """What a blueprint asks of each cell, looked up once. Threads may share it."""

    def __init__(self, blueprint: Blueprint) -> None:
        self.blueprint = blueprint
        derivation, inputs = blueprint.derivation, blueprint.required_columns
        self.required = frozenset(derivation.raw_columns(inputs))
        self.computation = Computation.of(derivation, inputs, self.required)
        self.numbers = [number.name for number in blueprint.input_numbers]
        entries = {name: blueprint.codebook[name] for name in self.numbers}
        self.described = {name for name, entry in entries.items() if entry.unit or entry.missing}
        self.special = [(j, n) for j, n in enumerate(blueprint.input_numbers) if n.special]
        self.lows, self.highs = blueprint.plausible_bounds.tolist()
        self.categories = [category.name for category in blueprint.input_categories]
        self.codes: list[dict[Any, int]] = [
            {level: code for code, level in enumerate(category.levels)}
            for category in blueprint.input_categories
        ]

    def encoded(self, row: dict[str, Any]) -> tuple[Block, Part] | None:
        """With the checks and notes of any scoring. None for a row that must go as a table."""
        blueprint = self.blueprint
        if blueprint.texts or not (blueprint.named and self.required <= row.keys()):
            return None
        if self.computation.steps:
            row = row | self._variables(row)
        codes: list[Any] = list(map(dict.get, self.codes, map(row.get, self.categories)))
        is_usual = None not in codes
        if not is_usual:
            cells = [row[name] for name in self.categories]
            if not _LABELS.issuperset(map(type, cells)) or any(map(_is_long, cells)):
                return None
            codes = [
                category.missing_code if cell is None or cell != cell else category.code(cell)
                for category, cell in zip(blueprint.input_categories, cells, strict=True)
            ]
            is_usual = all(map(le, codes, (len(known) - 1 for known in self.codes)))
        part, numbers = self._numbers(row)
        if int in map(type, numbers) and any(map(_is_long, numbers)):
            return None
        block = blueprint.expand(self._block(part, numbers, codes))
        blueprint.refuse_bad_offsets(block)
        x = block.numbers[0].tolist()
        if not (is_usual and all(map(le, self.lows, x)) and all(map(le, x, self.highs))):
            unknowns_in(blueprint, block, part).announce(blueprint)
        return block, part

    def _variables(self, row: dict[str, Any]) -> dict[str, Any]:
        columns, faults = self.computation.columns(Part(0, 1, RowColumns(row, {})))
        note_faults(faults)
        return {
            name: [*x.values, None][x.codes[0]] if isinstance(x, Factor) else x.item()
            for name, x in columns.items()
        }

    def _numbers(self, row: dict[str, Any]) -> tuple[Part, list[Any]]:
        """Text, dates and columns that have a unit or missing codes go the way of a table's."""
        numbers = list(map(row.get, self.numbers))
        if not self.described and _NUMBERS.issuperset(map(type, numbers)):
            return Part(0, 1, RowColumns(row, {})), numbers
        columns = {
            name: _column(cell)
            for name, cell in zip(self.numbers, numbers, strict=True)
            if name in self.described or type(cell) not in _NUMBERS
        }
        part = self.blueprint.conformed(Part(0, 1, columns))
        converted = {name: as_numbers(part.column(name), name)[0] for name in columns}
        numbers = list(map(converted.get, self.numbers, numbers))
        return replace(part, columns=RowColumns(row, part.columns)), numbers

    def _block(self, part: Part, numbers: list[Any], codes: list[int]) -> Block:
        x, offset = np.array([numbers], float), self.blueprint.offset
        for j, number in self.special:
            if numbers[j] in number.special:
                x[:, j] = number.tagged(x[:, j])
        return Block(
            positions=constant(0, int, 1),
            numbers=x,
            codes=np.array([codes], np.uint16),
            labels=constant(0, np.int32, 1),
            weights=constant(1, float, 1),
            offsets=None if offset is None else as_numbers(part.column(offset), offset),
        )


def _is_long(cell: object) -> bool:
    return type(cell) is int and abs(cell) > _EXACT


def _column(cell: Any) -> Column:
    if type(cell) is str:
        return Factor([cell], constant(0, np.int32, 1))
    if type(cell) in _NUMBERS and not _is_long(cell):
        return np.array([np.nan if cell is None else cell])
    return as_column(frame_of_records([{"": cell}]).to_series())
