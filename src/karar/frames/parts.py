"""A run of consecutive rows of a table, as the user gave them."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from karar.frames.adapters import Column, Factor, as_factor, as_numbers, columns_of
from karar.frames.single_precision import widened
from karar.numerics.arrays import Floats, Ints


@dataclass
class Part:
    """Named columns, and for array input a matrix whose columns are named by `matrix_names`."""

    first_row: int
    rows: int
    columns: Mapping[str, Column]
    matrix: Any = None
    matrix_names: Sequence[str] = ()
    units: Mapping[str, str] = field(default_factory=dict)  # that the columns' file showed
    faults: Counter[Any] = field(default_factory=Counter)  # of the formulas that made its columns
    _factors: dict[str, Factor] = field(default_factory=dict, init=False)

    @classmethod
    def of(cls, frame: Any, first_row: int = 0) -> "Part":
        return cls(first_row, len(frame), columns_of(frame))

    def column(self, name: str) -> Column:
        if name in self.columns:
            return self.columns[name]
        return self.numbers([name])[:, 0]

    def factor(self, name: str) -> Factor:
        """Kept, since both the survey and the encoding ask for it."""
        if name not in self._factors:
            self._factors[name] = as_factor(self.column(name))
        return self._factors[name]

    def numbers(self, names: Sequence[str]) -> Floats:
        """These columns side by side. All the columns of an array are the array, not a copy."""
        if self.matrix is not None and names and names[0] not in self.columns:
            matrix = self.matrix.toarray() if sparse.issparse(self.matrix) else self.matrix
            if list(names) == list(self.matrix_names):
                return widened(matrix)
            positions = {name: j for j, name in enumerate(self.matrix_names)}
            return widened(matrix[:, [positions[name] for name in names]])
        numbers = np.empty((len(names), self.rows))
        for j, name in enumerate(names):
            numbers[j] = as_numbers(self.columns[name], name)
        return numbers.T

    def counts(self) -> Any:
        """The whole part as a sparse matrix."""
        matrix = self.numbers(list(self.columns)) if self.matrix is None else self.matrix
        return sparse.csr_array(matrix, dtype=float)

    def with_columns(self, columns: Mapping[str, Column], units: Mapping[str, str]) -> "Part":
        part = Part(self.first_row, self.rows, columns, units=units)
        part._factors = {
            k: v for k, v in self._factors.items() if columns[k] is self.columns.get(k)
        }
        return part

    def taken(self, rows: Ints, names: Collection[str], first_row: int) -> "Part":
        """Copies of these rows, in those of these columns that it has."""
        columns = {
            name: _taken(cells, rows) for name, cells in self.columns.items() if name in names
        }
        matrix = None if self.matrix is None else self.matrix[rows]
        return Part(int(first_row), len(rows), columns, matrix, self.matrix_names, self.units)

    def between(self, start: int, stop: int) -> "Part":
        if start == 0 and stop >= self.rows:
            return self
        columns = {
            name: column.slice(start, stop - start)
            if isinstance(column, pl.Series)
            else column[start:stop]
            for name, column in self.columns.items()
        }
        matrix = None if self.matrix is None else self.matrix[start:stop]
        rows = min(stop, self.rows) - start
        return Part(self.first_row + start, rows, columns, matrix, self.matrix_names, self.units)


def _taken(column: Column, rows: Ints) -> Column:
    if isinstance(column, pl.Series):  # Gathered text would keep all its batch's text alive.
        return pl.Series(column[rows].to_list(), dtype=column.dtype)
    return column[rows]
