"""What a fit adds to its model's own summary when it is asked to."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from karar.messages.document import Document, Section

TrainingRows = tuple[Any, str, str | None]  # the table, and the names of its target and weights


@dataclass
class Additions:
    sections: list[Section] = field(default_factory=list)  # for the summary
    figures: dict[str, Any] = field(default_factory=dict)
    extras: list[Any] = field(default_factory=list)  # for the report
    table: Callable[[], Document] | None = None  # for a paper
    title: Callable[[], str] | None = None  # of the report

    def add(self, figures: dict[str, Any], sections: list[Section], whole: Any = None) -> None:
        """`whole` is a result that gets its own chapter in a report."""
        self.figures |= figures
        self.sections += sections
        self.extras += sections if whole is None else [whole]

    def lead_with(self, summary: Callable[[], Document]) -> None:
        """It stands for all that has been added so far. Whatever is added later follows it."""
        count = len(self.sections)

        def table() -> Document:
            lead = summary()
            return replace(lead, sections=[*lead.sections, *self.sections[count:]])

        self.table = table
