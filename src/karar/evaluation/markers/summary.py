"""Markers' accuracy as a journal prints it, and the paragraph that says how it was found."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import polars as pl

from karar.messages import say
from karar.messages.document import Grid, Section
from karar.messages.figures import figure, p_value
from karar.messages.journal import (
    estimate,
    in_full,
    methods_section,
    outcome_name,
    unknown_outcomes,
)
from karar.messages.wording import number

Row = dict[str, Any]


class MarkerSample(NamedTuple):
    """What the journal form needs beyond the tables' figures."""

    target: str | None
    event: str
    cases: int
    unlabelled: int
    found_directions: bool  # whether any was read from the data
    min_sensitivity: float | None
    prevalence: float | None
    weight_kind: str | None

    @property
    def outcome(self) -> str:
        return outcome_name(self.target, self.event)


def marker_sections(
    table: pl.DataFrame, pairs: pl.DataFrame, discordant: pl.DataFrame, study: MarkerSample
) -> list[Section]:
    """The methods come last."""
    rows = table.to_dicts()
    sections: list[Section] = [
        _areas(rows),
        _counts(rows),
        _rates(rows, study),
        _likelihood_ratios(rows),
    ]
    labels = dict(table["marker", "label"].rows())
    sections += [_pairs(pairs.to_dicts(), labels)] if len(pairs) else []
    sections += [_discordant(discordant.to_dicts(), labels)] if len(discordant) else []
    sentences = _methods(table, pairs, len(discordant) > 0, study)
    return [*sections, methods_section(sentences, study.weight_kind)]


def _positive_if(row: Row) -> str:
    sign = "≥" if row["direction"] == "higher" else "≤"
    if levels := row["positive_levels"]:
        return levels
    spec = ",.15g" if float(f"{row['cut_off']:.15g}") == row["cut_off"] else ",.17g"
    return f"{sign} {number(row['cut_off'], spec)}"


def _with_ends(row: Row, name: str, spec: str, factor: float = 1) -> str:
    figures = (row[name + end] for end in ("", "_low", "_high"))
    value, low, high = (x and x * factor for x in figures)
    return estimate(value, low, high, spec).replace("inf", "∞")


def _areas(rows: list[Row]) -> Grid:
    ways = {"higher": say("Higher values"), "lower": say("Lower values")}
    header = [say("Marker"), say("Points to the event"), say("Events/n"), say("AUC (95% CI)")]
    cells = [
        [
            row["label"],
            ways[row["direction"]],
            f"{number(row['events'])}/{number(row['rows'])}",
            _with_ends(row, "auc", ".3f"),
            p_value(row["p_value"]),
        ]
        for row in rows
    ]
    key = say("AUC: area under the ROC curve. CI: confidence interval. p tests an AUC of 0.5.")
    return Grid(say("Discrimination"), [*header, say("p")], cells, left=2, footnotes=[key])


def _counts(rows: list[Row]) -> Grid:
    header = [say("Marker"), say("Positive if"), *[say("Test positive"), say("Test negative")] * 2]
    cells = [
        [row["label"], _positive_if(row), *(number(row[name]) for name in ("tp", "fn", "fp", "tn"))]
        for row in rows
    ]
    spans = [("", 2), (say("With the event"), 2), (say("Without it"), 2)]
    return Grid(say("Cases at the cut-off"), header, cells, left=2, spans=spans)


def _discordant(pairs: list[Row], labels: dict[str, str]) -> Grid:
    figures = {"sensitivity": say("Sensitivity"), "specificity": say("Specificity")}
    header = [say("Marker"), say("Against"), "", "n", say("Only the first right")]
    header += [say("Only the second right"), say("Difference, points"), say("p")]
    cells = [
        [
            labels[row["marker"]],
            labels[row["other"]],
            figures[row["figure"]],
            *(number(row[name]) for name in ("rows", "only_marker", "only_other")),
            figure(row["difference"] and 100 * row["difference"], "+.1f"),
            p_value(row["p_value"]),
        ]
        for row in pairs
    ]
    return Grid(say("McNemar's tests"), header, cells, left=3)


