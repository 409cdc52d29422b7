"""One HTML file that needs nothing else."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from rich.cells import cell_len

from karar.messages import say
from karar.messages.document import Facts, Grid, Picture, Prose, Section
from karar.messages.wording import current_language
from karar.report.content import Content
from karar.report.numbering import captioned
from karar.report.templates import template

# In letters: half a page, the text of an A4 page, and a word that page.css keeps whole.
NARROW_LETTERS, PAGE_LETTERS, LONGEST_WORD = 52, 104, 46
MAX_COLUMNS, GAP = 16, 2


class Row(NamedTuple):
    sections: Sequence[Section]
    wide: bool


def write(content: Content, path: Path) -> None:
    page = template("page.html").render(
        content=content,
        finding=content.finding,
        lang=current_language(),
        words={
            "finding": say("Summary"),
            "cautions": say("Cautions"),
            "contents": say("Contents"),
            "failed": say("Tests that failed"),
        },
        in_rows=lambda chapter: _in_rows(captioned(chapter).sections),
        svg=_svg,
    )
    path.write_text(page, encoding="utf-8", errors="backslashreplace")


def _svg(picture: Picture) -> str:
    """A wide picture is drawn again for a phone, since shrunk it could not be read."""
    from karar.report.pictures import inline_svg

    return inline_svg(picture) + (inline_svg(replace(picture, wide=False)) if picture.wide else "")


def _in_rows(sections: Sequence[Section]) -> list[Row]:
    """Narrow ones in pairs. A page break can fall between rows, as it cannot in one CSS grid."""
    parts = [part for s in sections for part in (_panels(s) if isinstance(s, Grid) else [s])]
    runs = ((wide, list(run)) for wide, run in groupby(parts, _is_wide))
    return [
        Row(run[i : i + 2 - wide], wide) for wide, run in runs for i in range(0, len(run), 2 - wide)
    ]


def _panels(grid: Grid) -> list[Grid]:
    """Parts that each fit on paper with their words and figures whole."""
    return [
        part
        for panel in grid.panels([1] * len(grid.header), MAX_COLUMNS)
        for part in panel.panels(_least_widths(panel), PAGE_LETTERS)
    ]


def _least_widths(grid: Grid) -> list[int]:
    words = (" ".join(column).split() for column in zip(grid.header, *grid.body, strict=True))
    return [min(max(map(cell_len, own), default=0), LONGEST_WORD) + GAP for own in words]


def _is_wide(section: Section) -> bool:
    match section:
        case Picture():
            return section.wide
        case Prose():
            return True
        case Facts():
            longest = max((len(value) for _, value in section.items), default=0)
            return not section.title or longest > 2 * NARROW_LETTERS
    return sum(section.widths()) + GAP * len(section.header) > NARROW_LETTERS + GAP
