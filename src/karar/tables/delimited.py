"""CSV and TSV files to cells."""

import codecs
import csv
import io
import itertools
import re
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import IO

import chardet
import polars as pl

from karar.messages.tables import (
    CutShort,
    TooManyCells,
    UnclosedQuote,
    UnknownFormat,
    WrongEncoding,
)
from karar.tables import layout
from karar.tables.batches import Batches
from karar.tables.body import body, without_repeats
from karar.tables.form import Cells, Form, Settings
from karar.tables.identifiers import named_like_code, named_like_identifier
from karar.tables.labels import match_column
from karar.tables.numerals import Digits
from karar.tables.sources import Source

# With the Western, Greek or Cyrillic code pages listed too, short Turkish files are misread.
_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1254"]
_SEPARATORS = ",;\t|"
_POINTED = re.compile(f"-?(?:{Digits.POINT.value})")
_PLAIN = re.compile(r"-?[0-9.]*(?:e[-+]?[0-9]+)?")
_BLOCK = 1 << 16
_BATCH_BLOCKS = 64
_SAMPLE_LINES = 40
_BY_LINE_CELLS = 1_000_000
# A quote that stays open for so many lines is a stray one, such as the inch sign of `5" disk`.
_LONGEST_CELL_LINES = 100_000


@dataclass(frozen=True)
class Layout:
    """All that is needed to parse the rows below the header."""

    form: Form
    encoding: str
    separator: str
    header: list[str]
    names: list[str]
    skipped_lines: int
    first_rows: list[list[str]]
    spaced_quotes: bool  # as in `1, "x"`, where Polars would keep the quotes

    def schema(self, floats: Collection[str] = ()) -> dict[str, type[pl.DataType]]:
        return {name: pl.Float64 if name in floats else pl.String for name in self.names}


class Refused(Exception):
    """Polars cannot read the rows in the way that was tried."""


class Parser:
    """Reads all rows into memory, in either of two ways."""

    def __init__(self, source: Source, found: Layout) -> None:
        self.source, self.found = source, found

    def quickly(self, floats: Collection[str]) -> Batches:
        source, found = self.source, self.found
        parse = partial(parse_text, found, floats)
        if found.encoding.startswith("utf-8") and not _has_bare_returns(source, found.encoding):
            return Batches.of(parse(source.whole(), found.skipped_lines))
        with ThreadPoolExecutor(1) as parser:  # One batch is parsed as the next is decoded.
            texts = utf8_batches(source, found, _BATCH_BLOCKS)
            return Batches.of(pl.concat(parser.map(parse, texts)))

    def by_line(self) -> Batches:
        return Batches.of(pl.concat(rows_by_line(self.source, self.found)))


def read_delimited(
    source: Source,
    settings: Settings,
    verbatim: Collection[str],
    parser: Callable[[Source, Layout], Parser] = Parser,
) -> Cells:
    """Cells as text; but columns of plain decimals not named in `verbatim` may come as floats."""
    found = find_layout(source, settings)
    floats = [] if settings.decimal == "," else _plain_decimals(found, verbatim)
    with _decoding(source, found.encoding):
        cells = _parsed(parser(source, found), floats)
    rows = body(cells, found.header)
    _check_last_row(source, found, cells, rows)
    has_floats = pl.Float64 in cells.blank.dtypes
    return Cells(rows, replace(found.form, decimal=".") if has_floats else found.form)


def _parsed(parser: Parser, floats: Collection[str]) -> Batches:
    attempts = [floats, ()] if floats else [floats]
    for as_floats in () if parser.found.spaced_quotes else attempts:
        with suppress(Refused):
            return parser.quickly(as_floats)
    return parser.by_line()


