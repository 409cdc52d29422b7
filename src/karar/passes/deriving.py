"""Compile a codebook's formulas and recodes against a table's columns."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np
from msgspec import structs

from karar.columns.codebook import Codebook, CodebookLike, Entry, as_codebook
from karar.columns.inferred_type import FEW_VALUES
from karar.columns.labels import label_text
from karar.columns.matching import Matcher
from karar.columns.units import DATE
from karar.encoding.columns import Category, Number
from karar.encoding.derivation import Computation, Derivation, Step
from karar.formulas.compiler import compiled_variable
from karar.formulas.mentions import columns_behind
from karar.formulas.recodes import as_level, gives_numbers, plain_number
from karar.formulas.variables import Meaning
from karar.frames.adapters import Kind, as_numbers
from karar.frames.parts import Part
from karar.limits import MAX_FORMULAS
from karar.messages import KararError, note
from karar.messages import formulas as said
from karar.messages.base import heard
from karar.messages.tables import UnknownColumn
from karar.numerics.arrays import Floats
from karar.passes.computing import computed, made_alike
from karar.passes.dataset import Dataset
from karar.passes.preparation import learned_columns
from karar.passes.source import Table


def derived_dataset(
    X: Any,
    y: Any = None,
    sample_weight: Any = None,
    others: Mapping[str, Any] | None = None,
    *,
    codebook: CodebookLike = None,
) -> Dataset:
    """With the variables that the codebook derives, which the other arguments may name."""

    def completed(data: Dataset) -> Dataset:
        if codebook is None and not data.table.reading.declared.columns:
            return data
        table = data.described_by(codebook).table
        made, asked = table.reading.made, as_codebook(codebook).derived
        # A variable that the user dropped from a frame stays away, unless it is asked for again.
        names = [
            n
            for n in table.codebook.derived
            if n in table.schema or (table.codebook[n].formula and (n in asked or n not in made))
        ]
        done = [name for name in made_alike(table.reading, table.codebook) if name in table.schema]
        if {*names} <= {*done}:
            return data
        with heard() as notes:
            derivation = TableScope(table, table.reading.derivation).with_all(names)
            done = [
                name
                for name in done
                if derivation.step.get(name) is table.reading.derivation.step[name]
            ]
            new = [name for name in names if name not in made]
            table = computed(table, Computation.of(derivation, new, table.schema, done, names))
        reading = table.reading._replace(notes=[*table.notes, *notes])
        return replace(
            data, table=Table(table.parts, table.schema, table.named, table.sparse, reading)
        )

    return Dataset.of(X, y, sample_weight, others, completed=completed)


class _Awaited(Exception):
    """A formula reads one that has not been compiled yet."""


class TableScope:
    """A table's columns as formulas see them. Each is learned when one first reads it."""

    def __init__(self, table: Table, known: Derivation | None = None) -> None:
        self.table, self.book = table, table.codebook
        self.decimal = table.reading.marks and table.reading.marks[-1]
        self.names: Sequence[str] = list(dict.fromkeys([*table.schema, *self.book.derived]))
        self.pending = dict.fromkeys(self.book.derived)
        known = known or Derivation()
        changed = [
            n
            for n in self.pending
            if n in known.step and not known.step[n].is_defined_by(self.book[n])
        ]
        stale = known.ahead(
            [*changed, *(n for n in self.pending if n in known.source and n not in known.step)]
        )
        known = known.only(name for name in known.step if name not in stale)
        self.sources, self.steps = {**known.source}, {**known.step}
        self.entries, self.aliases = {**known.codebook.columns}, {**known.aliases}

    @property
    def derivation(self) -> Derivation:
        steps = list(self.steps.values())
        return Derivation([*self.sources.values()], steps, Codebook(self.entries), self.aliases)

    def with_all(self, names: Collection[str], optional: Collection[str] = ()) -> Derivation:
        """An `optional` formula is passed over if the table lacks a column that it reads."""
        if len(self.pending) > MAX_FORMULAS:
            raise KararError("A table may have {limit} formulas and recodes.", limit=MAX_FORMULAS)
        for name in names:
            waiting = [name]
            while waiting:
                try:
                    self._add(waiting[-1], waiting[-1] in optional)
                except _Awaited as awaited:
                    if (needed := awaited.args[0]) in waiting:
                        raise _cycle(waiting[waiting.index(needed) :]) from None
                    waiting.append(needed)
                else:
                    waiting.pop()
        return self.derivation

    def meaning(self, name: str) -> Meaning:
        if name in self.steps:
            return self.steps[name].meaning
        if name in self.pending:
            raise _Awaited(name)
        return self._raw_meaning(name, {})

    def _add(self, name: str, is_optional: bool) -> None:
        if name in self.steps or name not in self.pending:
            return
        entry, is_there = self.book[name], name in self.table.schema
        formula, recode = entry.formula or None, entry.recode or None
        raw = None if formula else self._raw_meaning(name, recode or {})
        try:
            program, meaning = compiled_variable(name, formula, recode, self, raw)
        except said.Misplaced as error:
            if not (isinstance(error.cause, UnknownColumn) and (is_there or is_optional)):
                raise
            note(said.FormulaPassedOver(column=name, lacking=error.cause.column))
            del self.pending[name]
            self.names = [other for other in self.names if other != name or is_there]
            return
        if formula and is_there and name not in self.table.reading.made:
            note(said.ColumnReplaced(column=name))
        unit = entry.unit if formula else self.entries[name].unit
        unit = DATE if meaning.kind == "date" else unit if meaning.kind == "number" else None
        self.steps[name] = Step(name, program, meaning, formula, recode, unit)

    def _raw_meaning(self, name: str, recode: Mapping[str, str]) -> Meaning:
        if name not in self.sources:
            column, self.entries[name] = self.learned(name, _raw_entry(self.book[name], recode))
            self.sources[name] = self._with_keys(column, recode) if recode else column
        column = self.sources[name]
        if isinstance(column, Category):
            return Meaning("text", column.levels, column.ordered)
        kind: Any = "date" if self.entries[name].unit == DATE else "number"
        return Meaning(kind, special=column.special)

    def learned(self, name: str, entry: Entry) -> tuple[Number | Category, Entry]:
        """One pass serves all the plain numbers that formulas name."""
        if name in self._numbers:
            return self._learned_numbers[name]
        return learned_columns(self.table, {name: entry})[name]

    @cached_property
    def _numbers(self) -> list[str]:
        named = columns_behind(self.pending, self.book, self.names) - {*self.pending, *self.sources}
        kinds = ((name, column.kind) for name, column in self.table.schema.items() if name in named)
        return [name for name, kind in kinds if kind in (Kind.FLOAT, Kind.INTEGER)]

    @cached_property
    def _learned_numbers(self) -> dict[str, tuple[Any, Entry]]:
        return learned_columns(self.table, {n: _raw_entry(self.book[n], {}) for n in self._numbers})

    def _with_keys(self, column: Number | Category, recode: Mapping[str, str]) -> Number | Category:
        """A later table may hold a value that the recode names, or one that it gives."""
        name, results = column.name, [*dict.fromkeys(filter(None, recode.values()))]
        if isinstance(column, Number):
            numbers = [plain_number(text) or 0.0 for text in (*recode, *results)]
            counts = self.table.parts_for([name]).total(partial(_occurrences, name, numbers))
            levels = [label_text(x) for x, count in zip(numbers, counts, strict=True) if count]
        else:
            levels = column.levels
        held = Matcher(levels)
        unused = [
            k for k in recode if held.position(k) is None and held.position(as_level(k)) is None
        ]
        is_done = len(unused) == len(recode) and any(
            held.position(new) is not None for new in results
        )
        if unused and not is_done:
            note(said.RecodeUnused(column=name, values=unused))
        if isinstance(column, Number):
            return column
        named = Matcher([*map(as_level, recode), *results])
        rest = [level for level in levels if named.position(level) is None]
        if numbered := [level for level in rest if plain_number(level) is not None]:
            if len(numbered) > FEW_VALUES:
                raise KararError(
                    "{column!r} holds too many different numbers for this recode. Band them with "
                    "cut, or declare a word among them to be missing.",
                    column=name,
                )
            if not gives_numbers(recode):
                note(said.RecodeIncomplete(column=name, values=numbered))
        levels = [*levels, *dict.fromkeys(map(as_level, unused))]
        if not column.ordered and all(plain_number(level) is not None for level in levels):
            levels.sort(key=lambda level: plain_number(level) or 0)
        held = Matcher(levels)
        aliases = [new for new in results if held.position(as_level(new)) is None]
        self.aliases |= {name: len(aliases)} if aliases else {}
        return structs.replace(column, levels=[*levels, *aliases])


