"""xlsx, xls and ods workbooks to cells."""

import re
import zlib
from collections.abc import Collection, Iterable, Sequence
from datetime import date, datetime, time, timedelta
from functools import partial
from io import BytesIO
from typing import Any
from xml.etree.ElementTree import ParseError
from xml.parsers.expat import ExpatError
from zipfile import BadZipFile, ZipFile

import numpy as np
import polars as pl
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    MergedCellsNotSupported,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from karar.columns.labels import Picker, match_column, named_in
from karar.columns.numerals import RAISED_POINT
from karar.disk.inputs import InputFile, reading_errors
from karar.execution.batches import Batches
from karar.files.form import Cells, Form, Overrides
from karar.files.formats import ods
from karar.files.formats.percentages import Place, percentage_cells
from karar.files.layout.body import body, without_repeats
from karar.files.layout.header import HEAD_ROWS, column_names, filled
from karar.files.layout.second_header import find_heading
from karar.files.stored_types import as_level_text
from karar.formulas.mentions import named_columns
from karar.messages import KararError, note, recording
from karar.messages.formats import MergedCellsFilled
from karar.messages.tables import EmptyFile, SheetChosen

_ODS_DURATION = re.compile(r"(-?)PT([0-9]{1,9})H([0-9]{1,2})M([0-9]{1,2}(?:\.[0-9]+)?)S")
_DAY_ZERO = datetime(1899, 12, 31)
_NUMBERS = (float, int)
_DAMAGE = (CalamineError, ExpatError, ParseError, BadZipFile, zlib.error)


def read_workbook(
    file: InputFile, overrides: Overrides, may_be_float: Picker, named: Collection[str]
) -> Cells:
    with reading_errors(file.name, *_DAMAGE), file.open() as stream:
        # From bytes the format is told by content; from a path, by an extension that may lie.
        content = stream.read()
        book = CalamineWorkbook.from_filelike(BytesIO(content))
        merges = _may_have_merged_cells(content)
        sheet = _choose_sheet(book, merges, overrides, named, file.name)
        rows = sheet.to_python(skip_empty_area=False, empty_as_none=True)
        try:
            ranges = sheet.merged_cell_ranges if merges else []
        except MergedCellsNotSupported:
            ranges = ods.merged_ranges(content, sheet.name)
        percentages = percentage_cells(content, sheet.name)
    left = sheet.start[1] if sheet.start else 0
    head = _page(rows[: (overrides.header_row or 0) + HEAD_ROWS], left)
    heading = find_heading(head.rows(), file.name, overrides.header_row)
    header = [*map(_as_shown, heading.cells)]
    names = column_names(header, head.width)
    if percentages:
        used = {*may_be_float(names), *named_columns(overrides.conditions, names)}
        _write_as_shown(rows, percentages, {left + names.index(name) for name in used})
    if merged := _fill_merged(rows, ranges, heading.last_row, {left + j for j in filled(header)}):
        note(MergedCellsFilled(columns=[names[j - left] for j in sorted(merged)]))
    page = _page(rows[heading.last_row :], left) if rows[heading.last_row :] else head.clear()
    page.columns = names
    cells = body(Batches.of(without_repeats(page, header)), header)
    form = Form(file.name, "excel", header_row=heading.row or None, sheet=sheet.name)
    return Cells(cells, form, codebook=heading.codebook(names).of_columns(cells.columns))


def _choose_sheet(
    book: CalamineWorkbook, merges: bool, overrides: Overrides, named: Collection[str], path: str
) -> CalamineSheet:
    """The sheet asked for; or the only one with the `named` columns; or the first with a table."""
    names, load, wanted = book.sheet_names, partial(_sheet, book, merges), overrides.sheet
    if wanted is not None:
        by_number = {str(number): name for number, name in enumerate(names, 1)}
        by_name = match_column(wanted, names) if isinstance(wanted, str) else None
        if (found := by_name or by_number.get(str(wanted))) is None:
            raise KararError(
                "{path!r} has no sheet {sheet!r}. Choose from {sheets!r} with `sheet=`.",
                path=path,
                sheet=str(wanted),
                sheets=names,
            )
        return load(found)
    if len(names) == 1:
        return load(names[0])
    sheets = (
        load(about.name)
        for about in book.sheets_metadata
        if (about.typ, about.visible) == (SheetTypeEnum.WorkSheet, SheetVisibleEnum.Visible)
    )
    shown = [sheet for sheet in sheets if sheet.height and sheet.width]
    if not shown:
        raise EmptyFile(path=path)
    if named and len(shown) > 1:
        shown = [s for s in shown if _has_columns(s, named, overrides.header_row)] or shown
    chosen = next((s for s in shown if s.width > 1 and s.height > 1), shown[0])
    if others := [sheet.name for sheet in shown if sheet is not chosen]:
        note(SheetChosen(sheet=chosen.name, others=others))
    return chosen


def _has_columns(sheet: CalamineSheet, named: Collection[str], header_row: int | None) -> bool:
    rows = sheet.to_python(False, (header_row or 0) + HEAD_ROWS, empty_as_none=True)
    try:
        with recording():
            names = [*map(_as_shown, find_heading(_page(rows, 0).rows(), "", header_row).cells)]
    except KararError:
        return False
    return all(named_in([name], names) for name in named)


