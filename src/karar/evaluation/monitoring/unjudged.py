"""What a cut-off does to rows whose outcomes are not known yet."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from karar.evaluation.metrics.auc import Ranking
from karar.evaluation.metrics.cut_offs import cut_off_table, flagged_scores
from karar.evaluation.metrics.decision_tables import cut_off_rule, shown_cut_offs
from karar.evaluation.metrics.decision_words import Words
from karar.evaluation.metrics.groups import Scored
from karar.messages import say
from karar.messages.document import Grid
from karar.messages.figures import figure
from karar.models.scorecard.scale import Scale


@dataclass(frozen=True)
class Unjudged:
    approval_rate: float
    threshold: float
    cut_offs: pl.DataFrame  # threshold[, points], approval_rate, approved, flagged, predicted

    @classmethod
    def of(cls, scored: Scored, threshold: float, scale: Scale | None) -> "Unjudged":
        """`predicted` is the mean risk of the approved."""
        scored = scored[scored.outcomes.weights > 0]
        event = scored.outcomes.event
        everyone = scored.outcomes.unlabelled_as(event)
        ranking = Ranking.of(everyone, event, scored.proba[event])
        table = cut_off_table(everyone, ranking, threshold, scale)
        expected = np.append((ranking.events * ranking.scores)[::-1].cumsum()[::-1], 0)
        flagged = flagged_scores(ranking, table["threshold"].to_numpy())
        table = table.select(
            "^(threshold|points|approval_rate|approved|flagged)$",
            predicted=(pl.Series(expected[flagged]) / table["approved"]).fill_nan(None),
        )
        return cls(everyone.mean(~scored.flagged), threshold, table)

    def grid(self, words: Words) -> Grid:
        looks = {
            "points": (say("Points"), "d"),
            "threshold": (say("Cut-off"), ".3g"),
            "approval_rate": (words.rate, ".1%"),
            "approved": (words.approved, ",.0f"),
            "predicted": (say("Their mean predicted risk"), ".2%"),
            "flagged": (say("Flagged"), ",.0f"),
        }
        looks = {name: look for name, look in looks.items() if name in self.cut_offs.columns}
        rows = [
            [mark, *("" if row[k] == np.inf else figure(row[k], s) for k, (_, s) in looks.items())]
            for mark, row in shown_cut_offs(self.cut_offs, self.threshold)
        ]
        header = ["", *(heading for heading, _ in looks.values())]
        return Grid(say("Cut-offs"), header, rows, footnotes=[cut_off_rule("points" in looks)])
