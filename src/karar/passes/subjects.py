"""The subject that repeats: a patient with several visits, or a customer with several months."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from karar.columns.codebook import Codebook
from karar.columns.identifiers import (
    is_measurement,
    is_named_identifier,
    is_shared_name,
    may_name_centres,
    may_name_subjects,
)
from karar.columns.integers import Integers
from karar.encoding.block import Block
from karar.encoding.digests import NO_VALUE, column_digests, paired
from karar.encoding.roles import Subject
from karar.frames.adapters import Kind, as_numbers
from karar.frames.parts import Part
from karar.messages import KararError
from karar.numerics.arrays import Floats, Ints
from karar.passes.source import Rows, Table

MIN_REPEATED = 0.05  # of the rows; fewer hardly move a figure
PLACEHOLDER_SIZE = 20  # times the others' mean: so common a value stands for "unknown"
DENSE_NUMBERING = 0.7  # the share of its run of numbers that a centre's own numbering fills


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
    if not found:
        return None
    subject = min(found, key=lambda entry: entry[:2])[2]
    centres = (n for n in table.schema if may_name_centres(n) and n != subject.column)
    if (centre := next((n for n in centres if _restarts(table, subject.column, n)), None)) is None:
        return subject
    subject = replace(subject, within=centre)
    subjects = numbered_subjects(table, subject)
    return subject if subjects.max() + 1 <= (1 - MIN_REPEATED) * len(subjects) else None


def _restarts(table: Table, name: str, centre: str) -> bool:
    """Whether each centre numbers its own subjects, so that one number is several people.

    Centres that all see the same subjects have a column, such as sex, that a number settles.
    """
    if table.schema[name].kind is not Kind.INTEGER:
        return False

    def digests(column: str) -> Ints:
        return np.concatenate(table.parts_for([column]).total(partial(_digests, column)))

    numbers = np.concatenate(table.parts_for([name]).total(partial(_numbers, name)))
    known = ~np.isnan(numbers)
    own, centres = digests(name)[known], digests(centre)[known]
    count, firsts = len(np.unique(own)), np.unique(paired(own, centres), return_index=True)[1]
    if len(firsts) < 1.25 * count:
        return False
    places = np.unique(centres[firsts], return_inverse=True)[1]
    highest = np.full(places.max() + 1, -np.inf)
    np.maximum.at(highest, places, numbers[known][firsts])
    if len(firsts) < DENSE_NUMBERING * (highest - np.nanmin(numbers) + 1).sum():
        return False
    others = (digests(other)[known] for other in table.schema if other not in (name, centre))
    return not any(np.ptp(x) and len(np.unique(paired(own, x))) == count for x in others)


def numbered_subjects(table: Table, subject: Subject) -> Ints:
    """Each row's subject, from 0, in their order in the table."""
    digests = np.concatenate(table.parts_for(subject.columns).total(subject.listed))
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


def _digests(name: str, part: Part) -> list[Ints]:
    return [column_digests(part, name)]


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
