"""A numeric column's cells in the unit that the model learned, each from the unit that it shows."""

from collections import defaultdict

import numpy as np

from karar.columns.cell_values import annotated_number, number_and_unit
from karar.columns.codebook import Entry, missing_numbers
from karar.columns.dates import EXCEL_1970
from karar.columns.matching import Matcher
from karar.columns.numerals import NumeralStyle
from karar.columns.units import (
    DATE,
    FRACTION,
    PERCENT,
    may_stand_among,
    scaled,
    sizes,
    unit_in_name,
)
from karar.encoding.columns import Number, Span
from karar.frames.adapters import (
    Column,
    Factor,
    Kind,
    as_factor,
    as_numbers,
    column_type,
    holds_text,
)
from karar.messages import KararError
from karar.messages.encoding import NotNumbers
from karar.messages.units import LimitsNotLearned, ShareOrPercentage, UnitNotLearned
from karar.numerics.arrays import Floats

NEARBY_DAYS = 15 * 365
# A column of shares that was written without the sign stays below this.
LARGEST_SHARE = 2
_MANY_VALUES = 10


def quantities(column: Column, number: Number, entry: Entry, unit: str | None) -> Floats | None:
    """None if the cells are right as they are. `unit` is that of the cells that show none."""
    own = column_type(column)
    if own.kind not in (Kind.FLOAT, Kind.INTEGER) and holds_text(column):
        return _from_text(as_factor(column), number, entry, unit)
    unit = own.unit or unit
    if unit == entry.unit and not entry.missing:
        return None
    return _in_unit(as_numbers(column, number.name), number, entry, unit)


def _from_text(factor: Factor, number: Number, entry: Entry, bare_unit: str | None) -> Floats:
    """A value that no row holds need not be a number."""
    x, by_unit = np.full(len(factor.values) + 1, np.nan), defaultdict(list)
    missing = Matcher(entry.missing or [])
    for position in np.unique(factor.codes[factor.codes >= 0]).tolist():
        value = factor.values[position]
        if not entry.missing or missing.position(value) is None:
            x[position], unit = _number_and_unit(value, number.name, entry)
            by_unit[unit or bare_unit].append(position)
    for unit, positions in by_unit.items():
        x[positions] = _in_unit(x[positions], number, entry, unit)
    return x[factor.codes]


def _number_and_unit(value: object, name: str, entry: Entry) -> tuple[float, str | None]:
    decimal = entry.decimal or "."
    try:
        return number_and_unit(value, decimal)
    except (TypeError, ValueError):
        text = str(value)
    if (numeral := NumeralStyle.annotated(text)) is None:
        raise NotNumbers(column=name, value=text)
    if numeral.is_limit and not entry.below_limit:
        raise LimitsNotLearned(column=name, value=text)
    return annotated_number(text, numeral, decimal, entry.below_limit), numeral.unit or None


def _in_unit(x: Floats, number: Number, entry: Entry, unit: str | None) -> Floats:
    if codes := missing_numbers(entry.missing):
        x = np.where(np.isin(x, codes), np.nan, x)
    is_quantity = ~np.isnan(x) & ~np.isin(x, [*number.special, *(entry.special or ())])
    if unit == entry.unit or not is_quantity.any():
        return x
    x = x.copy()
    x[is_quantity] = _converted(x[is_quantity], number.name, number.span, unit, entry.unit)
    return x


def _converted(
    x: Floats, name: str, span: Span | None, unit: str | None, wanted: str | None
) -> Floats:
    if unit and wanted and (found := sizes(unit, wanted)):
        return scaled(x, *found)
    if span is None:  # in training, or in a model of format 1, which held 10% as 0.1
        return scaled(x, 1, 100) if unit == PERCENT else x
    if unit and wanted:
        raise KararError(
            "{column!r} is in the unit {unit!r}, but the model learned it in {wanted!r}, and "
            "no conversion is certain. Convert the column.",
            column=name,
            unit=unit,
            wanted=wanted,
        )
    if unit:
        return _among_bare_numbers(x, name, span, unit)
    if wanted in (PERCENT, FRACTION) and x.any():
        _check_percentages(x[x != 0], name, span, wanted)
    return _dates_from_numbers(x, name, span) if wanted == DATE else x


def _among_bare_numbers(x: Floats, name: str, span: Span, unit: str) -> Floats:
    """The model was told no unit, so the column's name or its range must show it."""
    if unit in (PERCENT, FRACTION):
        are_shares = span.high <= LARGEST_SHARE or span.mean <= 1
        x = scaled(x, *(sizes(unit, FRACTION if are_shares else PERCENT) or (1, 1)))
        fits = are_shares or may_stand_among(PERCENT, x, min(span.low, 0), span.high)
    elif (named := unit_in_name(name)) and (found := sizes(unit, named)):
        x, fits = scaled(x, *found), True
    elif unit == DATE:
        fits = bool(_near(x, span).all())
    else:
        fits = may_stand_among(unit, x, span.low, span.high)
    if not fits:
        raise UnitNotLearned(column=name, unit=unit, low=span.low, high=span.high)
    return x


def _check_percentages(x: Floats, name: str, span: Span, wanted: str) -> None:
    """Refuse bare numbers that fit the training range only when read the other way."""
    usual, top = float(np.median(np.abs(x))), max(span.high, -span.low)
    if wanted == FRACTION:
        is_odd = usual > 10 * top or (usual >= 1 and (usual > top or usual > 10 * abs(span.mean)))
    else:
        are_many = len(x) >= _MANY_VALUES and 10 * usual < span.mean
        is_odd = np.abs(x).max() <= 1 and (are_many or 3 * usual < span.low)
    if is_odd:
        raise ShareOrPercentage(column=name, value=float(x[np.abs(np.abs(x) - usual).argmin()]))


def _dates_from_numbers(x: Floats, name: str, span: Span) -> Floats:
    """Days since 1970, Excel's day numbers or YYYYMMDD: whichever alone lies near the span."""
    readings = np.array([x, x - EXCEL_1970, _from_digits(x)])
    fits = _near(readings, span)
    fits[1:] &= ~((span.low <= x) & (x <= span.high))
    if (is_unclear := fits.sum(axis=0) != 1).any():
        raise KararError(
            "The model learned {column!r} from dates, but it now holds the number {value}, which "
            "fits no one date near them. Write the column as dates.",
            column=name,
            value=float(x[is_unclear][0]),
        )
    return readings[fits.argmax(axis=0), np.arange(len(x))]


def _from_digits(x: Floats) -> Floats:
    is_date = (x == np.rint(x)) & (x >= 1900_01_01) & (x <= 2100_12_31)
    digits = np.where(is_date, x, 1970_01_01).astype(np.int64)
    year, month, day = digits // 10_000, digits // 100 % 100, digits % 100
    first = (12 * (year - 1970) + month - 1).astype("M8[M]").astype("M8[D]").astype(np.int64)
    is_date &= (month >= 1) & (month <= 12) & (day >= 1) & (day <= 31)
    return np.where(is_date, first + day - 1, np.nan)


def _near(days: Floats, span: Span) -> np.ndarray:
    return (span.low - NEARBY_DAYS <= days) & (days <= span.high + NEARBY_DAYS)
