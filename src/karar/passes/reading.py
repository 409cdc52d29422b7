"""A file as the table that an analysis takes: typed, with its derived variables, and filtered."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace

import polars as pl

from karar.columns.codebook import Codebook, CodebookLike, Entry
from karar.columns.dates import DateOrder
from karar.columns.labels import named_in
from karar.disk.atomic import PathLike
from karar.encoding.derivation import Derivation
from karar.execution.workers import Workers
from karar.files.declared import Declared, declared_roles, named_roles, with_kinds
from karar.files.form import Cells, InputKind, Overrides, Role, Where
from karar.files.loading import load, renamed_to
from karar.files.missing_codes import MissingCodes
from karar.files.typed_cells import TypedCells, typed_cells
from karar.files.typing_plan import Request
from karar.messages import note
from karar.messages.base import heard
from karar.messages.codebook import FileIsWeighted

_ROLE_OF_KIND = {"number": Role.MODEL_NUMBER, "category": Role.MODEL_LEVELS, "text": Role.TEXT}
_NOTHING, _UNDECLARED = Codebook(), Declared()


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
    missing_codes: MissingCodes = None,
    codebook: CodebookLike = None,
    where: Where = None,
) -> pl.DataFrame:
    """Read a CSV, TSV, Excel, ods, Parquet, SPSS, Stata or SAS file as its author meant it.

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
    missing_codes : Cells that stand for a missing value: a list for all columns, such as
        ["UNK"], or a dict of lists by column, such as {"age": [999]}.
    codebook : The columns' kinds and codes, and any formulas and recodes. See `karar.codebook`.
    where : Keep only the rows that meet a condition, such as "age >= 65 and region = North", or
        all of several.

    The frame keeps the file's labels and units, and the notes from reading it, while you choose
    among its rows and columns. For any other table made from it, such as a pandas one, give the
    model `codebook=karar.codebook(path)`.
    """
    overrides = Overrides(sheet, encoding, separator, decimal, date_order, header_row, where)
    declared = Declared(categorical, numeric, text, missing_codes, codebook)
    return read_as_named(path, overrides, declared).frame


def read_as_named(
    path: PathLike, overrides: Overrides, declared: Declared, workers: Workers | None = None
) -> TypedCells:
    with heard() as notes:
        cells = load(path, overrides, declared.may_be_float, declared.named, workers=workers)
        book = declared.book(cells.batches)
        names = book.with_derived(cells.batches.columns)
        roles = named_roles(names, declared.categorical, declared.numeric, declared.text)
        book = with_kinds(book, roles)
        read = typed(cells, overrides, Request(declared_roles(book) | roles), book)
    if read.reading.codebook.weight:
        note(FileIsWeighted(column=read.reading.codebook.weight))
    return read.with_notes(notes)


def read_for_model(
    path: PathLike,
    kinds: Mapping[str, InputKind],
    overrides: Overrides | None = None,
    *,
    levels: Mapping[str, Collection[str]] | None = None,
    trained_on: str | None = None,
    keep: Iterable[str] = (),
    learned: Codebook = _NOTHING,
    derivation: Derivation | None = None,
    declared: Declared = _UNDECLARED,
    workers: Workers | None = None,
) -> TypedCells:
    """Read rows to score. The model's columns get its kinds and its names; the rest are carried.

    `trained_on` is the training file's `Form.marks`. Columns in `keep` are typed as in training.
    `learned` is the model's codebook. A column that the file lacks is left for the model to report.
    """
    overrides, known = overrides or Overrides(), derivation or Derivation()
    numbers = [name for name, kind in kinds.items() if kind == "number"]

    def may_be_float(names: Sequence[str]) -> set[str]:
        return named_in(numbers, names) | declared.read_by_formulas(names, keep)

    cells = load(path, overrides, may_be_float, kinds, allow_empty=True, workers=workers)
    roles = dict.fromkeys(keep, Role.FOUND) | {n: _ROLE_OF_KIND[kind] for n, kind in kinds.items()}
    cells = renamed_to(cells, roles)
    book = declared.book(cells.batches)
    # A unit that only repeats the model's own says nothing about this file's cells.
    stated = {
        name: Entry(
            unit=None if book[name].unit == learned[name].unit else book[name].unit,
            missing=[*(learned[name].missing or ()), *(book[name].missing or ())] or None,
            below_limit=book[name].below_limit,
            formula=book[name].formula,
            recode=book[name].recode,
            special=None if name in kinds else book[name].special,
            real=None if name in kinds else book[name].real,
        )
        for name in dict.fromkeys([*roles, *book.columns])
    }
    own = {s.name: Entry(formula=s.formula, recode=s.recode) for s in known.steps}
    book = Codebook(stated).overruled_by({n: e for n, e in own.items() if n not in book.derived})
    # What the model derives for itself is left to it.
    wanted = [n for n in kinds if not (n in known.step and known.step[n].is_defined_by(book[n]))]
    request = Request(roles, Role.CARRIED, levels or {}, trained_on, learned)
    return typed(cells, overrides, request, book, wanted=[*wanted, *keep], known=known)


def typed(
    cells: Cells,
    overrides: Overrides,
    request: Request,
    declared: Codebook = _NOTHING,
    *,
    wanted: Collection[str] | None = None,
    optional: Collection[str] = (),
    known: Derivation | None = None,
) -> TypedCells:
    """Types are decided on all rows, before any are left out. See `DerivedCells` for the rest."""
    if not (overrides.conditions or declared.derived):
        return typed_cells(cells, overrides, request, declared)
    from karar.passes.derived_cells import DerivedCells  # It brings in the compiled code.

    reader = DerivedCells(cells, overrides, request, declared, optional, known or Derivation())
    read = reader.with_variables(declared.derived if wanted is None else wanted)
    return replace(read, batches=reader.meeting_conditions(read)) if overrides.conditions else read
