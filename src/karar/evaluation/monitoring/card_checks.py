"""What an evaluation adds for a scorecard: its scores, its grades, and the shifts of its bins."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from karar.evaluation.metrics.outcomes import Outcomes
from karar.learners.scorecard.diagnostics import grade_table, shift_table
from karar.learners.scorecard.summary import grade_grid
from karar.messages import say
from karar.messages.document import Section
from karar.models.scorecard.card import Card
from karar.models.scorecard.grades import ScoreCounts
from karar.numerics.arrays import Floats, Ints
from karar.passes.cohort import Counting
from karar.records.record import Record


@dataclass(frozen=True)
class CardChecks:
    shift: pl.DataFrame  # column, bin, points, share_before, share_now, points_shift, ...
    scores: ScoreCounts | None  # if the rows have labels
    grades: pl.DataFrame | None  # if the card has grades

    @classmethod
    def of(
        cls,
        record: Record[Card],
        codes: Floats,
        by_class: Floats | None,
        outcomes: Outcomes,
        points: Ints,
        own_rows: bool,
    ) -> "CardChecks":
        """`codes` is the weight of each code, and `by_class` that of the rows with an outcome."""
        card, shift = record.model, shift_table(record, codes, by_class)
        kept, event = outcomes.weights > 0, max(card.event_sign, 0)
        if not (outcomes.labels[kept] < 2).any():
            if card.grades is None:
                return cls(shift, None, None)
            counts = ScoreCounts.of(points[kept], np.zeros(kept.sum()), outcomes.weights[kept])
            table = grade_table(
                card.grades, card.grades.outcomes(counts, card.scale, Counting(False))
            )
            return cls(shift, None, table.drop("events", "observed", "p_value"))
        is_event = np.where(outcomes.labels < 2, outcomes.labels == event, np.nan)[kept]
        scores = ScoreCounts.of(points[kept], is_event, outcomes.weights[kept])
        if card.grades is None:
            return cls(shift, scores, None)
        stated = record.restatement if own_rows else None
        labelled = outcomes[kept & (outcomes.labels < 2)]
        counting = Counting(outcomes.weight_kind == "sampling", labelled.design_effect)
        found = card.grades.outcomes(scores, card.scale, counting, stated)
        return cls(shift, scores, grade_table(card.grades, found))

    def sections(self) -> list[Section]:
        return [] if self.grades is None else [grade_grid(say("Grades in these rows"), self.grades)]

    def results(self) -> dict[str, Any]:
        return {"shift": self.shift, "grades": self.grades}
