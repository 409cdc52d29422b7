"""A card as the table that a committee reads."""

import textwrap
from collections.abc import Iterator
from itertools import groupby, zip_longest
from operator import itemgetter
from typing import Any

import polars as pl

from karar.columns.labels import label_text
from karar.encoding.blueprint import Blueprint
from karar.encoding.columns import Category
from karar.encoding.derived import Bins
from karar.explanations.frames import BASE
from karar.messages import say
from karar.messages.document import Grid
from karar.messages.wording import number, with_decimal_mark
from karar.models.scorecard.card import Card
from karar.models.scorecard.characteristic import Characteristic
from karar.options.vocabulary import UnseenRule
from karar.records.record import Record

_SCHEMA = {
    "column": pl.String,
    "bin": pl.String,
    "points": pl.Int64,
    "rows": pl.Float64,
    "events": pl.Float64,
    "event_rate": pl.Float64,
    "woe": pl.Float64,
    "information_value": pl.Float64,
    "low": pl.Float64,
    "high": pl.Float64,
    "special_code": pl.Float64,
    "label": pl.String,
    "event": pl.String,
}
BIN_WIDTH, LABEL_WIDTH = 40, 30
LEVELS_IN_A_CELL = 200  # a spreadsheet's cell holds 32,767 characters


def card_table(record: Record[Card]) -> pl.DataFrame:
    card = record.model
    others, events = card.characteristics[0].counts.sum(axis=1)
    lines = [{"column": BASE, "points": card.base_points, **_counted(others, events)}]
    for characteristic in card.characteristics:
        lines += _bin_lines(record, characteristic)
    lines.append({"column": say("(any column)"), **_rule_line(record.blueprint.unseen)})
    return pl.DataFrame([line | {"event": event_name(record)} for line in lines], _SCHEMA)


def translated(table: pl.DataFrame) -> pl.DataFrame:
    """The card's table in the reader's language."""
    header = [*_header(), say("IV"), say("Lower bound"), say("Upper bound")]
    header += [say("Special code"), say("Variable label"), say("Event class")]
    header.insert(table.columns.index("events"), say("Events"))
    worded = table.clone().replace_column(0, table["column"].clone().scatter(0, say("(base)")))
    return worded.rename(dict(zip(table.columns, header, strict=True)))


def information_table(record: Record[Card]) -> pl.DataFrame:
    blueprint, columns, lines = record.blueprint, record.model.characteristics, []
    coefficients = {blueprint.categories[c.category].name: c.coefficient for c in columns}
    if screening := record.model.screening:
        blueprint, columns = screening.blueprint, [column.bins for column in screening.columns]
    for found in columns:
        name = blueprint.categories[found.category].name
        figures = (found.information_value, coefficients.get(name, 0) + 0.0)
        lines.append((name, *figures, blueprint.codebook[name].label, event_name(record)))
    lines.sort(key=lambda line: (-line[1], line[0]))
    schema = {"column": str, "information_value": float, "coef": float, "label": str, "event": str}
    return pl.DataFrame(lines, schema, orient="row")


def points_grid(record: Record[Card], wrapped: bool = True) -> Grid:
    """A terminal needs long names and lists `wrapped`. A page wraps them itself."""
    title = say("Points (event: {event!r})", event=event_name(record))
    return Grid(title, _header(), [*_printed(card_table(record), wrapped)], left=2)


def event_name(record: Record[Card]) -> str:
    assert record.target is not None
    return record.target.names[record.target.event or 0]


def _header() -> list[str]:
    return [say("Column"), say("Bin"), say("Points"), say("Rows"), say("Event rate"), say("WoE")]


def bin_names(blueprint: Blueprint, found: Characteristic) -> list[str]:
    return [", ".join(parts) for parts in _bin_parts(blueprint, found)]


def _bin_parts(blueprint: Blueprint, found: Characteristic) -> Iterator[list[str]]:
    """Each bin's levels, or else its one name. A merged bin names the one that it joins."""
    parts, joined = [*_own_parts(blueprint, found)], dict(found.joined)
    for b, own in enumerate(parts):
        if b in joined:
            yield [say("{bin}, merged with {other}", bin=own[0], other=parts[joined[b]][0])]
        else:
            yield own