def _check_last_row(source: Source, found: Layout, cells: Batches, rows: Batches) -> None:
    """A short last row with no line break after it, below whole rows, is a copy that broke off."""
    width = len(found.header)
    if not rows.height or any(0 < len(row) < width for row in found.first_rows[:-1]):
        return
    last = cells.between(cells.height - 1, cells.height).collect()
    if last.item(0, width - 1) is not None:
        return
    if not last[rows.columns].equals(rows.between(rows.height - 1, rows.height).collect()):
        return  # It is a footer, or empty.
    with source.open() as stream:
        mark = stream.read(4)  # The byte-order mark, if there is one, says how to decode the end.
        stream.seek(max(4, (stream.seek(0, io.SEEK_END) - _BLOCK) // 4 * 4))
        text = (mark + stream.read()).decode(found.encoding, errors="replace")
    line = re.split("[\r\n]", text)[-1]
    count = len(next(csv.reader([line], delimiter=found.separator)))
    is_whole_line = line.count('"') % 2 == 0 and len(line) < _BLOCK / 8
    if is_whole_line and 0 < count < width:
        raise CutShort(path=source.name, cells=count, columns=width)


def find_layout(source: Source, settings: Settings) -> Layout:
    encoding = codecs.lookup(settings.encoding or _detect_encoding(source)).name
    with _decoding(source, encoding), _open_text(source, encoding) as text:
        lines = list(itertools.islice(text, (settings.header_row or 0) + _SAMPLE_LINES))
        if any("\0" in line for line in lines):  # No text has it; UTF-16 read as UTF-8 does.
            raise UnicodeError if settings.encoding else UnknownFormat(path=source.name)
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
    names = layout.column_names(header, width)
    spaced = any(line.partition('"')[0].endswith(separator + " ") for line in lines if '"' in line)
    return Layout(
        form, encoding, separator, header, names, skipped, rows[form.header_row :], spaced
    )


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


@contextmanager
def _decoding(source: Source, encoding: str) -> Iterator[None]:
    try:
        yield
    except UnicodeError as error:
        raise WrongEncoding(path=source.name, encoding=encoding) from error


def _open_text(source: Source, encoding: str, newline: str | None = None) -> IO[str]:
    codec = "utf-8-sig" if encoding == "utf-8" else encoding
    return io.TextIOWrapper(source.open(), codec, newline=newline)


def _records(lines: Iterator[str], separator: str, path: str) -> Iterator[tuple[int, list[str]]]:
    """Each row, with the number of the line that it ends on."""
    csv.field_size_limit(2**31 - 1)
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


def _plain_decimals(found: Layout, verbatim: Collection[str]) -> list[str]:
    """Columns whose first rows prove a decimal point. Parsing them at once halves the time."""
    spared = {match_column(name, found.names) for name in verbatim}
    columns = zip(found.names, itertools.zip_longest(*found.first_rows, fillvalue=""), strict=False)
    return [
        name
        for name, cells in columns
        if all(map(_PLAIN.fullmatch, cells))
        and any(map(_POINTED.fullmatch, cells))
        and not (name in spared or named_like_identifier(name) or named_like_code(name))
    ]


def parse_text(
    found: Layout, floats: Collection[str], text: Path | bytes, skipped_lines: int = 0
) -> pl.DataFrame:
    try:
        cells = pl.read_csv(
            text,
            has_header=False,
            separator=found.separator,
            skip_lines=skipped_lines,
            schema=found.schema(floats),
            missing_columns="insert",
            raise_if_empty=False,
            glob=False,
        )
    except pl.exceptions.PolarsError:
        raise Refused from None
    if any((extra.str.strip_chars() != "").any() for extra in cells[:, len(found.header) :]):
        raise Refused
    cells = cells.with_columns(cells[n].fill_nan(None) for n in floats if cells[n].is_nan().any())
    return without_repeats(cells, found.header)


def utf8_batches(source: Source, found: Layout, blocks: int) -> Iterator[bytes]:
    """The text below the header, so many blocks of whole rows at a time."""
    with _open_rows(source, found) as text:
        yield _next_batch(text, blocks)
        yield from iter(partial(_next_batch, text, blocks), b"")


def batch_starts(source: Source, found: Layout, blocks: int) -> list[int]:
    """Where each of `utf8_batches` begins, so that `batch_at` can read them in any order."""
    with _open_rows(source, found) as text:
        starts = [text.tell()]
        while _next_batch(text, blocks):
            starts.append(text.tell())
    return starts[:-1] or starts


def batch_at(source: Source, found: Layout, blocks: int, start: int) -> bytes:
    with _open_rows(source, found) as text:
        text.seek(start)
        return _next_batch(text, blocks)


@contextmanager
def _open_rows(source: Source, found: Layout) -> Iterator[IO[str]]:
    newline = None if _has_bare_returns(source, found.encoding) else "\n"
    with _open_text(source, found.encoding, newline) as text:
        for _ in range(found.skipped_lines):
            text.readline()
        yield text


def _next_batch(text: IO[str], blocks: int) -> bytes:
    pieces = [text.read(_BLOCK).encode() for _ in range(blocks)]
    pieces.append(text.readline().encode())
    quotes = sum(piece.count(b'"') for piece in pieces if b'"' in piece)
    while quotes % 2 and pieces[-1]:  # A quoted cell goes on in the next line.
        if len(pieces) > blocks + _LONGEST_CELL_LINES:
            raise Refused
        pieces.append(text.readline().encode())
        quotes += pieces[-1].count(b'"')
    return b"".join(pieces)


def _has_bare_returns(source: Source, encoding: str) -> bool:
    """Excel for Mac ended lines with a carriage return alone, which Polars does not split on."""
    with _open_text(source, encoding, newline="") as text:
        return "\r" in text.read(_BLOCK).replace("\r\n", "")[:-1]


def rows_by_line(source: Source, found: Layout) -> Iterator[pl.DataFrame]:
    """Polars names no line when it refuses a file, and it refuses the bare quote of `5" disk`."""
    width = len(found.names)
    rows: list[list[str | None]] = []

    def cells() -> pl.DataFrame:
        return without_repeats(pl.DataFrame(rows, found.schema(), orient="row"), found.header)

    with _open_text(source, found.encoding) as text:
        for line, row in _records(iter(text), found.separator, source.name):
            if line > found.skipped_lines:
                _check_width(row, len(found.header), line, source.name, found.separator)
                rows.append([cell or None for cell in row[:width]] + [None] * (width - len(row)))
            if len(rows) * width >= _BY_LINE_CELLS:
                yield cells()
                rows.clear()
    yield cells()
