"""The functions of the language, under their English, Excel, SPSS and Turkish names."""

import difflib
from collections.abc import Callable, Sequence
from functools import partial, reduce
from itertools import pairwise
from operator import add
from typing import NamedTuple

from karar.columns.conventions import yes_or_no
from karar.columns.labels import label_text, unaccented_key
from karar.formulas import arithmetic
from karar.formulas.calendar import completed
from karar.formulas.comparisons import all_of, any_of, ordered
from karar.formulas.program import Expression, Operator
from karar.formulas.tokens import Atom
from karar.formulas.values import Amount, Coding, Value, Values, Verdict
from karar.limits import MAX_FORMULA_WORDS
from karar.messages import KararError

_ANY = MAX_FORMULA_WORDS
_MOST_DIGITS = 15


class Function(NamedTuple):
    names: str
    example: str
    fewest: int  # arguments
    most: int
    result: Callable[..., Value]


def is_function(name: str) -> bool:
    return unaccented_key(name) in _BY_NAME


def function_of(name: str) -> Function:
    key = unaccented_key(name)
    if key in _BY_NAME:
        return _BY_NAME[key]
    if nearest := difflib.get_close_matches(key, _BY_NAME, n=1):
        raise KararError(
            "There is no function {name!r}. Did you mean {nearest!r}?",
            name=name,
            nearest=_BY_NAME[nearest[0]].example,
        )
    raise KararError(
        "There is no function or column {name!r}. The functions are {functions}.",
        name=name,
        functions=", ".join(function.names.split()[0] for function in FUNCTIONS),
    )


def _of_number(change: Callable[[Expression], Expression], values: Values, x: Value) -> Amount:
    return Amount(change(values.quantity(x)))


def _log(values: Values, x: Value, base: Value | None = None) -> Amount:
    found = arithmetic.logarithm(values.quantity(x))
    if base is not None:
        found = arithmetic.quotient(found, arithmetic.logarithm(values.quantity(base)))
    return Amount(found)


def _round(values: Values, x: Value, digits: Value | None = None) -> Amount:
    places = 0.0 if digits is None else values.quantity(digits).constant
    if places is None or not places.is_integer() or abs(places) > _MOST_DIGITS:
        raise KararError("The digits to round to must be a whole number, as in round(bmi, 1).")
    return Amount(arithmetic.rounded(values.quantity(x), int(places)))


def _extreme(kind: Operator, values: Values, *given: Value) -> Amount:
    amounts = [*map(values.amount, given)]
    are_dates = all(amount.is_date for amount in amounts)
    numbers = [amount.x if are_dates else values.quantity(amount) for amount in amounts]
    is_computed = any(amount.is_computed for amount in amounts)
    return Amount(reduce(lambda a, b: a.to(kind, b), numbers), are_dates, is_computed)


def _sum(values: Values, *given: Value) -> Amount:
    return Amount(reduce(add, map(values.quantity, given)))


def _between(months: int, values: Values, *dates: Value) -> Amount:
    first, second = map(values.amount, dates)
    if not (first.is_date and second.is_date):
        raise KararError("This function takes two dates, the earlier one first.")
    days = second.x.to("floor") - first.x.to("floor")
    return Amount(completed(first.x, second.x, months) if months else days, is_computed=False)


def _cut(values: Values, x: Value, *given: Value) -> Coding:
    """Ordered bands. After the cuts may come a name for each band."""
    count = next((k for k, one in enumerate(given) if _is_label(one)), len(given))
    cuts = [values.quantity(cut) for cut in given[:count]]
    numbers = [cut.constant for cut in cuts if cut.constant is not None]
    if not numbers or len(numbers) < count or any(a >= b for a, b in pairwise(numbers)):
        raise KararError("The cuts must be numbers in rising order, as in cut(age, 40, 65).")
    texts = [*map(label_text, numbers)]
    levels = [f"<{texts[0]}", *(f"{a}-<{b}" for a, b in pairwise(texts)), f">={texts[-1]}"]
    if count < len(given):
        levels = [one.text for one in given[count:] if isinstance(one, Atom)]
        if not len({*levels}) == len(given) - count == count + 1:
            raise KararError(
                "{cuts} cuts need {names} different names.", cuts=count, names=count + 1
            )
    amount = values.amount(x)
    values.quantity(amount)
    below = [ordered(amount, "<", Amount(cut, is_computed=False)) for cut in cuts]
    bands = [*((verdict.yes, k) for k, verdict in enumerate(below)), (below[-1].no, count)]
    return Coding(values.builder.case(*bands), levels, ordered=True)


def _is_label(value: Value) -> bool:
    return isinstance(value, Atom) and value.form != "number"


