"""New rows through a fitted blueprint."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Generic, TypeVar

import numpy as np
import polars as pl

from karar.columns.labels import label_text, match_column
from karar.encoding.block import Block
from karar.encoding.blueprint import Blueprint
from karar.encoding.derivation import Computation, Faults, note_faults
from karar.encoding.special import is_missing
from karar.frames.parts import Part
from karar.limits import MAX_MAGNITUDE
from karar.messages import note
from karar.messages.codebook import FarOutsideRange
from karar.messages.encoding import AbsentColumns, GapsEstimated
from karar.messages.neighbors import NoSharedColumn
from karar.messages.scorecard import missing_note, unseen_note
from karar.numerics.arrays import Floats, Ints
from karar.numerics.jit import kernel
from karar.numerics.threads import serial_blas
from karar.passes.computing import for_scoring
from karar.passes.scan import Scan
from karar.passes.source import Table
from karar.passes.streamed import parts_of

T = TypeVar("T")

EXAMPLES = 3

# Counts the rows of a block that a model can compare with none of its own.
UnmatchedRows = Callable[[Block], int] | None


@dataclass
class Unknowns:
    """The cells that add no evidence, counted by column."""

    missing: Counter[str] = field(default_factory=Counter)
    unseen: Counter[str] = field(default_factory=Counter)
    examples: dict[str, list[str]] = field(default_factory=dict)
    unmatched_rows: int = 0
    far: Counter[str] = field(default_factory=Counter)  # numbers far outside the training range
    faults: Faults = field(default_factory=Faults)

    def __add__(self, other: "Unknowns") -> "Unknowns":
        examples = {
            name: sorted({*self.examples.get(name, []), *other.examples.get(name, [])})[:EXAMPLES]
            for name in self.examples | other.examples
        }
        return Unknowns(
            self.missing + other.missing,
            self.unseen + other.unseen,
            examples,
            self.unmatched_rows + other.unmatched_rows,
            self.far + other.far,
            self.faults + other.faults,
        )

    def announce(self, blueprint: Blueprint) -> None:
        note_faults(self.faults)
        for number in blueprint.input_numbers if self.far else ():
            if (rows := self.far[number.name]) and (span := number.span):
                note(FarOutsideRange(column=number.name, rows=rows, low=span.low, high=span.high))
        for name, rows in (+self.unseen).items():
            note(unseen_note(blueprint.unseen)(column=name, rows=rows, levels=self.examples[name]))
        for name, rows in (+self.missing).items():
            said = GapsEstimated if blueprint.estimates_gaps else missing_note(blueprint.unseen)
            note(said(column=name, rows=rows))
        if self.unmatched_rows:
            note(NoSharedColumn(rows=self.unmatched_rows))


@dataclass
class ScoredPiece(Generic[T]):
    results: list[T]
    unknowns: Unknowns

    def __add__(self, other: "ScoredPiece[T]") -> "ScoredPiece[T]":
        return ScoredPiece(self.results + other.results, self.unknowns + other.unknowns)


def score(
    blueprint: Blueprint,
    table: Table,
    step: Callable[[Block, Part], T],
    unmatched_rows: UnmatchedRows = None,
) -> list[T]:
    """Run `step` on the block of each part, in order, and note the cells that add no evidence."""
    with serial_blas():
        scored = table.parts.total(
            partial(score_part, blueprint, renames(blueprint, table.schema), step, unmatched_rows)
        )
    scored.unknowns.announce(blueprint)
    return scored.results


def score_batches(
    blueprint: Blueprint,
    rows: Scan,
    step: Callable[[Block, Part], pl.DataFrame],
    unmatched_rows: UnmatchedRows = None,
) -> Iterator[tuple[pl.DataFrame, pl.DataFrame]]:
    """Each batch beside its results, a few at a time. The notes come once, after the last."""
    batches, units = rows.batches, rows.reading.units
    computation = for_scoring(rows, blueprint.derivation, blueprint.required_columns, [])
    schema = {**rows.schema, **{made.name: made.type for made in computation.steps}}
    scorer = partial(score_part, blueprint, renames(blueprint, schema), step, unmatched_rows)
    scorer = partial(_score_raw_part, computation, scorer) if computation.steps else scorer
    placed = zip(batches.jobs(), batches.first_rows, strict=True)
    jobs = [job.then(partial(_placed, first_row)) for job, first_row in placed]
    unknowns = Unknowns()
    with serial_blas():
        for frame, scored in batches.workers.each(jobs, partial(_score_batch, scorer, units)):
            unknowns += scored.unknowns
            yield frame, pl.concat(scored.results)
    unknowns.announce(blueprint)


def _score_raw_part(
    computation: Computation, scorer: Callable[[Part], ScoredPiece[T]], part: Part
) -> ScoredPiece[T]:
    scored = scorer(part := computation.added_to(part))
    scored.unknowns.faults = part.faults
    return scored


def _placed(first_row: int, frame: pl.DataFrame) -> tuple[int, pl.DataFrame]:
    return first_row, frame


def _score_batch(
    scorer: Callable[[Part], ScoredPiece[T]],
    units: Mapping[str, str],
    batch: tuple[int, pl.DataFrame],
) -> tuple[pl.DataFrame, ScoredPiece[T]]:
    first_row, frame = batch
    parts = parts_of(frame.columns, first_row, frame, units)
    return frame, sum(map(scorer, parts), ScoredPiece([], Unknowns()))


def renames(blueprint: Blueprint, schema: Mapping[str, Any]) -> dict[str, str]:
    """The table's own spelling of each column that the model needs, where that differs."""
    lacking = blueprint.lacking(schema)
    if not lacking:
        return {}
    spare = [name for name in schema if name not in blueprint.table_columns]
    found = {name: match_column(name, spare) for name in lacking}
    if absent := [name for name, match in found.items() if match is None]:
        raise AbsentColumns(columns=absent)
    return {name: match for name, match in found.items() if match is not None}


