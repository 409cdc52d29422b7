"""CSV and TSV files to cells."""

import codecs
import csv
import io
import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import chardet
import polars as pl

from karar.messages.tables import TooManyCells, UnclosedQuote, WrongEncoding
from karar.tables import layout
from karar.tables.form import Cells, Form, Settings
from karar.tables.sources import Source

# With the Western, Greek or Cyrillic code pages listed too, short Turkish files are misread.
_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1254"]
_SEPARATORS = ",;\t|"
_BLOCK = 1 << 16
_SAMPLE_LINES = 40


@dataclass(frozen=True)
class Layout:
    """All that is needed to parse the rows below the header."""

    form: Form
    encoding: str
    separator: str
    header: list[str]
    names: list[str]
    skipped_lines: int


def read_delimited(source: Source, settings: Settings) -> Cells:
    encoding = codecs.lookup(settings.encoding or _detect_encoding(source)).name
    try:
        found = find_layout(source, encoding, settings)
        cells = _parse(source, found)
    except UnicodeError as error:
        raise WrongEncoding(path=source.name, encoding=encoding) from error
    return Cells(layout.body(cells, found.header), found.form)


def find_layout(source: Source, encoding: str, settings: Settings) -> Layout:
    with _open_text(source, encoding) as text:
        lines = list(itertools.islice(text, (settings.header_row or 0) + _SAMPLE_LINES))
        separator = settings.separator or _detect_separator(lines[-_SAMPLE_LINES:])
        records = _records(itertools.chain(lines, text), separator, source.name)
        head = list(itertools.islice(records, (settings.header_row or 0) + layout.HEAD_ROWS))
    rows = [row for _, row in head]
    at = layout.find_header(rows, source.name, settings.header_row)
    width = max(map(len, rows[at:]))
    header = layout.numbered_names(width) if at is None else rows[at]
    for line, row in head[at:]:
        _check_width(row, len(header), line, source.name, separator)
    form = Form(source.name, "csv", encoding, separator, header_row=None if at is None else at + 1)
    skipped = 0 if at is None else head[at][0]
    return Layout(form, encoding, separator, header, layout.column_names(header, width), skipped)


def _detect_encoding(source: Source) -> str:
    """Only letters beyond ASCII tell encodings apart, and the first may come late in the file."""
    with source.open() as stream:
        first = stream.read(_BLOCK)
        blocks = itertools.chain([first], iter(lambda: stream.read(_BLOCK), b""))
        telling = next((block for block in blocks if not block.isascii()), b"")
        sample = (first if telling is not first else b"") + telling + stream.read(_BLOCK)
    found = chardet.detect(sample, include_encodings=_ENCODINGS, no_match_encoding="cp1254")
    return "utf-8" if found["encoding"] in (None, "ascii") else str(found["encoding"])


def _detect_separator(lines: list[str]) -> str:
    sample = "".join(lines)[:_BLOCK]
    present = [separator for separator in _SEPARATORS if separator in sample]
    if len(present) < 2:
        return present[0] if present else ","
    import clevercsv  # It takes a third of a second.

    dialect = clevercsv.Detector().detect(sample, delimiters=present)
    return (dialect and dialect.delimiter) or max(present, key=sample.count)


def _open_text(source: Source, encoding: str) -> IO[str]:
    return io.TextIOWrapper(source.open(), "utf-8-sig" if encoding == "utf-8" else encoding)


def _records(lines: Iterator[str], separator: str, path: str) -> Iterator[tuple[int, list[str]]]:
    """Each row, with the number of the line that it ends on."""
    # A quote left open swallows the rest of the file, and this last line with it.
    ended = "\0"
    reader = csv.reader(
        itertools.chain(lines, [ended]), delimiter=separator, skipinitialspace=separator != " "
    )
    line = 0
    try:
        for row in reader:
            if row == [ended]:
                return
            if row and row[-1].endswith(ended):
                raise csv.Error
            yield (line := reader.line_num), row
    except csv.Error:
        raise UnclosedQuote(path=path, line=line + 1) from None


def _check_width(row: list[str], width: int, line: int, path: str, separator: str) -> None:
    if any(cell.strip() for cell in row[width:]):
        raise TooManyCells(path=path, line=line, cells=len(row), columns=width, separator=separator)


def _parse(source: Source, found: Layout) -> pl.DataFrame:
    try:
        cells = pl.read_csv(
            _as_utf8(source, found.encoding),
            has_header=False,
            separator=found.separator,
            skip_lines=found.skipped_lines,
            schema=dict.fromkeys(found.names, pl.String),
            missing_columns="insert",
            raise_if_empty=False,
            glob=False,
        )
    except pl.exceptions.PolarsError:
        return _parse_by_line(source, found)
    beyond = cells[:, len(found.header) :]
    if any((extra.str.strip_chars() != "").any() for extra in beyond):
        return _parse_by_line(source, found)
    return cells


def _as_utf8(source: Source, encoding: str) -> Path | bytes:
    with source.open() as stream:
        start = stream.read(_BLOCK)
    if encoding.startswith("utf-8") and b"\r" not in start.replace(b"\r\n", b"")[:-1]:
        return source.whole()
    with _open_text(source, encoding) as text:
        return b"".join(block.encode() for block in iter(lambda: text.read(_BLOCK), ""))


def _parse_by_line(source: Source, found: Layout) -> pl.DataFrame:
    """Polars names no line when it refuses a file, and it refuses the bare quote of `5" disk`."""
    width, rows = len(found.names), []
    with _open_text(source, found.encoding) as text:
        for line, row in _records(iter(text), found.separator, source.name):
            if line > found.skipped_lines:
                _check_width(row, len(found.header), line, source.name, found.separator)
                rows.append([cell or None for cell in row[:width]] + [None] * (width - len(row)))
    return pl.DataFrame(rows, dict.fromkeys(found.names, pl.String), orient="row")
