"""Explanations as documents, for a terminal or a page."""

from typing import Any

import polars as pl

from karar.columns.labels import label_text
from karar.encoding.blueprint import Blueprint
from karar.messages import say
from karar.messages.document import Document, Facts, Grid, Prose, Section
from karar.messages.wording import number, separator, with_decimal_mark
from karar.models.evidence import lines_of
from karar.records.record import Record


def importance_summary(blueprint: Blueprint, ranking: pl.DataFrame, rows: int) -> Document:
    header = [say("Column"), say("Importance"), say("Share")]
    cells = [
        [blueprint.label(c), number(size, ".3f"), number(share, ".1%")]
        for c, size, share in ranking.rows()
    ]
    meaning = say(
        "Importance is the mean size of a column's evidence, in log-odds, over {rows} rows.",
        rows=rows,
    )
    return Document(say("Columns by importance"), [Grid("", header, cells), Prose("", [meaning])])


def row_summary(
    record: Record[Any], row: int, decision: dict[str, Any], lines: pl.DataFrame
) -> Document:
    """From one row of `decide`, and its lines of `explain` without the column `row`."""
    facts = [(say("Prediction"), str(next(iter(decision.values()))))]
    for name, p in decision.items():
        if name.startswith("p_"):
            facts.append((say("Probability of {label!r}", label=name[2:]), number(p, ".4f")))
    facts += [(say("Score"), number(decision["score"], "d"))] if "score" in decision else []
    facts += [(say("Grade"), str(decision["grade"]))] if "grade" in decision else []
    sections = _evidence(record, lines) if "evidence" in lines.columns else [_as_it_is(lines)]
    return Document(say("Row {row:d}", row=row), [Facts("", facts), *sections])


def _evidence(record: Record[Any], lines: pl.DataFrame) -> list[Section]:
    figures = {"evidence": (say("Evidence"), "+.3f"), "points": (say("Points"), "d")}
    figures = {name: shown for name, shown in figures.items() if name in lines.columns}

    def cells(column: str, value: str, line: dict[str, Any]) -> list[str]:
        return [column, value, *(number(line[name], spec) for name, (_, spec) in figures.items())]

    labelled = {category.name for category in record.blueprint.input_categories}
    is_label = {
        line.name: [column in labelled for column in line.columns]
        for line in lines_of(record.blueprint, record.model.ledger.shapes)
    }

    base, *others = lines.to_dicts()
    others.sort(key=lambda line: -abs(line["evidence"]))
    rows = [
        cells(say("Base (the average row)"), "", base),
        *(
            cells(
                record.blueprint.label(line["column"]),
                _shown(line["value"], is_label[line["column"]]),
                line,
            )
            for line in others
        ),
        cells(say("Total"), "", {name: lines[name].sum() for name in figures}),
    ]
    header = [say("Column"), say("Value"), *(title for title, _ in figures.values())]
    return [Grid("", header, rows, left=2), Prose("", [_meaning(record, lines)])]


def _shown(value: str | None, is_label: list[bool]) -> str:
    """A line's value, or an interaction's values, with its numbers in the reader's language."""
    if value is None:
        return say("missing")
    pieces = value.split(", ") if len(is_label) > 1 else [value]
    if len(pieces) != len(is_label):  # a label holds a comma, and labels stay as they are
        return value
    pieces = [
        piece if label else with_decimal_mark(piece)
        for piece, label in zip(pieces, is_label, strict=True)
    ]
    return separator(pieces).join(pieces)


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

    titles = {
        "neighbor": say("Neighbour"),
        "label": say("Class"),
        "class": say("Class"),
        "cluster": say("Cluster"),
        "vote": say("Vote"),
        "prior": say("Prior"),
        "distance": say("Distance"),
        "log_density": say("Log density"),
        "probability": say("Probability"),
    }
    return Grid(
        "", [titles[name] for name in lines.columns], [[*map(cell, row)] for row in lines.rows()]
    )
