"""A card's bins and a model's cut-offs, for the charts on which they are moved."""

from typing import Any

import numpy as np

from karar.app.orders import WorkOrder
from karar.app.shown import ShownBin, ShownBins, ShownCutOffs
from karar.app.work.performing import result_of
from karar.columns.labels import label_text
from karar.encoding.columns import Category
from karar.encoding.derived import Bins
from karar.evaluation.metrics.decision_words import words_for
from karar.evaluation.monitoring.evaluate import on_development_rows
from karar.evaluation.monitoring.result import Holdout
from karar.learners.scorecard.cut_marks import cut_marks
from karar.learners.scorecard.diagnostics import card_columns, screening_of
from karar.learners.scorecard.table import bin_figures, bin_names
from karar.messages import KararError, recording, say
from karar.messages.figures import figure
from karar.messages.wording import number, with_decimal_mark

MAX_STOPS = 200


def bins(order: WorkOrder, column: str | None) -> ShownBins:
    result = result_of(order)
    card, rows = result.model, result.findings.reportable
    assert rows is not None
    record, table = card.fitted, card.screening()
    screening, lines = screening_of(record), {line["column"]: line for line in table.to_dicts()}
    name = column if column and column in lines else next(iter(lines))
    found = next(one.bins for one in screening.columns if screening.name(one) == name)
    feature, points = screening.blueprint.categories[found.category], None
    if lines[name]["on_card"]:
        own = record.model.characteristics[card_columns(record).index(name)]
        points = record.model.code_points[record.blueprint.code_range(own.category)]
    with recording():
        data = card.dataset(rows.X, rows.y, rows.weights)
        marks = cut_marks(record, data, feature) if isinstance(feature, Bins) else []
    shown, total = [], found.counts.sum()
    for b, (text, codes) in enumerate(
        zip(bin_names(screening.blueprint, found), found.bins, strict=True)
    ):
        line = bin_figures(found, b)
        figures = [
            figure(line["rows"], ",.0f"),
            figure(line["event_rate"], ".1%"),
            figure(line["woe"], "+.2f"),
        ]
        figures.append("" if points is None else figure(int(points[codes[0]]), "d"))
        is_level = isinstance(feature, Category) and codes != [feature.missing_code]
        levels = [feature.levels[code] for code in codes] if is_level else []
        is_range = isinstance(feature, Bins) and b <= len(feature.cuts)
        rate = line["event_rate"] and float(line["event_rate"])
        shown.append(
            ShownBin(
                text, float(line["rows"] / total), rate, [*map(str, figures)], levels, is_range
            )
        )
    return ShownBins(
        [
            (n, one["label"] or n, str(number(one["information_value"], ".3f")), one["on_card"])
            for n, one in lines.items()
        ],
        name,
        lines[name]["label"] or name,
        str(number(found.information_value, ".3f")),
        str(number(record.model.training_gini, ".3f")),
        lines[name]["reason"] or "",
        shown,
        feature.cuts if isinstance(feature, Bins) else None,
        [(cut, with_decimal_mark(label_text(cut)), below, rate) for cut, below, rate in marks],
        float(found.counts[1].sum() / total),
        [
            note.worded()
            for note in result.notes
            if name in (vars(note).get("column"), *vars(note).get("columns", ()))
        ],
    )


def cut_offs(order: WorkOrder) -> ShownCutOffs:
    """On the test sample, if there is one."""
    result = result_of(order)
    model, rows = result.model, result.findings.reportable
    assert rows is not None
    later = next((extra.later for extra in rows.extras if isinstance(extra, Holdout)), None)
    basis = say("Test sample") if later else say("Training data, not held out")
    found = (later or on_development_rows(model, rows.X, rows.y, rows.weights)).assessment
    if found is None or found.cut_offs is None:
        raise KararError("A cut-off needs an outcome of two classes.")
    table, in_points = found.cut_offs, "points" in found.cut_offs.columns
    own = min(int(table["threshold"].to_numpy().searchsorted(model.threshold)), len(table) - 1)
    places = np.union1d(np.linspace(0, len(table) - 1, MAX_STOPS + 1).round().astype(int), [own])
    places = places[::-1].copy() if in_points else places  # Scores rise to the right too.
    stops, words = table[places].fill_nan(None), words_for(found.target, in_points)
    shown = {"sensitivity": say("Sensitivity"), "specificity": say("Specificity")}
    rates = {"approval_rate": say("Approval rate"), "bad_rate": words.bad_rate}
    drawn = rates if in_points else shown
    shown = rates | shown if in_points else shown | {"ppv": say("Positive predictive value")}
    values: list[Any] = (
        stops["points"].to_list() if in_points else stops["threshold"].clip(0, 1).to_list()
    )
    return ShownCutOffs(
        "min_points" if in_points else "threshold",
        basis,
        [say("Approve from") if in_points else say("Cut-off"), *shown.values()],
        values,
        [
            [
                str(number(value, "d" if in_points else ".1%")),
                *(str(figure(row[name], ".1%")) or "–" for name in shown),
            ]
            for value, row in zip(values, stops.to_dicts(), strict=True)
        ],
        {label: stops[name].to_list() for name, label in drawn.items()},
        places.tolist().index(own),
    )
