"""The cells of a file in any format, or of several files, before they are typed."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial
from operator import methodcaller

import polars as pl

from karar.columns.labels import Picker, match_column, named_in
from karar.disk.atomic import PathLike
from karar.disk.inputs import InputFile, input_files, reading_errors
from karar.disk.keeping import kept_files, version_of
from karar.execution.batches import Batches
from karar.execution.workers import Keeper, Workers
from karar.files.form import Cells, Overrides
from karar.files.formats.labelled import read_labelled
from karar.files.formats.parquet import read_parquet, stream_parquet
from karar.messages.base import heard
from karar.messages.streaming import CannotStream
from karar.messages.tables import EmptyFile, FilesDiffer


def load(
    path: PathLike,
    overrides: Overrides,
    may_be_float: Picker,
    named: Collection[str] = (),
    *,
    allow_empty: bool = False,
    workers: Workers | None = None,
) -> Cells:
    """The cells of a file, or of all files that match a glob.

    Only the columns that `may_be_float` picks can lose their spelling. The `named` ones tell a
    workbook's sheet. The rows are left with the `workers` if there are any, or else in memory.
    """
    if workers is None:
        files = [
            _kept_or_loaded(overrides, may_be_float, named, file) for file in input_files(path)
        ]
    else:
        stream = partial(_stream_one, overrides, may_be_float, workers, workers.keeper())
        files = workers.side_by_side(stream, input_files(path))
    cells = files[0]
    if len(files) > 1:
        batches = _stacked(files).joined()
        cells = replace(cells, batches=batches, form=replace(cells.form, path=str(path)))
    if not cells.batches.columns or not (cells.batches.height or allow_empty):
        raise EmptyFile(path=cells.form.path)
    return cells


def _kept_or_loaded(
    overrides: Overrides, may_be_float: Picker, named: Collection[str], file: InputFile
) -> Cells:
    """Cells that were kept serve again if the same columns may be floats, and none is lacking."""
    make = partial(_load_one, overrides, may_be_float, named, file)
    if (kept := kept_files.get()) is None:
        return make()
    key = (version_of(file.name), repr(replace(overrides, where=None)))
    names = kept.facts.get(("columns", *key), list[str])
    if names and all(named_in([name], names) for name in named):
        return kept.cells.get((*key, frozenset(may_be_float(names))), make)
    with heard() as notes:
        cells = make()
    names[:] = names or cells.batches.columns
    if names == cells.batches.columns:
        kept.cells.put((*key, frozenset(may_be_float(names))), cells, notes)
    return cells


def _load_one(
    overrides: Overrides, may_be_float: Picker, named: Collection[str], file: InputFile
) -> Cells:
    with reading_errors(file.name):
        file_format = file.format()
        overrides.check_apply_to(file_format, file.name)
        if file_format == "csv":
            from karar.files.formats.delimited import read_delimited

            return read_delimited(file, overrides, may_be_float)
        if file_format == "excel":
            from karar.files.formats.workbooks import read_workbook

            return read_workbook(file, overrides, may_be_float, named)
        if file_format == "parquet":
            return read_parquet(file)
        return read_labelled(file, file_format, overrides)


def _stream_one(
    overrides: Overrides, may_be_float: Picker, workers: Workers, keep: Keeper, file: InputFile
) -> Cells:
    with reading_errors(file.name):
        if not file.can_stream():
            raise CannotStream(path=file.name)
        overrides.check_apply_to(file.format(), file.name)
        if file.format() == "parquet":
            return stream_parquet(file, workers)
        from karar.files.formats.delimited import parse_on, read_delimited

        return read_delimited(file, overrides, may_be_float, partial(parse_on, workers, keep))


def _stacked(files: Sequence[Cells]) -> Batches:
    """The files' rows end to end, in the first one's column order and in types that hold all."""
    first = files[0]
    blank = first.batches.blank
    for other in files[1:]:
        odd = set(blank.columns) ^ set(other.batches.columns)
        odd = odd or {v.name for v in blank if not _can_join(v, other.batches.blank[v.name])}
        if odd or _dialect(other) != _dialect(first):
            raise FilesDiffer(path=other.form.path, first=first.form.path, columns=sorted(odd))
        blank = pl.concat([blank, other.batches.blank[blank.columns]], how="vertical_relaxed")
    cast = methodcaller("cast", dict(blank.schema))
    alike = (file.batches.select(blank.columns).changed(cast) for file in files)
    return Batches([batch for file in alike for batch in file.items], blank, first.batches.workers)


def _can_join(first: pl.Series, second: pl.Series) -> bool:
    if first.dtype == second.dtype:
        return True
    try:
        pl.concat([first.to_frame(), second.to_frame()], how="vertical_relaxed")
    except pl.exceptions.PolarsError:
        return False
    return True


def _dialect(cells: Cells) -> object:
    return cells.form.format, cells.form.separator, cells.value_labels


def renamed_to(cells: Cells, wanted: Collection[str]) -> Cells:
    """Give columns the spelling of the names that a model knows them by."""
    present = set(cells.batches.columns)
    spare = [name for name in cells.batches.columns if name not in wanted]
    renames = {
        found: name
        for name in wanted
        if name not in present and (found := match_column(name, spare))
    }
    return cells.renamed(renames)
