"""A workbook with a sheet for each chapter, and for each long table."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from rich.cells import cell_len
from xlsxwriter import Workbook
from xlsxwriter.utility import quote_sheetname
from xlsxwriter.worksheet import Worksheet

from karar.disk.xlsx import MAX_CHARACTERS, workbook, write_cell
from karar.messages import plain, say
from karar.messages.document import (
    Chapter,
    Facts,
    Grid,
    Group,
    Indented,
    Picture,
    Prose,
    Section,
    shade_of,
)
from karar.report.content import Content
from karar.report.excel_cells import as_grid, is_number, number_format, with_intervals_apart
from karar.report.numbering import captioned

LONG_TABLE = 25  # rows
NAME_LETTERS = 31  # Excel's limit for a sheet
# Widths are in letters, and heights in points.
NARROWEST, WIDEST, TEXT_WIDTH, UPRIGHT_WIDTH = 10, 48, 100, 115
LINE_HEIGHT, TALLEST_ROW = 15, 409
PICTURE_DPI, A4, MUTED = 150, 9, "#5f6b76"
FIRST_LISTED_ROW = 3  # below a title, a gap and a header
UPRIGHT_ROWS, TURNED_ROWS = 54, 32  # on a printed page


def write(content: Content, path: Path) -> None:
    chapters = content.all_chapters
    with workbook(path) as book:
        book.set_properties({"title": plain(content.title)})
        for k, chapter in enumerate(chapters):
            for n, part in enumerate(_sheets(chapter)):
                name = part.title or content.title
                headings = [content.title, content.subtitle] if k == n == 0 else [name, part.basis]
                sheet = book.add_worksheet(_sheet_name(name, book))
                _Sheet(book, sheet, part.sections).fill(*headings)
        if content.parts:
            _add_parts(book, content)


def _add_parts(book: Workbook, content: Content) -> None:
    """A sheet of contents, with a link to each of the others."""
    contents, lines = book.add_worksheet(say("Contents")), []
    for number, part in enumerate(content.parts, 1):
        sheets = (sheet for chapter in part.chapters for sheet in _sheets(captioned(chapter)))
        for k, own in enumerate(sheets):
            title = f"{number}. {own.title}" if own.title else part.title
            sheet = book.add_worksheet(_sheet_name(title, book))
            subtitle = own.basis or part.subtitle
            _Sheet(book, sheet, own.sections).fill(own.title or part.title, subtitle)
            first = (part.title, part.holds) if k == 0 else ("", "")
            lines.append(
                (sheet.name, Group(first[0]), own.title or part.subtitle or part.title, first[1])
            )
    header = [say("Analysis"), say("Sheet"), ""]
    rows = [[part, title or name, holds] for name, part, title, holds in lines]
    _Sheet(book, contents, [Grid("", header, rows, left=3)]).fill(content.title, "")
    link = book.get_default_url_format()
    for row, (name, _, title, _) in enumerate(lines, FIRST_LISTED_ROW):
        contents.write_url(
            row, 1, f"internal:{quote_sheetname(name)}!A1", link, plain(title or name)
        )


def _sheets(chapter: Chapter) -> Iterator[Chapter]:
    """A long table stands alone, under a frozen header, with the remarks that follow it."""
    sections = [(as_grid(s) or s) if isinstance(s, Facts) else s for s in chapter.sections]
    rest: list[Section] = []
    alone: list[list[Section]] = []
    last = rest
    for section in sections:
        if isinstance(section, Grid):
            section = with_intervals_apart(section)
        if isinstance(section, Grid) and section.title and len(section.rows) > LONG_TABLE:
            alone.append(last := [])
        elif section.title or not isinstance(section, Prose):
            last = rest
        last.append(section)
    if rest or not alone:
        yield replace(chapter, sections=rest)
    for table, *remarks in alone:
        yield replace(chapter, title=table.title, sections=[replace(table, title=""), *remarks])


def _sheet_name(title: str, book: Workbook) -> str:
    """Within Excel's rules: short, unique, and free of the signs that its formulas use."""
    words = " ".join(re.sub(r"[\[\]:*?/\\]", " ", plain(title)).split())
    if len(words) > NAME_LETTERS:
        words = re.split(r" \(|, ", words)[0]
    if len(words) > NAME_LETTERS:
        words = words[: NAME_LETTERS + 1].rsplit(" ", 1)[0]
    taken = {"", "history", *(sheet.name.lower() for sheet in book.worksheets())}
    endings = ["", *(f" {n}" for n in range(2, len(taken) + 2))]
    names = ((words[: NAME_LETTERS - len(end)] + end).strip("' ") for end in endings)
    return next(name for name in names if name.lower() not in taken)


