"""What the page asks for each column."""

import math
from dataclasses import dataclass, field
from datetime import date, timedelta
from typing import Any, Literal

import numpy as np

from karar.columns.codebook import missing_numbers
from karar.columns.labels import label_key, label_text
from karar.columns.units import CURRENCIES, DATE, FRACTION, MEASURES, PERCENT, unit_key
from karar.encoding.columns import Category, Number, Span
from karar.encoding.derivation import Derivation
from karar.messages import say
from karar.messages.units import unit_word
from karar.messages.wording import number, with_decimal_mark
from karar.records.baseline import SAMPLE_ROWS
from karar.records.record import Record

_RANGE_DIGITS = 3

Kind = Literal["number", "percent", "date", "choice"]  # a percent is typed as 10 and held as 0.1
_KINDS: dict[str | None, Kind] = {FRACTION: "percent", DATE: "date"}


@dataclass(frozen=True)
class Field:
    column: str
    label: str
    kind: Kind
    unit: str = ""
    signs: list[str] = field(default_factory=list)  # the unit's spellings, which may be typed
    options: list[tuple[float, str]] = field(default_factory=list)  # choices, or special codes
    unlisted: int | None = None  # the choice for a level that training did not have
    missing: list[float] = field(default_factory=list)  # codes for a missing value
    bounds: tuple[float, float] | None = None
    hint: str = ""
    is_required: bool = False
    is_money: bool = False  # in thousands, so that 12.500 is twelve thousand in any language


def field_for(record: Record[Any], column: str) -> Field:
    blueprint = record.blueprint
    label, entry = blueprint.label(column), blueprint.raw_codebook[column]
    feature = next((each for each in blueprint.inputs if each.name == column), Number(column))
    feature = blueprint.derivation.source.get(column, feature)
    if isinstance(feature, Category):
        unlisted = feature.unseen_code
        options = [*_raw_levels(feature, blueprint.derivation), (unlisted, say("(not listed)"))]
        return Field(column, label, "choice", options=options, unlisted=unlisted)
    assert isinstance(feature, Number)
    is_input = feature in blueprint.input_numbers and column not in blueprint.derivation.step
    if is_input and not (entry.unit or feature.special) and _is_zero_or_one(record, feature):
        return Field(column, label, "choice", options=[(0, "0"), (1, "1")])
    kind = _KINDS.get(entry.unit, "number")
    unit = {"percent": PERCENT, "date": ""}.get(kind, unit_word(entry.unit or ""))
    own = unit_key(entry.unit or "")
    signs = {unit, *(sign for sign, name in (CURRENCIES | MEASURES).items() if name == own)}
    bounds = feature.span and _rounded_outward(feature.span)
    low, high = (_shown(bound, kind) for bound in bounds or (0, 0))
    return Field(
        column,
        label,
        kind,
        unit=unit,
        signs=sorted(filter(None, signs), key=lambda sign: (-len(sign), sign)),
        options=[(code, _code(code, (entry.special or {}).get(code))) for code in feature.special],
        missing=[*filter(math.isfinite, missing_numbers(entry.missing))],
        bounds=bounds,
        hint=say("Training range: {low} to {high}", low=low, high=high) if bounds else "",
        is_required=column == blueprint.offset,
        is_money=own in CURRENCIES and bounds is not None and bounds[1] >= 1000,
    )


def _is_zero_or_one(record: Record[Any], feature: Number) -> bool:
    """A model keeps no list of values, but only in such a column is the mean the share of ones."""
    if (span := feature.span) is None or (span.low, span.high) != (0, 1):
        return False
    j, deciles = record.blueprint.input_numbers.index(feature), record.baseline.numbers
    edges, present = deciles.edges[j], deciles.shares[j, :-1]
    if not np.allclose(edges, edges.round()):
        return False
    is_sampled = record.rows > SAMPLE_ROWS or record.weight != record.rows
    sampling_error = is_sampled * math.sqrt(span.mean * (1 - span.mean) / SAMPLE_ROWS)
    excess = present[1:][edges >= 0].sum() - span.mean * present.sum()
    return bool(abs(excess) <= 4 * sampling_error + 1e-9)


def _raw_levels(category: Category, derivation: Derivation) -> list[tuple[float, str]]:
    """A code is shown with the label that a recode gives it."""
    step, own = (
        derivation.step.get(category.name),
        len(category.levels) - derivation.aliases.get(category.name, 0),
    )
    labels = {category.code(old): new for old, new in ((step and step.recode) or {}).items()}
    return [
        (k, f"{labels[int(k)]} ({level})" if level.isdecimal() and labels.get(int(k)) else level)
        for k, level in _levels(category)
        if k < own
    ]


def _levels(category: Category) -> list[tuple[float, str]]:
    def order(level: tuple[float, str]) -> tuple[int, str]:
        """9 comes before 10."""
        return len(level[1]) if level[1].isdecimal() else 0, label_key(level[1])

    levels: list[tuple[float, str]] = list(enumerate(category.levels))
    if set(category.levels) <= {"true", "false"}:
        levels = [(k, say("Yes") if level == "true" else say("No")) for k, level in levels]
    return levels if category.ordered else sorted(levels, key=order)


def _code(code: float, meaning: str | None) -> str:
    text = with_decimal_mark(label_text(code))
    return f"{meaning} ({text})" if meaning else say("{code} (special code)", code=text)


def _rounded_outward(span: Span) -> tuple[float, float]:
    """An extreme with all its decimals would be one person's own value."""
    width = span.high - span.low or abs(span.high) or 1
    places = max(_RANGE_DIGITS - 1 - math.floor(math.log10(width)), 0)
    low, high, step = round(span.low, places), round(span.high, places), 10.0**-places
    return round(low - step * (low > span.low), places), round(
        high + step * (high < span.high), places
    )


def _shown(value: float, kind: str) -> str:
    if kind == "date":
        return (date(1970, 1, 1) + timedelta(round(value))).isoformat()
    return number(100 * value if kind == "percent" else value, ",.12g")
