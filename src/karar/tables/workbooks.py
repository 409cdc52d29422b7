"""xlsx, xls and ods workbooks to cells."""

import re
from typing import Literal

import fastexcel
import polars as pl

from karar.messages import note
from karar.messages.tables import EmptyFile, SheetChosen, UnknownSheet
from karar.tables import layout
from karar.tables.batches import Batches
from karar.tables.body import body, without_repeats
from karar.tables.files import InputFile, reading_errors
from karar.tables.form import Cells, Form, Overrides
from karar.tables.labels import match_column
from karar.tables.numerals import RAISED_POINT
from karar.tables.stored import as_level_text


def read_workbook(file: InputFile, overrides: Overrides) -> Cells:
    with reading_errors(file.name, fastexcel.FastExcelError), file.open() as stream:
        # From bytes the format is told by content; from a path, by an extension that may lie.
        book = fastexcel.read_excel(stream.read())
        sheet = _choose_sheet(book, overrides.sheet, file.name)
        page = _page(book, sheet)
    rows = page.head((overrides.header_row or 0) + layout.HEAD_ROWS).rows()
    at = layout.find_header(rows, file.name, overrides.header_row)
    header = layout.numbered_names(page.width) if at is None else _as_shown(rows[at])
    page.columns = layout.column_names(header, page.width)
    header_row = None if at is None else at + 1
    cells = body(Batches.of(without_repeats(page.slice(header_row or 0), header)), header)
    form = Form(file.name, "excel", header_row=header_row, sheet=sheet)
    return Cells(cells, form)


def _choose_sheet(book: fastexcel.ExcelReader, wanted: str | int | None, path: str) -> str:
    """The sheet asked for by name or number, or else the first that shows a table."""
    names = book.sheet_names
    if wanted is not None:
        by_number = {str(number): name for number, name in enumerate(names, 1)}
        by_name = match_column(wanted, names) if isinstance(wanted, str) else None
        if (found := by_name or by_number.get(str(wanted))) is None:
            raise UnknownSheet(path=path, sheet=str(wanted), sheets=names)
        return found
    if len(names) == 1:
        return names[0]
    sheets = (book.load_sheet(name, header_row=None, dtypes="string") for name in names)
    shown = [s for s in sheets if s.visible == "visible" and s.height and s.width]
    if not shown:
        raise EmptyFile(path=path)
    chosen = next((s for s in shown if s.width > 1 and s.height > 1), shown[0]).name
    if others := [sheet.name for sheet in shown if sheet.name != chosen]:
        note(SheetChosen(sheet=chosen, others=others))
    return chosen


def _page(book: fastexcel.ExcelReader, sheet: str) -> pl.DataFrame:
    """Every cell as text, with true numbers in full and marked by the raised point.

    fastexcel rounds numbers to nine decimals as strings, and as floats it also parses the text
    `1.169`. Only as booleans does it leave all text null, which tells the two apart.
    """

    def load(dtype: Literal["string", "float", "boolean"]) -> pl.DataFrame:
        return book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes=dtype).to_polars()

    columns = []
    for text, number, stored in zip(load("string"), load("float"), load("boolean"), strict=True):
        is_number = stored.is_not_null() & ~text.is_in(["true", "false"])
        in_full = as_level_text(pl.lit(number), pl.Float64()).str.replace(
            ".", RAISED_POINT, literal=True
        )
        dated = pl.lit(text).str.replace("^([0-9]{4}-[0-9]{2}-[0-9]{2}) 00:00:00$", "$1")
        dated = dated.str.replace("^1899-12-31 ([0-9:.]+)$", "$1")  # A time alone falls on day 0.
        columns.append(pl.when(is_number).then(in_full).otherwise(dated).alias(text.name))
    return pl.select(columns)


def _as_shown(header: layout.Row) -> list[str]:
    return [re.sub(f"(?<=[0-9]){RAISED_POINT}(?=[0-9])", ".", cell or "") for cell in header]
