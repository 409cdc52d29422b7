"""Frames to a workbook in which text stays text and identifiers keep every digit."""

import errno
import io
import math
import tempfile
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from decimal import Decimal
from pathlib import Path

import polars as pl
import xlsxwriter
from xlsxwriter.exceptions import FileCreateError
from xlsxwriter.format import Format
from xlsxwriter.worksheet import Worksheet

from karar.messages import KararError

MAX_ROWS = 1_048_575  # below the header
MAX_COLUMNS = 16_384
MAX_CHARACTERS = 32_767
_LARGEST_EXACT = 10**15 - 1  # Excel keeps 15 digits.
_CELLS_IN_MEMORY = 500_000  # More wait in a temporary file.


def write_xlsx(frames: Iterable[pl.DataFrame], path: Path) -> None:
    """A table alone on one sheet. xlsxturbo has no object for each cell, and so is the quicker."""
    from xlsxturbo import df_to_xlsx

    kept: list[pl.DataFrame] = []
    for frame in frames:
        _check_fits(frame, sum(map(len, kept)))
        kept.append(frame)
    table = pl.concat(kept, how="vertical_relaxed")
    widths = [19 if c.dtype == pl.Datetime else min(max(len(c.name) + 2, 12), 40) for c in table]
    # A format's column is named by a pattern, in which * matches anything.
    clocks = [c.name for c in table if c.dtype == pl.Time and "*" not in c.name]
    days = [table[name].to_physical() / 86_400e9 for name in clocks]
    try:
        df_to_xlsx(
            pl.DataFrame([*map(_as_excel_holds, table.with_columns(days))]),
            zipped := io.BytesIO(),
            freeze_panes=True,
            column_widths=dict(enumerate(widths)),
            column_formats={name: {"num_format": "hh:mm:ss"} for name in clocks},
            constant_memory=table.height * table.width > _CELLS_IN_MEMORY or _has_markup(table),
            compression_level=2,
        )
    except BaseException as error:  # Rust panics if its temporary file cannot grow.
        if type(error).__name__ != "PanicException":
            raise
        raise OSError(errno.ENOSPC, f"{tempfile.gettempdir()}: {error}") from None
    path.write_bytes(zipped.getbuffer())


def _has_markup(table: pl.DataFrame) -> bool:
    """Only in constant memory is text such as `<r>x</r>` not passed on as raw XML."""
    texts = [pl.Series(table.columns), *table.select(pl.selectors.string(include_categorical=True))]
    return any(values.cast(pl.String).str.starts_with("<r>").any() for values in texts)


def _as_excel_holds(values: pl.Series) -> pl.Series:
    if not values.dtype.is_numeric():
        return values
    sizes = values.cast(pl.Float64).abs()
    beyond = sizes.is_infinite() if values.dtype.is_float() else sizes > _LARGEST_EXACT
    if not beyond.any():
        return values
    cells = [str(x) if is_text else x for x, is_text in zip(values, beyond, strict=True)]
    return pl.Series(values.name, cells, pl.Object)


@contextmanager
def workbook(path: Path) -> Iterator[xlsxwriter.Workbook]:
    """For sheets that are laid out cell by cell."""
    options = {"tmpdir": path.parent, "use_zip64": True}
    # In memory, since a zip file that fails on a full disk prints a traceback as it is dropped.
    zipped = io.BytesIO()
    try:
        with xlsxwriter.Workbook(zipped, options) as book:
            yield book
    except FileCreateError as error:
        cause = error.args[0]
        traceback.clear_frames(cause.__traceback__)  # Drops the zip file while its buffer is open.
        raise cause from None
    path.write_bytes(zipped.getbuffer())


def _check_fits(frame: pl.DataFrame, written: int) -> None:
    if written + frame.height > MAX_ROWS or frame.width > MAX_COLUMNS:
        raise KararError(
            "An Excel sheet holds at most {rows} rows and {columns} columns, and this table has "
            "more. Write to a .csv or .parquet file.",
            rows=MAX_ROWS,
            columns=MAX_COLUMNS,
        )
    for values in frame.select(pl.selectors.string(include_categorical=True)):
        if (values.cast(pl.String).str.len_chars() > MAX_CHARACTERS).any():
            raise KararError(
                "An Excel cell holds at most {limit} characters, and one in {column!r} has more. "
                "Write to a .csv or .parquet file.",
                column=values.name,
                limit=MAX_CHARACTERS,
            )


def write_cell(sheet: Worksheet, i: int, j: int, value: object, look: Format | None = None) -> None:
    match value:
        case str() if value.startswith("<r>") and value.endswith("</r>"):
            # `write_string` would pass such text on as raw XML.
            sheet.write_rich_string(i, j, value[0], value[1], value[2:], *[look] * bool(look))
        case str():
            sheet.write_string(i, j, value, look)
        case bool():
            sheet.write_boolean(i, j, value, look)
        case float() if math.isnan(value):
            pass
        case float() if math.isfinite(value):
            sheet.write_number(i, j, value, look)
        case int() | Decimal() if -_LARGEST_EXACT <= value <= _LARGEST_EXACT:
            sheet.write_number(i, j, value, look)
        case _:
            sheet.write_string(i, j, str(value), look)
