"""Columns of Polars, pandas, Arrow and NumPy, read as numbers or as codes.

pandas and NumPy input never passes through Polars, and a Polars column meets only Series methods.
Polars' query engine would hang in a forked child, and converting pandas would need PyArrow.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import date
from enum import Enum, auto
from itertools import count
from numbers import Real
from typing import Any, NamedTuple, TypeVar

import numpy as np
import polars as pl

from karar.columns.cell_values import number_and_unit
from karar.columns.identifiers import named_like_label
from karar.columns.units import DATE, DAYS, unit_of_type
from karar.frames.single_precision import widened
from karar.messages import KararError
from karar.messages.encoding import NotATable, NotNumbers
from karar.numerics.arrays import Floats, Ints
from karar.numerics.codes import tally

_DAY = np.timedelta64(1, "D")
_FEW_CELLS = 2_000  # which Python codes in less time than Polars takes to start
_WIDEST = (pl.Int128, pl.UInt128)  # which NumPy lacks

T = TypeVar("T")


class Kind(Enum):
    FLOAT = auto()
    INTEGER = auto()
    STRING = auto()
    CATEGORY = auto()
    DATE = auto()
    OTHER = auto()


class ColumnType(NamedTuple):
    kind: Kind
    order: tuple[Any, ...] | None = None  # the levels of an Enum or ordered categorical
    unit: str | None = None  # of dates and durations, once they are numbers


_STRINGS = ColumnType(Kind.STRING)
_USUAL_TYPES: dict[type, ColumnType] = {
    pl.Float64: ColumnType(Kind.FLOAT),
    pl.Int64: ColumnType(Kind.INTEGER),
    pl.String: _STRINGS,
}


@dataclass(frozen=True)
class Factor:
    """A column as positions in a list of values; −1 is a missing value."""

    values: list[Any]
    codes: Ints
    type: ColumnType = _STRINGS

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: Any) -> "Factor":
        return Factor(self.values, self.codes[rows], self.type)

    def totals(self, weights: Floats | None, at_most: int | None = None) -> dict[Any, float]:
        """The weight of each value that has any, or of the first so many."""
        sums = tally(self.codes, weights, len(self.values))[:-1]
        used = np.flatnonzero(sums)[:at_most]
        return dict(
            zip(map(self.values.__getitem__, used.tolist()), sums[used].tolist(), strict=True)
        )

    def memo(self, name: str, of: Callable[["Factor"], T]) -> T:
        """What both the survey and the encoding make of its values."""
        if name not in vars(self):
            vars(self)[name] = of(self)
        found: T = vars(self)[name]
        return found

    def compact(self) -> "Factor":
        """Without the values of other rows, where those outnumber its own."""
        if len(self.values) <= len(self.codes):
            return self
        used, codes = np.unique(np.append(self.codes, -1), return_inverse=True)
        return Factor([self.values[k] for k in used[1:]], codes[:-1] - 1, self.type)


Column = pl.Series | np.ndarray | Factor


def is_frame(data: object) -> bool:
    return hasattr(data, "columns") and hasattr(data, "shape") and len(data.shape) == 2


def columns_of(frame: Any) -> dict[Any, Column]:
    """The columns of a Polars, pandas or Arrow table, by name."""
    if isinstance(frame, pl.DataFrame):
        return {series.name: as_column(series) for series in frame.get_columns()}
    if hasattr(frame, "iloc"):
        names, columns = list(frame.columns), [series for _, series in frame.items()]
    else:
        names, columns = frame.column_names, frame.columns
    if len(set(names)) < len(names):
        raise KararError(
            "More than one column is named {columns!r}. Give each its own name.",
            columns=sorted({str(n) for n in names if names.count(n) > 1}),
        )
    pairs = zip(names, map(as_column, columns), strict=True)
    return {name: _whole_again(str(name), column) for name, column in pairs}


def _whole_again(name: str, column: Column) -> Column:
    """A missing value makes floats of pandas' integers, and so a feature of an identifier."""
    is_float = isinstance(column, np.ndarray) and column.dtype.kind == "f"
    if not (is_float and named_like_label(name)):
        return column
    factor = _factorised(np.asarray(column))
    if (factor.codes >= 0).all() or not all(value.is_integer() for value in factor.values):
        return column
    return Factor(factor.values, factor.codes, ColumnType(Kind.INTEGER))


def same_column(frame: Any, values: Any) -> str | None:
    """The name of the frame's column that a Series is, as in `fit(table, table["risk"])`."""
    name = getattr(values, "name", None)
    if not (isinstance(name, str) and is_frame(frame) and name in list(frame.columns)):
        return None
    return name if type(frame[name]) is type(values) and frame[name].equals(values) else None


