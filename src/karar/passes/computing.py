"""A table with the variables that a derivation makes."""

from collections.abc import Mapping
from operator import attrgetter

import polars as pl

from karar.columns.codebook import Codebook, Entry, Reading
from karar.columns.conventions import is_yes_and_no
from karar.encoding.derivation import Computation, Derivation, Step, note_faults
from karar.formulas.recodes import as_level
from karar.frames.described import DescribedFrame
from karar.passes.source import Table


def computed(table: Table, computation: Computation) -> Table:
    if not computation.steps:
        return table
    parts = table.parts.changed(computation.added_to)
    note_faults(parts.total(attrgetter("faults")))
    schema = {**table.schema, **{step.name: step.type for step in computation.steps}}
    return Table(parts, schema, table.named, False, reading_with(table.reading, computation))


def for_scoring(
    table: Table, derivation: Derivation, wanted: list[str], optional: list[str]
) -> Computation:
    """A formula is computed afresh wherever it can be, but no column is recoded twice."""
    derivation = derivation.with_missing_codes(table.reading.declared)
    made = table.reading.made
    alike = made_alike(table.reading, derivation.step)
    done = [name for name in alike if not (derivation.step[name].formula and made[name])]
    return Computation.of(derivation, wanted, table.schema, done, optional)


def as_model_inputs(rows: pl.DataFrame, derivation: Derivation) -> pl.DataFrame:
    """Rows that hold a model's variables, which rest on nothing, as a picture's grid does."""
    made = dict.fromkeys(derivation.step, frozenset[str]())
    return DescribedFrame.of(rows, Reading(derivation=derivation, made=made)) if made else rows


def made_alike(reading: Reading, definitions: Codebook | Mapping[str, Step]) -> list[str]:
    """The variables that the table holds just as these define them."""
    known = definitions.columns if isinstance(definitions, Codebook) else definitions
    shared = (name for name in reading.made if name in known)
    return [name for name in shared if reading.derivation.step[name].is_defined_by(known[name])]


def reading_with(reading: Reading, computation: Computation) -> Reading:
    derivation, steps = computation.derivation, computation.steps
    entries = {step.name: _entry(step, reading.codebook[step.name]) for step in steps}
    names = [*made_alike(reading, derivation.step), *entries]
    return reading._replace(
        codebook=Codebook(reading.codebook.columns | entries, reading.codebook.weight),
        derivation=derivation,
        made={name: frozenset(derivation.behind([name])) for name in names},
    )


def _entry(step: Step, found: Entry) -> Entry:
    """What is known of a variable from how it was made, so that nothing of it is guessed."""
    meaning, recode = step.meaning, step.recode or {}
    own = Entry(label=found.label, formula=step.formula, recode=step.recode, unit=step.unit)
    if meaning.kind == "number":
        codes = {code: (found.special or {}).get(code, "") for code in meaning.special}
        return own.overruled_by(Entry(kind="number", real="all", special=codes or None))
    if meaning.kind != "text":
        return own
    reference, event = (
        None if step.formula or level is None else recode.get(level, level) or None
        for level in (found.reference, found.event)
    )
    by_code = {as_level(old): new for old, new in recode.items()}
    if by_code.keys() == {"0", "1"}:
        event = event or by_code["1"] or None
    is_answer = step.formula and is_yes_and_no(meaning.levels)
    levels = None if meaning.ordered or is_answer else meaning.levels
    return own.overruled_by(Entry(kind="category", levels=levels, reference=reference, event=event))
