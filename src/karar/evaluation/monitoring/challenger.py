"""One model against another on the same rows: paired tests, and the swap sets."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from karar.encoding.target import Target
from karar.evaluation.metrics.assessing import row_briers, row_log_losses
from karar.evaluation.metrics.auc import AreaDifference, Ranking, area_of, z_test
from karar.evaluation.metrics.cut_offs import threshold_approving
from karar.evaluation.metrics.decision_words import Words, words_for
from karar.evaluation.metrics.group_tables import estimate
from karar.evaluation.metrics.groups import Scored
from karar.evaluation.metrics.rates import share_of
from karar.evaluation.monitoring.incumbent import Incumbent
from karar.messages import say
from karar.messages.document import Document, Grid, Prose, Section, Summarised
from karar.messages.figures import figure, p_statement, p_value, with_interval
from karar.models.contrast import Z_95
from karar.numerics.arrays import Flags, Ints

# By 2 · flagged by the other model + flagged by this one.
SWAP_SETS = ("both approve", "newly flagged", "newly approved", "both flag")


@dataclass(frozen=True, repr=False, eq=False)
class Against(Summarised):
    """Differences are this model's figure less the other's. Swap sets need two classes."""

    tests: pl.DataFrame | None  # figure, model, other, difference, low, high, p_value
    swaps: pl.DataFrame | None  # set, rows, share, events, observed; each model at its own cut-off
    swaps_at_same_rate: pl.DataFrame | None  # with this model cut at the other's approval rate
    swapped: pl.DataFrame | None  # row, set: the positions of the rows whose decision changes
    target: Target
    incumbent: Incumbent | None = None  # if the other is a column, which has no cut-off of its own
    without_score: int = 0  # the rows that it does not score, which are left out

    def _of_auc(self, column: str) -> float:
        return math.nan if self.tests is None else self.tests[column][0]

    @property
    def auc(self) -> float:
        return self._of_auc("model")

    @property
    def other_auc(self) -> float:
        return self._of_auc("other")

    @property
    def difference(self) -> float:
        return self._of_auc("difference")

    @property
    def difference_ci(self) -> tuple[float, float]:
        return self._of_auc("low"), self._of_auc("high")

    @property
    def p_value(self) -> float:
        """Of DeLong's paired test."""
        return self._of_auc("p_value")

    def results(self) -> dict[str, Any]:
        names = ("auc", "other_auc", "difference", "difference_ci", "p_value", "tests", "swaps")
        return {name: getattr(self, name) for name in (*names, "swaps_at_same_rate")}

    def summary(self) -> Document:
        return Document(say("Against the other model"), self.sections(words_for(self.target)))

    def sections(self, words: Words) -> list[Section]:
        sections: list[Section] = [] if math.isnan(self.p_value) else [Prose("", [self.verdict()])]
        if self.tests is not None:
            other = self.incumbent.column if self.incumbent else say("Other model")
            sections.append(_tests_grid(self.tests, other, words.lends))
        if found := self.incumbent:
            sections.insert(0, Prose("", [*self._about(found)]))
        titled = {
            say("Swap sets, each model at its own cut-off"): self.swaps,
            say("Swap sets at an equal approval rate")
            if found
            else words.swaps_at_same_rate: self.swaps_at_same_rate,
        }
        return [*sections, *(_swaps_grid(k, v, words) for k, v in titled.items() if v is not None)]

    def _about(self, found: Incumbent) -> Iterator[str]:
        riskier = say("Higher values of {column!r} were taken as riskier.", column=found.column)
        safer = say("Higher values of {column!r} were taken as safer.", column=found.column)
        yield riskier if found.higher_is_riskier else safer
        if self.without_score:
            yield say(
                "Rows without a value in it are left out here: {rows}.", rows=self.without_score
            )

    def verdict(self) -> str:
        fields = {"auc": self.auc, "other": self.other_auc, "p": p_statement(self.p_value)}
        if self.p_value >= 0.05:
            text = say("The AUCs do not clearly differ: {auc:.3f} and {other:.3f} ({p}).", **fields)
        elif self.difference > 0:
            text = say("This model has the higher AUC: {auc:.3f} and {other:.3f} ({p}).", **fields)
        else:
            text = say("This model has the lower AUC: {auc:.3f} and {other:.3f} ({p}).", **fields)
        rival = say("It was compared with another model on the same cases.")
        if self.incumbent:
            rival = say(
                "It was compared with {column!r} on the same cases.", column=self.incumbent.column
            )
        return f"{rival} {text}"


def compared(own: Scored, other: Scored, positions: Ints, floor: float) -> Against:
    """`positions` are the rows' places in the table."""
    tests = _tests(own.labelled, other.labelled, floor) if own.labelled.decisions.size else None
    if len(own.proba) > 2:
        return Against(tests, None, None, None, own.outcomes.target)
    # Approval is of all rows, labelled or not, so they are ranked as if of one class.
    everyone, risks = own.outcomes.unlabelled_as(own.outcomes.event), own.proba[own.outcomes.event]
    ranking = Ranking.of(everyone, everyone.event, risks)
    threshold = threshold_approving(everyone.mean(~other.flagged), everyone, ranking)
    changed = own.flagged != other.flagged
    names = pl.Series("set", SWAP_SETS).gather(1 + other.flagged[changed])
    swapped = pl.DataFrame({"row": positions[changed], "set": names})
    swaps, alike = (_swaps(own, new, other.flagged) for new in (own.flagged, risks >= threshold))
    return Against(tests, swaps, alike, swapped, own.outcomes.target)


