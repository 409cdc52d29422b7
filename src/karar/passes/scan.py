"""Tables that stay on disk, or on a cluster."""

import operator
from collections.abc import Collection, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from karar.columns.codebook import Reading
from karar.columns.labels import find_column
from karar.execution.batches import Batches, kept_batch, unchanged
from karar.execution.spill import Threads
from karar.execution.workers import Job
from karar.files.typed_cells import TypedCells
from karar.frames.adapters import polars_type
from karar.frames.described import DescribedFrame
from karar.messages import say
from karar.messages.options import check_count
from karar.messages.progress import activity
from karar.messages.streaming import ArrayBesideScan
from karar.messages.wording import option
from karar.numerics.arrays import Ints
from karar.passes.dask_frames import dask_table
from karar.passes.source import Table
from karar.passes.streamed import Streamed, parts_of

QUERY_BATCH_CELLS = 1 << 22


class Scan(Table):
    """Rows that are not in memory. A model takes one in place of a frame."""

    parts: Streamed[Any]

    def __init__(self, batches: Batches, reading: Reading | None = None) -> None:
        reading = reading or Reading()
        parts = partial(parts_of, batches.columns, units=reading.units)
        placed = zip(batches.jobs(), batches.first_rows, strict=True)
        jobs = [job.then(partial(parts, first)) for job, first in placed]
        schema = {name: polars_type(dtype) for name, dtype in batches.blank.schema.items()}
        super().__init__(Streamed(batches.workers, jobs, batches.height), schema, reading=reading)
        self.batches = batches

    def __repr__(self) -> str:
        return f"Scan({self.height} rows, columns={self.columns})"

    def __getitem__(self, name: str) -> pl.Series:
        """One whole column, in memory."""
        return self.batches.select([find_column(name, self.columns)]).collect().to_series()

    @property
    def columns(self) -> list[str]:
        return self.batches.columns

    @property
    def height(self) -> int:
        return self.parts.table_rows

    def parts_for(self, names: Collection[str]) -> Streamed[Any]:
        wanted = [name for name in self.columns if name in names]
        return Scan(self.batches.select(wanted or self.columns[:1]), self.reading).parts

    def select(self, *names: str) -> "Scan":
        """With only these columns."""
        return Scan(
            self.batches.select([find_column(name, self.columns) for name in names]), self.reading
        )

    def drop(self, *names: str) -> "Scan":
        """Without these columns."""
        dropped = {find_column(name, self.columns) for name in names}
        return self.select(*(name for name in self.columns if name not in dropped))

    def sample(self, rows: int, seed: int = 0) -> pl.DataFrame:
        """A frame of so many rows, drawn evenly from all files and left in their order."""
        return DescribedFrame.of(sample_of(self.batches, rows, seed), self.reading)


def scan_of(table: TypedCells) -> Scan:
    """Parquet is read afresh for each pass. Text costs more to type, so that is done once."""
    with activity(say("Reading")):
        return Scan(
            table.batches.kept() if table.form.format == "csv" else table.batches, table.reading
        )


def frame_or_scan(table: TypedCells) -> pl.DataFrame | Scan:
    """The table as a frame or a scan that is read once, with no temporary copy."""
    return table.frame if table.batches.in_memory else Scan(table.batches, table.reading)


def is_large(X: object) -> bool:
    """Whether X is one of the tables that are not held in memory."""
    is_dask_frame = hasattr(type(X), "to_delayed") and hasattr(type(X), "columns")
    return isinstance(X, Table | pl.LazyFrame) or is_dask_frame


def large_table(X: Any, beside: Mapping[str, Any], names: Sequence[str] | None) -> Table:
    """What `table_in_memory` is for other tables."""
    if not isinstance(X, Table | pl.LazyFrame):
        return dask_table(X, beside, names)
    if beside:
        raise ArrayBesideScan(argument=next(iter(beside)))
    table = scan_of_query(X) if isinstance(X, pl.LazyFrame) else X
    if names is None or not isinstance(table, Scan):
        return table
    renamed = operator.methodcaller("rename", dict(zip(table.columns, names, strict=True)))
    return Scan(table.batches.changed(renamed), table.reading)


def sample_of(batches: Batches, rows: int, seed: int = 0) -> pl.DataFrame:
    check_count(option("sample"), rows, 1, 2**62)
    if rows >= batches.height:
        return batches.collect()
    drawn = np.sort(np.random.default_rng(seed).choice(batches.height, rows, False, shuffle=False))
    firsts = batches.first_rows
    shares = np.split(drawn, np.searchsorted(drawn, firsts[1:]))
    jobs = [
        job.then(partial(_rows_at, share - first))
        for job, share, first in zip(batches.jobs(), shares, firsts, strict=True)
        if len(share)
    ]
    with activity(say("Sampling")):
        return pl.concat(batches.workers.each(jobs, unchanged), rechunk=True)


def _rows_at(positions: Ints, frame: pl.DataFrame) -> pl.DataFrame:
    """Through bytes, since gathered text would keep all the batch's text alive."""
    copy = frame[positions].write_ipc(None, compat_level=pl.CompatLevel.oldest())
    return pl.read_ipc(copy.getvalue())


def scan_of_query(query: pl.LazyFrame) -> Scan:
    """The query runs once, since another run may give other rows or another order."""
    blank, threads = query.clear().collect(), Threads()
    frames = query.collect_batches(chunk_size=max(QUERY_BATCH_CELLS // max(blank.width, 1), 1))
    with activity(say("Reading")):
        kept = threads.keeper()(map(Job, frames), unchanged)
    items = [kept_batch(batch, None) for batch in kept]
    return Scan(Batches(items, blank, threads) if items else Batches.of(blank))
