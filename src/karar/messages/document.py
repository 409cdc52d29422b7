"""A summary as data. It renders here as text and HTML, and in `report/` as Word and Excel."""

import os
import textwrap
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from copy import copy
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from html import escape
from itertools import accumulate
from typing import Any

from rich.cells import cell_len

from karar import presenter
from karar.messages import Note, plain, say
from karar.messages.signs import with_printable_signs
from karar.messages.wording import current_language, language

WIDTH = 100
MAX_REPORTED_ROWS = 100_000

_in_report = ContextVar("in_report", default=False)


class Plot(Enum):
    BY_GROUP = auto()
    CALIBRATION = auto()
    CUT_OFFS = auto()
    DECISION_CURVE = auto()
    NOMOGRAM = auto()
    ODDS_RATIO_CURVE = auto()
    ODDS_RATIOS = auto()
    OPTIMISM = auto()
    RISK_RATIOS = auto()
    ROC = auto()
    TREND = auto()


class Group(str):
    """The first cell of a row that heads others, as a variable heads its levels."""


class Indented(str):
    """The first cell of a row that belongs to the `Group` above it."""


class _Text(str):
    pass


def shaded(cell: str, colour: str) -> str:
    """With a background, such as #f8d7da. A figure stays a number in a spreadsheet."""
    marked: Any = _Text(cell) if type(cell) is str else copy(cell)
    marked.shade = colour
    return marked


def shade_of(cell: str) -> str | None:
    return getattr(cell, "shade", None)


@dataclass(frozen=True)
class Facts:
    """Labelled values, one to a line."""

    title: str
    items: Sequence[tuple[str, str]]

    def lines(self) -> list[str]:
        return _aligned(self.items, 2, _widths(self.items))

    def html(self) -> str:
        rows = (f"<tr><th>{_html(k)}</th><td>{_html(v)}</td></tr>" for k, v in self.items)
        return f'<table class="facts">{"".join(rows)}</table>'


@dataclass(frozen=True)
class Grid:
    """A table of formatted cells. The first `left` columns hold words, and the rest figures.

    `spans` is an upper header row, of texts with the number of columns that each stands over.
    """

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    left: int = 1
    footnotes: Sequence[str] = ()
    spans: Sequence[tuple[str, int]] = ()
    number: int | None = None  # in a study's report

    @property
    def body(self) -> list[list[str]]:
        """The rows, each as long as the header."""
        return [[*row, *[""] * (len(self.header) - len(row))] for row in self.rows]

    def columns(self, chosen: Sequence[int]) -> "Grid":
        """The table of these columns alone."""
        owners = [k for k, (_, count) in enumerate(self.spans) for _ in range(count)]
        counts = Counter(owners[j] for j in chosen if j < len(owners))
        return replace(
            self,
            header=[self.header[j] for j in chosen],
            rows=[[row[j] for j in chosen] for row in self.body],
            left=sum(j < self.left for j in chosen),
            spans=[(self.spans[k][0], count) for k, count in counts.items()],
        )

    def panels(self, widths: Sequence[float], room: float) -> list["Grid"]:
        """The table in parts that each fit the room, and each repeat the first column."""
        parts: list[list[int]] = [[0]]
        for j in range(1, len(self.header)):
            if len(parts[-1]) > 1 and sum(widths[k] for k in [*parts[-1], j]) > room:
                parts.append([0])
            parts[-1].append(j)
        continued = self.title and say("{title} (continued)", title=self.title)
        return [
            replace(
                self.columns(part),
                title=self.title if part is parts[0] else continued,
                footnotes=self.footnotes if part is parts[-1] else (),
            )
            for part in parts
        ]

    def placed_spans(self) -> list[tuple[str, int, int]]:
        """Each span's text, first column and last column."""
        ends = accumulate(count for _, count in self.spans)
        return [(text, end - n, end - 1) for (text, n), end in zip(self.spans, ends, strict=True)]

    def widths(self) -> list[int]:
        """Each column's, in a terminal."""
        return _widths([self.header, *self._indented()])

    def _indented(self) -> list[list[str]]:
        return [[f"  {c}" if isinstance(c, Indented) else c for c in row] for row in self.body]

    def lines(self) -> list[str]:
        body, widths, above = self._indented(), self.widths(), []
        for text, first, last in self.placed_spans():
            room = sum(widths[first : last + 1]) + 2 * (last - first)
            widths[last] += max(cell_len(_printable(text)) - room, 0)
            above.append(_printable(text).center(room))
        header, *rows = _aligned([self.header, *body], self.left, widths)
        table = [header, "-" * max(map(cell_len, [header, *rows])), *rows]
        spans = ["  ".join(above).rstrip()] if above else []
        return [*spans, *table, *Prose("", self.footnotes).lines()]

    def html(self) -> str:
        spans = "".join(
            f'<th colspan="{count}" class="span">{_html(text)}</th>'
            if text
            else f'<td colspan="{count}" class="blank"></td>'
            for text, count in self.spans
        )
        head = (spans and f"<tr>{spans}</tr>") + self._html_row("th", self.header)
        body = "".join(self._html_row("td", row) for row in self.body)
        notes = "".join(f'<p class="footnote">{_html(text)}</p>' for text in self.footnotes)
        return f'<table class="grid"><thead>{head}</thead><tbody>{body}</tbody></table>{notes}'

    def _html_row(self, tag: str, cells: Sequence[str]) -> str:
        tagged = (
            f'<{own} class="{"words" if j < self.left else "figure"}"{_inline_style(cell)}>'
            f"{_html(cell)}</{own}>"
            for j, cell in enumerate(cells)
            for own in [tag if cell else "td"]  # To a screen reader, a header must say something.
        )
        return f"<tr>{''.join(tagged)}</tr>"


