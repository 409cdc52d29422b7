"""A file's typed cells with the variables that its codebook derives, and without some rows."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import polars as pl
from msgspec import structs

from karar.columns.codebook import Codebook
from karar.columns.labels import match_column
from karar.encoding.derivation import Computation, Derivation, Faults, Step, note_faults
from karar.execution.batches import Batches
from karar.files.form import Cells, Overrides, Role
from karar.files.typed_cells import TypedCells, typed_cells
from karar.files.typing_plan import Request
from karar.formulas.mentions import columns_behind, named_columns
from karar.formulas.recodes import plain_number
from karar.frames.adapters import Column, Factor
from karar.frames.parts import Part
from karar.messages import recording
from karar.passes.computing import reading_with
from karar.passes.deriving import TableScope
from karar.passes.memory import table_in_memory
from karar.passes.row_filter import comparable, rows_meeting
from karar.passes.scan import Scan
from karar.passes.source import Table
from karar.passes.streamed import parts_of

Piece = tuple[list[pl.Series], Faults]


@dataclass(frozen=True)
class DerivedCells:
    cells: Cells
    overrides: Overrides
    request: Request
    declared: Codebook
    optional: Collection[str]  # formulas that were written for another file
    known: Derivation  # a model's, whose steps hold for as long as their definitions do

    @cached_property
    def names(self) -> list[str]:
        return self.declared.with_derived(self.cells.batches.columns)

    def with_variables(self, wanted: Iterable[str], cells: Cells | None = None) -> TypedCells:
        """Those that the file has the columns for, if they are a model's."""
        book, cells = self.declared, cells or self.cells
        wanted = [found for name in wanted if (found := match_column(name, self.names))]
        read_too = columns_behind(
            [name for name in wanted if name in book.derived], book, self.names
        )
        roles = {
            name: self._role(name) for name in (*wanted, *read_too) if name in cells.batches.columns
        }
        read = typed_cells(
            cells,
            self.overrides,
            replace(self.request, roles={**self.request.roles, **roles}),
            book,
        )
        table = _table(read)
        scope = TableScope(table, self.known)
        derivation = scope.with_all(
            [name for name in wanted if name in book.derived], self.optional
        )
        computation = Computation.of(derivation, (), read.batches.columns, optional=wanted)
        idle = {*book.derived} - {step.name for step in computation.steps}
        entries = {name: structs.replace(book[name], formula=None, recode=None) for name in idle}
        read = replace(
            read,
            reading=read.reading._replace(declared=Codebook(book.columns | entries, book.weight)),
        )
        if not computation.steps:
            return read
        pieces = table.parts.total(partial(_made, computation, read.batches.in_memory))
        if read.batches.in_memory:
            batches = Batches.of(_beside(computation, read.batches.collect(), pieces))
        else:
            batches = read.batches.changed(partial(_with_columns, computation, read.reading.units))
        note_faults(sum((faults for _, faults in pieces), Faults()))
        return TypedCells(batches, read.form, reading_with(read.reading, computation))

    def meeting_conditions(self, read: TypedCells) -> Batches:
        """A condition's column is typed by itself, since the command may only be carrying it."""
        texts, book = self.overrides.conditions, self.declared
        names = named_columns(texts, self.names)
        is_ready = (
            name in read.reading.made
            if name in book.derived
            else self.request.role(name) is not Role.CARRIED
            for name in names
        )
        keys = read
        if not all(is_ready):
            raw = [
                n
                for n in self.cells.batches.columns
                if n in columns_behind(names, book, self.names)
            ]
            with recording():
                keys = self.with_variables(
                    names, replace(self.cells, batches=self.cells.batches.select(raw))
                )
        names = [name for name in names if name in keys.batches.columns] or keys.batches.columns[:1]
        table = _table(replace(keys, batches=comparable(keys.batches.select(names))))
        hidden = {*book.derived} - {*names} - {*self.cells.batches.columns}
        offered = [n for n in self.names if n not in hidden or n in read.reading.made]
        return rows_meeting(texts, read.batches, table, offered)

    def _role(self, name: str) -> Role:
        """The kind that the user gives to a recoded column is that of its results."""
        entry, role = self.declared[name], self.request.role(name)
        is_known = name in self.known.step and self.known.step[name].is_defined_by(entry)
        if name in self.declared.derived and not (is_known and role is not Role.CARRIED):
            if entry.formula:
                return Role.CARRIED
            return Role.CATEGORY if None in map(plain_number, entry.recode or ()) else Role.FOUND
        return Role.FOUND if role is Role.CARRIED else role


def _table(read: TypedCells) -> Table:
    return (
        table_in_memory(read.frame) if read.batches.in_memory else Scan(read.batches, read.reading)
    )


def _with_columns(computation: Computation, units: Mapping[str, str], batch: Any) -> pl.DataFrame:
    frame = batch.lazy().collect()
    parts = parts_of(frame.columns, 0, frame, units)
    return _beside(
        computation, frame, [p for part in parts for p in _made(computation, True, part)]
    )


def _beside(computation: Computation, frame: pl.DataFrame, pieces: list[Piece]) -> pl.DataFrame:
    made = []
    for k, step in enumerate(computation.steps):
        series = pl.concat([columns[k] for columns, _ in pieces], rechunk=False)
        made.append(series.cast(pl.Int64) if _stays_whole(step, frame.schema) else series)
    return frame.with_columns(made)


def _stays_whole(step: Step, schema: pl.Schema) -> bool:
    if step.formula or step.meaning.kind != "number" or not schema[step.name].is_integer():
        return False
    return all((plain_number(new) or 0.0).is_integer() for new in (step.recode or {}).values())


def _made(computation: Computation, with_columns: bool, part: Part) -> list[Piece]:
    columns, faults = computation.columns(part)
    return [([_series(s, columns[s.name]) for s in computation.steps if with_columns], faults)]


def _series(step: Step, column: Column) -> pl.Series:
    if not isinstance(column, Factor):
        return pl.Series(step.name, column, nan_to_null=True)
    dtype: Any = pl.Enum(step.meaning.levels) if step.meaning.ordered else pl.Categorical
    if step.meaning.kind == "truth":
        values = pl.Series(step.name, [False, True, None])
    else:
        values = pl.Series(step.name, [*map(str, column.values), None], pl.String).cast(
            dtype, strict=False
        )
    return values.gather(
        np.minimum(column.codes.astype(np.int32, copy=False).view(np.uint32), len(column.values))
    )