def in_model_terms(blueprint: Blueprint, spelled: Mapping[str, str], part: Part) -> Part:
    """With the model's inputs under its names, and in its units."""
    if spelled:
        aliases = {name: part.columns[match] for name, match in spelled.items()}
        units = {name: part.units[match] for name, match in spelled.items() if match in part.units}
        part = replace(part, columns={**part.columns, **aliases}, units={**part.units, **units})
    return blueprint.conformed(part)


def score_part(
    blueprint: Blueprint,
    spelled: Mapping[str, str],
    step: Callable[[Block, Part], T],
    unmatched_rows: UnmatchedRows,
    part: Part,
) -> ScoredPiece[T]:
    part = in_model_terms(blueprint, spelled, part)
    block = blueprint.expand(blueprint.encode_conformed(part))
    blueprint.refuse_bad_offsets(block)
    unknowns = unknowns_in(blueprint, block, part)
    unknowns.unmatched_rows = unmatched_rows(block) if unmatched_rows else 0
    return ScoredPiece([step(block, part)], unknowns)


def unknowns_in(blueprint: Blueprint, block: Block, part: Part) -> Unknowns:
    unknowns = Unknowns()
    lows, highs = blueprint.plausible_bounds
    outside = _count_outside(block.numbers, lows, highs)
    for j in np.flatnonzero(outside).tolist():
        x = block.numbers[:, j]
        if (np.abs(x) > MAX_MAGNITUDE).any():
            blueprint.refuse_infinity(block)
        if j < len(blueprint.input_numbers):
            name = blueprint.numbers[j].name
            unknowns.missing[name] = int(np.count_nonzero(is_missing(x)))
            unknowns.far[name] = int(outside[j] - np.count_nonzero(np.isnan(x)))
    for j, category in enumerate(blueprint.input_categories):
        codes = block.codes[:, j]
        if codes.max(initial=0) >= category.missing_code:
            unknowns.missing[category.name] = int(np.count_nonzero(codes == category.missing_code))
            unseen = part.factor(category.name)[codes == category.unseen_code]
            unknowns.unseen[category.name] = len(unseen)
            unknowns.examples[category.name] = sorted(map(label_text, unseen.totals(None)))[
                :EXAMPLES
            ]
    for name in blueprint.missing_terms:
        del unknowns.missing[name]
    return unknowns


@kernel
def _count_outside(numbers: Floats, lows: Floats, highs: Floats) -> Ints:
    """For each column, how many cells are NaN or lie outside its bounds."""
    counts = np.zeros(len(lows), np.int64)  # its own, so that no row is checked for overlap
    for i in range(len(numbers)):
        for j in range(len(lows)):
            counts[j] += 1 - ((lows[j] <= numbers[i, j]) & (numbers[i, j] <= highs[j]))
    return counts