def _write_as_shown(rows: list[list[Any]], cells: Iterable[Place], columns: set[int]) -> None:
    """A spreadsheet stores a typed 7% as 0.07, but saves it to CSV as 7%."""
    for i, j in cells:
        if j in columns and i < len(rows) and j < len(rows[i]) and type(rows[i][j]) in _NUMBERS:
            rows[i][j] = f"{100 * rows[i][j]:.15g}%".replace(".", RAISED_POINT)


def _may_have_merged_cells(workbook: bytes) -> bool:
    """To list those of an xlsx sheet, calamine parses all of it a second time."""
    if not workbook.startswith(b"PK"):
        return True
    parts, tag = ZipFile(BytesIO(workbook)), b"mergeCell"
    if "xl/workbook.xml" not in parts.namelist():
        return True
    for name in parts.namelist():
        with parts.open(name) as part:
            tail = b""
            while chunk := part.read(2**20):
                if tag in tail + chunk:
                    return True
                tail = chunk[-len(tag) :]
    return False


def _sheet(book: CalamineWorkbook, merges: bool, name: str) -> CalamineSheet:
    try:
        return book.get_sheet_by_name(name, load_merged_cells=merges)
    except MergedCellsNotSupported:  # in ods
        return book.get_sheet_by_name(name, load_merged_cells=False)


def _fill_merged(
    rows: list[list[Any]], ranges: Sequence[ods.Range], first_row: int, named: Collection[int]
) -> set[int]:
    """Give a merged cell's value to the cells of data that it covers, and return their columns.

    A row that holds nothing else is a banner, or the lower half of a tall row, and stays as it is.
    """
    fills = []
    for (top, left), (bottom, right) in ranges:
        if not (first_row <= top < len(rows) and left < len(rows[top])):
            continue
        value, columns = rows[top][left], [j for j in range(left, right + 1) if j in named]
        for row in rows[top : bottom + 1] if value is not None else ():
            if any(cell is not None for cell in row[:left] + row[right + 1 :]):
                fills += [(row, j, value) for j in columns if row[j] is None]
    for row, j, value in fills:
        row[j] = value
    return {j for _, j, _ in fills}


def _page(rows: Sequence[Sequence[Any]], left: int) -> pl.DataFrame:
    """Every cell as text, with true numbers in full and marked by the raised point."""
    columns = []
    for j, cells in enumerate(np.array(rows, object).T[left:].tolist()):
        kinds = set(map(type, cells)) - {type(None)}
        if kinds.isdisjoint(_NUMBERS):
            columns.append(pl.lit(_texts(cells, kinds)).alias(str(j)))
            continue
        is_mixed = not kinds.issubset(_NUMBERS)
        numbers = [c if type(c) in _NUMBERS else None for c in cells] if is_mixed else cells
        in_full = as_level_text(pl.lit(pl.Series(numbers, dtype=pl.Float64)), pl.Float64())
        in_full = in_full.str.replace(".", RAISED_POINT, literal=True)
        if is_mixed:
            others = [None if type(cell) in _NUMBERS else cell for cell in cells]
            in_full = in_full.fill_null(pl.lit(_texts(others, kinds.difference(_NUMBERS))))
        columns.append(in_full.alias(str(j)))
    return pl.select(columns)


def _texts(others: Sequence[Any], kinds: set[type]) -> pl.Series:
    """Of cells that are no numbers."""
    if kinds - {str}:
        others = [_written(cell, among_times=time in kinds) for cell in others]
    texts = pl.Series(others, dtype=pl.String)
    if not texts.str.contains("^-?PT[0-9]").any():
        return texts
    return pl.Series([cell and _from_ods(cell) for cell in others], dtype=pl.String)


def _written(cell: Any, *, among_times: bool) -> str | None:
    match cell:
        case bool():
            return str(cell).lower()
        case timedelta():
            return _clock(cell)
        case date() if among_times and (cell.year, cell.month) == (1900, 1):
            # Without the format [h]:mm, Excel holds 26:30 as half past two on its first day.
            return _clock(datetime.fromisoformat(str(cell)) - _DAY_ZERO)
        case date() | time():
            return str(cell).removesuffix(" 00:00:00")
    return cell


def _from_ods(cell: str) -> str:
    """calamine leaves a duration that is no time of day as ods stores it: `PT26H30M00S`."""
    if not (parts := _ODS_DURATION.fullmatch(cell)):
        return cell
    span = timedelta(hours=int(parts[2]), minutes=int(parts[3]), seconds=float(parts[4]))
    return _clock(-span if parts[1] else span)


def _clock(span: timedelta) -> str:
    hours, rest = divmod(abs(span), timedelta(hours=1))
    return f"{'-' * (span < timedelta(0))}{hours:02}{str(rest).removeprefix('0')}"


def _as_shown(cell: str) -> str:
    return re.sub(f"(?<=[0-9]){RAISED_POINT}(?=[0-9])", ".", cell)
