"""A CSV file parsed batch by batch, into cells that the workers keep."""

from collections.abc import Collection, Iterable
from functools import partial
from typing import Any

import polars as pl

from karar.tables import delimited
from karar.tables.batches import Batches, kept_batch, unchanged
from karar.tables.delimited import Layout, Parser, parse_text, rows_by_line, utf8_batches
from karar.tables.sources import Source, Stamp
from karar.tables.workers import Job, Keeper, Step, Workers

# In the reader's blocks of text. A cluster pays more for each job, so its batches are longer.
BATCH_BLOCKS, REMOTE_BATCH_BLOCKS = 256, 1024


class StreamingParser(Parser):
    def __init__(self, workers: Workers, keep: Keeper, source: Source, found: Layout) -> None:
        self.origin = Stamp.of(source)
        super().__init__(Source(source.name, self.origin.path), found)
        self.workers, self.keep = workers, keep

    def quickly(self, floats: Collection[str]) -> Batches:
        if not self.workers.remote:
            texts = map(Job, utf8_batches(self.source, self.found, BATCH_BLOCKS))
            return self._kept(texts, partial(parse_text, self.found, floats), floats)
        if self.source.is_gzipped():  # It cannot be entered in the middle.
            return self._as_one_batch(partial(Parser.quickly, floats=floats), floats)
        options: dict[str, Any] = {"found": self.found, "blocks": REMOTE_BATCH_BLOCKS}
        [starts] = self.workers.each([self._file()], partial(delimited.batch_starts, **options))
        jobs = [self._file().then(partial(delimited.batch_at, start=s, **options)) for s in starts]
        return self._kept(jobs, partial(parse_text, self.found, floats), floats)

    def by_line(self) -> Batches:
        if self.workers.remote:
            return self._as_one_batch(Parser.by_line)
        return self._kept(map(Job, rows_by_line(self.source, self.found)), unchanged)

    def _file(self) -> Job:
        return Job(self.origin, (Stamp.source,))

    def _as_one_batch(self, parse: Step[Batches], floats: Collection[str] = ()) -> Batches:
        parsed = self._file().then(partial(Parser, found=self.found)).then(parse)
        return self._kept([parsed], Batches.collect, floats)

    def _kept(self, jobs: Iterable[Job], step: Step[Any], floats: Collection[str] = ()) -> Batches:
        try:
            items = [kept_batch(kept, self.origin) for kept in self.keep(jobs, step)]
        finally:
            self.origin.check()
        return Batches(items, pl.DataFrame(schema=self.found.schema(floats)), self.workers)
