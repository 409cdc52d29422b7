"""How far new rows have moved from the rows that a model was fitted on."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from karar.encoding.block import Block
from karar.encoding.columns import Category
from karar.encoding.derived import Bins, Special
from karar.messages.encoding import IncompleteRows
from karar.numerics.arrays import Floats, ratio
from karar.records.baseline import SAMPLE_ROWS, Deciles
from karar.records.record import Record
from karar.records.stability import stability

_SCHEMA: dict[str, Any] = {
    "column": str,
    "psi": float,
    "p_value": float,
    "drift": str,
    "gaps_before": float,
    "gaps_now": float,
    "new_levels": float,
    "special_before": float,
    "special_now": float,
}


@dataclass(frozen=True)
class Spread:
    """The weight of new rows in a model's baseline bins. Spreads of blocks add up."""

    weight: float
    numbers: Floats
    codes: Floats
    proba: Floats

    @classmethod
    def of(cls, record: Record[Any], bins: Deciles, block: Block, proba: Floats) -> "Spread":
        """`proba` is classes × rows, before any calibration."""
        blueprint = record.blueprint
        numbers = block.numbers[:, : len(blueprint.input_numbers)].T
        return cls(
            float(block.weights.sum()),
            record.baseline.numbers.counts(numbers, block.weights),
            blueprint.code_weights(block),
            bins.counts(proba, block.weights),
        )

    def __add__(self, other: "Spread") -> "Spread":
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return Spread(*(mine + theirs for mine, theirs in pairs))


class Shares(NamedTuple):
    """How one column's rows are spread."""

    values: Floats  # over its intervals or levels
    special: Floats
    missing: float
    unseen: float

    def with_missing(self, share: float) -> "Shares":
        """The shares of complete rows, rescaled to leave this share for missing values."""
        rest = 1 - share
        return Shares(self.values * rest, self.special * rest, share, self.unseen * rest)


def column_drift(
    record: Record[Any], spread: Spread, complete: Spread | None, rows: float
) -> pl.DataFrame:
    """A row for each column, the most changed first.

    `complete` is the spread of the complete rows, if training left out the others. Of a column's
    missing share in training only a bound is then known, and no share within it counts as drift.
    """
    blueprint, baseline, found = record.blueprint, record.baseline, []
    before = _shares(record, baseline.numbers.shares, baseline.all_codes)
    now, alike = (
        _shares(record, s.numbers / s.weight, s.codes / s.weight)
        for s in (spread, complete or spread)
    )
    numbers, bound = {number.name for number in blueprint.input_numbers}, incomplete_share(record)
    sampled = numbers - {d.column for d in blueprint.derived if isinstance(d, Bins) and d.cuts}
    for name, old in before.items():
        new = now[name]
        if complete:
            old, new = (
                old.with_missing(min(new.missing, bound)),
                alike[name].with_missing(new.missing),
            )
        old_rows = sampled_rows(record) if name in sampled else training_rows(record)
        index = stability(np.hstack(old), np.hstack(new), old_rows, rows)
        missing = (None if bound else old.missing, new.missing)
        special = [side.special.sum() if len(side.special) else None for side in (old, new)]
        found.append((name, *index, *missing, None if name in numbers else new.unseen, *special))
    return pl.DataFrame(sorted(found, key=lambda row: -row[1]), _SCHEMA, orient="row")


def incomplete_share(record: Record[Any]) -> float:
    """The share of the training table that was left out for a missing value."""
    if record.baseline.incomplete is not None:
        return record.baseline.incomplete
    rows = sum(found.rows for found in record.notes if isinstance(found, IncompleteRows))
    return rows / (rows + record.rows)


def _shares(record: Record[Any], deciles: Floats, codes: Floats) -> dict[str, Shares]:
    """In the model's own bins. Where it has none, in a number's deciles or a category's levels."""
    blueprint = record.blueprint
    found = {
        number.name: Shares(shares[:-1], np.zeros(0), shares[-1], 0.0)
        for number, shares in zip(blueprint.input_numbers, deciles, strict=True)
    }
    groups = record.model.level_groups()
    for j, feature in enumerate(blueprint.categories):
        own = codes[blueprint.code_range(j)]
        levels, missing, unseen = own[:-2], own[-2], own[-1]
        if isinstance(feature, Category):
            bins = [group for group in groups.get(j, []) if group != [feature.missing_code]]
            values = np.array([levels[group].sum() for group in bins]) if len(bins) > 1 else levels
            found[feature.name] = Shares(values, np.zeros(0), missing, unseen)
        elif isinstance(feature, Bins | Special):
            intervals = 1 + (len(feature.cuts) if isinstance(feature, Bins) else 0)
            values, special = np.split(levels, [intervals])
            if intervals == 1:
                values = values * ratio(
                    found[feature.name].values, found[feature.name].values.sum()
                )
            if isinstance(feature, Special):  # the codes that have no term
                special = np.append(special, unseen)
            found[feature.name] = Shares(values, special, missing, 0.0)
    return found


def score_drift(
    record: Record[Any], bins: Deciles, spread: Spread, rows: float
) -> tuple[float, float, str]:
    """Of the event's probability or, among more classes, of the one that moved most."""
    event = record.target.event if record.target and len(bins.shares) == 2 else None
    return max(
        stability(bins.shares[k], spread.proba[k] / spread.weight, sampled_rows(record), rows)
        for k in (range(len(bins.shares)) if event is None else [event])
    )


def training_rows(record: Record[Any]) -> float:
    everyone = record.baseline.everyone
    cases = record.baseline.cases or max(record.weight, record.rows)
    return cases * everyone.weight / record.weight if everyone else cases


def sampled_rows(record: Record[Any]) -> float:
    return min(training_rows(record), SAMPLE_ROWS)
