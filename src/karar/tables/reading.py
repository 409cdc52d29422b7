"""Files to typed frames: load the cells, take a census of all rows, decide, and apply."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from operator import methodcaller

import polars as pl

from karar.messages.streaming import CannotStream
from karar.messages.tables import EmptyFile, FilesDiffer, TwoRoles
from karar.tables.atomic import PathLike
from karar.tables.batches import Batches
from karar.tables.carried import without_loss
from karar.tables.census import gather, merge
from karar.tables.dates import DateOrder
from karar.tables.files import InputFile, input_files, reading_errors
from karar.tables.form import NUMBER_ROLES, Cells, Form, InputKind, Overrides, Role
from karar.tables.labelled import read_labelled, with_labels
from karar.tables.labels import Picker, find_column, match_column, named_in
from karar.tables.parquet import read_parquet, stream_parquet
from karar.tables.plan import Request, decide
from karar.tables.workers import Keeper, Workers

_ROLE_OF_KIND = {"number": Role.MODEL_NUMBER, "category": Role.MODEL_LEVELS, "text": Role.TEXT}
_OPTION_OF_ROLE = {Role.CATEGORY: "--categorical", Role.NUMBER: "--numeric", Role.TEXT: "--text"}


@dataclass(frozen=True)
class TypedCells:
    """Typed rows, and how their file was written."""

    batches: Batches
    form: Form

    @cached_property
    def frame(self) -> pl.DataFrame:
        return self.batches.collect()


def read(
    path: PathLike,
    *,
    sheet: str | int | None = None,
    encoding: str | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    date_order: DateOrder | None = None,
    header_row: int | None = None,
    categorical: Iterable[str] = (),
    numeric: Iterable[str] = (),
    text: Iterable[str] = (),
) -> pl.DataFrame:
    """Read a CSV, TSV, Excel, ods, Parquet, SPSS or Stata file as its author meant it.

    All that is left out is found from the file. Where the file is ambiguous, the error names the
    column, a value and the option that settles it.

    Parameters
    ----------
    path : A file, which may be gzipped; a glob of files with the same columns; or "-" for
        standard input.
    sheet : A workbook's sheet, by name or by number from 1.
    encoding : The encoding of a text file, such as "cp1254".
    separator : The character between cells.
    decimal : The decimal mark, "." or ",". The other one groups thousands.
    date_order : "dmy" or "mdy", for dates such as 01/02/2025.
    header_row : The row of column names, from 1; or 0 if there is none.
    categorical : Columns to read as categories, whatever they look like.
    numeric : Columns to read as numbers. A date becomes days since 1970.
    text : Columns to leave exactly as typed.
    """
    overrides = Overrides(sheet, encoding, separator, decimal, date_order, header_row)
    return read_as_named(path, overrides, categorical, numeric, text).frame


def read_as_named(
    path: PathLike,
    overrides: Overrides,
    categorical: Iterable[str],
    numeric: Iterable[str],
    text: Iterable[str],
    workers: Workers | None = None,
) -> TypedCells:
    categorical, text = _listed(categorical), _listed(text)
    spelled = categorical + text
    cells = load(
        path, overrides, lambda found: {*found} - named_in(spelled, found), workers=workers
    )
    roles = named_roles(cells.batches.columns, categorical, numeric, text)
    return typed(cells, overrides, Request(roles))


def read_for_model(
    path: PathLike,
    kinds: Mapping[str, InputKind],
    overrides: Overrides | None = None,
    *,
    levels: Mapping[str, Collection[str]] | None = None,
    trained_on: str | None = None,
    keep: Iterable[str] = (),
    workers: Workers | None = None,
) -> TypedCells:
    """Read rows to score. The model's columns get its kinds and its names; the rest are carried.

    `trained_on` is the training file's `Form.marks`. Columns in `keep` are typed as in training.
    A column that the file lacks is left for the model to report.
    """
    overrides = overrides or Overrides()
    numbers = partial(named_in, [name for name, kind in kinds.items() if kind == "number"])
    cells = load(path, overrides, numbers, allow_empty=True, workers=workers)
    roles = dict.fromkeys(keep, Role.FOUND) | {
        name: _ROLE_OF_KIND[kind] for name, kind in kinds.items()
    }
    cells = _renamed_to(cells, roles)
    return typed(cells, overrides, Request(roles, Role.CARRIED, levels or {}, trained_on))


def load(
    path: PathLike,
    overrides: Overrides,
    may_be_float: Picker,
    *,
    allow_empty: bool = False,
    workers: Workers | None = None,
) -> Cells:
    """The cells of a file, or of all files that match a glob.

    In a text file, only the columns that `may_be_float` picks can lose their spelling. The rows
    are left with the `workers` if there are any, and are otherwise held in memory.
    """
    if workers is None:
        files = [_load_one(overrides, may_be_float, file) for file in input_files(path)]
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


def typed(cells: Cells, overrides: Overrides, request: Request) -> TypedCells:
    batches = cells.batches
    if cells.value_labels:
        frame = batches.collect()
        labelled = (
            with_labels(frame[name], labels, request.role(name))
            for name, labels in cells.value_labels.items()
        )
        batches = Batches.of(frame.with_columns(labelled))
    if spelled_numbers := {
        name: pl.String
        for name, dtype in batches.blank.schema.items()
        if request.role(name) in NUMBER_ROLES and dtype in (pl.Categorical, pl.Enum)
    }:
        batches = batches.changed(methodcaller("cast", spelled_numbers))
    schema = batches.blank.schema
    texts = [name for name, dtype in schema.items() if dtype == pl.String]
    census = batches.select(texts).total(gather, merge) if texts else {}
    plan = decide(schema, census, cells.form, overrides, request)
    plan = replace(plan, columns=plan.columns | without_loss(batches, plan.carried))
    return TypedCells(batches.changed(plan.apply).joined(), plan.form)


def named_roles(
    names: Sequence[str], categorical: Iterable[str], numeric: Iterable[str], text: Iterable[str]
) -> dict[str, Role]:
    roles: dict[str, Role] = {}
    for role, chosen in zip(_OPTION_OF_ROLE, (categorical, numeric, text), strict=True):
        for name in find_columns(chosen, names):
            if roles.setdefault(name, role) is not role:
                options = [_OPTION_OF_ROLE[roles[name]], _OPTION_OF_ROLE[role]]
                raise TwoRoles(column=name, options=options)
    return roles


def find_columns(chosen: Iterable[str], names: Sequence[str]) -> list[str]:
    """The columns meant by some names, any of which may list several between commas."""
    found: list[str] = []
    for name in _listed(chosen):
        parts = [name] if match_column(name, names) else name.split(",")
        found += (find_column(part, names) for part in parts)
    return list(dict.fromkeys(found))


def _listed(names: Iterable[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def _load_one(overrides: Overrides, may_be_float: Picker, file: InputFile) -> Cells:
    with reading_errors(file.name):
        file_format = file.format()
        overrides.check_apply_to(file_format, file.name)
        if file_format == "csv":
            from karar.tables.delimited import read_delimited

            return read_delimited(file, overrides, may_be_float)
        if file_format == "excel":
            from karar.tables.workbooks import read_workbook

            return read_workbook(file, overrides)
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
        from karar.tables.delimited import parse_on, read_delimited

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


def _renamed_to(cells: Cells, wanted: Collection[str]) -> Cells:
    """Give columns the spelling of the names that a model knows them by."""
    present = set(cells.batches.columns)
    spare = [name for name in cells.batches.columns if name not in wanted]
    renames = {
        found: name
        for name in wanted
        if name not in present and (found := match_column(name, spare))
    }
    labels = {renames.get(name, name): labels for name, labels in cells.value_labels.items()}
    return Cells(cells.batches.changed(methodcaller("rename", renames)), cells.form, labels)