def compared_with_column(own: Scored, incumbent: Incumbent, floor: float) -> Against:
    """The column is cut where it approves as many of these rows as the model does."""
    risks, counted = incumbent.risks(), own.outcomes.weights > 0
    rows = np.flatnonzero(counted & ~np.isnan(risks))
    own, risks, event = own[rows], risks[rows], own.outcomes.event
    everyone = own.outcomes.unlabelled_as(event)
    ranking = Ranking.of(everyone, event, risks)
    flagged = risks >= threshold_approving(everyone.mean(~own.flagged), everyone, ranking)
    proba = np.array([1 - risks, risks])[:: 1 if event else -1]
    other = Scored(own.outcomes, proba, np.where(flagged, event, 1 - event))
    found = compared(own, other, rows, floor)
    figures = ["auc", *["brier", "log_loss"] * incumbent.is_probability]
    tests = None if found.tests is None else found.tests.filter(pl.col("figure").is_in(figures))
    lacking = int(counted.sum()) - len(rows)
    return replace(found, tests=tests, swaps=None, incumbent=incumbent, without_score=lacking)


def _tests(own: Scored, other: Scored, floor: float) -> pl.DataFrame:
    outcomes = own.outcomes
    first, second = (area_of(outcomes, scored.proba) for scored in (own, other))
    areas, found = AreaDifference.of(outcomes, first, second), []
    by_row = {
        "brier": [row_briers(outcomes, scored.proba) for scored in (own, other)],
        "log_loss": [row_log_losses(outcomes, scored.proba, floor) for scored in (own, other)],
        "accuracy": [1.0 * (scored.decisions == outcomes.labels) for scored in (own, other)],
    }
    for name, (a, b) in by_row.items():
        found.append((name, outcomes.mean(a), outcomes.mean(b), outcomes.std_err_of_mean(a - b)))
    rows = [("auc", first.auc, second.auc, *areas[:3], areas.p_value)]
    rows += [
        (name, a, b, a - b, a - b - Z_95 * error, a - b + Z_95 * error, z_test(a - b, error)[1])
        for name, a, b, error in found
    ]
    columns = ["figure", "model", "other", "difference", "low", "high", "p_value"]
    return pl.DataFrame(rows, columns, orient="row")


def _swaps(scored: Scored, flagged: Flags, flagged_before: Flags) -> pl.DataFrame:
    sets, rows = 2 * flagged_before + flagged, []
    for k in (0, 2, 1, 3):
        known = scored[sets == k].labelled.outcomes
        rows.append(
            {
                "set": SWAP_SETS[k],
                "rows": scored.outcomes.count(sets == k),
                "share": scored.outcomes.mean(sets == k),
                "labelled": known.count(),
                "events": known.count(known.is_event),
                **share_of(known, known.is_event).named("observed"),
            }
        )
    return pl.DataFrame(rows)


def _tests_grid(tests: pl.DataFrame, rival: str, with_gini: bool) -> Grid:
    lines = tests.rows()
    if with_gini:
        _, own, other, *differences, p = lines[0]
        lines.insert(0, ("gini", 2 * own - 1, 2 * other - 1, *(2 * x for x in differences), p))
    looks = {
        "gini": (say("Gini"), ".3f"),
        "auc": (say("AUC"), ".3f"),
        "brier": (say("Brier score"), ".4f"),
        "log_loss": (say("Log loss"), ".4f"),
        "accuracy": (say("Accuracy"), ".1%"),
    }
    rows = []
    for name, own, other, difference, low, high, p in lines:
        label, spec = looks[name]
        figures = (
            figure(own, spec),
            figure(other, spec),
            with_interval(difference, low, high, spec),
        )
        rows.append([label, *figures, p_value(p)])
    header = ["", say("This model"), rival, say("Difference"), "p"]
    return Grid(say("Paired tests (95% intervals)"), header, rows)


def _swaps_grid(title: str, swaps: pl.DataFrame, words: Words) -> Grid:
    columns = {"rows": (say("Rows"), ",.0f"), "share": (say("Share"), ".1%")}
    if swaps["labelled"].sum():
        columns["labelled"] = (say("With an outcome"), ",.0f")
        columns |= {"events": (say("Events"), ",.0f"), "observed": (say("Event rate"), ".1%")}
    rows = [
        [
            words.swap_sets[SWAP_SETS.index(row["set"])],
            *(estimate(row, k, s) for k, (_, s) in columns.items()),
        ]
        for row in swaps.iter_rows(named=True)
    ]
    return Grid(title, ["", *(heading for heading, _ in columns.values())], rows)
