"""The population stability index, PSI = Σ (new − old) · log(new / old) over the shares of bins."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from karar.encoding.block import Block
from karar.export.baseline import SAMPLE_ROWS, Deciles
from karar.export.record import Record
from karar.models.logistic.likelihood_ratio import chi_squared_tail
from karar.numerics.arrays import Floats

MODERATE, MAJOR = 0.1, 0.25  # the customary bounds
CHANCE = 0.01  # few rows give a large PSI by chance alone

_SCHEMA: dict[str, Any] = {
    "column": str,
    "psi": float,
    "p_value": float,
    "drift": str,
    "gaps_before": float,
    "gaps_now": float,
    "new_levels": float,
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
        slots = block.codes + blueprint.code_starts[:-1].astype(int)
        weights = np.repeat(block.weights, slots.shape[1])
        return cls(
            float(block.weights.sum()),
            record.baseline.numbers.counts(numbers, block.weights),
            np.bincount(slots.ravel(), weights, blueprint.code_starts[-1]),
            bins.counts(proba, block.weights),
        )

    def __add__(self, other: "Spread") -> "Spread":
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return Spread(*(mine + theirs for mine, theirs in pairs))


def column_drift(record: Record[Any], spread: Spread, rows: float) -> pl.DataFrame:
    """A row for each column, the most changed first. Gaps and new levels are bins of their own."""
    blueprint, baseline, found = record.blueprint, record.baseline, []
    for j, number in enumerate(blueprint.input_numbers):
        old, new = baseline.numbers.shares[j], spread.numbers[j] / spread.weight
        index = stability(old, new, sampled_rows(record), rows)
        found.append((number.name, *index, old[-1], new[-1], None))
    for j, category in enumerate(blueprint.input_categories):
        codes = blueprint.code_range(j)
        old, new = baseline.codes[codes], spread.codes[codes] / spread.weight
        index = stability(old, new, max(record.weight, record.rows), rows)
        found.append((category.name, *index, old[-2], new[-2], new[-1]))
    return pl.DataFrame(sorted(found, key=lambda row: -row[1]), _SCHEMA, orient="row")


def score_drift(
    record: Record[Any], bins: Deciles, spread: Spread, rows: float
) -> tuple[float, float, str]:
    """Of the event's probability or, among more classes, of the one that moved most."""
    event = record.target.event if record.target and len(bins.shares) == 2 else None
    return max(
        stability(bins.shares[k], spread.proba[k] / spread.weight, sampled_rows(record), rows)
        for k in (range(len(bins.shares)) if event is None else [event])
    )


def sampled_rows(record: Record[Any]) -> float:
    return min(max(record.weight, record.rows), SAMPLE_ROWS)


def stability(
    old: Floats, new: Floats, old_rows: float, new_rows: float
) -> tuple[float, float, str]:
    """The PSI, the chance of one so large without drift, and a verdict.

    An empty bin is given half a row, to keep the index finite. Without drift, the index over
    1 / old_rows + 1 / new_rows is about chi-squared.
    """
    old, new = old[old + new > 0], new[old + new > 0]
    old = np.where(old > 0, old, np.minimum(0.5 / old_rows, new))
    new = np.where(new > 0, new, np.minimum(0.5 / new_rows, old))
    psi = float((new - old) @ np.log(new / old))
    p_value = chi_squared_tail(psi / (1 / old_rows + 1 / new_rows), max(len(old) - 1, 1))
    if psi < MODERATE:
        return psi, p_value, "stable"
    return psi, p_value, "unclear" if p_value > CHANCE else "major" if psi >= MAJOR else "moderate"
