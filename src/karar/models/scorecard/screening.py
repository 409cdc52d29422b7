"""What a fit found of every column, on the card or not, and why each was left out."""

from typing import Literal

from msgspec import Struct

from karar.encoding.blueprint import Blueprint
from karar.models.base import check_array
from karar.models.scorecard.characteristic import Characteristic, check_characteristics
from karar.numerics.arrays import Floats

# A bureau's own score reaches about 1, so more than this suggests a leak of the outcome.
LEAK_INFORMATION_VALUE = 1.5

Cause = Literal["excluded", "flat", "min_iv", "correlated", "reversed", "weak", "max_features"]


class Dropped(Struct, frozen=True):
    cause: Cause
    figure: float = 0.0  # the limit, the correlation, or the Wald χ² beside the other columns
    other: str = ""  # the column that it is correlated with


class Screened(Struct, frozen=True):
    bins: Characteristic
    by_level: Floats | None  # 2 × levels of a category, as `Characteristic.counts` is by bin
    closest: str | None  # the column whose weights of evidence are most correlated with its own
    correlation: float | None
    dropped: Dropped | None
    trend: (
        bool | Literal["auto", "up", "down"]
    )  # as the modeller chose it, in a setting or in a workbook
    forced: bool
    merges: list[tuple[float | None, float | str | None]] = []  # as the modeller gave them
    is_edited: bool = False  # whether the modeller gave bins that karar would not have chosen

    @property
    def may_leak(self) -> bool:
        return self.bins.information_value > LEAK_INFORMATION_VALUE


class Screening(Struct, frozen=True):
    blueprint: Blueprint  # with the bins of every column
    columns: list[Screened]

    def name(self, column: Screened) -> str:
        return self.blueprint.categories[column.bins.category].name

    def ranked(self) -> list[Screened]:
        """By information value, greatest first."""
        return sorted(self.columns, key=lambda c: (-c.bins.information_value, self.name(c)))

    def check(self) -> None:
        self.blueprint.check()
        check_characteristics([column.bins for column in self.columns], self.blueprint)
        for column in self.columns:
            if column.by_level is not None:
                levels = self.blueprint.categories[column.bins.category].missing_code
                check_array("by_level", column.by_level, 2, levels)
