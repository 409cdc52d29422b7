"""Cells to typed frames: take statistics of all rows, decide, and apply."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from operator import methodcaller

import polars as pl

from karar.columns.codebook import (
    Codebook,
    Entry,
    Reading,
)
from karar.columns.statistics import gather, merge
from karar.columns.units import DATE
from karar.execution.batches import Batches
from karar.files.carried import without_loss
from karar.files.form import NUMBER_ROLES, Cells, Form, Overrides, Role
from karar.files.formats.labelled import with_value_labels
from karar.files.missing_codes import (
    codes_found,
    without_missing_codes,
)
from karar.files.typing_plan import Request, decide
from karar.frames.described import DescribedFrame
from karar.messages import Note, note
from karar.messages.codebook import CodesNotFound
from karar.messages.units import UnitsTakenOff

_NOTHING = Codebook()


@dataclass(frozen=True)
class TypedCells:
    """Typed rows, how their file was written, and what else reading it found."""

    batches: Batches
    form: Form
    reading: Reading

    @cached_property
    def frame(self) -> pl.DataFrame:
        return DescribedFrame.of(self.batches.collect(), self.reading)

    def with_notes(self, notes: Sequence[Note]) -> "TypedCells":
        return replace(self, reading=self.reading._replace(notes=list(notes)))


def typed_cells(
    cells: Cells, overrides: Overrides, request: Request, declared: Codebook
) -> TypedCells:
    used = {name for name in cells.batches.columns if request.role(name) is not Role.CARRIED}
    raw, is_scored = cells.batches, request.learned is not None
    learned = {
        name: Entry(unit=entry.unit, below_limit=entry.below_limit)
        for name, entry in (request.learned or _NOTHING).columns.items()
    }
    # Missing codes go twice: words before they spoil the numbers, and numbers in any spelling.
    cells = replace(cells, batches=without_missing_codes(raw, declared, used))
    cells = with_value_labels(cells, request.role, request.levels, declared)
    batches = cells.batches
    if spelled_numbers := {
        name: pl.String
        for name, dtype in batches.blank.schema.items()
        if request.role(name) in NUMBER_ROLES and dtype in (pl.Categorical, pl.Enum)
    }:
        batches = batches.changed(methodcaller("cast", spelled_numbers))
    schema = batches.blank.schema
    texts = [name for name, dtype in schema.items() if dtype == pl.String]
    statistics = batches.select(texts).total(gather, merge) if texts else {}
    stated = Codebook(learned).overruled_by(declared)
    plan = decide(schema, statistics, cells.form, overrides, request, stated)
    plan = replace(plan, columns=plan.columns | without_loss(batches, plan.carried))
    batches = batches.changed(plan.apply)
    found = Codebook(plan.found)
    numbers = [name for name in texts if batches.blank.schema[name].is_numeric()]
    if plan.form.decimal == ",":
        found = found.overruled_by(dict.fromkeys(numbers, Entry(decimal=",")))
    wanted = (name for name in batches.columns if request.role(name) is Role.FEATURE)
    amounts = (name for name in wanted if batches.blank.schema[name].is_numeric())
    found = found.overruled_by(dict.fromkeys(amounts, Entry(kind="number")))
    if weight := cells.codebook.weight:
        found = found.overruled_by({weight: Entry(kind="unused")})
    if not is_scored:
        _note_units({name: found[name].unit for name in numbers})
        _note_unmatched_codes([raw, batches], declared, used)
    reading = Reading(cells.codebook.overruled_by(found), declared, (), plan.form.marks)
    return TypedCells(without_missing_codes(batches, declared, used).joined(), plan.form, reading)


def _note_units(units: Mapping[str, str | None]) -> None:
    if shown := {name: unit for name, unit in units.items() if unit not in (None, DATE)}:
        note(UnitsTakenOff(columns=list(shown), units=[*map(str, shown.values())]))


def _note_unmatched_codes(stages: list[Batches], declared: Codebook, used: set[str]) -> None:
    """A code that one column holds was written rightly, and may well be declared for others."""
    names = [name for name in declared.columns if name in used and declared[name].missing]
    lacking = dict.fromkeys(code for name in names for code in declared[name].missing or ())
    for cells in stages:
        found = codes_found(cells.select(names), declared, names) if lacking else ()
        lacking = {code: None for code in lacking if code not in found}
    if lacking:
        columns = [name for name in names if lacking.keys() & {*(declared[name].missing or ())}]
        note(CodesNotFound(columns=columns, codes=list(lacking)))