def frame_of_records(records: dict[str, Any] | list[dict[str, Any]]) -> pl.DataFrame:
    """From a dict of columns, a dict of one row's cells, or a list of such rows."""
    try:
        return pl.DataFrame(records, strict=False, infer_schema_length=None)
    except (pl.exceptions.PolarsError, TypeError) as error:
        raise NotATable from error


def as_column(values: Any) -> Column:
    """Any one-dimensional sequence, in one of the three forms that karar reads."""
    if isinstance(values, pl.Series) and type(values.dtype) is pl.Enum:
        # Coded once for the whole column, since each call into Polars holds the GIL for long.
        return Factor(
            values.dtype.categories.to_list(), _physical(values), polars_type(values.dtype)
        )
    if isinstance(values, pl.Series | Factor):
        return values
    if hasattr(values, "factorize"):
        return _from_pandas(values)
    if hasattr(values, "to_pylist"):
        return _from_arrow(values)
    array = np.asarray(values)
    if array.dtype.kind in "US" and not isinstance(values, np.ndarray):
        array = np.asarray(values, object)  # else NumPy would spell a NaN among strings "nan"
    return array if array.dtype.kind in "biufmM" else _from_objects(array.tolist())


def column_type(column: Column) -> ColumnType:
    if isinstance(column, Factor):
        return column.type
    if isinstance(column, pl.Series):
        return polars_type(column.dtype)
    kinds = {"b": Kind.CATEGORY, "i": Kind.INTEGER, "u": Kind.INTEGER, "M": Kind.DATE}
    unit = {"M": DATE, "m": DAYS}.get(column.dtype.kind)
    return ColumnType(kinds.get(column.dtype.kind, Kind.FLOAT), unit=unit)


def polars_type(dtype: pl.DataType) -> ColumnType:
    if usual := _USUAL_TYPES.get(type(dtype)):  # Polars' own tests of a type are slow
        return usual
    if isinstance(dtype, pl.Enum):
        return ColumnType(Kind.CATEGORY, tuple(dtype.categories))
    if dtype.is_numeric() or isinstance(dtype, pl.Null | pl.Duration):
        return ColumnType(
            Kind.INTEGER if dtype.is_integer() else Kind.FLOAT, unit=unit_of_type(dtype)
        )
    if isinstance(dtype, pl.Categorical | pl.Boolean):
        return ColumnType(Kind.CATEGORY)
    if isinstance(dtype, pl.String):
        return ColumnType(Kind.STRING)
    return ColumnType(Kind.DATE if dtype.is_temporal() else Kind.OTHER, unit=unit_of_type(dtype))


def as_numbers(column: Column, name: str) -> Floats:
    """Floats with NaN for missing values. Dates count days since 1970, and durations days."""
    if isinstance(column, pl.Series) and type(column.dtype) is pl.Float64:
        return column.to_numpy()
    if holds_text(column):
        factor = as_factor(column)
        return np.append(_parsed(factor, name), np.nan)[factor.codes]
    if isinstance(column, Factor):
        return np.array([*column.values, np.nan], float)[column.codes]
    if isinstance(column, pl.Series):
        column = column.cast(pl.Duration("ns")) if column.dtype == pl.Time else column
        keeps_type = isinstance(column.dtype, pl.Date | pl.Datetime | pl.Duration | pl.Float32)
        column = (column if keeps_type else column.cast(pl.Float64)).to_numpy()
    if column.dtype.kind == "M":
        column = column - np.datetime64("1970-01-01")
    return column / _DAY if column.dtype.kind == "m" else widened(column)


def as_factor(column: Column) -> Factor:
    if isinstance(column, Factor):
        return column.compact()
    if isinstance(column, np.ndarray):
        return _factorised(column)
    if isinstance(column.dtype, pl.String | pl.Categorical | pl.Enum):
        if len(column) <= _FEW_CELLS:
            return _factor_of_texts(column.to_list())
        # A mapping of its own: Polars' global one holds the strings of every other column too.
        mapping = pl.Categories.random()
        coded = column.cast(pl.String).cast(pl.Categorical(mapping))
        codes = _physical(coded)
        if (distinct := codes.max() + 1) <= _FEW_CELLS // 10:
            return Factor(mapping.to_series().to_list(), codes)
        rows = np.empty(distinct + 1, np.uint32)  # A mapping is listed by a loop in Python.
        rows[codes] = np.arange(len(codes))
        return Factor(column.gather(rows[:-1]).to_list(), codes)
    in_numpy = column.dtype.is_float() or (
        column.dtype.is_integer() and column.dtype not in _WIDEST
    )
    if in_numpy and not column.has_nulls():
        return _factorised(column.to_numpy())
    return _factor_of(column.to_list())


