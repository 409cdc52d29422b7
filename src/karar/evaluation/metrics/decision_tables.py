"""The cut-off table and the decision curve, laid out for a memo."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import polars as pl

from karar.evaluation.metrics.decision_words import words_for
from karar.evaluation.metrics.figures import Figures
from karar.messages import say
from karar.messages.document import Chapter, Grid, Picture, Plot, Section
from karar.messages.figures import figure, share_text
from karar.messages.wording import number

STEPS = 20
SHOWN_THRESHOLDS = (0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.6, 0.8)


def decision_sections(result: Figures | None, cut_offs: bool, net_benefit: bool) -> list[Section]:
    if result is None:
        return []
    first = cut_off_sections(result) if cut_offs else []
    return [*first, *(net_benefit_sections(result) if net_benefit else [])]


def decision_chapters(result: Figures | None, basis: str) -> list[Chapter]:
    """A report always has both."""
    sections = decision_sections(result, cut_offs=True, net_benefit=True)
    return [Chapter(say("Cut-offs and net benefit"), sections, after="performance", basis=basis)]


def shown_cut_offs(table: pl.DataFrame, threshold: float | None) -> Iterator[tuple[str, Any]]:
    """The rows at even steps of the approval rate, and that of the cut-off in use with its mark."""
    rates, own = table["approval_rate"].to_numpy(), None
    shown = {int(np.abs(rates - k / STEPS).argmin()) for k in range(1, STEPS + 1)} - {0}
    if threshold is not None:
        shown.add(own := int(table["threshold"].to_numpy().searchsorted(threshold)))
    return ((say("in use") if k == own else "", table.row(k, named=True)) for k in sorted(shown))


def cut_off_rule(in_points: bool) -> str:
    if in_points:
        return say(
            "A row is approved with these points or more, which is a risk below the cut-off."
        )
    return say("A case is flagged if its risk is at the cut-off or above it.")


def cut_off_sections(result: Figures) -> list[Section]:
    table = result.cut_offs
    if table is None or np.isnan(result.auc):
        return []
    in_points, rows = "points" in table.columns, []
    some_unknown = "approved_unlabelled" in table.columns
    for mark, row in shown_cut_offs(table, result.threshold):
        bound, known = row["threshold"], row["approved"] - row.get("approved_unlabelled", 0)
        rows.append(
            [
                mark,
                *([number(row["points"], "d")] if in_points else []),
                "" if bound == np.inf else figure(bound, ".3g"),
                figure(row["approval_rate"], ".1%"),
                *_counts(row["approved"], *[known] * some_unknown, row["approved_events"]),
                "" if np.isnan(row["bad_rate"]) else share_text(row["bad_rate"]),
                *_counts(row["flagged"], row["flagged_events"]),
                *(figure(row[name], ".1%") for name in ("sensitivity", "specificity")),
            ]
        )
    words = words_for(result.target, in_points)
    header = ["", *([say("Points")] if in_points else []), say("Cut-off"), say("Share")]
    header += [say("Rows"), *[say("With an outcome")] * some_unknown]
    header += [say("Events"), words.bad_rate, say("Rows"), say("Events")]
    header += [say("Sensitivity"), say("Specificity")]
    spans = [("", 2 + in_points), (words.approved, 4 + some_unknown), (say("Flagged"), 2), ("", 2)]
    footnotes = [cut_off_rule(in_points)]
    if some_unknown:
        footnotes.append(
            say(
                "Shares and rows include the cases without an outcome. The other figures are of "
                "the cases that have one, so approving the formerly refused may cost more."
            )
        )
    title = say("What each cut-off does")
    return [
        Grid(say("Cut-offs"), header, rows, footnotes=footnotes, spans=spans),
        Picture(title, Plot.CUT_OFFS, [result]),
    ]


def net_benefit_sections(result: Figures) -> list[Section]:
    table = result.net_benefit
    if table is None or np.isnan(result.auc):
        return []
    rows = [
        [
            number(threshold, ".0%" if threshold >= 0.01 else ".1%"),
            *(number(value, ".4f") for value in (model, everyone, model - max(everyone, 0))),
        ]
        for threshold, model, everyone in table.iter_rows()
        if threshold in SHOWN_THRESHOLDS and threshold <= useful_thresholds(result)
    ]
    header = [say("Risk threshold"), say("Model"), say("Treat all"), say("Gain")]
    remark = say(
        "Net benefit is events caught per row, less false alarms weighted by the threshold's odds. "
        "Treating none has 0. The gain is over the better of treating all and none."
    )
    return [
        Grid(say("Net benefit"), header, rows, left=0, footnotes=[remark]),
        Picture(say("Decision curve"), Plot.DECISION_CURVE, [result]),
    ]


def useful_thresholds(result: Figures) -> float:
    """The threshold past which the model has next to no net benefit, with some room."""
    assert result.net_benefit is not None and result.prevalence is not None
    thresholds, model = (result.net_benefit[name].to_numpy() for name in ("threshold", "model"))
    last = thresholds[model > 0.02 * result.prevalence].max(initial=result.prevalence)
    return min(max(1.25 * float(last), 0.02), 0.99)


def _counts(*weights: float) -> Sequence[str]:
    return [number(weight, ",.0f") for weight in weights]
