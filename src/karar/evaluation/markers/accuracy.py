"""`karar.roc`: how well raw markers tell two classes apart, and where to cut them."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any, Literal

import numpy as np
import polars as pl

from karar.columns.codebook import CodebookLike
from karar.columns.conventions import conventional_event
from karar.columns.labels import find_column, label_text
from karar.encoding.ties import ROUNDING
from karar.evaluation.markers.cut_offs import cut_off_below, figures_at, rank_of_cut_off
from karar.evaluation.markers.mcnemar import mcnemar
from karar.evaluation.markers.summary import MarkerSample, marker_sections
from karar.evaluation.metrics.auc import AreaDifference, Ranking, class_area
from karar.evaluation.metrics.curves import cut_off_curve
from karar.evaluation.metrics.outcomes import Outcomes
from karar.frames.adapters import Kind
from karar.limits import MAX_MAGNITUDE
from karar.messages import KararError, Note, say
from karar.messages.base import heard, plain_notes
from karar.messages.document import Document, Picture, Plot, Summarised, notes_section
from karar.messages.encoding import UnlabelledRows
from karar.messages.evaluation import OnlyForTwoClasses
from karar.messages.options import check_choice, check_range
from karar.numerics.arrays import Flags, Floats
from karar.options.vocabulary import WeightKind
from karar.passes.cohort import Cohort
from karar.passes.dataset import Dataset
from karar.passes.deriving import derived_dataset
from karar.passes.variables import Variable, Variables, named_columns

Direction = Literal["higher", "lower"]

MAX_COMPARED = 10  # markers; their 45 pairs fill a page
_PAIRS = ["marker", "other", "rows", "difference", "difference_low", "difference_high", "z"]
_DISCORDANT = [
    "marker",
    "other",
    "figure",
    "rows",
    "only_marker",
    "only_other",
    "difference",
    "p_value",
]


@dataclass(frozen=True, repr=False)
class MarkerAccuracy(Summarised):
    """`table` has a row for each marker, and `comparisons` DeLong's test of each pair.

    `mcnemar` compares the sensitivity and specificity of the tests whose cut-offs were not chosen.
    """

    table: pl.DataFrame
    comparisons: pl.DataFrame
    curves: dict[str, pl.DataFrame]  # threshold, sensitivity and specificity, by marker
    study: MarkerSample
    notes: list[Note]
    cohort: Cohort
    mcnemar: pl.DataFrame

    def summary(self) -> Document:
        *tables, methods = marker_sections(self.table, self.comparisons, self.mcnemar, self.study)
        curves = Picture(say("ROC curves"), Plot.ROC, (self,))
        title = say("Diagnostic accuracy for {outcome}", outcome=self.study.outcome)
        return Document(
            title, [*self.cohort.sections(), *tables, curves, methods, *notes_section(self.notes)]
        )

    def results(self) -> dict[str, Any]:
        tables = {"table": self.table, "comparisons": self.comparisons}
        tables |= {"mcnemar": self.mcnemar} if len(self.mcnemar) else {}
        return {
            "event": self.study.event,
            "cohort": self.cohort.as_data(),
            **tables,
            "notes": plain_notes(self.notes),
        }


def roc(
    data: Any,
    y: Any,
    markers: Sequence[str] | None = None,
    *,
    event: Any = None,
    direction: Mapping[str, Direction] | None = None,
    cut_offs: Mapping[str, float] | None = None,
    min_sensitivity: float | None = None,
    prevalence: float | None = None,
    sample_weight: Any = None,
    weight_kind: WeightKind = "auto",
    codebook: CodebookLike = None,
) -> MarkerAccuracy:
    """Each marker's AUC, its cut-off and its accuracy there, with paired tests of the AUCs.

    A marker is a number or an ordered category; by default, every such column. Whether "higher"
    or "lower" values point to the event is read from the data, unless `direction` states it. The
    cut-off is Youden's, or the most specific that reaches `min_sensitivity`. `prevalence` is the
    event's share in the population that the predictive values are for.

    `cut_offs` states cut-offs that were set beforehand; a value on one is positive. A marker of two
    values, if it is named, is a yes/no test.
    """
    for option, share in (("min_sensitivity", min_sensitivity), ("prevalence", prevalence)):
        if share is not None:
            check_range(option, share, 1e-6, 1 - 1e-6 * (option == "prevalence"))
    if y is None:
        raise KararError("roc needs the true classes: a column's name, or a label for each row.")
    with heard() as notes:
        dataset = derived_dataset(data, y, sample_weight, codebook=codebook).described_by(codebook)
        names = None if markers is None else named_columns(dataset, markers)
        found = Variables.of(dataset, names, event, weight_kind, _as_numbers(dataset, names))
    training, target = found.training, found.training.classes
    if len(target.classes) != 2:
        raise OnlyForTwoClasses(option="roc", classes=len(target.classes))
    outcomes = Outcomes(
        target, found.labels, found.weights, found.subjects, prevalence, training.weight_kind
    )
    chosen = _markers(found.columns, names, outcomes)
    stated = {find_column(name, chosen): way for name, way in (direction or {}).items()}
    fixed = {find_column(name, chosen): value for name, value in (cut_offs or {}).items()}
    rows, curves, scores, results = [], {}, {}, dict[str, Floats]()
    for name, marker in chosen.items():
        check_choice("direction", stated.get(name), ["higher", "lower", None])
        if way := stated.get(name) or _usual_direction(marker):
            stated[name] = way
        row, curves[name], result = _accuracy(
            marker, outcomes, way, fixed.get(name), min_sensitivity
        )
        scores[name] = marker.values * (1 if row["direction"] == "higher" else -1)
        results |= {} if row["chosen"] else {name: result}
        rows.append(row)
    pairs = list(combinations(scores, 2)) if len(scores) <= MAX_COMPARED else []
    tests = [(a, b, *_paired_test(outcomes, scores[a], scores[b])) for a, b in pairs]
    discordant = [
        (a, b, *figures)
        for a, b in pairs
        if a in results and b in results
        for figures in _paired_rates(outcomes, results[a], results[b])
    ]
    study = MarkerSample(
        target=target.name and training.blueprint.label(target.name),
        event=target.names[outcomes.event],
        cases=_cases(outcomes, outcomes.weights > 0),
        unlabelled=sum(message.rows for message in notes if isinstance(message, UnlabelledRows)),
        found_directions=len(stated) < len(chosen),
        min_sensitivity=min_sensitivity,
        prevalence=prevalence,
        weight_kind=training.weight_kind if dataset.weight else None,
    )
    table = pl.DataFrame(
        rows, schema_overrides={"cut_off": pl.Float64, "positive_levels": pl.String}
    )
    comparisons = pl.DataFrame(tests, [*_PAIRS, "p_value"], orient="row")
    return MarkerAccuracy(
        table.fill_nan(None),
        comparisons.fill_nan(None),
        curves,
        study,
        notes,
        training.cohort,
        pl.DataFrame(discordant, _DISCORDANT, orient="row").fill_nan(None),
    )


def _as_numbers(data: Dataset, names: list[str] | None) -> dict[str, Any]:
    """A marker that is named is used, even if its whole numbers look like an identifier."""
    whole = (n for n in names or () if data.table.schema[n].kind is Kind.INTEGER)
    return {name: {"kind": "number"} for name in whole if data.table.codebook[name].kind is None}


def _markers(
    columns: list[Variable], names: list[str] | None, outcomes: Outcomes
) -> dict[str, Variable]:
    usable = {}
    for column in columns:
        known = ~np.isnan(column.values)
        is_ranked = column.levels is None or column.ordered or (names and len(column.levels) == 2)
        varies = known.any() and np.ptp(outcomes.labels[known]) and np.ptp(column.values[known])
        if is_ranked and varies:
            usable[column.name] = _with_numeric_levels(column)
    if not usable or (unusable := [name for name in names or () if name not in usable]):
        raise KararError(
            "{columns!r} cannot be judged as a marker. A marker is a number or an ordered category "
            "that varies, and has values in both classes. A codebook can give levels their order.",
            columns=unusable if usable else names or [column.name for column in columns],
        )
    return usable


def _with_numeric_levels(column: Variable) -> Variable:
    """A grade from 1 to 5 that was read as a category is cut in its own units."""
    with suppress(ValueError):
        if column.levels is not None:
            numbers = np.array([*map(float, column.levels), np.nan])
            values = numbers[np.nan_to_num(column.values, nan=-1).astype(int)]
            return replace(column, values=values, levels=None)
    return column


def _usual_direction(marker: Variable) -> Direction | None:
    """A yes/no test is positive where it says so, however badly it does."""
    if marker.levels is None:
        is_flag = np.isnan(marker.values) | (marker.values == 0) | (marker.values == 1)
        return "higher" if is_flag.all() else None
    positive = conventional_event(*marker.levels) if len(marker.levels) == 2 else None
    return None if positive is None else "higher" if positive else "lower"


def _accuracy(
    marker: Variable,
    everyone: Outcomes,
    direction: Direction | None,
    cut_off: float | None,
    sensitivity: float | None,
) -> tuple[dict[str, Any], pl.DataFrame, Floats]:
    """Its figures, its curve, and each row's result: 1, 0 or NaN."""
    known = ~np.isnan(marker.values)
    outcomes, values = _among(everyone, known), marker.values[known]
    sign = -1 if direction == "lower" else 1
    ranking = Ranking.of(outcomes, outcomes.event, sign * values)
    area, is_given = ranking.area(), cut_off is not None
    if direction is None and not area.auc >= 0.5:
        sign, ranking = -1, Ranking.of(outcomes, outcomes.event, -values)
        area = ranking.area()
    direction = "higher" if sign == 1 else "lower"
    is_chosen = not is_given and len(ranking.scores) > 2
    if cut_off is None:
        rank = rank_of_cut_off(ranking, sensitivity) if is_chosen else 0
        cut_off = None if marker.levels else sign * cut_off_below(ranking, rank) or 0.0
    else:
        rank = _rank_of_given(marker, sign * ranking.scores, sign, cut_off)
    positive, events = ranking.ranks <= rank, outcomes.is_event
    low, high = area.interval(outcomes)
    row = {
        "marker": marker.name,
        "label": marker.label,
        "direction": direction,
        "rows": _cases(everyone, known),
        "events": _cases(everyone, known & everyone.is_event),
        "auc": area.auc,
        "auc_low": low,
        "auc_high": high,
        "p_value": area.p_value(outcomes),
        "cut_off": cut_off,
        "positive_levels": _levels_from(marker, sign * ranking.scores[: rank + 1]),
    }
    if not (is_chosen or is_given or marker.levels) and {*sign * ranking.scores} <= {0, 1, 2}:
        row["positive_levels"] = label_text(float(sign * ranking.scores[0]))
    cells = {"tp": positive & events, "fp": positive & ~events}
    cells |= {"fn": ~positive & events, "tn": ~positive & ~events}
    row |= {"chosen": is_chosen, **{name: _cases(outcomes, rows) for name, rows in cells.items()}}
    result = np.full(len(known), np.nan)
    result[known] = positive
    curve = cut_off_curve(ranking, outcomes.mean(outcomes.is_event), None)
    curve = curve.select(sign * curve["threshold"], "sensitivity", "specificity")
    return row | figures_at(outcomes, positive, is_chosen), curve, result


