"""The subject that repeats: a patient with several visits, or a customer with several months."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import partial

import numpy as np

from karar.columns.codebook import Codebook
from karar.columns.identifiers import (
    is_measurement,
    is_named_identifier,
    is_shared_name,
    may_name_subjects,
)
from karar.columns.integers import Integers
from karar.encoding.block import Block
from karar.encoding.digests import NO_VALUE, column_digests
from karar.encoding.roles import Subject
from karar.frames.adapters import Kind, as_numbers
from karar.frames.parts import Part
from karar.messages import KararError
from karar.numerics.arrays import Floats, Ints
from karar.passes.source import Rows, Table

MIN_REPEATED = 0.05  # of the rows; fewer hardly move a figure
PLACEHOLDER_SIZE = 20  # times the others' mean: so common a value stands for "unknown"


def find_subject(
    table: Table, book: Codebook, taken: Collection[str | None], features: Collection[str] | None
) -> Subject | None:
    """The column that the codebook names, or else the repeated identifier with the fewest values.

    That is the customer, and not the account. Columns that are `taken` have another job. If the
    `features` are known, no other column can be a measurement.
    """
    if not table.named or table.sparse:
        return None
    stated = [name for name, entry in book.columns.items() if entry.subject]
    if len(stated := [name for name in stated if name in table.schema]) > 1:
        raise KararError("Only one column can be the subject, not {columns!r}.", columns=stated)
    names = stated or [n for n in table.schema if _may_be(n, table, book, features)]
    found = []
    for name in (name for name in names if name not in taken):
        is_whole = table.schema[name].kind is Kind.INTEGER
        if is_whole and not stated and not _may_number_subjects(table, name):
            continue
        digests = np.concatenate(table.parts_for([name]).total(partial(_known, name)))
        values, sizes = np.unique(digests, return_counts=True)
        unknown = None
        if not stated and len(sizes) > 1:
            top, others = sizes.argmax(), np.delete(sizes, sizes.argmax())
            if sizes[top] > PLACEHOLDER_SIZE * max(others.mean(), others.max() / 4):
                unknown, sizes = int(values[top]), others
        rows, distinct = int(sizes.sum()), len(sizes)
        repeats = rows - distinct >= MIN_REPEATED * table.parts.table_rows
        if stated or (repeats and is_named_identifier(name, rows=rows, distinct=distinct)):
            found.append((distinct, name, Subject(name, unknown, is_stated=bool(stated))))
    return min(found, key=lambda entry: entry[:2])[2] if found else None


def numbered_subjects(table: Table, subject: Subject) -> Ints:
    """Each row's subject, from 0, in their order in the table."""
    digests = np.concatenate(table.parts_for([subject.column]).total(subject.listed))
    _, firsts, places = np.unique(digests, return_index=True, return_inverse=True)
    return firsts.argsort().argsort()[places]


def _may_be(name: str, table: Table, book: Codebook, features: Collection[str] | None) -> bool:
    if not may_name_subjects(name) or is_shared_name(name):
        return False
    entry, kind = book[name], table.schema[name].kind
    if entry.subject is False or kind is Kind.DATE:
        return False
    if features is not None and name not in features:
        return True
    return entry.kind == "unused" or (entry.kind is None and kind is not Kind.FLOAT)


def _may_number_subjects(table: Table, name: str) -> bool:
    """One sort shows that most identifiers do not repeat. And `tc` may be total cholesterol."""
    found = Integers.of(np.concatenate(table.parts_for([name]).total(partial(_numbers, name))))
    return found.distinct < found.filled and not is_measurement(name, found)


def _numbers(name: str, part: Part) -> list[Floats]:
    return [as_numbers(part.column(name), name)]


def _known(name: str, part: Part) -> list[Ints]:
    digests = column_digests(part, name)
    return [digests[digests != NO_VALUE]]


@dataclass(frozen=True)
class Repeats:
    """Each row's subject, class and weight."""

    subjects: Ints  # from 0
    labels: Ints
    weights: Floats

    @classmethod
    def of(cls, rows: Rows) -> "Repeats":
        clusters, labels, weights = map(np.concatenate, zip(*rows.total(_repeats), strict=True))
        return cls(np.unique(clusters, return_inverse=True)[1], labels, weights)

    @property
    def count(self) -> int:
        return int(np.count_nonzero(np.bincount(self.subjects)))

    def design_effect(self, sampled: bool) -> float:
        """How many rows say as much of the classes' shares as one independent row; at least 1.

        It is m where each subject has one class m times, and 1 where its classes are unrelated.
        """
        totals = np.bincount(self.labels, self.weights)
        squares = self.weights**2 if sampled else self.weights
        together = apart = 0.0
        for k in np.flatnonzero(totals):
            residuals = (self.labels == k) - totals[k] / totals.sum()
            if totals[k] == totals.sum():  # Rows of one class, as far as is known, are copies.
                residuals = np.ones(len(self.labels))
            # Counted rows are so many cases of one subject, but a sampled row is one draw.
            together += np.square(np.bincount(self.subjects, self.weights * residuals)).sum()
            apart += squares @ residuals**2
        return max(together / apart, 1.0) if apart else 1.0


def _repeats(block: Block) -> list[tuple[Ints, Ints, Floats]]:
    assert block.clusters is not None
    return [(block.clusters, block.labels, block.weights)]
