"""The variables and the rows, and what the user says of them."""

import csv
import json
import time
from typing import Any

import msgspec
from starlette.responses import Response

from karar.analyses.parts.tables import TableOptions
from karar.app import edits
from karar.app.controls import Control, FormContext, Pick, control
from karar.app.shown import ShownRows, ShownVariable
from karar.app.visit import Visit
from karar.columns.codebook import as_codebook
from karar.columns.entry_cells import CHOSEN, LISTS, WEIGHT, cell_text, cell_value
from karar.columns.labels import match_column
from karar.messages import KararError, say
from karar.messages.wording import number
from karar.options.fields import Topic
from karar.options.text_forms import as_list

PAGE_ROWS, PAGE_COLUMNS, PAGE_VARIABLES = 50, 40, 200
_MOMENT = 0.2  # seconds, in which a small file's variables follow its rows


def variables(visit: Visit) -> Response:
    if "data" not in visit.study:
        return visit.page("no_data.html")
    glimpse = _glimpse(visit)
    table, book = visit.table.value, edits.codebook_of(visit.study)
    chosen = table and table[visit.query.get("column", "")]
    shared = {"kind": "inspect"} | {
        k: v for k, v in visit.study.items() if k in TableOptions.parameters()
    }
    reading = (one for one in TableOptions.parameters().values() if one.group is Topic.READING)
    wanted = visit.query.get("find", "").casefold()
    found = [
        v for v in (table.variables if table else ()) if wanted in f"{v.name} {v.label}".casefold()
    ]
    return visit.page(
        "variables.html",
        listed=found[:PAGE_VARIABLES],
        unlisted=max(len(found) - PAGE_VARIABLES, 0),
        chosen=chosen,
        entry_controls=_entry_controls(chosen, stated_entry(visit.study, chosen.name))
        if chosen
        else None,
        book=book,
        glimpse=glimpse,
        stated=lambda name: stated_entry(visit.study, name),
        conditions=as_list(visit.study.get("where", [])),
        reading=[control(one, shared, FormContext()) for one in reading],
    )


def _glimpse(visit: Visit) -> ShownRows | None:
    """A large file's first rows, while its variables are being summed up."""
    table = visit.table
    if not table.is_first or table.job is None or table.job.ended.is_set():
        return None
    shown = visit.ask("rows", {"kind": "inspect"}, "tables:rows", 0, 0, PAGE_ROWS, PAGE_COLUMNS)
    if shown.is_first and shown.status == "done":
        table.deadline = time.monotonic() + _MOMENT
    return shown.value


def entry_name(study: edits.Contents, column: str) -> str:
    """A study may spell a column's name in its own way."""
    return match_column(column, edits.codebook_of(study)) or column


def stated_entry(study: edits.Contents, column: str) -> dict[str, Any]:
    return edits.codebook_of(study).get(entry_name(study, column), {})


def _entry_controls(
    variable: ShownVariable, stated: dict[str, Any]
) -> tuple[list[Control], list[Control]]:
    """The usual ones, and the rest."""
    entry, auto = as_codebook({variable.name: stated})[variable.name], Pick("", say("Automatic"))

    def typed(key: str, label: str, help: str = "") -> Control:
        value = getattr(entry, key)
        return Control(
            key,
            label,
            "text",
            [cell_text(key, value)] if value else [],
            help=help,
            is_set=bool(value),
        )

    def picked(key: str, label: str, words: dict[Any, str], first: Pick = auto) -> Control:
        value, picks = (
            getattr(entry, key),
            [Pick(str(k).lower() if isinstance(k, bool) else k, w) for k, w in words.items()],
        )
        shown = str(value).lower() if isinstance(value, bool) else value or ""
        return Control(key, label, "select", [shown], [first, *picks], is_set=value is not None)

    kinds = {kind: word for kind, word in CHOSEN["kind"]().items() if kind != WEIGHT}
    found = Pick("", f"{auto.label}: {variable.kind_word}" if entry.kind is None else auto.label)
    levels, is_number = {level: level for level in variable.levels}, variable.kind == "number"
    usual = [
        typed("label", say("Label"), say("The name that tables, plots and reasons show.")),
        picked("kind", say("Kind"), kinds, found),
    ]
    usual.append(
        typed(
            "missing",
            say("Missing codes"),
            say("Cells that stand for a missing value, such as 999; UNK"),
        )
    )
    if is_number:
        usual.append(
            typed("unit", say("Unit"), say("The unit of the numbers, such as months, TL or %."))
        )
    elif levels:
        usual.append(picked("reference", say("Reference level"), levels))
        ranks = [Pick(level, level) for level in dict.fromkeys([*(entry.order or ()), *levels])]
        usual.append(Control("order", say("Order"), "ranks", entry.order or (), ranks))
    rest = [picked("event", say("Event"), levels)] if levels else []
    if levels:
        advice = say("Outcomes that are neither good nor bad.")
        rest.append(typed("indeterminate", say("Indeterminate"), advice))
    if is_number:
        rest.append(
            typed(
                "special",
                say("Special codes"),
                say("Numbers that are not quantities: -1 = Never called; -9"),
            )
        )
        rest.append(
            typed(
                "real",
                say("Real values"),
                say("Numbers that only look like codes or slips: 99; 3500"),
            )
        )
        rest.append(picked("below_limit", say("Below a limit"), CHOSEN["below_limit"]()))
    rest.append(
        picked("subject", say("Rows with one value are of one person"), CHOSEN["subject"]())
    )
    rest.append(
        typed("reason", say("Reason text"), say("Replaces karar's own sentence in reason codes."))
    )
    rest.append(typed("reason_code", say("Reason code")))
    return usual, rest


def set_entry(visit: Visit) -> Response:
    column, key, texts = visit.form["column"], visit.form["field"], visit.form.getlist("value")
    value: Any = texts if key == "order" else texts[0].strip()
    if value and key != "order" and key in (*LISTS, *CHOSEN):
        try:
            value = cell_value(key, value, number(1000)[1])
        except (KeyError, ValueError, csv.Error):
            raise KararError("karar cannot read this. See the example below it.") from None
    value = None if value in ("", []) else msgspec.to_builtins(value, str_keys=True)
    as_codebook({column: {key: value}})
    visit.folder.change(
        lambda study: edits.set_entry(study, entry_name(study, column), **{key: value})
    )
    return visit.back()


def forget(visit: Visit) -> Response:
    """A condition, or all that the study says of a column."""
    form = visit.form

    def edit(study: edits.Contents) -> None:
        if "condition" in form:
            kept = [
                text
                for text in as_list(study.get("where", []))
                if text.split() != form["condition"].split()
            ]
            edits.set_option(study, None, "where", kept or None)
        else:
            edits.forget_column(study, entry_name(study, form["column"]))

    visit.folder.change(edit)
    return visit.back()


def answer(visit: Visit) -> Response:
    choice = json.loads(visit.form["choice"])
    visit.folder.change(lambda study: edits.answer(study, visit.form.get("name"), choice))
    return visit.back()


def rows(visit: Visit) -> Response:
    if "data" not in visit.study:
        return visit.page("no_data.html")
    row, column = (max(int(visit.query.get(key, 0)), 0) for key in ("row", "column"))
    page = visit.ask(
        "rows", {"kind": "inspect"}, "tables:rows", row, column, PAGE_ROWS, PAGE_COLUMNS
    )
    return visit.page(
        "rows.html", shown=page, row=row, column=column, height=PAGE_ROWS, width=PAGE_COLUMNS
    )
