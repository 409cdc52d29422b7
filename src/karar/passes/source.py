"""What every store of rows offers: memory, streamed files and Dask alike."""

import operator
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from typing import Generic, TypeVar

import numpy as np

from karar.columns.codebook import Codebook, Reading, with_declared
from karar.encoding.block import Block, joined
from karar.frames.adapters import ColumnType
from karar.frames.parts import Part
from karar.messages import Note
from karar.numerics.arrays import Ints

T = TypeVar("T")
U = TypeVar("U")


class Source(ABC, Generic[T]):
    """A table in pieces: `Part`s as given, or the `Block`s made from them.

    Steps may run in other threads or processes. They must be picklable, hold no rows, change
    nothing that they are given, and issue no notes. There is always a piece, but it may be empty.
    """

    table_rows: int

    @abstractmethod
    def total(self, step: Callable[[T], U], merge: Callable[[U, U], U] = operator.add) -> U:
        """Run `step` on each piece and merge the results, keeping their order."""

    @abstractmethod
    def map(self, change: Callable[[T], U]) -> "Source[U]":
        """A source of the changed pieces, which will be read many times."""

    def changed(self, change: Callable[[T], U]) -> "Source[U]":
        """Like `map`, for a change that costs less to repeat than to keep."""
        return self.map(change)

    def sample(self: "Source[Block]", rows: int, seed: int = 0) -> Block:
        """The blocks' rows among so many drawn from the whole table, however it is cut up."""
        if rows >= self.table_rows:
            return joined(self.total(_listed))
        drawn = np.random.default_rng(seed).choice(self.table_rows, rows, False, shuffle=False)
        return joined(self.total(partial(_drawn_rows, np.sort(drawn))))


Rows = Source[Block]


class Chained(Source[T]):
    """Several sources over the rows of one table, one after another."""

    def __init__(self, sources: Sequence[Source[T]]) -> None:
        self.sources, self.table_rows = sources, sources[0].table_rows

    def total(self, step: Callable[[T], U], merge: Callable[[U, U], U] = operator.add) -> U:
        return reduce(merge, (source.total(step, merge) for source in self.sources))

    def map(self, change: Callable[[T], U]) -> "Source[U]":
        return Chained([source.map(change) for source in self.sources])


@dataclass(frozen=True)
class Table:
    """Parts, and the types of their columns."""

    parts: Source[Part]
    schema: Mapping[str, ColumnType]
    named: bool = True  # False if the names are x0, x1, ... for want of the user's
    sparse: bool = False
    reading: Reading = Reading()  # noqa: RUF009 (it is immutable)

    @property
    def codebook(self) -> Codebook:
        return with_declared(self.reading.codebook, self.reading.declared)

    @property
    def notes(self) -> Sequence[Note]:
        return self.reading.notes

    def parts_for(self, names: Collection[str]) -> Source[Part]:
        """Parts that have at least these columns. A file's other columns need not be read."""
        return self.parts


def _listed(block: Block) -> list[Block]:
    return [block]


def _drawn_rows(drawn: Ints, block: Block) -> list[Block]:
    if not len(block):
        return [block]
    first, last = block.positions[[0, -1]]
    wanted = drawn[np.searchsorted(drawn, first) : np.searchsorted(drawn, last, side="right")]
    if last - first + 1 == len(block):
        return [block[wanted - first]]
    found = np.searchsorted(block.positions, wanted)
    return [block[found[block.positions[found] == wanted]]]
