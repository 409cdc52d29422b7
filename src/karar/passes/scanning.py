"""`karar.scan`: files of any size, read a batch at a time."""

from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

import polars as pl

from karar.columns.codebook import CodebookLike
from karar.columns.dates import DateOrder
from karar.disk.atomic import PathLike
from karar.execution.spill import Threads
from karar.execution.workers import Workers
from karar.files.declared import Declared
from karar.files.form import Overrides, Where
from karar.files.missing_codes import MissingCodes
from karar.messages import KararError, say
from karar.messages.progress import activity
from karar.passes.reading import read_as_named
from karar.passes.scan import Scan, scan_of, scan_of_query


def scan(
    path: PathLike | pl.LazyFrame,
    *,
    client: Any = None,
    encoding: str | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    date_order: DateOrder | None = None,
    header_row: int | None = None,
    categorical: Iterable[str] = (),
    numeric: Iterable[str] = (),
    text: Iterable[str] = (),
    missing_codes: MissingCodes = None,
    codebook: CodebookLike = None,
    where: Where = None,
) -> Scan:
    """Open CSV or Parquet files of any size, to fit or score in bounded memory.

    The files are read by the rules of `karar.read`, whose options these are. Give the result to
    a model as `X`, with `y` and `sample_weight` as column names.

    Parameters
    ----------
    path : A file, a glob of files with the same columns, or a Polars LazyFrame.
    client : A `dask.distributed.Client`, whose workers then read the files and do the work.
    """
    overrides = Overrides(None, encoding, separator, decimal, date_order, header_row, where)
    if isinstance(path, pl.LazyFrame):
        named: dict[str, Any] = {"categorical": categorical, "numeric": numeric, "text": text}
        named |= {"missing_codes": missing_codes, "codebook": codebook}
        for name, value in {"client": client, **asdict(overrides), **named}.items():
            if value not in (None, (), []):
                raise KararError(
                    "{option} applies to files, not to a frame. Leave it out.", option=name
                )
        return scan_of_query(path)
    with activity(say("Reading")):
        workers = _workers(client)
        declared = Declared(categorical, numeric, text, missing_codes, codebook)
        return scan_of(read_as_named(path, overrides, declared, workers))


def _workers(client: Any) -> Workers:
    if client is None:
        return Threads()
    from karar.execution.cluster import Cluster

    return Cluster(client)
