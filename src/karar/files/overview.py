"""Each column's kind, missing values and levels, as a model will see them."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
import polars as pl

from karar.columns.codebook import Entry
from karar.columns.level_order import as_listed
from karar.columns.units import DATE, DAYS, FRACTION
from karar.files.form import Role
from karar.frames.adapters import as_factor, as_numbers
from karar.frames.answers import ticks
from karar.messages import say
from karar.messages.document import Grid
from karar.messages.wording import number

ColumnKind = Literal[
    "number", "category", "ordered", "answers", "text", "identifier", "date", "unused", "empty"
]

_LEVELS_SHOWN = 5
_LEVEL_WIDTH = 24
_HISTOGRAM_STEPS = 16


@dataclass(frozen=True)
class ColumnOverview:
    name: str
    kind: ColumnKind
    missing: int
    distinct: int
    low: Any = None
    high: Any = None
    levels: dict[str, int] = field(default_factory=dict)
    label: str | None = None
    unit: str | None = None
    special: list[float] = field(default_factory=list)
    histogram: list[int] = field(default_factory=list)  # in equal steps from `low` to `high`


def overview(values: pl.Series, role: Role, entry: Entry) -> ColumnOverview:
    filled = values.drop_nulls()
    filled = filled.drop_nans() if filled.dtype.is_float() else filled
    kind, special = _kind(filled, role, entry), list(entry.special or ())
    tally = filled.rename("level").value_counts() if kind in ("category", "ordered") else None
    counts = (len(values) - len(filled), _distinct(filled) if tally is None else len(tally))
    found = ColumnOverview(values.name, kind, *counts, label=entry.label)
    if kind in ("number", "date"):
        filled = filled.filter(~filled.cast(pl.Float64).is_in(special)) if special else filled
        found = replace(
            found, low=filled.min(), high=filled.max(), unit=entry.unit, special=special
        )
        return replace(found, histogram=_histogram(filled, min(found.distinct, _HISTOGRAM_STEPS)))
    if kind == "answers":
        lists = as_factor(filled)
        return replace(
            found, levels={a: int(ticks(lists, a, entry).sum()) for a in entry.levels or ()}
        )
    if tally is None:
        return found
    tally = tally.sort("level")
    if kind == "category":
        tally = tally.sort("count", descending=True, maintain_order=True)
    levels = dict(tally.cast({"level": pl.String}).iter_rows())
    order = as_listed(list(levels), entry.levels) or levels
    return replace(found, levels={level: levels[level] for level in order})


def kind_words() -> dict[str, str]:
    return {
        "number": say("number"),
        "category": say("category"),
        "ordered": say("ordered category"),
        "answers": say("tick boxes"),
        "text": say("free text"),
        "identifier": say("identifier (not used)"),
        "date": say("date (not used)"),
        "unused": say("not used"),
        "empty": say("empty (not used)"),
    }


def columns_section(columns: list[ColumnOverview]) -> Grid:
    kinds = kind_words()
    header = [say("Column"), say("Kind"), say("Values"), say("Distinct"), say("Missing")]
    rows = [
        [c.name, kinds[c.kind], values_text(c), number(c.distinct), number(c.missing)]
        for c in columns
    ]
    if not any(column.label for column in columns):
        return Grid(say("Columns"), header, rows, left=3)
    rows = [[row[0], c.label or "", *row[1:]] for c, row in zip(columns, rows, strict=True)]
    return Grid(say("Columns"), [header[0], say("Label"), *header[1:]], rows, left=4)


def _distinct(filled: pl.Series) -> int:
    """Floats sort faster than they hash."""
    if not filled.dtype.is_float() or filled.is_empty():
        return filled.n_unique()
    x = np.sort(filled.to_numpy())
    return 1 + int(np.count_nonzero(x[1:] != x[:-1]))


def _histogram(values: pl.Series, steps: int) -> list[int]:
    if not (values.dtype.is_numeric() or values.dtype.is_temporal()) or values.is_empty():
        return []
    x = as_numbers(values, values.name)
    low, span = x.min(), np.ptp(x) or 1.0
    if not np.isfinite(span):
        return []
    places = np.minimum(((x - low) * (steps / span)).astype(np.intp), steps - 1)
    return np.bincount(places, minlength=steps).tolist()


def _kind(filled: pl.Series, role: Role, entry: Entry) -> ColumnKind:
    if role is Role.CARRIED or filled.dtype.is_nested() or filled.dtype == pl.Binary:
        return "unused"
    if filled.is_empty():
        return "empty"
    if entry.kind in (None, "unused"):
        return "identifier" if role is Role.FOUND and not filled.dtype.is_float() else "unused"
    return "ordered" if entry.kind == "category" and entry.order else entry.kind or "unused"


def values_text(column: ColumnOverview) -> str:
    if column.low is not None:
        span = say("{least} to {greatest}", least=column.low, greatest=column.high)
        span += f" {column.unit}" if column.unit not in (None, DATE, DAYS, FRACTION) else ""
        if not column.special:
            return span
        return say("{span}; special codes {codes}", span=span, codes=column.special)
    shown = [
        level if len(level) <= _LEVEL_WIDTH else level[: _LEVEL_WIDTH - 1] + "…"
        for level in list(column.levels)[:_LEVELS_SHOWN]
    ]
    while len(shown) > 2 and sum(map(len, shown)) > 1.5 * _LEVEL_WIDTH:
        shown.pop()
    more = ["…"] if len(column.levels) > len(shown) else []
    return (" < " if column.kind == "ordered" else ", ").join(shown + more)
