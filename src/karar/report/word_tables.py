"""Tables as journals set them: three rules, no grid, and a header that repeats on each page.

Lengths are in points.
"""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from docx.oxml import parse_xml
from rich.cells import cell_len

from karar.messages import plain
from karar.messages.document import Facts, Grid, Group, Indented, shade_of
from karar.messages.signs import FOOTNOTE_MARKS
from karar.report.templates import template

FONT_SIZE, PAD, INDENT = 9.5, 4, 10
TWIPS = 20  # to a point
LONGEST_CELL, LONGEST_WORD = 105, 150  # what is wider may take several lines
UNBROKEN_ROWS = 25  # a table of no more stays on one page

_MARKS = re.compile(f"([{''.join(FOOTNOTE_MARKS)}])")


class TableCell(NamedTuple):
    runs: list[tuple[str, bool]]
    width: int
    align: str
    span: int = 1
    bold: bool = False
    ruled: bool = False
    indent: int = 0
    shade: str | None = None


class TableRow(NamedTuple):
    cells: list[TableCell]
    heads: bool
    with_next: bool


def runs(text: str) -> list[tuple[str, bool]]:
    """Each piece, and whether it is a footnote's mark, which becomes a true superscript."""
    return [
        (FOOTNOTE_MARKS.get(piece, piece), piece in FOOTNOTE_MARKS)
        for piece in _MARKS.split(plain(text))
        if piece
    ]


def least_widths(grid: Grid) -> list[float]:
    """Headers and long cells may wrap between words."""
    widths = []
    for head, *cells in zip(grid.header, *grid.body, strict=True):
        words = [*map(Group, head.split()), *{word for cell in cells for word in cell.split()}]
        longest_cell = min(max(map(_width, cells), default=0), LONGEST_CELL)
        longest_word = min(max(map(_width, words), default=0), LONGEST_WORD)
        widths.append(max(longest_cell, longest_word) + 2 * PAD)
    return widths


def grid_table(grid: Grid, room: float) -> Any:
    widths = _shared_out(grid, room)
    aligns = ["left" if j < grid.left else "right" for j in range(len(widths))]
    spans = [
        TableCell(runs(text), sum(widths[a : b + 1]), "center", b - a + 1, True, bool(text))
        for text, a, b in grid.placed_spans()
    ]
    spans += [TableCell([], w, "left") for w in widths[sum(cell.span for cell in spans) :]]
    header = [
        TableCell(runs(text), width, align, bold=True, ruled=True)
        for text, width, align in zip(grid.header, widths, aligns, strict=True)
    ]
    head = [TableRow(cells, True, True) for cells in ([spans, header] if grid.spans else [header])]
    return _table(widths, head + _body(grid.body, widths, aligns, bool(grid.footnotes)))


def facts_table(facts: Facts, room: float) -> Any:
    labels = min(max(_width(label) for label, _ in facts.items) + 4 * PAD, room / 2)
    widths = [round(TWIPS * width) for width in (max(labels, room / 3), room)]
    widths[1] -= widths[0]
    return _table(widths, _body(facts.items, widths, ["left", "left"], False))


def _body(
    rows: Sequence[Sequence[str]], widths: list[int], aligns: list[str], has_footnotes: bool
) -> list[TableRow]:
    body = []
    for i, row in enumerate(rows, 1):
        cells = [
            TableCell(
                runs(text),
                width,
                align,
                bold=isinstance(text, Group),
                indent=TWIPS * INDENT * isinstance(text, Indented),
                shade=shade_of(text),
            )
            for text, width, align in zip(row, widths, aligns, strict=True)
        ]
        holds_on = len(rows) <= UNBROKEN_ROWS or isinstance(row[0], Group)
        body.append(TableRow(cells, False, has_footnotes if i == len(rows) else holds_on))
    return body


def _shared_out(grid: Grid, room: float) -> list[int]:
    """In twips. Spare room goes first to the columns that would wrap."""
    least = least_widths(grid)
    columns = zip(map(Group, grid.header), *grid.body, strict=True)
    wanted = [
        max(max(map(_width, column)) + 2 * PAD - width, 0)
        for column, width in zip(columns, least, strict=True)
    ]
    granted = min(max(room - sum(least), 0) / (sum(wanted) or 1), 1)
    widths = [width + granted * more for width, more in zip(least, wanted, strict=True)]
    stretch = min(room / sum(widths), 1.6)  # further, and the eye loses its row
    return [round(TWIPS * width * stretch) for width in widths]


def _width(text: str) -> float:
    """In Times, whose digits are half an em wide, and whose capitals are wider."""
    ems = 0.5 * cell_len(text) + sum(
        0.22 * c.isupper() + 0.35 * (c in "%mwMW") - 0.2 * (c in " .,()iıljtf") for c in text
    )
    ems *= 1.15 if isinstance(text, Group) else 1.05  # in bold, or with a little to spare
    return FONT_SIZE * ems + INDENT * isinstance(text, Indented)


def _table(widths: list[int], rows: list[TableRow]) -> Any:
    return parse_xml(template("table.xml").render(widths=widths, rows=rows, pad=TWIPS * PAD))
