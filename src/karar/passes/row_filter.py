"""Keep the typed rows that meet some conditions."""

import operator
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
import polars as pl

from karar.columns.codebook import Entry
from karar.columns.labels import label_text, natural_key
from karar.encoding.columns import Category, Number
from karar.encoding.derivation import Computation, Faults, Step, note_faults
from karar.execution.batches import Batches
from karar.formulas.compiler import compiled_condition
from karar.formulas.variables import TRUTHS, Meaning
from karar.frames.adapters import Factor, Kind
from karar.frames.parts import Part
from karar.messages import KararError, announce, note, recording
from karar.messages.codebook import SpecialCodes
from karar.messages.tables import RowsFiltered
from karar.passes.deriving import TableScope
from karar.passes.source import Table

_EXACT = 2**53  # Longer whole numbers are compared as text.


class _AnyLevels(Category, frozen=True):
    """No model keeps it, so it has no limit."""

    def __post_init__(self) -> None:
        pass


class _KeyScope(TableScope):
    def learned(self, name: str, entry: Entry) -> tuple[Number | Category, Entry]:
        """The cells are typed already. Only a special code is worth a word."""
        column = self.table.schema[name]
        if column.kind in (Kind.STRING, Kind.CATEGORY):
            found = self.table.parts_for([name]).total(partial(_levels, name), operator.or_)
            order = column.order or entry.order
            levels = list(dict.fromkeys([*(order or ()), *sorted(found, key=natural_key)]))
            return _AnyLevels(name, levels, ordered=bool(order)), Entry()
        with recording() as notes:
            learned = super().learned(name, Entry(kind="number").overruled_by(_of_codes(entry)))
        announce(message for message in notes if isinstance(message, SpecialCodes))
        return learned


def _of_codes(entry: Entry) -> Entry:
    return Entry(unit=entry.unit, special=entry.special, real=entry.real)


def _levels(name: str, part: Part) -> set[str]:
    return set(map(label_text, part.factor(name).totals(None)))


def comparable(keys: Batches) -> Batches:
    """With times as their clocks show them."""
    changes = []
    for j, dtype in enumerate(keys.blank.dtypes):
        # By position, since Polars takes a name such as ^a$ for a pattern.
        if isinstance(dtype, pl.Datetime) and dtype.time_zone:
            changes.append(pl.nth(j).dt.replace_time_zone(None))
        elif dtype.is_integer() and keys.total(partial(_is_long, j), operator.or_):
            changes.append(pl.nth(j).cast(pl.String))
    return keys.changed(operator.methodcaller("with_columns", changes)) if changes else keys


def _is_long(j: int, frame: pl.DataFrame) -> bool:
    largest: Any = frame.to_series(j).max()
    return bool((largest or 0) >= _EXACT)


def rows_meeting(texts: Sequence[str], rows: Batches, keys: Table, names: Sequence[str]) -> Batches:
    """`keys` has the same rows, in those of the columns `names` that the conditions read."""
    scope = _KeyScope(keys, keys.reading.derivation)
    scope.names, scope.pending = list(names), {}
    steps = [
        Step(text, compiled_condition(text, scope), Meaning("truth", TRUTHS), text)
        for text in texts
    ]
    computation = Computation(scope.derivation, steps, {name: name for name in keys.schema})
    pieces = keys.parts.total(partial(_met, computation))
    note_faults(sum((faults for _, faults in pieces), Faults()))
    flags = [np.concatenate([met[text] for met, _ in pieces]) for text in texts]
    *earlier, kept = accumulate(flags, operator.and_)
    if not kept.any():
        raise KararError("No row meets {conditions!r}.", conditions=list(texts))
    left = [len(kept), *(int(some.sum()) for some in (*earlier, kept))]
    excluded = [before - after for before, after in pairwise(left)]
    note(RowsFiltered(conditions=list(texts), rows=left[-1], table_rows=left[0], excluded=excluded))
    placed = zip(rows.first_rows, rows.items, strict=True)
    shares = (pl.Series(kept[first : first + batch.rows]) for first, batch in placed)
    return rows.filtered((partial(_filtered, flags), int(flags.sum())) for flags in shares).joined()


def _met(computation: Computation, part: Part) -> list[tuple[Mapping[str, Any], Faults]]:
    met, faults = {}, Faults()
    for step in computation.steps:  # One at a time, since a condition may be a column's name.
        columns, own = Computation(computation.derivation, [step], computation.spelled).columns(
            part
        )
        [found] = columns.values()
        assert isinstance(found, Factor)
        met[step.name], faults = found.codes == 1, faults + own
    return [(met, faults)]


def _filtered(flags: pl.Series, frame: Any) -> pl.DataFrame:
    return frame.lazy().collect().filter(flags)
