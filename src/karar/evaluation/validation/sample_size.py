"""Riley's criteria for the size of a development sample (Riley and others, 2019)."""

import math
from typing import NamedTuple

from karar.messages import say
from karar.messages.document import Grid, Section
from karar.messages.wording import number

SHRINKAGE, OPTIMISM, MARGIN = 0.9, 0.05, 0.05
ASSUMED_NAGELKERKE = 0.15  # Riley's advice where nothing is known of the model's strength


class SampleSize(NamedTuple):
    """The last three are the rows that each criterion asks for."""

    rows: int
    events: int
    parameters: int
    r_squared: float  # Cox and Snell's, as expected in the population
    assumed: bool  # whether that is a convention, since the sample shows no signal
    shrinkage: int
    optimism: int
    overall_risk: int
    is_effective: bool = False  # whether weights or repeats make the rows count for fewer

    @classmethod
    def of(
        cls, rows: int, events: int, parameters: int, apparent: float, corrected: float
    ) -> "SampleSize":
        """`apparent` and `corrected` are log losses.

        The expected R² is the apparent one times van Houwelingen's 1 − parameters / χ². A penalised
        model uses fewer parameters than it has, so its corrected R² counts if that is greater.
        """
        share = events / rows
        null = -share * math.log(share) - (1 - share) * math.log1p(-share)
        greatest, r_squared = -math.expm1(-2 * null), -math.expm1(2 * (corrected - null))
        if (gain := 2 * (null - apparent)) > 0:
            r_squared = max(r_squared, (1 - parameters / (rows * gain)) * -math.expm1(-gain))
        assumed = not r_squared > 0
        r_squared = ASSUMED_NAGELKERKE * greatest if assumed else min(r_squared, greatest)
        needed = (
            math.ceil(parameters / ((shrinkage - 1) * math.log1p(-r_squared / shrinkage)))
            for shrinkage in (SHRINKAGE, r_squared / (r_squared + OPTIMISM * greatest))
        )
        overall = math.ceil((1.96 / MARGIN) ** 2 * share * (1 - share))
        return cls(
            rows, events, parameters, r_squared, assumed, next(needed), next(needed), overall
        )

    @property
    def needed(self) -> int:
        return max(self.shrinkage, self.optimism, self.overall_risk)

    @property
    def enough(self) -> bool:
        return self.rows >= self.needed

    def statement(self) -> str:
        fields = {"rows": self.rows, "needed": self.needed, "parameters": self.parameters}
        enough = say(
            "The sample is large enough by Riley's criteria: it has {rows} rows, and needs "
            "{needed} (parameters: {parameters}).",
            **fields,
        )
        too_small = say(
            "The sample is too small by Riley's criteria: it has {rows} rows, and needs {needed} "
            "(parameters: {parameters}). Use fewer candidate variables, or more rows.",
            **fields,
        )
        imprecise = say(
            "The sample is large enough for its parameters ({parameters}) by Riley's criteria, "
            "but it has {rows} rows, and needs {needed} to estimate the overall risk.",
            **fields,
        )
        verdict = enough if self.enough else imprecise
        if self.rows < max(self.shrinkage, self.optimism):
            verdict = too_small
        remark = say("Rows and events are counted here as the independent ones that they equal.")
        return f"{verdict} {remark}" if self.is_effective else verdict

    def section(self) -> Section:
        criteria = {
            say("Shrinkage of at most 10%"): self.shrinkage,
            say("Optimism in Nagelkerke's R² of at most 0.05"): self.optimism,
            say("Overall risk within 5 percentage points"): self.overall_risk,
        }
        rows = [
            [name, number(needed), say("yes") if self.rows >= needed else say("no")]
            for name, needed in criteria.items()
        ]
        fields = {"events": self.events, "r_squared": self.r_squared}
        basis = say("Events: {events}. Expected Cox-Snell R²: {r_squared:.3f}.", **fields)
        if self.assumed:
            basis += " " + say("That is 15% of its maximum, since the sample shows no signal.")
        header = [say("Criterion"), say("Rows needed"), say("Met")]
        return Grid(say("Sample size"), header, rows, footnotes=[basis])
