"""What a saved document holds, whatever its format."""

from collections.abc import Sequence
from dataclasses import dataclass

from karar.messages import say
from karar.messages.document import Chapter, Document, Facts, Picture, Prose, Section


@dataclass(frozen=True)
class Finding:
    """The opening of a model's report."""

    sentences: Sequence[str]
    figures: Facts  # titled with the rows that they come from
    cautions: Sequence[str]
    own_rows: bool
    failed: Sequence[str] = ()  # tests
    figures_lead: bool = False

    def chapter(self) -> Chapter:
        figures = [self.figures] if self.figures.items else []
        failed = (
            [Prose(say("Tests that failed"), self.failed, bulleted=True)] if self.failed else []
        )
        prose = Prose("", self.sentences)
        sections: list[Section] = (
            [*failed, *figures, prose] if self.figures_lead else [*failed, prose, *figures]
        )
        sections += [Prose(say("Cautions"), self.cautions, bulleted=True)] if self.cautions else []
        return Chapter(say("Summary"), sections)


@dataclass(frozen=True)
class ReportPart:
    """One analysis in a study's report."""

    title: str
    subtitle: str
    chapters: Sequence[Chapter]
    holds: str = ""  # the numbers of its tables and figures


@dataclass(frozen=True)
class Content:
    """A lone summary is one chapter with no title. A study has `parts` in place of chapters."""

    title: str
    chapters: Sequence[Chapter]
    subtitle: str = ""
    finding: Finding | None = None
    parts: Sequence[ReportPart] = ()

    @classmethod
    def of(cls, document: Document) -> "Content":
        return cls(document.title, [Chapter("", document.sections)])

    @property
    def all_chapters(self) -> list[Chapter]:
        return [*([self.finding.chapter()] if self.finding else []), *self.chapters]

    @property
    def pictures(self) -> list[Picture]:
        return [s for c in self.chapters for s in c.sections if isinstance(s, Picture)]
