"""Which group each row is in, from the column that `by=` names."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from karar.columns.codebook import Codebook
from karar.columns.dates import dates_of_texts
from karar.columns.labels import label_key, label_text, named_in, natural_key
from karar.columns.matching import Matcher
from karar.columns.periods import period_order
from karar.encoding.blueprint import Blueprint
from karar.frames.adapters import Kind
from karar.messages import KararError
from karar.messages.figures import interval
from karar.messages.wording import number, option
from karar.numerics.arrays import Floats, Ints, weighted_quantiles
from karar.passes.dataset import Dataset
from karar.passes.fold_columns import day_of
from karar.passes.source import Table

MAX_OWN_VALUES = 12  # a measurement or date with more values is banded
MAX_MONTHS, MAX_GROUPS = 60, 1_000


class Segments(NamedTuple):
    column: str
    codes: Ints  # positions in `names`, whose last is None, for missing values
    names: list[Any]


def segments_of(
    table: Any, by: Any, weights: Floats, blueprint: Blueprint, codebook: Codebook, job: str = "by"
) -> Segments:
    """Dates go by month and measurements by quartile. Other whole numbers may be codes."""

    def completed(data: Dataset) -> Dataset:
        named = named_in([by], [*blueprint.derivation.step]) if isinstance(by, str) else ()
        return replace(data, derivation=blueprint.derivation).with_variables(named)

    data = Dataset.of(table, others={job: by}, completed=completed)
    column, kind = data.columns[job], data.table.schema[data.columns[job]]
    data = replace(data, table=Table(data.table.parts_for({column}), {column: kind}))
    factor, entry = data.factor(column), codebook[column]
    missing = Matcher(entry.missing or [])
    values = [
        v if label_text(v).strip() and missing.position(v) is None else None for v in factor.values
    ]
    known = [value for value in values if value is not None]
    groups: list[Any] = values
    if kind.kind is Kind.DATE and kind.unit == "date":
        days = np.full(len(values) + 1, np.nan)
        days[factor.codes] = data.numbers(column)
        groups = _periods([None if np.isnan(day) else day_of(day) for day in days[:-1]], job)
    elif kind.kind in (Kind.FLOAT, Kind.INTEGER) and len(known) > MAX_OWN_VALUES:
        measured = column in {c.name for c in blueprint.input_numbers} or entry.kind == "number"
        if measured or not all(float(value).is_integer() for value in known):
            totals = np.bincount(factor.codes + 1, weights, len(values) + 1)[1:]
            groups = _quartiles(values, totals, dict(entry.special or {}))
    elif (
        kind.kind is Kind.STRING
        and (len(known) > MAX_OWN_VALUES or job == "period")
        and (moments := dates_of_texts(known))
    ):
        by_text: dict[Any, Any] = dict(zip(known, moments, strict=True))
        groups = _periods([*map(by_text.get, values)], job)
    keys = [None if group is None else label_key(label_text(group)) for group in groups]
    names = {key: group for key, group in zip(keys[::-1], groups[::-1], strict=True) if key}
    if len(names) > MAX_GROUPS:
        raise KararError(
            "{column!r} has {values} different values, too many for {option}. Group them first.",
            option=option(job),
            column=column,
            values=len(names),
        )
    ranks = {label_key(label_text(level)): k for k, level in enumerate(kind.order or ())}
    if kind.kind in (Kind.FLOAT, Kind.INTEGER):
        ranks = dict(zip(keys, values, strict=True))  # type: ignore[arg-type]
    elif not ranks and job == "period":
        ranks = {key: period_order(label_text(name)) for key, name in names.items()}  # type: ignore[misc]
    ordered = sorted(names, key=lambda key: (ranks.get(key, 0), natural_key(key)))
    positions: dict[str | None, int] = {key: k for k, key in enumerate(ordered)}
    lookup = np.array([positions.get(key, len(names)) for key in [*keys, None]])
    return Segments(column, lookup[factor.codes], [*(names[key] for key in ordered), None])


def _periods(days: list[Any], job: str) -> list[str | None]:
    """Days if there are few; else months, or years."""
    months = MAX_GROUPS if job == "period" else MAX_MONTHS
    known = {day.isoformat()[:10] for day in days if day}
    stand_for_months = job == "period" and len({day[:7] for day in known}) == len(known)
    for letters, most in (
        (10, -1 if stand_for_months else MAX_OWN_VALUES),
        (7, months),
        (4, MAX_GROUPS),
    ):
        periods = [day and day.isoformat()[:letters] for day in days]
        if len({*periods} - {None}) <= most:
            break
    return periods


def _quartiles(values: list[Any], totals: Floats, special: dict[Any, str]) -> list[str | None]:
    """Each value's band, named by its least and greatest value. Special codes stay apart."""
    numbers = np.array([np.nan if v is None or v in special else v for v in values], float)
    bands = weighted_quantiles(numbers, totals, np.array([0.25, 0.5, 0.75])).searchsorted(numbers)
    names = {}
    for band in np.unique(bands[~np.isnan(numbers)]):
        low, high = (number(end(numbers[bands == band])) for end in (np.nanmin, np.nanmax))
        names[band] = low if low == high else interval(low, high)
    return [
        None if value is None else special.get(value) or names.get(band, label_text(value))
        for value, band in zip(values, bands, strict=True)
    ]
