"""The variables that formulas and recodes make of a table's own columns."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from msgspec import Struct, structs

from karar.columns.codebook import Codebook, Entry
from karar.columns.labels import match_column
from karar.columns.units import DATE
from karar.encoding.columns import Category, Number, with_later_codes
from karar.encoding.quantities import quantities
from karar.formulas.evaluation import evaluated
from karar.formulas.program import Program
from karar.formulas.variables import Meaning
from karar.frames.adapters import Column, ColumnType, Factor, Kind, as_numbers
from karar.frames.parts import Part
from karar.limits import MAX_MAGNITUDE
from karar.messages import note
from karar.messages.encoding import AbsentColumns
from karar.messages.formulas import NewLevelsInFormula, NotComputed
from karar.numerics.arrays import Floats

NOT_LISTED = "(not listed)"
_NEW_LEVEL = "new level"

# Rows without a result, by the variable, the cause, and the column of any special code.
Faults = Counter[tuple[str, str, str]]


class Step(Struct, frozen=True, dict=True, omit_defaults=True):
    """One variable. Without a formula, it recodes the column of its own name."""

    name: str
    program: Program
    meaning: Meaning
    formula: str | None = None
    recode: dict[str, str] | None = None
    unit: str | None = None

    def is_defined_by(self, entry: "Entry | Step") -> bool:
        return (self.formula, self.recode) == (entry.formula or None, entry.recode or None)

    @property
    def reads(self) -> list[str]:
        return [name for name in self.program.columns if name != self.name]

    @cached_property
    def column(self) -> Number | Category:
        """How to read it from a table that has it already."""
        is_coded = self.meaning.kind in ("text", "truth")
        return Category(self.name, self.meaning.levels) if is_coded else Number(self.name)

    @cached_property
    def type(self) -> ColumnType:
        kind, levels = self.meaning.kind, self.meaning.levels
        if kind in ("number", "date"):
            return ColumnType(Kind.FLOAT) if kind == "number" else ColumnType(Kind.DATE, unit=DATE)
        return ColumnType(Kind.CATEGORY, tuple(levels) if self.meaning.ordered else None)


class Derivation(Struct, frozen=True, dict=True, omit_defaults=True):
    sources: list[Number | Category] = []  # the table's own columns, as training had them
    steps: list[Step] = []  # each after those that it reads
    codebook: Codebook = Codebook()  # of the sources
    # A recoded category's last levels, which are only its results: no raw table has them.
    aliases: dict[str, int] = {}

    @cached_property
    def step(self) -> dict[str, Step]:
        return {step.name: step for step in self.steps}

    @cached_property
    def source(self) -> dict[str, Number | Category]:
        return {source.name: source for source in self.sources}

    def behind(self, names: Iterable[str]) -> set[str]:
        """These columns, and all that they are derived from."""
        found = set(names)
        for step in reversed(self.steps):
            found.update(step.reads if step.name in found else ())
        return found

    def ahead(self, names: Iterable[str]) -> set[str]:
        """These columns, and all that are derived from any of them."""
        found = set(names)
        for step in self.steps:
            found.update([] if found.isdisjoint(step.reads) else [step.name])
        return found

    def raw_columns(self, names: Iterable[str]) -> list[str]:
        """What a table needs to give these columns."""
        found = list(names)
        for step in reversed(self.steps):
            if step.formula is not None and step.name in found:
                at = found.index(step.name)
                found = list(dict.fromkeys([*found[:at], *step.reads, *found[at + 1 :]]))
        return found

    def only(self, names: Iterable[str]) -> "Derivation":
        kept = self.behind(name for name in names if name in self.step)
        return Derivation(
            [source for source in self.sources if source.name in kept],
            [step for step in self.steps if step.name in kept],
            Codebook(
                {name: entry for name, entry in self.codebook.columns.items() if name in kept}
            ),
            {name: count for name, count in self.aliases.items() if name in kept},
        )

    def with_missing_codes(self, declared: Codebook) -> "Derivation":
        if not any(declared[name].missing for name in self.source):
            return self
        sources, codebook = with_later_codes(self.sources, self.codebook, declared)
        return structs.replace(self, sources=sources, codebook=codebook)

    def check(self) -> None:
        """Raise ValueError or LookupError if this came from a damaged file."""
        sizes = {
            name: _size(column) for name, column in self.source.items() if name not in self.step
        }
        for step in self.steps:
            step.program.check()
            own = {} if step.formula else {step.name: _size(self.source[step.name])}
            if step.name in sizes or not {*step.program.columns} <= {*sizes, *own}:
                raise ValueError("a formula reads a column that it cannot have")
            sizes[step.name] = _size(step.column)


def _size(column: Number | Category) -> int:
    return len(column.levels) if isinstance(column, Category) else 0


@dataclass(frozen=True)
class Computation:
    """The steps that one table needs."""

    derivation: Derivation
    steps: list[Step]
    spelled: Mapping[str, str]  # the table's name for each column that is read from it

    @classmethod
    def of(
        cls,
        derivation: Derivation,
        wanted: Iterable[str],
        columns: Collection[str],
        done: Collection[str] = (),
        optional: Iterable[str] = (),
    ) -> "Computation":
        """The table's `columns` hold the steps that are `done`. `optional` ones may be absent.

        Any other is computed, unless the table has it and lacks what it is computed from.
        """
        spare = [name for name in columns if name not in derivation.source]
        names = [*derivation.source, *derivation.step]
        spelled = {n: n if n in columns else match_column(n, spare) for n in names}
        at_hand, computed = {name for name in names if spelled[name]}, set[str]()
        for step in derivation.steps:
            if step.name not in done and at_hand.issuperset(step.program.columns):
                computed.add(step.name)
                at_hand.add(step.name)
        needed = {*wanted, *at_hand.intersection(optional)}.intersection(derivation.step)
        for step in reversed(derivation.steps):
            if step.name in needed and (step.name in computed or step.name not in at_hand):
                needed.update(step.reads)
        if absent := [name for name in derivation.source if name in needed - at_hand]:
            raise AbsentColumns(columns=absent)
        steps = [step for step in derivation.steps if step.name in needed & computed]
        return cls(derivation, steps, {n: str(spelled[n]) for n in needed if spelled[n]})

    def added_to(self, part: Part) -> Part:
        columns, faults = self.columns(part)
        own = {name: part.column(name) for name in part.matrix_names}
        units = {step.name: step.unit for step in self.steps if step.unit}
        made = part.with_columns(own | {**part.columns, **columns}, {**part.units, **units})
        made.faults = faults
        return made

    def columns(self, part: Part) -> tuple[dict[str, Column], Faults]:
        found, faults, made = dict[str, Floats](), Faults(), {}
        for step in self.steps:
            cells = {
                n: self._cells(part, n, step, faults)
                for n in step.program.columns
                if n not in found
            }
            found |= cells
            x, counts = evaluated(step.program, found.__getitem__)
            faults.update({(step.name, *fault): rows for fault, rows in counts.items()})
            x = np.full(part.rows, x, float) if np.ndim(x) == 0 else x
            is_free = step.formula and step.meaning.kind in ("number", "date")
            if is_free and (is_huge := np.abs(x) > MAX_MAGNITUDE).any():
                faults[step.name, "power", ""] += int(is_huge.sum())
                x = np.where(is_huge, np.nan, x)
            found[step.name], made[step.name] = x, self._column(part, step, x)
        return made, faults

    def _cells(self, part: Part, name: str, reader: Step, faults: Faults) -> Floats:
        """A variable that the table has already is read as its step gives it."""
        known, own = self.derivation, self.spelled[name]
        is_raw = name not in known.step or name == reader.name
        column = known.source[name] if is_raw else known.step[name].column
        entry = known.codebook[name] if is_raw else Entry(unit=known.step[name].unit)
        if isinstance(column, Number):
            x = quantities(part.column(own), column, entry, part.units.get(own))
            return as_numbers(part.column(own), name) if x is None else x
        x, new = positions(column, part.factor(own))
        if new and (reader.formula or reader.meaning.kind == "number"):
            faults[name, _NEW_LEVEL, ""] += new
        return x

    def _column(self, part: Part, step: Step, x: Floats) -> Column:
        kind, levels = step.meaning.kind, step.meaning.levels
        if kind in ("number", "date"):
            return x if kind == "number" else x.astype("M8[D]")
        codes = np.fmax(x, -1).astype(np.int32)
        if kind == "truth":
            return Factor([False, True], codes, step.type)
        if codes.max(initial=0) < len(levels):
            return Factor(levels, codes, step.type)
        if step.formula is not None:
            return Factor([*levels, NOT_LISTED], codes, step.type)
        raw = part.factor(self.spelled[step.name])  # A new level stays as it is.
        codes = np.where(codes < len(levels), codes, len(levels) + raw.codes)
        return Factor([*levels, *raw.values], codes, step.type)


def positions(category: Category, factor: Factor) -> tuple[Floats, int]:
    """Of each cell's level, as a program takes them; and how many are new."""
    count, codes = category.missing_code, np.array(category.lookup(factor), float)
    is_new = codes > count
    x = np.where(codes == count, np.nan, np.minimum(codes, count)).take(factor.codes)
    return x, int(np.count_nonzero(x == count)) if is_new.any() else 0


def note_faults(faults: Faults) -> None:
    for (name, cause, source), rows in faults.items():
        if cause == _NEW_LEVEL:
            note(NewLevelsInFormula(column=name, rows=rows))
        else:
            note(NotComputed(column=name, cause=cause, source=source, rows=rows))
