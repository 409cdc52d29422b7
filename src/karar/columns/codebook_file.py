"""A codebook as a worksheet with a row for each column, for people to edit."""

import csv
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from karar.columns.entry_cells import (
    CHOSEN,
    WEIGHT,
    cell_text,
    cell_value,
    in_every_language,
    word_key,
)
from karar.columns.labels import label_text, match_column
from karar.disk.atomic import PathLike, replacing
from karar.messages import KararError, language, say
from karar.messages.codebook import NotACodebookFile
from karar.messages.wording import LANGUAGES, number

if TYPE_CHECKING:  # Importing Excel's libraries would slow every fit's start.
    from karar.disk.edited_workbook import Cell

Entries = Mapping[str, Mapping[str, Any]]  # the fields of an `Entry`, by column

# A hidden copy of the special codes. It tells a code that the user struck out from one that the
# table never had. Workbooks of version 1 lack it.
_WRITTEN = "written"


def _headings() -> dict[str, tuple[str, str]]:
    """Each field's heading, and the help that Excel shows beside it."""
    return {
        "column": (say("Column"), ""),
        "label": (say("Label"), say("The name that tables, plots and reasons show.")),
        "kind": (say("Kind"), ""),
        "unit": (say("Unit"), say("The unit of the numbers, such as months, TL or %.")),
        "missing": (say("Missing codes"), say("Cells that stand for a missing value: UNK; 999")),
        "special": (
            say("Special codes"),
            say("Numbers that are not quantities: -1 = Never called; -9"),
        ),
        "order": (say("Order"), say("The levels from lowest to highest: low; medium; high")),
        "reference": (say("Reference level"), say("The level that others are compared with.")),
        "event": (say("Event"), say("The class of interest, if this column is the target.")),
        "reason": (say("Reason text"), say("Replaces karar's own sentence in reason codes.")),
        "reason_code": (say("Reason code"), say("Columns that share a code count as one reason.")),
        "real": (say("Real values"), say("Numbers that only look like codes or slips: 99; 3500")),
        "below_limit": (say("Below a limit"), say("What a result such as <0.4 counts as.")),
        "levels": (say("Levels"), say("Levels that have no ranks, in the order to list them.")),
        "subject": (say("Subject"), say("Whether rows with one value are of one person or case.")),
        "formula": (say("Formula"), say("Computes a new column: weight / (height / 100)^2")),
        "recode": (say("Recode"), say("What some values become: 1 = Male; 2 = Female")),
        "indeterminate": (say("Indeterminate"), say("Outcomes that are neither good nor bad.")),
        _WRITTEN: (say("Special codes as written"), ""),
    }


def _bin_headings() -> dict[str, tuple[str, str]]:
    """Of the second sheet, which has a row for each bin with a reason of its own."""
    main = _headings()
    advice = say("A level, a special code, (missing), or a range: x < 26, 26 <= x < 35, x >= 35")
    return {
        "column": main["column"],
        "bin": (say("Bin"), advice),
        "code": main["reason_code"],
        "text": main["reason"],
    }


def write_entries(path: PathLike, entries: Entries, weight: str | None) -> None:
    from karar.disk.xlsx import workbook

    if not str(path).lower().endswith(".xlsx"):
        raise NotACodebookFile(path=str(path))
    columns = [
        {
            **entry,
            "column": name,
            "kind": WEIGHT if name == weight else entry["kind"],
            _WRITTEN: entry["special"] and cell_text("special", entry["special"]),
        }
        for name, entry in entries.items()
    ]
    bins = [
        {"column": name, "bin": where, "code": reason.code, "text": reason.text}
        for name, entry in entries.items()
        for where, reason in (entry.get("bin_reasons") or {}).items()
    ]
    with replacing(path) as draft, workbook(draft) as book:
        _write_sheet(book, say("Codebook"), _headings(), columns)
        _write_sheet(book, say("Reasons by bin"), _bin_headings(), bins)


def _write_sheet(
    book: Any, title: str, headings: Mapping[str, tuple[str, str]], rows: list[dict[str, Any]]
) -> None:
    from karar.disk.xlsx import write_cell

    sheet = book.add_worksheet(title)
    sheet.freeze_panes(1, 1)
    # As text, or Excel would make a date of 1-2 and a formula of -1 = Never called.
    sheet.set_column(
        0, len(headings.keys() - {_WRITTEN}) - 1, 24, book.add_format({"num_format": "@"})
    )
    sheet.set_row(0, None, book.add_format({"bold": True, "bottom": 1}))
    for j, (field, (heading, advice)) in enumerate(headings.items()):
        write_cell(sheet, 0, j, heading)
        rule: dict[str, Any] = {"validate": "any", "input_message": advice}
        if field in CHOSEN:
            rule |= {"validate": "list", "source": list(CHOSEN[field]().values())}
        if field == _WRITTEN:
            sheet.set_column(j, j, None, None, {"hidden": True})
        if advice or field in CHOSEN:
            sheet.data_validation(1, j, max(len(rows), 1), j, rule)
    for i, row in enumerate(rows, 1):
        for j, field in enumerate(headings):
            if (value := row.get(field)) or value is False:
                write_cell(sheet, i, j, cell_text(field, value))


