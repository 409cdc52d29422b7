"""A Word document, with numbered tables and figures that can be pasted into a manuscript."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from docx.enum.section import WD_ORIENT
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.shared import Inches, Length, Pt
from docx.text.paragraph import Paragraph

from karar.messages import plain, say
from karar.messages.document import Chapter, Facts, Grid, Picture, Prose, Section
from karar.report.content import Content, ReportPart
from karar.report.word_styles import (
    MARGIN,
    PAPER,
    add_bookmark,
    add_field,
    add_link,
    blank_document,
)
from karar.report.word_tables import facts_table, grid_table, least_widths, runs

# The width of the text on an upright page, and on one that is turned, in points.
UPRIGHT, TURNED = (Length(side - 2 * MARGIN).pt for side in PAPER)
PICTURE_SCALE = 0.85  # brings its lettering to the size of a caption's
TALLEST_PICTURE = 9  # inches, which leaves a line or two for its caption


def write(content: Content, path: Path) -> None:
    manuscript = _Manuscript(content)
    for chapter in content.all_chapters:
        match chapter.sections:
            case [Prose("") as flow, Grid("") as table, *rest] if not chapter.title:
                manuscript.headings.clear()
                manuscript.turn_for(table)
                table = replace(table, title=content.title)
                chapter = replace(chapter, sections=[flow, table, *rest])
            case [Grid("") as table, *rest]:  # It takes its caption from the heading.
                if not chapter.title and manuscript.is_empty:
                    manuscript.headings.clear()
                table = replace(table, title=chapter.title or content.title)
                chapter = replace(chapter, sections=[table, *rest])
        manuscript.add_chapter(chapter)
    if content.parts:
        manuscript.add_parts(content.parts)
    manuscript.document.save(str(path))


class _Manuscript:
    def __init__(self, content: Content) -> None:
        self.document = blank_document(plain(content.title))
        self.room = UPRIGHT
        self.numbers: Counter[str] = Counter()
        self.is_empty, self.ends_in_table = True, False
        # Headings wait for their first section, so as to be on its page if that is turned.
        self.headings = [(content.title, "Title"), (content.subtitle, "Subtitle")]
        self.level = 2 if content.parts else 1  # of a chapter's heading
        self.unopened: int | None = None  # the part whose heading is waiting

    def add_parts(self, parts: Sequence[ReportPart]) -> None:
        """A page of contents, whose lines are links, and then each part on a new page."""
        self.headings.append((say("Contents"), "Heading 2"))
        self._add(Prose("", []))
        for k, part in enumerate(parts):
            line = self._paragraph("", "Contents")
            add_link(line, plain(": ".join(filter(None, [part.title, part.subtitle]))), f"part{k}")
            line.add_run(f"\t{part.holds}")
        for k, part in enumerate(parts):
            self.headings, self.unopened = (
                [(part.title, "Heading 1"), (part.subtitle, "Subtitle")],
                k,
            )
            for chapter in part.chapters:
                self.add_chapter(chapter)

    def add_chapter(self, chapter: Chapter) -> None:
        self.headings += [(chapter.title, f"Heading {self.level}"), (chapter.basis, "Subtitle")]
        for section in chapter.sections:
            for part in _parts(section):
                self._add(part)

    def _add(self, section: Section) -> None:
        is_headed = section.title or any(text for text, _ in self.headings)
        is_remark = isinstance(section, Prose) and not is_headed
        room = self.room
        if not is_remark:
            self.turn_for(section)
        if isinstance(section, Facts | Prose):
            self.headings.append((section.title, f"Heading {self.level + 1}"))
        for text, style in self.headings:
            if text:
                heading = self._paragraph(text, style)
                heading.paragraph_format.keep_with_next = True
                if self.unopened is not None:
                    heading.paragraph_format.page_break_before = room == self.room
                    add_bookmark(heading, f"part{self.unopened}", self.unopened)
                    self.unopened = None
        self.headings, self.is_empty = [], False
        match section:
            case Prose():
                self._paragraphs(
                    section.paragraphs, "List Bullet" if section.bulleted else "Normal"
                )
            case Facts():
                self._table(facts_table(section, self.room))
            case Grid():
                if section.title:
                    caption = self._caption(say("Table"), section.title, section.number)
                    caption.paragraph_format.keep_with_next = True
                self._table(grid_table(section, self.room))
                self._paragraphs(section.footnotes, "Table Note")
            case Picture():
                self._picture(section)

    def turn_for(self, section: Section) -> None:
        is_wide = isinstance(section, Grid) and sum(least_widths(section)) > UPRIGHT
        room = TURNED if is_wide else UPRIGHT
        if room == self.room:
            return
        page = self.document.sections[0] if self.is_empty else self.document.add_section()
        page.orientation = WD_ORIENT.LANDSCAPE if room == TURNED else WD_ORIENT.PORTRAIT
        page.page_width, page.page_height = PAPER[::-1] if room == TURNED else PAPER
        self.room, self.ends_in_table = room, False

    def _paragraph(self, text: str, style: str) -> Paragraph:
        paragraph = self.document.add_paragraph(style=style)
        for piece, raised in runs(text):
            paragraph.add_run(piece).font.superscript = raised or None
        if self.ends_in_table and style in ("Normal", "List Bullet"):
            paragraph.paragraph_format.space_before = Pt(8)
        self.ends_in_table = style == "Table Note"
        return paragraph

    def _paragraphs(self, texts: Sequence[str], style: str) -> None:
        for text in texts:
            self._paragraph(text, style)

    def _table(self, table: object) -> None:
        if self.ends_in_table:  # or Word would join the two
            self._paragraph("", "Table Note")
        self.document.element.body.sectPr.addprevious(table)
        self.ends_in_table = True

    def _caption(self, kind: str, text: str, number: int | None = None) -> Paragraph:
        """A table that goes on keeps the `number` that it has in a study."""
        goes_on = number == self.numbers[kind]
        self.numbers[kind] += not goes_on
        counter = f"SEQ {kind} " + "\\c " * goes_on
        caption = self._paragraph("", "Caption")
        caption.add_run(f"{kind} ").bold = True
        add_field(caption, f"{counter}\\* ARABIC", str(self.numbers[kind]), bold=True)
        caption.add_run(". ").bold = True
        caption.add_run(plain(text))
        return caption

    def _picture(self, picture: Picture) -> None:
        from karar.plot.saving import PRINT_DPI
        from karar.report.pictures import bitmap

        png, width, height = bitmap(picture, PRINT_DPI)
        width *= min(PICTURE_SCALE, Pt(self.room).inches / width, TALLEST_PICTURE / height)
        frame = self._paragraph("", "Normal")
        frame.alignment, spacing = WD_ALIGN_PARAGRAPH.CENTER, frame.paragraph_format
        spacing.keep_with_next, spacing.space_before, spacing.space_after = True, Pt(12), Pt(0)
        shape = frame.add_run().add_picture(png, Inches(width))
        shape._inline.docPr.set("descr", plain(picture.title))  # for screen readers
        caption = self._caption(say("Figure"), f"{picture.title}. {picture.remark}".strip())
        caption.paragraph_format.space_before = Pt(2)


def _parts(section: Section) -> Sequence[Section]:
    """A table too wide even for a turned page goes on in further tables."""
    if isinstance(section, Grid):
        return section.panels(least_widths(section), TURNED)
    return [] if isinstance(section, Facts) and not section.items else [section]