class _Sheet:
    """Sections one under another. Text that would not fit a column runs across all of them."""

    def __init__(self, book: Workbook, sheet: Worksheet, sections: Sequence[Section]) -> None:
        self.book, self.sheet, self.sections = book, sheet, sections
        self.widths = _column_widths(sections)
        self.looks: dict[Any, Any] = {}
        self.is_turned = sum(self.widths) > UPRIGHT_WIDTH
        self.row = 0

    def fill(self, title: str, subtitle: str) -> None:
        sheet = self.sheet
        for j, width in enumerate(self.widths):
            sheet.set_column(j, j, width)
        sheet.hide_gridlines(2)
        sheet.set_paper(A4)
        sheet.fit_to_pages(1, 0)
        if self.is_turned:
            sheet.set_landscape()
        self._line(title, bold=True, font_size=14)
        self._line(subtitle, font_color=MUTED)
        for section in self.sections:
            if not isinstance(section, Picture):
                self.row += 1
                self._line(section.title, bold=True)
                self._text_section(section)
        if pictures := [section for section in self.sections if isinstance(section, Picture)]:
            self._pictures(pictures)

    def _text_section(self, section: Section) -> None:
        match section:
            case Prose():
                for text in section.paragraphs:
                    self._across(f"• {text}" if section.bulleted else text)
            case Facts():
                for label, value in section.items:
                    self._cell(0, label, text_wrap=True)
                    self._across(value, first=1, beside=label)
            case Grid():
                self._grid(section)

    def _grid(self, grid: Grid) -> None:
        first_row, aligns = self.row, ["left"] * grid.left + ["right"] * len(grid.header)
        for text, first, last in grid.placed_spans():
            self._cell(first, text, last, bold=True, top=1, bottom=int(bool(text)), align="center")
        self.row += bool(grid.spans)
        self._fit_height(grid.header, self.widths)
        look: dict[str, Any] = {
            "bold": True,
            "top": int(not grid.spans),
            "bottom": 1,
            "valign": "bottom",
        }
        for j, text in enumerate(grid.header):
            self._cell(j, text, align=aligns[j], text_wrap=True, **look)
        if grid is self.sections[0] and len(grid.rows) > LONG_TABLE:
            self.sheet.freeze_panes(self.row + 1, 1)
            self.sheet.repeat_rows(first_row, self.row)
        self.row += 1
        for i, row in enumerate(grid.rows, 1):
            self._fit_height(row, self.widths)
            for j, cell in enumerate(row):
                look = {"bold": isinstance(cell, Group), "indent": int(isinstance(cell, Indented))}
                look |= {"bg_color": shade} if (shade := shade_of(cell)) else {}
                rule = int(i == len(grid.rows))
                self._cell(j, cell, align=aligns[j], text_wrap=True, bottom=rule, **look)
            self.row += 1
        for note in grid.footnotes:
            self._across(note, font_size=9)

    def _pictures(self, pictures: Sequence[Picture]) -> None:
        """Below the tables. Excel would print a picture across two pages unless told not to."""
        from karar.report.pictures import bitmap

        breaks = [0]
        for picture in pictures:
            png, _, height = bitmap(picture, PICTURE_DPI)
            rows = math.ceil(72 * height / LINE_HEIGHT)
            if self.row + rows + 3 - breaks[-1] > (TURNED_ROWS if self.is_turned else UPRIGHT_ROWS):
                breaks.append(self.row)
            self.row += 1
            self._line(picture.title, bold=True)
            self._line(picture.remark, font_color=MUTED)
            about = {"image_data": png, "description": plain(picture.title), "object_position": 2}
            self.sheet.insert_image(self.row, 0, "picture.png", about)
            self.row += rows
        self.sheet.set_h_pagebreaks(breaks[1:])

    def _line(self, text: str, **look: Any) -> None:
        if text:
            self._cell(0, text, **look)
            self.row += 1

    def _across(self, text: str, first: int = 0, beside: str = "", **look: Any) -> None:
        self._fit_height([beside, text], [self.widths[0], sum(self.widths[first:])])
        if is_number(text) or cell_len(text) < self.widths[first]:
            self._cell(first, text, align="left", **look)
        else:
            self._cell(first, text, len(self.widths) - 1, text_wrap=True, **look)
        self.row += 1

    def _fit_height(self, texts: Sequence[str], widths: Sequence[float]) -> None:
        """Excel does not fit a row to merged cells by itself."""
        lines = max(math.ceil(1.05 * cell_len(t) / w) for t, w in zip(texts, widths, strict=False))
        if lines > 1:
            self.sheet.set_row(self.row, min(LINE_HEIGHT * lines, TALLEST_ROW))

    def _cell(self, j: int, cell: Any, last: int = 0, **look: Any) -> None:
        value = float(cell.value) if is_number(cell) else plain(cell)[:MAX_CHARACTERS]
        look = {
            "valign": "top",
            "num_format": number_format(cell) if is_number(cell) else "General",
        } | look
        key = frozenset(look.items())
        if key not in self.looks:
            self.looks[key] = self.book.add_format(look)
        if last > j:
            self.sheet.merge_range(self.row, j, self.row, last, "", self.looks[key])
        if value == "":
            self.sheet.write_blank(self.row, j, None, self.looks[key])
        else:
            write_cell(self.sheet, self.row, j, value, self.looks[key])


def _column_widths(sections: Sequence[Section]) -> list[float]:
    """Wide enough for every table's cells and its headers' words, and together for a paragraph."""
    rows: list[Sequence[str]] = [["", ""]]
    for section in sections:
        if isinstance(section, Grid):
            rows += [[max(head.split() or [""], key=len) for head in section.header], *section.rows]
        elif isinstance(section, Facts):
            rows += [[label, value if is_number(value) else ""] for label, value in section.items]
    widths: list[float] = [NARROWEST] * max(map(len, rows))
    for row in rows:
        for j, cell in enumerate(row):
            widths[j] = max(widths[j], min(1.05 * cell_len(cell) + 3, WIDEST))
    spare = TEXT_WIDTH - sum(widths)
    return [*widths, spare] if spare > 2 else widths