def _rank_of_given(marker: Variable, values: Floats, sign: int, cut_off: float) -> int:
    """The position of the last of the distinct values that is positive. 0.3 is 0.1 + 0.2."""
    check_range("cut_off", cut_off, -MAX_MAGNITUDE, MAX_MAGNITUDE)
    count = np.count_nonzero(sign * (values - cut_off) >= -ROUNDING * abs(cut_off))
    if marker.levels or not 0 < count < len(values):
        raise KararError(
            "The cut-off {value} does not part the values of {column!r}. Is it in the same unit?",
            value=cut_off,
            column=marker.name,
        )
    return int(count) - 1


def _paired_rates(everyone: Outcomes, first: Floats, second: Floats) -> Iterator[tuple[Any, ...]]:
    """Among the events, and then among the others: where only one of two tests is right."""
    for figure, right in (("sensitivity", 1), ("specificity", 0)):
        rows = ~np.isnan(first + second) & (everyone.is_event == right)
        own, a, b = _among(everyone, rows), first[rows] == right, second[rows] == right
        difference = np.average(a * 1.0 - b, weights=own.weights) if rows.any() else math.nan
        counts = _cases(everyone, rows), _cases(own, a & ~b), _cases(own, b & ~a)
        yield figure, *counts, float(difference), mcnemar(own, a, b)


def _levels_from(marker: Variable, positions: Floats) -> str | None:
    return ", ".join(marker.levels[int(k)] for k in sorted(positions)) if marker.levels else None


def _paired_test(everyone: Outcomes, score: Floats, other: Floats) -> tuple[float, ...]:
    """DeLong's, on the rows that have both markers."""
    both = ~np.isnan(score + other)
    outcomes, cases = _among(everyone, both), _cases(everyone, both)
    if not outcomes.class_weights.all():
        return cases, *[math.nan] * 5
    first, second = (class_area(outcomes, outcomes.event, x[both]) for x in (score, other))
    return cases, *AreaDifference.of(outcomes, first, second)


def _among(outcomes: Outcomes, rows: Flags) -> Outcomes:
    groups = None if outcomes.groups is None else outcomes.groups[rows]
    return replace(
        outcomes, labels=outcomes.labels[rows], weights=outcomes.weights[rows], groups=groups
    )


def _cases(outcomes: Outcomes, rows: Flags) -> int:
    return round((rows if outcomes.weight_kind == "sampling" else outcomes.weights * rows).sum())