def read_entries(path: PathLike) -> tuple[Entries, str | None] | None:
    """The entries and the weight column; or None if the file is not a codebook."""
    if not str(path).lower().endswith(".xlsx"):
        return None
    from karar.disk.edited_workbook import edited_sheets

    sheets = edited_sheets(path)
    rows = next(sheets)
    header = _header(rows, _headings)
    if not {"column", "kind", "special"} <= set(header):
        return None
    entries: dict[str, dict[str, Any]] = {}
    weight, group_mark = None, _group_mark(rows[0]) if _WRITTEN in header else None
    for row in rows[1:]:
        cells = _filled(header, row)
        entry = {field: _value(field, cell, group_mark) for field, cell in cells.items()}
        if (name := entry.pop("column", None)) in entries:
            raise _bad_cell("column", cells["column"])
        if name:
            if entry.get("kind") == WEIGHT:
                weight, entry["kind"] = name, "unused"
            if _WRITTEN in header:
                _deny_struck_codes(entry)
            elif entry.get("kind") == "number":  # Version 1 lists all the codes that there are.
                entry["real"] = "all"
            entries[name] = entry
    for rows in sheets:
        _add_bin_reasons(entries, rows)
    return entries, weight


def _filled(header: list[str | None], row: "list[Cell]") -> "dict[str, Cell]":
    from karar.disk.edited_workbook import refuse_errors

    cells = {field: cell for field, cell in zip(header, row, strict=True) if field}
    refuse_errors(cells.values())
    return {field: cell for field, cell in cells.items() if _text(cell)}


def _text(cell: "Cell") -> str:
    return label_text(cell.value).strip()


def _value(field: str, cell: "Cell", group_mark: str | None) -> Any:
    """A cell that is stored as a number has a point, in any language."""
    mark = group_mark if isinstance(cell.value, str) else None
    try:
        return cell_value("special" if field == _WRITTEN else field, _text(cell), mark)
    except (KeyError, ValueError, csv.Error):
        raise _bad_cell(field, cell) from None


def _group_mark(headings: "list[Cell]") -> str | None:
    """That of the language in which the sheet was written."""
    for code in LANGUAGES:
        with language(code):
            if _headings()["special"][0] in map(_text, headings):
                return number(1000)[1]
    return None


def _deny_struck_codes(entry: dict[str, Any]) -> None:
    struck = [code for code in entry.pop(_WRITTEN, {}) if code not in entry.get("special", {})]
    if struck and entry.get("real") != "all":
        entry["real"] = [*entry.get("real", ()), *struck]


def _add_bin_reasons(entries: dict[str, dict[str, Any]], rows: "list[list[Cell]]") -> None:
    """Any other sheet is left alone."""
    header = _header(rows, _bin_headings)
    if not ({"column", "bin"} <= set(header) and {"code", "text"} & set(header)):
        return
    for row in rows[1:]:
        cells = {field: _text(cell) for field, cell in _filled(header, row).items()}
        name, where = match_column(cells.pop("column", ""), entries), cells.pop("bin", "")
        if not cells:
            continue
        if name is None or not where or where in entries[name].setdefault("bin_reasons", {}):
            raise KararError(
                "Row {row:d} of the sheet {sheet!r} in {path!r} needs a column of the first "
                "sheet, and a bin that no row above it has.",
                row=row[0].row + 1,
                sheet=row[0].sheet,
                path=row[0].path,
            )
        entries[name]["bin_reasons"][where] = cells


def _bad_cell(field: str, cell: "Cell") -> KararError:
    from xlsxwriter.utility import xl_rowcol_to_cell

    advice = say("Each column may have one row.") if field == "column" else _headings()[field][1]
    if field in CHOSEN:
        advice = say("Choose from {words!r}.", words=list(CHOSEN[field]().values()))
    return KararError(
        "Cell {cell} of {path!r} cannot be {value!r}. {advice}",
        path=cell.path,
        cell=xl_rowcol_to_cell(cell.row, cell.column),
        value=_text(cell),
        advice=advice,
    )


def _header(
    rows: "list[list[Cell]]", headings: Callable[[], Mapping[str, tuple[str, str]]]
) -> list[str | None]:
    """The field under each heading."""
    fields = in_every_language(lambda: {field: pair[0] for field, pair in headings().items()})
    return [fields.get(word_key(_text(cell))) for cell in (rows[0] if rows else ())]