def _own_parts(blueprint: Blueprint, found: Characteristic) -> Iterator[list[str]]:
    feature = blueprint.categories[found.category]
    meanings = blueprint.codebook[feature.name].special or {}
    for b, codes in enumerate(found.bins):
        bounds = bin_bounds(feature, b)
        if codes == [feature.missing_code]:
            yield [say("(missing)")]
        elif (code := bounds.get("special_code")) is not None:
            yield [_special(code, meanings.get(code))]
        elif isinstance(feature, Category):
            levels = [_level(feature.levels[code]) for code in codes]
            yield levels if feature.ordered else sorted(levels)
        else:
            yield [_interval(bounds["low"], bounds["high"])]


def bin_bounds(feature: object, b: int) -> dict[str, float | None]:
    """A number's `low` and `high`, or its `special_code`."""
    if not isinstance(feature, Bins) or b == feature.missing_code:
        return {}
    if b > len(feature.cuts):
        return {"special_code": feature.special[b - len(feature.cuts) - 1]}
    return dict(zip(("low", "high"), [None, *feature.cuts, None][b : b + 2], strict=True))


def bin_figures(found: Characteristic, b: int) -> dict[str, Any]:
    woe = None if b in found.thin else float(found.woe[b])
    return {
        **_counted(*found.counts[:, b]),
        "woe": woe,
        "information_value": found.information_values[b],
    }


def _bin_lines(record: Record[Card], found: Characteristic) -> Iterator[dict[str, Any]]:
    blueprint = record.blueprint
    feature = blueprint.categories[found.category]
    points = record.model.code_points[blueprint.code_range(found.category)]
    for b, parts in enumerate(_bin_parts(blueprint, found)):
        line: dict[str, Any] = {
            "column": feature.name,
            "label": blueprint.codebook[feature.name].label,
        }
        line |= {"points": int(points[found.bins[b][0]]), **bin_bounds(feature, b)}
        for start in range(0, len(parts), LEVELS_IN_A_CELL):
            listed = ", ".join(parts[start : start + LEVELS_IN_A_CELL])
            yield {**line, **({} if start else bin_figures(found, b)), "bin": listed}


def _rule_line(rule: UnseenRule | None) -> dict[str, Any]:
    if rule == "worst":
        return {"bin": say("(not listed: the column's lowest points)")}
    return (
        {"bin": say("(not listed: refer)")}
        if rule == "refer"
        else {"bin": say("(not listed)"), "points": 0}
    )


def _counted(others: float, events: float) -> dict[str, Any]:
    rows = others + events
    return {"rows": rows, "events": events, "event_rate": events / rows if rows else None}


def _interval(low: float | None, high: float | None) -> str:
    """Cut points keep every digit, since a rounded one would put some rows in another bin."""
    first, last = (with_decimal_mark(label_text(cut)) for cut in (low, high))
    if low is None:
        return say("(any number)") if high is None else f"x < {last}"
    return f"x ≥ {first}" if high is None else f"{first} ≤ x < {last}"


def _special(code: float, label: str | None) -> str:
    text = with_decimal_mark(label_text(code))
    return f"{label} ({text})" if label else say("{code} (special code)", code=text)


def _level(level: str) -> str:
    """Quoted where it could be taken for two levels, or for the bin of missing values."""
    return f'"{level}"' if "," in level or level.startswith("(") else level


def _printed(table: pl.DataFrame, wrapped: bool) -> Iterator[list[str]]:
    """A variable label runs down beside its column's bins."""
    for (name, label), lines in groupby(table.iter_rows(named=True), itemgetter("column", "label")):
        names = [say("(base)") if name == BASE else label or name]
        names = textwrap.wrap(label, LABEL_WIDTH) or names if label and wrapped else names
        rows = [cells for line in lines for cells in _printed_bin(line, wrapped)]
        for piece, cells in zip_longest(names, rows):
            yield [piece or "", *(cells or [""] * len(rows[0]))]


def _printed_bin(line: dict[str, Any], wrapped: bool) -> list[list[str]]:
    specs = {"points": "d", "rows": "", "event_rate": ".1%", "woe": "+.3f"}
    line = line | {"rows": line["rows"] and round(line["rows"], 6)}  # a sum of inferred shares
    figures = ["" if line[k] is None else number(line[k], spec) for k, spec in specs.items()]
    first, *others = _wrapped(line["bin"] or "") if wrapped else [line["bin"] or ""]
    return [[first, *figures], *([piece, *[""] * len(figures)] for piece in others)]


def _wrapped(levels: str) -> list[str]:
    """Lines break between levels, never inside one or inside an interval."""
    first, *others = levels.split(", ")
    lines = [first]
    for level in others:
        if len(lines[-1]) + len(level) + 2 < BIN_WIDTH:
            lines[-1] += f", {level}"
        else:
            lines[-1:] = [f"{lines[-1]},", f"  {level}"]
    return lines
