"""Rows that workers fetch a partition at a time, from files or from where they keep them."""

import operator
from collections.abc import Callable, Mapping, Sequence
from functools import partial, reduce
from typing import Any, TypeVar

from karar.execution.workers import Job, Workers
from karar.frames.adapters import columns_of
from karar.frames.parts import Part
from karar.passes.memory import MAX_BLOCK_ROWS
from karar.passes.source import Source

T = TypeVar("T")
U = TypeVar("U")


class Streamed(Source[T]):
    """Each job makes a partition: a list of pieces, long enough to be worth a trip to a worker."""

    def __init__(self, workers: Workers, jobs: Sequence[Job], table_rows: int) -> None:
        self.workers = workers
        self.jobs = jobs
        self.table_rows = table_rows

    def total(self, step: Callable[[T], U], merge: Callable[[U, U], U] = operator.add) -> U:
        return self.workers.total(self.jobs, partial(_total, step, merge), merge)

    def map(self, change: Callable[[T], U]) -> "Streamed[U]":
        kept = self.workers.keeper()(self.jobs, partial(_changed, change))
        return Streamed(self.workers, [partition.job for partition in kept], self.table_rows)

    def changed(self, change: Callable[[T], U]) -> "Streamed[U]":
        jobs = [job.then(partial(_changed, change)) for job in self.jobs]
        return Streamed(self.workers, jobs, self.table_rows)


def parts_of(
    names: Sequence[str], first_row: int, frame: Any, units: Mapping[str, str] | None = None
) -> list[Part]:
    """A Polars or pandas frame, under these names, in parts that each make one block."""
    columns = dict(zip(names, columns_of(frame).values(), strict=True))
    whole = Part(first_row, len(frame), columns, units=units or {})
    count = max(-(-whole.rows // MAX_BLOCK_ROWS), 1)
    cuts = [whole.rows * k // count for k in range(count + 1)]
    return list(map(whole.between, cuts, cuts[1:]))


def _total(step: Callable[[T], U], merge: Callable[[U, U], U], pieces: list[T]) -> U:
    return reduce(merge, map(step, pieces))


def _changed(change: Callable[[T], U], pieces: list[T]) -> list[U]:
    return [change(piece) for piece in pieces]
