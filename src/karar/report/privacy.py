"""What must stay off a report that is passed around."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from karar.columns.identifiers import is_identifier, named_like_identifier
from karar.encoding.columns import Category
from karar.messages import Note
from karar.messages.document import Grid, Section
from karar.messages.report import FooterCounted, IdentifiersWithheld
from karar.messages.tables import FooterSkipped
from karar.records.record import Record


def identifying_columns(record: Record[Any]) -> list[str]:
    """Identifiers are features only if the user insisted, or typed them as floats or categories."""
    blueprint, deciles = record.blueprint, record.baseline.numbers.edges
    numbers = [
        column.name
        for column, edges in zip(blueprint.input_numbers, deciles, strict=True)
        if named_like_identifier(column.name, largest=edges.max(initial=0)) and np.diff(edges).all()
    ]
    sources = (c for c in blueprint.derivation.sources if isinstance(c, Category))
    return numbers + [
        c.name
        for c in {c.name: c for c in (*blueprint.input_categories, *sources)}.values()
        if is_identifier(c.name, rows=record.rows, distinct=len(c.levels), integer_range=None)
    ]


def public_notes(notes: Iterable[Note], withheld: list[str]) -> list[Note]:
    """Each note once. A footer, which may be a signature, is counted and not quoted."""
    public = [
        FooterCounted(rows=len(message.rows)) if isinstance(message, FooterSkipped) else message
        for message in dict.fromkeys(notes)
        if not any(_quotes(message, column) for column in withheld)
    ]
    return [IdentifiersWithheld(columns=withheld), *public] if withheld else public


def public_sections(sections: Sequence[Section], withheld: list[str]) -> list[Section]:
    """Without the tables that have a row for one of these columns."""
    return [
        section
        for section in sections
        if not isinstance(section, Grid)
        or not any(column in row[0] for row in section.body for column in withheld)
    ]


def _quotes(message: Note, column: str) -> bool:
    """Whether a note is about this column's cells, or names one of its levels in a term."""
    return vars(message).get("column") == column or f"{column}[" in str(message)
