"""Each column's kind, gaps and levels, as a model will see them."""

from dataclasses import dataclass, field
from typing import Any, Literal

import polars as pl

from karar.messages import say
from karar.messages.document import Grid
from karar.messages.wording import number
from karar.tables.form import Role
from karar.tables.identifiers import is_identifier

ColumnKind = Literal[
    "number", "category", "ordered", "text", "identifier", "date", "unused", "empty"
]

_LEVELS_SHOWN = 5
_LEVEL_WIDTH = 24


@dataclass(frozen=True)
class ColumnOverview:
    name: str
    kind: ColumnKind
    missing: int
    distinct: int
    low: Any = None
    high: Any = None
    levels: dict[str, int] = field(default_factory=dict)


def overview(values: pl.Series, role: Role) -> ColumnOverview:
    filled = values.drop_nulls()
    filled = filled.drop_nans() if filled.dtype.is_float() else filled
    counts = (len(values) - len(filled), filled.n_unique())
    kind = _kind(filled, role)
    if kind in ("number", "date"):
        return ColumnOverview(values.name, kind, *counts, filled.min(), filled.max())
    if kind not in ("category", "ordered"):
        return ColumnOverview(values.name, kind, *counts)
    tally = filled.rename("level").value_counts().sort("level")
    if kind == "category":
        tally = tally.sort("count", descending=True, maintain_order=True)
    levels = dict(tally.cast({"level": pl.String}).iter_rows())
    return ColumnOverview(values.name, kind, *counts, levels=levels)


def columns_section(columns: list[ColumnOverview]) -> Grid:
    kinds = {
        "number": say("number"),
        "category": say("category"),
        "ordered": say("ordered category"),
        "text": say("free text"),
        "identifier": say("identifier (not used)"),
        "date": say("date (not used)"),
        "unused": say("not used"),
        "empty": say("empty (not used)"),
    }
    header = [say("Column"), say("Kind"), say("Values"), say("Distinct"), say("Missing")]
    rows = [
        [c.name, kinds[c.kind], _values(c), number(c.distinct), number(c.missing)] for c in columns
    ]
    return Grid(say("Columns"), header, rows, left=3)


def _kind(filled: pl.Series, role: Role) -> ColumnKind:
    dtype = filled.dtype
    if role is Role.CARRIED or dtype.is_nested() or dtype == pl.Binary:
        return "unused"
    if filled.is_empty():
        return "empty"
    if role is Role.TEXT:
        return "text"
    if dtype.is_temporal():
        return "date"
    if dtype.is_integer() or dtype == pl.String:
        span: Any = (filled.min(), filled.max()) if dtype.is_integer() else None
        if is_identifier(
            filled.name, rows=len(filled), distinct=filled.n_unique(), integer_range=span
        ):
            return "identifier"
    if dtype.is_numeric():
        return "number"
    return "ordered" if dtype == pl.Enum else "category"


def _values(column: ColumnOverview) -> str:
    if column.low is not None:
        return say("{least} to {greatest}", least=column.low, greatest=column.high)
    shown = [
        level if len(level) <= _LEVEL_WIDTH else level[: _LEVEL_WIDTH - 1] + "…"
        for level in list(column.levels)[:_LEVELS_SHOWN]
    ]
    while len(shown) > 2 and sum(map(len, shown)) > 1.5 * _LEVEL_WIDTH:
        shown.pop()
    more = ["…"] if len(column.levels) > len(shown) else []
    return (" < " if column.kind == "ordered" else ", ").join(shown + more)
