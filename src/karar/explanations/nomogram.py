"""A model as scales of points, which are added by hand and read off as a risk."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from karar.encoding.columns import Category, Number
from karar.explanations.explainer import Explainer
from karar.explanations.frames import block_of, effect_curve
from karar.frames.adapters import as_column
from karar.messages import KararError
from karar.messages.logistic import NeedsTwoClasses
from karar.numerics.arrays import Floats
from karar.records.record import Record

WIDEST = 100  # the points of the strongest column
_STEPS = 201


@dataclass(frozen=True)
class PointScale:
    column: str
    values: Any  # levels, or numbers in even steps across the training range
    points: Floats


@dataclass(frozen=True)
class Nomogram:
    """log-odds = least + total points / per_log_odds"""

    scales: list[PointScale]
    least: float
    per_log_odds: float

    @classmethod
    def of(cls, record: Record[Any]) -> "Nomogram":
        explainer, blueprint = Explainer(record), record.blueprint
        if not explainer.is_binary:
            raise NeedsTwoClasses(option="nomogram")
        plain = [column for column in blueprint.inputs if isinstance(column, Number | Category)]
        is_sum = all(len(line.columns) == 1 and not line.is_offset for line in explainer.lines)
        if not is_sum or len(plain) < len(blueprint.inputs) or blueprint.strata:
            raise KararError(
                "A nomogram needs absolute risks, and one scale for each column: no interaction, "
                "offset, text or matched sets."
            )
        values = {column.name: _values(column) for column in plain}
        curves: dict[str, pl.DataFrame] = {
            n: effect_curve(explainer, n, x) for n, x in values.items()
        }
        evidence = {name: curve["evidence"].to_numpy() for name, curve in curves.items()}
        block, _ = block_of(blueprint, [(c, as_column(values[c.name][:1])) for c in plain])
        scores, event = record.scores(block)[:, 0], explainer.target.event or 0
        least = scores[event] - scores[1 - event] + sum(x.min() - x[0] for x in evidence.values())
        factor = WIDEST / (max(map(np.ptp, evidence.values())) or 1.0)
        scales = [PointScale(n, values[n], factor * (x - x.min())) for n, x in evidence.items()]
        return cls([scale for scale in scales if scale.points.any()], float(least), float(factor))

    @property
    def most_points(self) -> float:
        return float(sum(scale.points.max() for scale in self.scales))


def _values(column: Number | Category) -> Any:
    if isinstance(column, Category):
        return column.levels
    if column.span is None:
        raise KararError("This model's file is too old for a nomogram. Fit it again.")
    return np.linspace(column.span.low, column.span.high, _STEPS)
