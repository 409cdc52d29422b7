"""`karar.codebook`: all that karar would infer about a table's columns, for the user to edit."""

import os
from collections.abc import Mapping
from typing import Any

from msgspec import structs

from karar.columns.codebook import Codebook, Entry, saved_codebook
from karar.columns.labels import label_text
from karar.columns.units import DATE
from karar.encoding.columns import Category, Number
from karar.frames.adapters import Kind
from karar.messages import Note, Question, recording
from karar.messages.codebook import PeriodsSkipped
from karar.messages.encoding import DatesSkipped, NoFeatures
from karar.passes.deriving import derived_dataset
from karar.passes.preparation import prepare
from karar.passes.reading import read
from karar.passes.training import Recipe


def codebook(source: Any, **options: Any) -> Codebook:
    """What each column means: of a data file or a frame, or as a codebook file states it.

    `book["age"]` is a column's entry, and `book.save("codebook.xlsx")` writes them all for
    editing. Any model takes the result as `codebook=`. The options are those of `karar.read`.
    """
    if isinstance(source, str | os.PathLike):
        if (book := saved_codebook(source)) is not None:
            return book
        source = read(source, **options)
    elif options:
        raise TypeError("The options of karar.read apply to a file only.")
    return inferred_codebook(source)[0]


def inferred_codebook(
    data: Any, declared: Mapping[str, Entry] | None = None
) -> tuple[Codebook, list[Note]]:
    """Every column's kind, codes and reference as a fit would find them, and its questions."""
    dataset = derived_dataset(data)
    table = dataset.table
    book, inputs = table.codebook.overruled_by(declared or {}), {}
    with recording() as notes:
        try:
            blueprint = prepare(dataset, Recipe(codebook=declared)).blueprint
        except NoFeatures:
            pass
        else:
            book = book.overruled_by(blueprint.codebook)
            inputs = {column.name: column for column in blueprint.inputs}
    dates = {n.column for n in notes if isinstance(n, PeriodsSkipped)}
    dates.update(*(n.columns for n in notes if isinstance(n, DatesSkipped)))
    entries = {}
    for name, column in table.schema.items():
        entry, found = book[name], inputs.get(name)
        if isinstance(found, Number):
            entry = structs.replace(entry, kind="number", special=entry.special or {})
        elif isinstance(found, Category):
            declared_order = column.order and [*map(label_text, column.order)]
            order = entry.order or declared_order or None
            reference = next(iter(found.levels), None)
            entry = structs.replace(entry, kind="category", order=order, reference=reference)
        elif entry.kind is None:
            is_date = column.kind is Kind.DATE or entry.unit == DATE or name in dates
            entry = entry.overruled_by(Entry(kind="date" if is_date else "unused"))
        entries[name] = structs.replace(entry, spellings=None)
    return Codebook(entries, book.weight), [n for n in notes if isinstance(n, Question)]
