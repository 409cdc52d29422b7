"""Frames to CSV, xlsx or Parquet, batch by batch."""

import codecs
import gzip
import io
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, cast

import polars as pl

from karar.disk.atomic import PathLike, replacing
from karar.disk.standard_streams import standard_output
from karar.files.form import Form
from karar.messages import KararError, note
from karar.messages.tables import InputColumnRenamed
from karar.numerics.threads import in_order

_TEXT_SUFFIXES = (".csv", ".tsv", ".txt", "")
# A spreadsheet runs a cell that starts with one of these, unless it is a number or a bare sign.
_FORMULA = r"^(?:\s*[-+=@]|[\t\r])"
_HARMLESS = r"^\s*(?:[-+]+|[-+][%$€£₺]?[0-9.,][0-9., ]*(?:[eE][-+]?[0-9]+|TL|[%$€£₺])?)\s*$"


def check_table_name(path: PathLike | None) -> None:
    """Refuse, before any work, a name that gives `write` no format."""
    if path is not None:
        _suffix(path)


def beside(inputs: pl.DataFrame, results: pl.DataFrame) -> pl.DataFrame:
    """The input's columns, then the results. An input of a result's name gains `_input`."""
    taken, renames = {*inputs.columns, *results.columns}, {}
    for name in (name for name in inputs.columns if name in results.columns):
        new = name
        while new in taken:
            new += "_input"
        taken.add(new)
        renames[name] = new
        note(InputColumnRenamed(column=name, name=new))
    return inputs.rename(renames).hstack(results)


def write(frames: Iterable[pl.DataFrame], path: PathLike | None, like: Form | None = None) -> None:
    """Write batches of one schema to a file, in the format of its extension, or to stdout.

    A text file follows the separator and decimal mark of `like`, the input.
    """
    if path is None or os.fspath(path) == "-":
        with standard_output() as stream:
            _write_text(frames, stream)
        return
    suffix = _suffix(path)
    with replacing(path) as draft:
        if suffix == ".parquet":
            with _system_errors():
                _write_parquet(frames, draft)
        elif suffix == ".xlsx":
            from karar.disk.xlsx import write_xlsx

            write_xlsx(map(_flat, frames), draft)
        else:
            opener = gzip.open if draft.suffix.lower() == ".gz" else open
            with opener(draft, "wb") as file:
                _write_text(frames, cast(IO[bytes], file), *_dialect(suffix, like))


def _suffix(path: PathLike) -> str:
    name = Path(path).name.lower()
    suffix = Path(name.removesuffix(".gz")).suffix
    if suffix not in _TEXT_SUFFIXES and not name.endswith((".xlsx", ".parquet")):
        raise KararError(
            "Cannot tell what to write from the name {path!r}. End it in .csv, .tsv, .xlsx or "
            ".parquet.",
            path=os.fspath(path),
        )
    return suffix


def _dialect(suffix: str, like: Form | None) -> tuple[str, str, str]:
    """The separator, decimal mark and encoding that the Excel which wrote the input expects."""
    like = like or Form("", "csv")
    separator = "\t" if suffix == ".tsv" else like.separator or ","
    decimal = like.decimal if like.separator else "."
    decimal = decimal or ("," if like.separator == ";" else ".")
    encoding = like.encoding or "utf-8"
    if separator == "\t" and encoding.startswith("utf-16"):
        return separator, decimal, "utf-16"
    # Without a byte-order mark, Excel reads UTF-8 in the local code page.
    plain = encoding.lower() == "utf-8" and separator != ";" and like.format != "excel"
    return separator, decimal, "utf-8" if plain else "utf-8-sig"


def _write_text(
    frames: Iterable[pl.DataFrame],
    stream: IO[bytes],
    separator: str = ",",
    decimal: str = ".",
    encoding: str = "utf-8",
) -> None:
    encoder = codecs.getincrementalencoder(encoding)()
    for number, frame in enumerate(frames):
        if number == 0:
            names = _defused(pl.Series(frame.columns)).to_frame().transpose()
            stream.write(encoder.encode(names.write_csv(include_header=False, separator=separator)))
        parts = [*_flat(frame).iter_slices(50_000)]
        for rows in in_order(partial(_lines, separator, decimal), parts):
            is_utf8 = encoding.startswith("utf-8")
            stream.write(rows if is_utf8 else encoder.encode(rows.decode()))


def _lines(separator: str, decimal: str, frame: pl.DataFrame) -> bytes:
    rows = io.BytesIO()
    pl.DataFrame([*map(_safe, frame)]).write_csv(
        rows, include_header=False, separator=separator, decimal_comma=decimal == ","
    )
    return rows.getvalue()


def _safe(values: pl.Series) -> pl.Series:
    if values.dtype == pl.Datetime:
        return _clock_time(values)
    return _defused(values) if _may_run(values) else values


def _clock_time(moments: pl.Series) -> pl.Series:
    """Excel takes Polars' `2025-03-05T00:00:00.000000` for text."""
    zone = "%:z" if getattr(moments.dtype, "time_zone", None) else ""
    return moments.dt.to_string("%Y-%m-%d %H:%M:%S%.f" + zone)


def _may_run(values: pl.Series) -> bool:
    if values.dtype not in (pl.String, pl.Categorical, pl.Enum):
        return False
    text = values.cast(pl.String)
    # No such start sorts among the ASCII letters, and the extremes are quicker found than a match.
    if str(text.min()) >= "A" and str(text.max()) < "~":
        return False
    return text.str.contains(_FORMULA).any()


def _defused(values: pl.Series) -> pl.Series:
    """A leading apostrophe makes a spreadsheet show the text instead of running it."""
    text = values.cast(pl.String)
    runs = text.str.contains(_FORMULA) & ~text.str.contains(_HARMLESS)
    return ("'" + text).zip_with(runs, text).rename(values.name)


def _flat(frame: pl.DataFrame) -> pl.DataFrame:
    for name, dtype in frame.schema.items():
        if dtype.is_nested() or dtype in (pl.Binary, pl.Object):
            raise KararError(
                "{column!r} is of type {dtype}, which only Parquet holds. Write to a .parquet "
                "file.",
                column=name,
                dtype=str(dtype),
            )
    spans = [values.dt.to_string("iso") for values in frame if values.dtype == pl.Duration]
    return frame.with_columns(spans) if spans else frame


def _write_parquet(frames: Iterable[pl.DataFrame], draft: Path) -> None:
    """Polars cannot append to a Parquet file, so batches wait in the draft's private folder."""
    parts = []
    for number, frame in enumerate(frames):
        parts.append(draft.with_name(f"{number}.part"))
        with parts[-1].open("wb") as file:
            frame.write_parquet(file)
    if len(parts) == 1:
        parts[0].replace(draft)
    else:
        pl.scan_parquet(parts, glob=False, hive_partitioning=False).sink_parquet(draft)


@contextmanager
def _system_errors() -> Iterator[None]:
    """Polars gives the system's error, such as a full disk, only as text."""
    try:
        yield
    except (pl.exceptions.PolarsError, OSError) as error:
        if not (found := re.search(r"\(os error (\d+)\)", str(error))):
            raise
        code = int(found[1])  # Python on Windows takes it from the last argument.
        raise OSError(code, os.strerror(code), None, code) from error