def _occurrences(name: str, numbers: list[float], part: Part) -> Floats:
    x = as_numbers(part.column(name), name)
    return np.array([np.count_nonzero(x == number) for number in numbers])


def _raw_entry(entry: Entry, recode: Mapping[str, str]) -> Entry:
    """Of a column as the table has it. What is said of levels is said of a recode's results."""
    kind = entry.kind if entry.kind in ("number", "category") else None
    entry = structs.replace(entry, kind=kind, reference=None, formula=None, recode=None)
    if not recode:
        return entry
    keys = [*map(plain_number, recode)]
    if None in keys or not gives_numbers(recode):
        own = Matcher([*(entry.order or ())])
        order = entry.order if any(own.position(old) is not None for old in recode) else None
        return structs.replace(entry, kind="category", order=order, levels=None, special=None)
    real = (
        entry.real if entry.real == "all" else [*(entry.real or ()), *(key or 0.0 for key in keys)]
    )
    return structs.replace(entry, kind=None if kind == "category" else kind, order=None, real=real)


def _cycle(names: Iterable[str]) -> KararError:
    first, *others = names
    if not others:
        return KararError(
            "The formula for {column!r} reads {column!r} itself. Give the new variable a name of "
            "its own.",
            column=first,
        )
    return KararError("The formulas for {columns!r} read each other.", columns=[first, *others])
