"""A study's variables and rows."""

from contextlib import suppress
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Any

import polars as pl

from karar.analyses.kinds.inspect import Inspect
from karar.analyses.parts.training_table import TrainingTable, training_table
from karar.app.orders import WorkOrder
from karar.app.shown import ShownRows, ShownTable, ShownVariable
from karar.app.work.performing import analysis_of, questions_among, result_of
from karar.columns.codebook import Entry
from karar.columns.inferred_type import FEW_VALUES
from karar.columns.labels import label_text, match_column, natural_key
from karar.encoding.classes import learn_target
from karar.encoding.columns import Category
from karar.files.form import Role
from karar.files.overview import ColumnOverview, kind_words, overview, values_text
from karar.formulas.mentions import named_columns
from karar.messages import KararError, Question, recording
from karar.messages.wording import current_language, with_decimal_mark
from karar.passes.inspection import inferred_codebook

PREVIEW_ROWS = 8
MAX_LISTED_LEVELS, MAX_CELL_LETTERS, MAX_BARS = 200, 200, 16


def _read(order: WorkOrder) -> TrainingTable:
    analysis = analysis_of(order)
    assert isinstance(analysis, Inspect)
    with recording():
        return training_table(analysis, analysis)


def variables(order: WorkOrder) -> ShownTable:
    result, read = result_of(order), _read(order)
    found = result.results()
    [form] = replace(read.form, path=Path(read.form.path).name).sections()
    notes = [*read.table.reading.notes, *result.findings.questions]
    return ShownTable(
        found["rows"],
        [_variable(column, read) for column in found["columns"]],
        questions_among(notes),
        [note.worded() for note in dict.fromkeys(notes) if not isinstance(note, Question)],
        form.html(),
    )


def _variable(column: ColumnOverview, read: TrainingTable) -> ShownVariable:
    name, reading = column.name, read.table.reading
    drawn = _as_if_used(column, read.whole[name])
    counts = drawn.histogram or list(drawn.levels.values())[:MAX_BARS]
    levels = list(column.levels)
    if not levels and column.kind in ("number", "unused") and column.distinct <= FEW_VALUES:
        levels = sorted(map(label_text, read.whole[name].drop_nulls().unique()), key=natural_key)
    raw, related = levels, set[str]()
    if derivation := reading.derivation:
        related = derivation.ahead(derivation.behind([name])) if name in reading.made else set()
        related |= derivation.ahead([name])
        source, step = derivation.source.get(name), derivation.step.get(name)
        if step and isinstance(source, Category):
            raw = source.levels[: len(source.levels) - derivation.aliases.get(name, 0)]
        elif step and step.recode:
            kept = (level for level in levels if level not in step.recode.values())
            raw = sorted({*step.recode, *kept}, key=natural_key)
    return ShownVariable(
        name,
        column.label or name,
        column.kind,
        kind_words()[column.kind],
        values_text(drawn),
        column.missing,
        [count / (max(counts) or 1) for count in counts],
        levels[:MAX_LISTED_LEVELS],
        raw if len(raw) <= MAX_LISTED_LEVELS else [],
        sorted(related - {name}),
        _usual_event(read.whole[name], column.levels, reading.declared[name])
        if len(levels) == 2
        else None,
        read.whole[name].dtype.is_numeric() and bool((read.whole[name][:10_000] % 1 == 0).all()),
    )


def _as_if_used(column: ColumnOverview, values: pl.Series) -> ColumnOverview:
    """So that the user can see what is being left out."""
    if column.kind not in ("unused", "identifier"):
        return column
    if values.dtype.is_numeric():
        return overview(values, Role.FOUND, Entry(kind="number"))
    has_levels = values.dtype in (pl.String, pl.Categorical, pl.Enum) and column.distinct <= 1000
    return overview(values, Role.FOUND, Entry(kind="category")) if has_levels else column


def _usual_event(values: pl.Series, levels: dict[str, int], entry: Entry) -> str | None:
    counts: dict[Any, int] = levels
    if not levels or values.dtype.is_numeric() or values.dtype == pl.Boolean:
        counts = dict(values.drop_nulls().rename("level").value_counts().iter_rows())
    with recording(), suppress(KararError):
        target = learn_target(values.name, counts, entry=entry)
        return None if target.event is None else target.names[target.event]
    return None


def rows(order: WorkOrder, row: int, column: int, height: int, width: int) -> ShownRows:
    whole = _read(order).whole
    page = whole[row : row + height, column : column + width]
    return ShownRows(whole.height, whole.width, *_cells(page))


def preview(order: WorkOrder, text: str, name: str | None) -> ShownRows:
    """The columns that a formula or a condition reads, beside the variable `name`."""
    read = _read(order)
    whole, name = read.whole, name and match_column(name, read.whole.columns)
    names = [*(n for n in named_columns([text], whole.columns) if n != name), *filter(None, [name])]
    page = pl.DataFrame([whole[n][:PREVIEW_ROWS] for n in names[-PREVIEW_ROWS:]])
    about = (
        n
        for n in read.table.reading.notes
        if vars(n).get("column") in (name, text) or (not name and hasattr(n, "conditions"))
    )
    variable, counts = None, []
    if name:
        with recording():
            book, _ = inferred_codebook(whole[[name]])
        found = overview(whole[name], read.roles[name], book[name])
        variable, counts = _variable(found, read), list(found.levels.items())[:MAX_BARS]
    return ShownRows(
        whole.height, whole.width, *_cells(page), [n.worded() for n in about], variable, counts
    )


def _cells(page: pl.DataFrame) -> tuple[list[str], list[bool], list[list[str]]]:
    is_number = [dtype.is_numeric() for dtype in page.dtypes]
    return page.columns, is_number, [[*map(_text, row)] for row in page.iter_rows()]


def _text(cell: Any) -> str:
    if cell is None or cell != cell:
        return ""
    if isinstance(cell, float):
        return with_decimal_mark(f"{round(cell, 4):.15g}" if abs(cell) >= 0.1 else f"{cell:.4g}")
    if type(cell) is date and current_language() == "tr":
        return f"{cell:%d.%m.%Y}"
    return str(cell) if isinstance(cell, date) else label_text(cell)[:MAX_CELL_LETTERS]