def _rates(rows: list[Row], study: MarkerSample) -> Grid:
    names = {
        "sensitivity": say("Sensitivity"),
        "specificity": say("Specificity"),
        "ppv": say("PPV"),
        "npv": say("NPV"),
    }
    cells = [
        [row["label"], _positive_if(row), *(_with_ends(row, name, ".1f", 100) for name in names)]
        for row in rows
    ]
    key = [say("PPV, NPV: positive and negative predictive values."), *_prevalence(study)]
    if any(row["chosen"] for row in rows):
        key.append(
            say(
                "Where these cases chose the cut-off, the lower limits are widened to allow for "
                "that. Give the cut-off yourself for plain Wilson intervals."
            )
        )
    header = [say("Marker"), say("Positive if"), *names.values()]
    title = say("Accuracy at the cut-off, in percent (95% CI)")
    return Grid(title, header, cells, left=2, footnotes=[" ".join(key)])


def _likelihood_ratios(rows: list[Row]) -> Grid:
    header = [say("Marker"), say("Positive if"), say("Positive test"), say("Negative test")]
    names = ("lr_positive", "lr_negative")
    cells = [[r["label"], _positive_if(r), *(_with_ends(r, n, ".2f") for n in names)] for r in rows]
    return Grid(say("Likelihood ratios (95% CI)"), header, cells, left=2)


def _pairs(pairs: list[Row], labels: dict[str, str]) -> Grid:
    header = [say("Marker"), say("Against"), "n", say("Difference in AUC (95% CI)"), say("p")]
    cells = [
        [
            labels[row["marker"]],
            labels[row["other"]],
            number(row["rows"]),
            _with_ends(row, "difference", ".3f"),
            p_value(row["p_value"]),
        ]
        for row in pairs
    ]
    return Grid(say("DeLong's paired tests"), header, cells, left=2)


def _prevalence(study: MarkerSample) -> Iterator[str]:
    if study.prevalence is not None:
        yield say("Predictive values are for a prevalence of {share:.1%}.", share=study.prevalence)


def _methods(
    table: pl.DataFrame, pairs: pl.DataFrame, has_mcnemar: bool, study: MarkerSample
) -> Iterator[str]:
    yield say(
        "Discrimination was measured by the area under the receiver operating characteristic "
        "curve (AUC), with DeLong's 95% confidence interval, or a score interval where few cases "
        "were ranked wrongly."
    )
    if study.found_directions:
        yield say("A marker's direction was taken from the data.")
    if len(pairs):
        yield say("AUCs were compared by DeLong's paired test, not adjusted for multiple tests.")
    yield say("Intervals are Wilson's for proportions, and log-scale for likelihood ratios.")
    if fixed := table.filter(~table["chosen"])["label"].to_list():
        yield say("For {markers}, what is positive was set beforehand.", markers=in_full(fixed))
    if has_mcnemar:
        yield say(
            "Their sensitivities and specificities were compared by McNemar's test, which was "
            "exact with fewer than 25 discordant cases."
        )
    if chosen := table.filter(table["chosen"])["label"].to_list():
        yield from _choice(study, in_full(chosen) if fixed else "")
    yield from _prevalence(study)
    if (table["rows"] < study.cases).any():
        yield say("Each figure uses the cases in which its markers were measured.")
    yield from unknown_outcomes(study.unlabelled)


def _choice(study: MarkerSample, markers: str) -> Iterator[str]:
    if markers:
        yield say("For {markers}, a cut-off was chosen from the data.", markers=markers)
    if study.min_sensitivity is None:
        yield say("The cut-off maximised Youden's index.")
    else:
        yield say(
            "The cut-off was the most specific one with a sensitivity of at least {share:.1%}.",
            share=study.min_sensitivity,
        )
    yield say("It was chosen and judged on the same cases, so its accuracy may be optimistic.")
    yield say("To allow for the choice of cut-off, the unfavourable end of each is its 99% limit.")