def _if(values: Values, *given: Value) -> Amount | Coding | Verdict:
    """Tests and results by turns. A test that is not known leaves the result unknown."""
    tests = [values.verdict(test) for test in given[: len(given) - 1 : 2]]
    results = [_result(values, one) for one in (*given[1::2], *given[-1:][: len(given) % 2])]
    known = [one for one in results if not (isinstance(one, Amount) and one.x.is_null)]

    def chosen(options: Sequence[Expression]) -> Expression:
        branches, failed = [], list[Expression]()
        for k, option in enumerate(options):
            met = [*failed, *(test.yes for test in tests[k : k + 1])]
            branches.append((reduce(Expression.__and__, met), option))
            failed += [test.no for test in tests[k : k + 1]]
        return values.builder.case(*branches)

    if not any(isinstance(one, Atom | Coding) for one in known):
        amounts = [*map(values.amount, results)]
        are_dates = bool(known) and all(isinstance(a, Amount) and a.is_date for a in known)
        x = chosen([a.x if are_dates else values.quantity(a) for a in amounts])
        if known and all(isinstance(one, Verdict) for one in known):
            return Verdict(x.among([1]), x.among([0]))
        return Amount(x, are_dates, any(amount.is_computed for amount in amounts))
    if any(isinstance(one, Amount) for one in known):
        for label in (one for one in known if isinstance(one, Atom) and one.form != "quoted"):
            values.settled(label)  # It names the nearest column.
        raise KararError("The results of 'if' must be all numbers or all text.")
    listed = ([one.text] if isinstance(one, Atom) else values.coding(one).levels for one in known)  # type: ignore[arg-type]
    places = {text: k for k, text in enumerate(dict.fromkeys(t for ts in listed for t in ts))}

    def position(one: Value) -> Expression:
        if isinstance(one, Atom | Amount):
            return values.builder.of(places[one.text]) if isinstance(one, Atom) else one.x
        coding = values.coding(one)
        return coding.looked_up([places[level] for level in coding.levels], len(places))

    return Coding(chosen([*map(position, results)]), list(places))


def _result(values: Values, value: Value) -> Value:
    """An atom that stays one is a label. Many a table has a column `No`, for its row numbers."""
    if not isinstance(value, Atom) or value.form == "backticked" or values.is_missing(value):
        return values.settled(value)
    column = value.form == "bare" and values.column_of(value)
    is_column = column and column != values.own and yes_or_no(value.text) is None
    is_date = value.form == "bare" and value.text[:1].isdigit() and " " not in value.text
    if value.form == "number" or is_column:
        return values.settled(value)
    return _date_or_label(values, value) if is_date else value


def _date_or_label(values: Values, atom: Atom) -> Value:
    try:
        return values.settled(atom)
    except KararError:
        return atom


FUNCTIONS = [
    Function("if eğer", "if(age >= 65, old, young)", 2, _ANY, _if),
    Function("cut böl", "cut(age, 40, 65)", 2, _ANY, _cut),
    Function("log ln", "log(crp)", 1, 2, _log),
    Function("log10 lg10", "log10(crp)", 1, 1, lambda v, x: _log(v, x, Amount(v.builder.of(10)))),
    Function("exp üs", "exp(x)", 1, 1, partial(_of_number, arithmetic.exponential)),
    Function("sqrt karekök", "sqrt(x)", 1, 1, partial(_of_number, arithmetic.root)),
    Function("abs mutlak", "abs(x)", 1, 1, partial(_of_number, abs)),
    Function("round rnd yuvarla", "round(bmi, 1)", 1, 2, _round),
    Function("min minimum", "min(a, b)", 2, _ANY, partial(_extreme, "min")),
    Function("max maximum mak maks", "max(a, b)", 2, _ANY, partial(_extreme, "max")),
    Function("sum topla toplam", "sum(a, b, c)", 2, _ANY, _sum),
    Function(
        "mean average ortalama",
        "mean(a, b, c)",
        2,
        _ANY,
        lambda v, *x: Amount(_sum(v, *x).x / len(x)),
    ),
    Function("days days_between gün", "days(admitted, discharged)", 2, 2, partial(_between, 0)),
    Function("months months_between ay", "months(opened, closed)", 2, 2, partial(_between, 1)),
    Function("years years_between yıl", "years(birth, visit)", 2, 2, partial(_between, 12)),
    Function("and ve", "and(a > 1, b > 1)", 2, _ANY, lambda v, *x: all_of([*map(v.verdict, x)])),
    Function(
        "or veya yada", "or(a > 1, b > 1)", 2, _ANY, lambda v, *x: any_of([*map(v.verdict, x)])
    ),
]
_BY_NAME = {unaccented_key(name): one for one in FUNCTIONS for name in one.names.split()}
