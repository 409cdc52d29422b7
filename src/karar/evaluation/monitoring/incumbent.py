"""A column of the scores or risks that are in use today, as the model to beat."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from karar.columns.codebook import Codebook
from karar.columns.matching import Matcher
from karar.encoding.columns import Number
from karar.messages import KararError
from karar.numerics.arrays import Floats
from karar.passes.dataset import Dataset
from karar.passes.preparation import learned_columns


class Incumbent(NamedTuple):
    column: str
    values: Floats  # NaN for a missing value or a code
    higher_is_riskier: bool

    @classmethod
    def of(cls, table: Any, column: Any, risks: Floats, codebook: Codebook) -> "Incumbent":
        """Its direction is the one in which it agrees with the model, which needs no outcomes."""
        data = Dataset.of(table, others={"against": column})
        name = data.columns["against"]
        found, entry = learned_columns(data.table, {name: codebook[name]})[name]
        if not isinstance(found, Number):
            raise KararError("{column!r} must hold scores or risks, as numbers.", column=name)
        parts = data.table.parts_for({name})
        values = replace(data, table=replace(data.table, parts=parts)).numbers(name)
        distinct, missing = np.unique(values), Matcher(entry.missing or [])
        codes = (
            [x for x in distinct.tolist() if missing.position(x) is not None]
            if entry.missing
            else []
        )
        values = np.where(
            np.isin(values, [*codes, *found.special]) | np.isinf(values), np.nan, values
        )
        known = ~np.isnan(values)
        if len(distinct := np.unique(values[known])) < 2:
            raise KararError("{column!r} has one value at most, so it ranks no cases.", column=name)
        places = distinct.searchsorted(values[known])
        return cls(name, values, bool((places - places.mean()) @ risks[known] > 0))

    @property
    def is_probability(self) -> bool:
        low, high = float(np.nanmin(self.values)), float(np.nanmax(self.values))
        return self.higher_is_riskier and 0 <= low <= high <= 1

    def risks(self) -> Floats:
        """Its own, or else numbers between 0 and 1 in the order of its risks."""
        if self.is_probability:
            return self.values
        signed = self.values if self.higher_is_riskier else -self.values
        distinct = np.unique(signed[~np.isnan(signed)])
        return np.where(
            np.isnan(signed), np.nan, (distinct.searchsorted(signed) + 0.5) / len(distinct)
        )
