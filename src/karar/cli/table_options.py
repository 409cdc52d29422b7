"""How every command is told to read its table."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from karar.messages.tables import NeededColumn, NotAFeature, TwoRoles

if TYPE_CHECKING:
    import polars as pl

    from karar.tables.form import Form, Kind, Role, Settings
    from karar.tables.reading import Table

Data = Annotated[
    str,
    typer.Argument(
        metavar="DATA",
        help="A CSV, TSV, Excel, ods, Parquet, SPSS or Stata file; a glob; or - for stdin.",
    ),
]


def _option(metavar: str, purpose: str) -> object:
    return typer.Option(metavar=metavar, help=purpose, show_default=False)


@dataclass(frozen=True)
class TableOptions:
    sheet: Annotated[str | None, _option("NAME", "A workbook's sheet, by name or number.")] = None
    encoding: Annotated[str | None, _option("NAME", "Text encoding, such as cp1254.")] = None
    separator: Annotated[str | None, _option("CHAR", "What parts the cells: ';', tab...")] = None
    decimal: Annotated[str | None, _option("MARK", "The decimal mark: '.' or ','.")] = None
    date_order: Annotated[
        Literal["dmy", "mdy"] | None, typer.Option(help="How to read dates such as 01/02/2025.")
    ] = None
    header_row: Annotated[int | None, _option("N", "The row of column names; 0 for none.")] = None

    def settings(self) -> "Settings":
        from karar.tables.form import Settings

        return Settings(**asdict(self))


@dataclass(frozen=True)
class ColumnOptions:
    """Each can be repeated, or list several columns between commas."""

    categorical: Annotated[list[str] | None, _option("COL", "Read as categories.")] = None
    numeric: Annotated[list[str] | None, _option("COL", "Read as numbers.")] = None
    text: Annotated[list[str] | None, _option("COL", "Use the words of this free text.")] = None
    exclude: Annotated[list[str] | None, _option("COL", "Leave this column out.")] = None
    features: Annotated[list[str] | None, _option("COL", "Use only these columns.")] = None


@dataclass(frozen=True)
class Training:
    """A table to learn from."""

    frame: "pl.DataFrame"  # the features and the kept columns
    whole: "pl.DataFrame"  # with the excluded columns too, for an output
    kept: dict[str, str]  # each kept column's name in the frame, by the name it was asked for
    text: list[str]
    form: "Form"
    roles: "dict[str, Role]"


def training_table(
    data: str, table: TableOptions, columns: ColumnOptions, keep: Iterable[str | None] = ()
) -> Training:
    """Read DATA. `keep` names the columns with another job, such as the target and the weights."""
    from karar.tables.form import Role
    from karar.tables.labels import find_column
    from karar.tables.plan import Request
    from karar.tables.reading import load, typed
    from karar.tables.spellings import note_gap_words

    settings = table.settings()
    cells = load(data, settings, verbatim=[*(columns.categorical or ()), *(columns.text or ())])
    names = cells.frame.columns
    kept = {name: find_column(name, names) for name in keep if name is not None}
    roles = column_roles(names, columns, kept.values())
    read = typed(cells, settings, Request(roles))
    for name in kept.values():
        note_gap_words(read.frame[name])
    used = [name for name in names if roles[name] is not Role.CARRIED]
    text = [name for name in names if roles[name] is Role.TEXT]
    return Training(read.frame[used], read.frame, kept, text, read.form, roles)


def scoring_table(
    data: str,
    table: TableOptions,
    kinds: "Mapping[str, Kind]",
    *,
    levels: Mapping[str, Collection[str]] | None = None,
    trained_on: str | None = None,
    keep: Iterable[str | None] = (),
) -> "Table":
    """Read DATA for a model; see `read_for_model`."""
    from karar.tables.reading import read_for_model

    kept = [name for name in keep if name is not None]
    return read_for_model(
        data, kinds, table.settings(), levels=levels, trained_on=trained_on, keep=kept
    )


def column_roles(
    names: list[str], columns: ColumnOptions, kept: Collection[str] = ()
) -> "dict[str, Role]":
    """The role of every column, refusing options that contradict each other."""
    from karar.tables.form import Role
    from karar.tables.reading import find_columns, named_roles

    chosen = {f"--{k}": find_columns(given or (), names) for k, given in asdict(columns).items()}
    excluded, features = chosen.pop("--exclude"), chosen["--features"]
    for name in kept:
        for option, listed in (("--exclude", excluded), ("--text", chosen["--text"])):
            if name in listed:
                raise NeededColumn(column=name, option=option)
    for option, listed in chosen.items():
        for name in set(listed) & set(excluded):
            raise TwoRoles(column=name, options=[option, "--exclude"])
    named = named_roles(names, chosen["--categorical"], chosen["--numeric"], chosen["--text"])
    for name in named if features else ():
        if name not in features and name not in kept and named[name] is not Role.TEXT:
            raise NotAFeature(column=name)
    return (
        dict.fromkeys(names, Role.CARRIED if features else Role.FOUND)
        | dict.fromkeys(features, Role.FEATURE)
        | dict.fromkeys(excluded, Role.CARRIED)
        | dict.fromkeys(kept, Role.FOUND)
        | named
    )
