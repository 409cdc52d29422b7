"""One case, typed into a form and scored."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from karar.analyses.kinds.explain import explained_row
from karar.app.orders import WorkOrder
from karar.app.shown import ShownCase
from karar.app.work.performing import remark_of, result_of
from karar.app.work.results import shown_section
from karar.columns.units import PERCENT
from karar.encoding.columns import Category
from karar.frames.adapters import frame_of_records
from karar.messages import KararError, recording
from karar.messages.wording import typed_number
from karar.report.calculator.fields import Field, field_for

UNKNOWN = "?"


def case(order: WorkOrder, typed: Mapping[str, str]) -> ShownCase:
    """There is no result until each field is filled in, or marked as unknown."""
    model = result_of(order).model
    blueprint = model.fitted.blueprint
    if blueprint.texts:
        raise KararError("This model reads free text, so score its cases from a file.")
    names = blueprint.derivation.raw_columns(blueprint.required_columns)
    fields = [field_for(model.fitted, name) for name in names]
    shown = [*map(asdict, fields)]
    if not all(typed.get(name) for name in names):
        return ShownCase(shown, [])
    columns = {column.name: column for column in blueprint.inputs} | blueprint.derivation.source
    try:
        row = {f.column: _cell(f, columns.get(f.column), typed[f.column]) for f in fields}
        with recording() as notes:
            document = explained_row(model, frame_of_records([row]), 1).document()
    except KararError as error:
        return ShownCase(shown, [], remark_of(error))
    return ShownCase(shown, [*map(shown_section, document.with_notes(notes).sections)])


def _cell(field: Field, column: Any, text: str) -> Any:
    if text.strip() == UNKNOWN:
        return None
    if isinstance(column, Category):
        levels = [*column.levels, None, dict(field.options).get(column.unseen_code)]
        return levels[int(float(text))]
    if field.kind == "date":
        return text
    try:
        is_percent = field.kind == "percent" or field.unit == PERCENT
        return typed_number(text.strip("% " if is_percent else " ")) / (
            100 if field.kind == "percent" else 1
        )
    except ValueError:
        raise KararError(
            "{column!r} needs a number, not {value!r}.", column=field.column, value=text
        ) from None