def holds_text(column: Column) -> bool:
    """Whether the cells are text or other objects, which are converted one by one."""
    kind = column_type(column).kind
    if kind not in (Kind.CATEGORY, Kind.DATE):
        return kind in (Kind.STRING, Kind.OTHER)
    if isinstance(column, pl.Series):
        return isinstance(column.dtype, pl.Enum | pl.Categorical)
    return isinstance(column, Factor)


def _physical(series: pl.Series) -> Ints:
    codes = series.to_physical().to_numpy()
    if codes.dtype == np.uint8 and codes.max(initial=0) < 128:
        return codes.view(np.int8)
    return (np.nan_to_num(codes, nan=-1) if series.has_nulls() else codes).astype(np.int32)


def _factorised(array: np.ndarray) -> Factor:
    if array.dtype.kind == "i" and len(array):
        low, high = int(array.min()), int(array.max())
        if high - low < 64:  # labels, mostly: no need to sort them
            steps = np.subtract(array, low, out=np.empty(len(array), np.int32), casting="unsafe")
            return Factor(list(range(low, high + 1)), steps)
    values, codes = np.unique(array, return_inverse=True)
    if len(values) and values[-1] != values[-1]:
        codes[codes == len(values) - 1] = -1
        values = values[:-1]
    return Factor(values.tolist(), codes)


def _factor_of_texts(cells: list[str | None]) -> Factor:
    positions = defaultdict[str | None, int](count().__next__, {None: -1})
    codes = np.fromiter(map(positions.__getitem__, cells), np.int32, len(cells))
    return Factor(list(positions)[1:], codes)


def _factor_of(cells: list[Any]) -> Factor:
    positions: dict[Any, int] = {}
    codes = [-1 if _is_null(cell) else positions.setdefault(cell, len(positions)) for cell in cells]
    return Factor(list(positions), np.array(codes, np.int32))


def _is_null(cell: object) -> bool:
    is_nan = isinstance(cell, float | np.floating) and math.isnan(cell)
    return cell is None or is_nan or type(cell).__name__ in ("NAType", "NaTType")


def _from_objects(cells: list[Any]) -> Column:
    if any(isinstance(cell, str | bytes | date | bool | np.bool_) for cell in cells):
        return _typed_by_values(_factor_of(cells))
    numbers = np.array([np.nan if _is_null(cell) else cell for cell in cells])
    return numbers if numbers.dtype.kind in "iu" else numbers.astype(float)


def _typed_by_values(factor: Factor) -> Factor:
    """Python objects have no declared type, so their values decide."""
    values = [value.item() if isinstance(value, np.generic) else value for value in factor.values]
    kinds: Mapping[Any, Kind] = {bool: Kind.CATEGORY, int: Kind.INTEGER, date: Kind.DATE}
    kind = next(
        (kind for cls, kind in kinds.items() if values and all(isinstance(v, cls) for v in values)),
        Kind.FLOAT if all(_is_number(value) for value in values) else Kind.STRING,
    )
    return Factor(values, factor.codes, ColumnType(kind, unit=DATE if kind is Kind.DATE else None))


def _is_number(value: object) -> bool:
    return isinstance(value, Real) or type(value).__name__ == "Decimal"


def _from_pandas(series: Any) -> Column:
    dtype = series.dtype
    if dtype.name == "category":
        coded = getattr(series, "array", series)
        values = coded.categories.tolist()
        if coded.categories.dtype.name.startswith("interval"):  # from pandas.cut
            values = [str(value) for value in values]
        order = tuple(values) if dtype.ordered else None
        return Factor(values, coded.codes.astype(np.int32), ColumnType(Kind.CATEGORY, order))
    if isinstance(dtype, np.dtype) and dtype.kind in "biufmM":
        return series.to_numpy()
    if dtype.kind == "f":
        return series.to_numpy(getattr(dtype, "numpy_dtype", float), na_value=np.nan)
    codes, values = series.factorize()
    return _typed_by_values(Factor(values.tolist(), codes))


def _from_arrow(array: Any) -> Column:
    series = pl.Series(array)
    if getattr(array.type, "ordered", False):
        whole = array.combine_chunks() if hasattr(array, "combine_chunks") else array
        order = [str(level) for level in whole.dictionary.to_pylist()]
        return as_column(series.cast(pl.String).cast(pl.Enum(order)))
    return series


def _parsed(factor: Factor, name: str) -> Floats:
    """The numbers that a factor's values spell. A value that no row holds need not be one."""
    numbers = np.full(len(factor.values), np.nan)
    for position in np.unique(factor.codes[factor.codes >= 0]):
        value = factor.values[position]
        try:
            numbers[position], _ = number_and_unit(value)
        except (TypeError, ValueError):
            raise NotNumbers(column=name, value=str(value)) from None
    return numbers
