"""Explanations as documents, for a terminal or a page."""

from typing import Any

import polars as pl

from karar.encoding.matching import label_text
from karar.export.record import Record
from karar.messages import say
from karar.messages.document import Document, Facts, Grid, Prose, Section
from karar.messages.wording import number
from karar.numerics.arrays import Floats


def importance_summary(ranking: pl.DataFrame, rows: int) -> Document:
    header = [say("Column"), say("Importance"), say("Share")]
    cells = [[c, number(size, ".3f"), number(share, ".1%")] for c, size, share in ranking.rows()]
    meaning = say(
        "Importance is the mean size of a column's evidence, in log-odds, over {rows} rows.",
        rows=rows,
    )
    return Document(say("Columns by importance"), [Grid("", header, cells), Prose("", [meaning])])


def row_summary(
    record: Record[Any], row: int, prediction: Any, proba: Floats, lines: pl.DataFrame
) -> Document:
    """`lines` are one row's of `explain`, without the column `row`."""
    facts = [(say("Prediction"), label_text(prediction))]
    if record.target is not None:
        for name, p in zip(record.target.names, proba, strict=True):
            facts.append((say("Probability of {label!r}", label=name), number(p, ".4f")))
    sections = _evidence(record, lines) if "evidence" in lines.columns else [_as_it_is(lines)]
    return Document(say("Row {row:d}", row=row), [Facts("", facts), *sections])


def _evidence(record: Record[Any], lines: pl.DataFrame) -> list[Section]:
    (_, _, base), *others = lines["column", "value", "evidence"].rows()
    cells = [[say("Base (the average row)"), "", number(base, "+.3f")]]
    for column, value, evidence in sorted(others, key=lambda line: -abs(line[2])):
        cells.append([column, say("missing") if value is None else value, number(evidence, "+.3f")])
    cells.append([say("Total"), "", number(float(lines["evidence"].sum()), "+.3f")])
    grid = Grid("", [say("Column"), say("Value"), say("Evidence")], cells, left=2)
    return [grid, Prose("", [_meaning(record, lines)])]


def _meaning(record: Record[Any], lines: pl.DataFrame) -> str:
    target = record.target
    assert target is not None
    if "against" in lines.columns:
        toward, against = map(label_text, lines["class", "against"].row(0))
    elif len(target.classes) == 2 and target.event is not None:
        toward, against = target.names[target.event], target.names[1 - target.event]
    else:
        highest = target.names[record.model.order[-1]]
        return say(
            "Positive evidence raises the odds of a higher class, up to {label!r}.", label=highest
        )
    return say(
        "The total is the log-odds of {toward!r} against {against!r}.",
        toward=toward,
        against=against,
    )


def _as_it_is(lines: pl.DataFrame) -> Grid:
    """Distances or neighbours."""

    def cell(value: object) -> str:
        return "" if value is None else number(value) if isinstance(value, float) else str(value)

    return Grid("", lines.columns, [[*map(cell, row)] for row in lines.rows()])
