"""Decide whether an analysis holds its table in memory, streams it, or sends for a cluster."""

from contextlib import suppress
from pathlib import Path

import psutil

from karar.disk.atomic import matching_files
from karar.disk.inputs import POLARS_FAULTS, InputFile, reading_errors
from karar.execution.spill import Threads
from karar.execution.workers import Workers
from karar.files.formats.parquet import unpacked_bytes
from karar.messages import KararError
from karar.messages.options import DoesNotApply
from karar.messages.wording import option

LARGE_BYTES = 256_000_000  # A smaller table is never streamed unasked.
MEMORY_SHARE = 0.5  # of what is free, which a table may take before it is streamed
# Memory for reading and fitting, over the table's own size; and text's size over its gzipped size.
WORKING_COPIES, GZIP_RATIO = 4, 4
_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


def workers_for(
    data: str, stream: bool | None, scheduler: str | None, *, streams: bool
) -> Workers | None:
    """None stands for memory. `streams` says whether the work can do with a batch at a time."""
    if stream is False:
        if scheduler is not None:
            raise DoesNotApply(option=option("scheduler"), setting=option("no_stream"))
        return None
    if not streams and (stream or scheduler is not None):
        raise KararError(
            "This work needs all its rows in memory at once, so {option} does not apply. Leave it "
            "out, or add `sample=N` to work on N rows drawn at random.",
            option=option("stream" if stream else "scheduler"),
        )
    if scheduler is not None:
        from karar.execution.cluster import Cluster

        return Cluster.at(scheduler)
    if stream:
        return Threads()
    if (size := _streamable_bytes(data)) < LARGE_BYTES:
        return None
    needed, memory = WORKING_COPIES * size, _memory_bytes()
    if streams and needed > MEMORY_SHARE * min(memory, psutil.virtual_memory().available):
        return Threads()
    if needed > memory:
        raise KararError(
            "This work needs all rows in memory at once, and {path!r} would take about "
            "{needed:.1f} GB of the {available:.1f} GB here. Add `sample=N` to work on N rows "
            "drawn at random, or `stream=False` to try anyway.",
            path=data,
            needed=needed / 1e9,
            available=memory / 1e9,
        )
    return None


def _streamable_bytes(data: str) -> int:
    """About how large the table is, or 0 if it can only be read whole."""
    total = 0
    with reading_errors(data):
        files = [] if data == "-" else matching_files(data)
    for file in files:
        found = InputFile(str(file), file)
        with reading_errors(found.name, *POLARS_FAULTS):
            if not (file.is_file() and found.can_stream()):
                return 0
            if found.format() == "parquet":
                total += unpacked_bytes(file)
            else:
                total += file.stat().st_size * (GZIP_RATIO if found.is_gzipped() else 1)
    return total


def _memory_bytes() -> float:
    limits = [psutil.virtual_memory().total]
    with suppress(OSError, ValueError):  # Without a limit, the file says "max".
        limits.append(int(_CONTAINER_LIMIT.read_text()))
    return min(limits)
