"""Read a table to learn from."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

from karar.analyses.parts.tables import ColumnOptions, TableOptions, Weighted, weights_of
from karar.columns.codebook import Codebook, Entry
from karar.columns.identifiers import may_name_centres, may_name_sets, may_name_subjects
from karar.columns.labels import find_column
from karar.disk.keeping import kept_files, version_of
from karar.files.declared import declared_roles, find_columns, named_roles, with_kinds
from karar.files.form import Form, Role
from karar.files.loading import load
from karar.files.typed_cells import TypedCells
from karar.files.typing_plan import Request
from karar.frames.described import DescribedFrame
from karar.messages import KararError, say
from karar.messages.base import heard
from karar.messages.progress import activity
from karar.messages.tables import TwoRoles
from karar.messages.wording import option
from karar.options.fields import ColumnRole
from karar.passes.reading import typed
from karar.passes.scan import frame_or_scan, scan_of

_KEPT_ROLES = (ColumnRole.TARGET, ColumnRole.KEY, ColumnRole.WEIGHTS)


@dataclass(frozen=True)
class TrainingTable:
    """`frame` and `whole` are Polars frames or, if the table streams, `Scan`s."""

    table: TypedCells
    kept: dict[str, str]  # each kept column's name in the frame, by the name it was asked for
    roles: dict[str, Role]
    weights: str | None = None  # the column that was named, or else the one that the file names

    @cached_property
    def frame(self) -> Any:
        """The features and the kept columns."""
        return self.without(())

    def without(self, names: Collection[str]) -> Any:
        """A column that may say whose row it is stays, though as no feature."""
        reading = self.table.reading
        out = [n for n, role in self.roles.items() if role is Role.CARRIED or n in names]
        keys = [
            n
            for n in out
            if any(may(n) for may in (may_name_subjects, may_name_sets, may_name_centres))
            or reading.declared[n].subject
        ]
        used = [name for name in self.roles if name in keys or name not in out]
        declared = reading.declared.overruled_by(dict.fromkeys(keys, Entry(kind="unused")))
        reading = reading._replace(declared=declared, keys=keys)
        if self.table.batches.in_memory:
            return DescribedFrame.of(self.whole[used], reading)
        return scan_of(TypedCells(self.table.batches.select(used), self.form, reading))

    @cached_property
    def whole(self) -> Any:
        """With the excluded columns too, for an output."""
        return frame_or_scan(self.table)

    @property
    def text(self) -> list[str]:
        return [name for name, role in self.roles.items() if role is Role.TEXT]

    @property
    def form(self) -> Form:
        return self.table.form


def training_table(
    table: TableOptions, columns: ColumnOptions, *, streams: bool = True
) -> TrainingTable:
    """The columns that `table` names for another job, such as the target, are kept as they are.

    Unless `streams`, the rows are in memory, and a table too large for that is refused.
    """
    if (kept := kept_files.get()) is None:
        return _read(table, columns, streams)
    named = [name for name, one in table.parameters().items() if one.column in _KEPT_ROLES]
    asked = [(name, table.value(name)) for name in (*TableOptions.parameters(), *named)]
    asked = [(name, value) for name, value in asked if value is not None]
    versions = version_of(table.data, *(book for book in table.codebook if isinstance(book, str)))
    key = (repr([asked, columns.listed_columns(), streams or table.stream]), versions)
    return kept.tables.get(key, partial(_read, table, columns, streams))


def _read(table: TableOptions, columns: ColumnOptions, streams: bool) -> TrainingTable:
    overrides, workers, declared = table.overrides(), table.workers(streams), table.declared()
    keep = table.columns(ColumnRole.TARGET, ColumnRole.KEY)
    weights = table.weights if isinstance(table, Weighted) else None

    def may_be_float(names: Sequence[str]) -> set[str]:
        # Cells that are kept must serve whichever columns are chosen next.
        chosen = ColumnOptions(categorical=columns.categorical, text=columns.text)
        used = (chosen if kept_files.get() else columns).may_be_float(names)
        used |= declared.read_by_formulas(names)
        return used & declared.may_be_float(names)

    with activity(say("Reading")), heard() as notes:
        listed = (name for names in columns.listed_columns().values() for name in names)
        named = declared.columns_for([*filter(None, [*keep, weights]), *listed, *declared.named])
        cells = load(table.data, overrides, may_be_float, named, workers=workers)
        book = declared.book(cells.batches)
        names = book.with_derived(cells.batches.columns)
        chosen = {k: find_columns(given, names) for k, given in columns.listed_columns().items()}
        weights = weights_of(weights, cells.codebook.overruled_by(book), chosen["exclude"])
        kept = {name: find_column(name, names) for name in (*keep, weights) if name is not None}
        _check_jobs(chosen, kept.values())
        kinds = named_roles(names, chosen["categorical"], chosen["numeric"], chosen["text"])
        roles = _column_roles(names, chosen, kinds, kept.values(), book)
        unused = [name for name in chosen["features"] if book[name].kind in ("unused", "date")]
        freed = dict.fromkeys([*unused, *chosen["exclude"]], Role.FEATURE)
        book = with_kinds(book, freed | kinds)
        read = table.sampled(
            typed(cells, overrides, Request(roles), book, optional=declared.optional)
        )
    for name in (*kept.values(), *chosen["features"]):
        find_column(name, read.batches.columns)  # Its formula may have been passed over.
    roles = {name: role for name, role in roles.items() if name in read.batches.columns}
    return TrainingTable(read.with_notes(notes), kept, roles, weights and kept[weights])


def _check_jobs(chosen: Mapping[str, Sequence[str]], kept: Collection[str]) -> None:
    """Refuse options that contradict each other."""
    for name in kept:
        for choice in ("exclude", "text"):
            if name in chosen[choice]:
                raise KararError(
                    "{column!r} has another job in this command, so it cannot be named in "
                    "{option}.",
                    column=name,
                    option=option(choice),
                )
    for choice, listed in chosen.items():
        if choice != "exclude" and (both := set(listed) & set(chosen["exclude"])):
            raise TwoRoles(column=min(both), options=[option(choice), option("exclude")])


def _column_roles(
    names: list[str],
    chosen: Mapping[str, Sequence[str]],
    kinds: dict[str, Role],
    kept: Collection[str],
    book: Codebook,
) -> dict[str, Role]:
    features = chosen["features"]
    for name in kinds if features else ():
        if name not in features and name not in kept and kinds[name] is not Role.TEXT:
            raise KararError(
                "{column!r} is given a kind, but is not among `features=`. Add it there too.",
                column=name,
            )
    return (
        dict.fromkeys(names, Role.CARRIED if features else Role.FOUND)
        | dict.fromkeys(features, Role.FEATURE)
        | {
            name: role
            for name, role in declared_roles(book).items()
            if not features or (name in features and role is not Role.CARRIED)
        }
        | dict.fromkeys(chosen["exclude"], Role.CARRIED)
        | dict.fromkeys(kept, Role.FOUND)
        | kinds
    )
