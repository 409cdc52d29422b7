"""Comparisons of numbers, dates and levels. One with a missing value is neither true nor false."""

import operator
from collections.abc import Sequence

from karar.columns.labels import natural_key
from karar.formulas.calendar import YEAR_OR_MONTH, period_of
from karar.formulas.program import Expression
from karar.formulas.tokens import Atom
from karar.formulas.values import Amount, Coding, Value, Values, Verdict
from karar.messages import KararError

SIGNS = {"==": "=", "<>": "!=", "~=": "!=", "≠": "!=", "≤": "<=", "≥": ">="}
# 64 / 1.6^2 is 24.999999999999996, and a BMI of 25.
ROUNDING = 1e-13

_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "=": "=", "!=": "!="}


def compared(values: Values, left: Value, sign: str, right: Value) -> Verdict:
    sign = SIGNS.get(sign, sign)
    if sign == "!=":
        return ~compared(values, left, "=", right)
    if _is_written(values, left) and not _is_written(values, right):
        left, sign, right = right, _MIRRORED[sign], left
    left = values.settled(left)
    if isinstance(left, Amount) and isinstance(right, Atom) and _is_written(values, right):
        if sign == "=":
            return among(values, left, [right])
        if left.is_date:
            start, end = _period(left, right)
            return _ordered(
                left.x, "<" if "<" in sign else ">=", end if sign in ("<=", ">") else start
            )
        return ordered(
            left, sign, Amount(values.builder.of(_number(values, left, right)), False, False)
        )
    if not isinstance(left, Amount):
        coding = values.coding(left)
        if isinstance(right, Atom) and (found := _with_level(values, coding, sign, right)):
            return found
        right = values.settled(right)
        if sign == "=" and not isinstance(right, Amount):
            return _same_level(coding, values.coding(right))
    first, second = values.amount(left), values.amount(right)
    if first.is_date != second.is_date:
        raise KararError("A date can only be compared with a date, such as 2025-03-31.")
    if sign == "=" and second.x.constant is not None and not first.is_computed:
        return _among_numbers(first, [second.x.constant])
    return ordered(first, sign, second)


def among(values: Values, left: Value, items: Sequence[Atom]) -> Verdict:
    left = values.settled(left)
    if not isinstance(left, Amount):
        coding = values.coding(left)
        return coding.among([coding.place(item.text) for item in items])
    if left.is_date:
        periods = [_period(left, item) for item in items]
        return any_of(
            [all_of([_ordered(left.x, ">=", a), _ordered(left.x, "<", b)]) for a, b in periods]
        )
    numbers = [_number(values, left, item) for item in items]
    if not left.is_computed:
        return _among_numbers(left, numbers)
    return any_of([ordered(left, "=", Amount(values.builder.of(x))) for x in numbers])


def absent(values: Values, value: Value) -> Verdict:
    """A special code is a value."""
    value = values.settled(value)
    x = (value.cell or value.x) if isinstance(value, Amount) else values.coding(value).position
    return Verdict(x.to("missing"), x.to("out"))


def all_of(verdicts: Sequence[Verdict]) -> Verdict:
    """False if any is, even where others are not known."""
    if len(verdicts) == 1:
        return verdicts[0]
    make = verdicts[0].yes.builder.make
    return Verdict(make("and", *(v.yes for v in verdicts)), make("or", *(v.no for v in verdicts)))


def any_of(verdicts: Sequence[Verdict]) -> Verdict:
    return ~all_of([~verdict for verdict in verdicts])


def ordered(first: Amount, sign: str, second: Amount) -> Verdict:
    if sign == "=":
        return all_of([ordered(first, "<=", second), ordered(first, ">=", second)])
    bound = second.x
    if first.is_computed or second.is_computed:
        bound = bound + (ROUNDING if sign in ("<=", ">") else -ROUNDING) * abs(bound)
    return _ordered(first.x, sign, bound)


def _ordered(x: Expression, sign: str, bound: Expression | float) -> Verdict:
    verdict = (
        Verdict(x < bound, x >= bound) if sign in ("<", ">=") else Verdict(x <= bound, x > bound)
    )
    return verdict if "<" in sign else ~verdict


def _is_written(values: Values, value: Value) -> bool:
    """Whether it is a value, and no column or formula."""
    return isinstance(value, Atom) and not values.column_of(value)


def _among_numbers(left: Amount, numbers: Sequence[float]) -> Verdict:
    """A code may be asked for by its number."""
    x = left.cell or left.x
    return Verdict(x.among(numbers), x.to("out", values=numbers))


def _number(values: Values, left: Amount, atom: Atom) -> float:
    if any(map(str.isalpha, atom.text[:1])) and atom.form != "quoted":
        values.settled(atom)  # It names the nearest column.
    return values.number(atom.text, left.name)


def _period(left: Amount, atom: Atom) -> tuple[float, float]:
    if (period := period_of(atom.text)) is None:
        raise KararError(
            "{column!r} holds dates, so it needs one such as 2025-03-31, 2025-03 or 2025, not "
            "{value!r}.",
            column=left.name,
            value=atom.text,
        )
    return period


def _with_level(values: Values, coding: Coding, sign: str, atom: Atom) -> Verdict | None:
    """None if the atom is no level of it, but a column or a number."""
    text, levels = atom.text, coding.levels
    is_column = atom.form != "quoted" and values.column_of(atom)
    if is_column and coding.find(text) is None:
        return None
    if sign == "=":
        return coding.among([coding.place(text)])
    if all(YEAR_OR_MONTH.match(one) for one in (text, *levels)):
        bound = natural_key(text)  # As with dates, 2025 stands for all of that year.
        keys = [natural_key(level)[: len(bound)] for level in levels]
        meets = [_ORDERS[sign](key, bound) for key in keys]
    elif coding.ordered:
        meets = [_ORDERS[sign](k, coding.place(text)) for k in range(len(levels))]
    elif all(level.replace(".", "", 1).lstrip("-").isdecimal() for level in levels):
        meets = [_ORDERS[sign](float(level), values.number(text, coding.name)) for level in levels]
    elif coding.codes and (codes := coding.numbers):
        level = coding.find(text)
        code = values.number(text, coding.name) if level is None else codes[level]
        meets = [_ORDERS[sign](own, code) for own in codes]
    else:
        raise KararError(
            "{column!r} holds text, which has no order. Use =, != or 'in' for it.",
            column=coding.name,
        )
    sides = ([k for k, met in enumerate(meets) if met is side] for side in (True, False))
    return Verdict(*(coding.among(side).yes for side in sides))  # A new level has no place.


def _same_level(first: Coding, second: Coding) -> Verdict:
    """Of a new level it is not known."""
    places = [-1 if (found := first.find(level)) is None else found for level in second.levels]
    a, b = first.looked_up(range(len(first.levels))), second.looked_up(places)
    return Verdict((a - b).among([0]), (a - b).to("out", values=[0.0]))