@dataclass(frozen=True)
class Prose:
    """Paragraphs, or the items of a list."""

    title: str
    paragraphs: Sequence[str]
    bulleted: bool = False

    def lines(self) -> list[str]:
        first, later = ("- ", "  ") if self.bulleted else ("", "")
        wrapper = textwrap.TextWrapper(WIDTH, first, later, break_long_words=False)
        return [line for text in self.paragraphs for line in wrapper.wrap(_printable(text))]

    def html(self) -> str:
        if self.bulleted:
            return f"<ul>{''.join(f'<li>{_html(text)}</li>' for text in self.paragraphs)}</ul>"
        return "".join(f"<p>{_html(text)}</p>" for text in self.paragraphs)


@dataclass(frozen=True, eq=False)
class Picture:
    """A plot that is drawn only for a notebook or a file, as `draw(*data, ax=ax, **options)`.

    Layers below `plot/` say which kind of plot it is, and `report/` draws it.
    """

    title: str
    draw: Callable[..., Any] | Plot
    data: Sequence[Any] = ()
    options: Mapping[str, Any] = field(default_factory=dict)
    remark: str = ""
    wide: bool = False
    number: int | None = None  # in a study's report

    def html(self) -> str:
        svg = presenter.picture_as_svg(self)
        return (self.remark and f"<p>{_html(self.remark)}</p>") + svg


Section = Facts | Grid | Prose | Picture


@dataclass(frozen=True)
class Chapter:
    """Part of a report. It leads, unless it comes `after` a standard chapter or `replaces` one."""

    title: str
    sections: Sequence[Section]
    after: str = ""
    replaces: str = ""
    basis: str = ""  # which rows its figures come from


@dataclass(frozen=True, repr=False)
class Document:
    """Titled sections. Print it, show it in a notebook, or save it."""

    title: str
    sections: Sequence[Section]
    language: str = field(default_factory=current_language)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write it as Word (.docx), Excel (.xlsx) or a web page (.html)."""
        presenter.save_document(self, path)

    def with_notes(self, notes: Iterable[Note]) -> "Document":
        """Those that it does not state already join its own, at the end."""
        texts = [text for section in self.sections for text in _sentences(section)]
        stated, sections = " ".join(texts), [*self.sections]
        with language(self.language):
            new = [text for text in dict.fromkeys(map(str, notes)) if text not in stated]
            match sections[-1:]:
                case [Prose(title, own)] if title == say("Notes"):
                    new, sections = [*own, *new], sections[:-1]
            listed = [Prose(say("Notes"), new, bulleted=True)] if new else []
        return replace(self, sections=[*sections, *listed])

    def __str__(self) -> str:
        title = _printable(self.title)
        lines = [title, "=" * cell_len(title)]
        for section in self.sections:
            if not isinstance(section, Picture):
                heading = [_printable(section.title)] if section.title else []
                lines += ["", *heading, *section.lines()]
        return "\n".join(lines)

    __repr__ = __str__

    def _repr_html_(self) -> str:
        parts = [f"<h3>{_html(self.title)}</h3>"]
        with language(self.language):
            for section in self.sections:
                parts += [section.title and f"<h4>{_html(section.title)}</h4>", section.html()]
        # These classes stop a notebook from typesetting a column named $x$.
        return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


class Summarised:
    """A result that shows as its summary, in a terminal and in a notebook."""

    def summary(self) -> Document:
        raise NotImplementedError

    def __repr__(self) -> str:
        return str(self.summary())

    def _repr_html_(self) -> str:
        return self.summary()._repr_html_()


def most_shown(in_summary: int) -> int:
    """How many rows of a long table to show. A summary is brief, and a report is whole."""
    return MAX_REPORTED_ROWS if _in_report.get() else in_summary


@contextmanager
def whole_tables() -> Iterator[None]:
    token = _in_report.set(True)
    try:
        yield
    finally:
        _in_report.reset(token)


def notes_section(notes: Iterable[Note]) -> list[Section]:
    lines = [str(message) for message in notes]
    return [Prose(say("Notes"), lines, bulleted=True)] if lines else []


def _sentences(section: Section) -> Sequence[str]:
    if isinstance(section, Prose):
        return section.paragraphs
    return section.footnotes if isinstance(section, Grid) else ()


def _printable(text: str) -> str:
    return with_printable_signs(plain(text))


def _inline_style(cell: str) -> str:
    """Inline, since a notebook has no style sheet of ours."""
    look = {Group: "font-weight:600", Indented: "padding-left:1.2em"}.get(type(cell))
    look = f"background:{shade};color:#000" if (shade := shade_of(cell)) else look
    return f' style="{look}"' if look else ""


def _html(text: str) -> str:
    return escape(plain(text))


def _widths(rows: Sequence[Sequence[str]]) -> list[int]:
    return [max(cell_len(_printable(c)) for c in column) for column in zip(*rows, strict=True)]


def _aligned(rows: Sequence[Sequence[str]], left: int, widths: Sequence[int]) -> list[str]:
    cells = [[_printable(cell) for cell in row] for row in rows]

    def padded(j: int, cell: str) -> str:
        space = " " * (widths[j] - cell_len(cell))
        return cell + space if j < left else space + cell

    return ["  ".join(padded(j, cell) for j, cell in enumerate(row)).rstrip() for row in cells]
