"""A result as its report has it, with the pictures left to be drawn one by one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from html import escape

from karar.app.orders import WorkOrder
from karar.app.shown import ShownChapter, ShownResult, ShownSection
from karar.app.work.performing import questions_among, result_of
from karar.disk.keeping import Memory
from karar.messages import recording, say
from karar.messages.document import Chapter, Facts, Grid, Picture, Prose, Section
from karar.report.content import Content
from karar.report.pictures import svg_file

MAX_TABLE_ROWS = 400
OPEN_CHAPTERS = 2

_layouts = Memory(6)


@dataclass(frozen=True)
class ResultLayout:
    content: Content
    chapters: list[tuple[Chapter, bool]]  # each with whether it is open at first
    is_led_by_table: bool

    @property
    def pictures(self) -> list[Picture]:
        return [
            s for chapter, _ in self.chapters for s in chapter.sections if isinstance(s, Picture)
        ]


def layout_of(order: WorkOrder, featured: Sequence[str]) -> ResultLayout:
    """`featured` names the pictures that come before all else."""
    with recording():
        return _layouts.get((order.key, *featured), lambda: _layout(order, featured))


def _layout(order: WorkOrder, featured: Sequence[str]) -> ResultLayout:
    result = result_of(order)
    content, table = result.content(None), result.findings.table
    chapters, finding = [*content.chapters], content.finding
    if table is not None:
        own = table()
        titles = {section.title for section in own.sections} | {own.title}
        rest = [
            replace(c, sections=[s for s in c.sections if s.title not in titles - {""}])
            for c in chapters
        ]
        lead = Chapter("", own.sections)
        closed = [(c, False) for c in rest if c.sections]
        return ResultLayout(
            replace(content, title=own.title, finding=None), [(lead, True), *closed], True
        )

    def is_featured(section: Section) -> bool:
        draw = getattr(section, "draw", None)
        return getattr(draw, "__name__", getattr(draw, "name", "")).lower() in featured

    first = [s for chapter in chapters for s in chapter.sections if is_featured(s)]
    first += [Prose("", finding.sentences)] if finding else []
    rest = [replace(c, sections=[s for s in c.sections if not is_featured(s)]) for c in chapters]
    opened = OPEN_CHAPTERS if finding else 1
    shown = [(c, k < opened) for k, c in enumerate(c for c in rest if c.sections)]
    return ResultLayout(content, [(Chapter("", first), True)] * bool(first) + shown, False)


def shown_result(order: WorkOrder, featured: Sequence[str]) -> ShownResult:
    result, layout = result_of(order), layout_of(order, featured)
    numbers = {id(picture): k for k, picture in enumerate(layout.pictures)}
    finding, model = layout.content.finding, result.model
    figures = [
        (label, head := getattr(text, "estimate", str(text)), text[len(head) :])
        for label, text in (finding.figures.items if finding else ())
    ]
    target = getattr(getattr(model, "fitted", None), "target", None)
    return ShownResult(
        layout.content.title,
        [
            ShownChapter(
                c.title,
                [shown_section(s, numbers.get(id(s))) for s in c.sections],
                c.basis,
                is_open,
            )
            for c, is_open in layout.chapters
        ],
        questions_among(result.notes),
        [(str(label), str(head), str(tail)) for label, head, tail in figures],
        finding.figures.title if finding else "",
        [*finding.failed, *finding.cautions] if finding else [],
        layout.is_led_by_table,
        target is not None and len(target.classes) == 2,
    )


def check(order: WorkOrder) -> None:
    result_of(order)


def shown_section(section: Section, picture: int | None = None) -> ShownSection:
    if isinstance(section, Picture):
        return ShownSection(section.title, escape(section.remark), False, picture, section.wide)
    if isinstance(section, Grid) and len(section.rows) > MAX_TABLE_ROWS:
        cut = say(
            "The first {shown} of {rows} lines. An export has them all.",
            shown=MAX_TABLE_ROWS,
            rows=len(section.rows),
        )
        section = replace(
            section, rows=section.rows[:MAX_TABLE_ROWS], footnotes=[cut, *section.footnotes]
        )
    return ShownSection(section.title, section.html(), isinstance(section, Grid | Facts))


def picture(order: WorkOrder, featured: Sequence[str], number: int) -> bytes:
    with recording():
        return svg_file(layout_of(order, featured).pictures[number])
