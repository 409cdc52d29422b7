"""The chapters that make a scorecard's report a validation pack."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from operator import itemgetter

import numpy as np
import polars as pl

from karar.evaluation.metrics.decision_tables import cut_off_sections
from karar.evaluation.monitoring.evaluate import on_development_rows
from karar.evaluation.monitoring.result import Evaluation, Holdout
from karar.learners.scorecard import diagnostics, summary
from karar.learners.scorecard.reject_tables import reject_sections
from karar.learners.scorecard.table import bin_figures, bin_names, event_name, points_grid
from karar.messages import say
from karar.messages.document import (
    Chapter,
    Facts,
    Grid,
    Group,
    Indented,
    Picture,
    Prose,
    Section,
)
from karar.messages.figures import figure
from karar.models.scorecard.card import Card
from karar.plot.cards import bin_rates, score_distribution
from karar.records.record import Record
from karar.report.card_record import record_chapters
from karar.report.case import Case

BIN_LETTERS = 300  # the points table lists every level
MAX_CORRELATED = 20  # columns; a wider matrix fits no page


def chapters(case: Case) -> list[Chapter]:
    record, later = case.model.fitted, _later(case)
    development = _development(case, later)
    made = [
        Chapter(say("Refused applicants"), reject_sections(record, wrapped=False), after="model"),
        Chapter(say("Screening"), _screening(record, later), after="model"),
        Chapter(say("Bins"), [*_bins(record)], after="model"),
    ]
    found = [
        Chapter(say("The card"), _card(case), replaces="model"),
        *([] if case.is_monitoring else made),
        Chapter(say("Scores"), _scores(case, development, later), after="model"),
        Chapter(say("Grades"), _grades(case, later), after="model"),
    ]
    # An evaluation and a comparison bring their own cut-offs.
    if case.result is case.model and (rows := later or development) and rows.assessment:
        sections = cut_off_sections(rows.assessment)
        basis = say("Test sample") if later else case.basis
        found.append(Chapter(say("Cut-offs"), sections, after="model", basis=basis))
    if later and later.card:
        shifts = _shifts(case, _with_known_rates(later.card.shift, development))
        found.append(Chapter(say("Shifts in the bins"), shifts, after="model"))
    return [*found, *record_chapters(case)]


def _later(case: Case) -> Evaluation | None:
    """This card's evaluation on other rows, if the report has one."""
    given = (e.later if isinstance(e, Holdout) else e for e in (case.result, *case.extras))
    evaluations = (e for e in given if isinstance(e, Evaluation) and e.model is case.model)
    return next((e for e in evaluations if not e.training_rows or e.development), None)


def _development(case: Case, later: Evaluation | None) -> Evaluation | None:
    if later and later.development:
        return later.development
    if case.evaluation:
        return case.evaluation if case.evaluation.training_rows else None
    return None if case.X is None else on_development_rows(case.model, case.X, case.y, case.weights)


def _card(case: Case) -> list[Section]:
    record = case.model.fitted
    points: list[Section] = [points_grid(record, wrapped=False), summary.card_remarks(record)]
    figures = [summary.coefficient_grid(record), *_correlations(record)]
    return [Facts("", case.model.facts()), *case.model.cut_off_warning(), *points, *figures]


def _correlations(record: Record[Card]) -> list[Section]:
    matrix, names = record.model.correlations, diagnostics.card_columns(record)
    if matrix is None or not 1 < len(names) <= MAX_CORRELATED:
        return []
    rows = [
        [f"{j + 1}. {record.blueprint.label(name)}", *(figure(r, ".2f") for r in matrix[j, :j])]
        for j, name in enumerate(names)
    ]
    header = ["", *map(str, range(1, len(names)))]
    return [Grid(say("Correlations of the weights of evidence"), header, rows)]


def _screening(record: Record[Card], later: Evaluation | None) -> list[Section]:
    """Later rows are read for the card's columns only, so only those have a PSI."""
    if (screening := record.model.screening) is None:
        return []
    psi = dict(later.drift["column", "psi"].rows()) if later else {}
    grid = summary.screening_grid(screening, diagnostics.screening_table(screening, psi))
    return [*summary.leak_warning(screening), replace(grid, title="")]


def _bins(record: Record[Card]) -> Iterator[Section]:
    blueprint, card = record.blueprint, record.model
    header = [
        say("Bin"),
        say("Points"),
        say("Rows"),
        say("Events"),
        say("Event rate"),
        say("WoE"),
        say("IV"),
    ]
    specs = (",.0f", ",.0f", ".1%", "+.3f", ".3f")
    yield from (Prose("", [remark]) for remark in summary.inferred_remark(record))
    for found in sorted(card.characteristics, key=lambda found: -found.information_value):
        label, names = (
            blueprint.label(blueprint.categories[found.category].name),
            bin_names(blueprint, found),
        )
        points = card.code_points[blueprint.code_range(found.category)]
        rows = [
            [
                _cut_short(name),
                figure(int(points[codes[0]]), "d"),
                *map(figure, bin_figures(found, b).values(), specs),
            ]
            for b, (name, codes) in enumerate(zip(names, found.bins, strict=True))
        ]
        yield Grid(label, header, rows)
        yield Picture(say("Event rate by {column}", column=label), bin_rates, [names, found.counts])


def _scores(case: Case, development: Evaluation | None, later: Evaluation | None) -> list[Section]:
    """Both samples are drawn over one range of scores."""
    title = say("Scores in all periods") if case.is_monitoring else say("Scores in the test sample")
    samples = {say("Scores in the development sample"): development, title: later}
    counts = {name: e.card.scores for name, e in samples.items() if e and e.card and e.card.scores}
    if not counts:
        return []
    scores, event = (
        np.hstack([each.scores for each in counts.values()]),
        event_name(case.model.fitted),
    )
    classes = sorted(case.model.target.names, key=lambda name: name == event)
    shared = (classes, (int(scores.min()), int(scores.max())), case.model.cut_off_)
    return [Picture(name, score_distribution, [each, *shared]) for name, each in counts.items()]


def _grades(case: Case, later: Evaluation | None) -> list[Section]:
    grades, tables = case.model.fitted.model.grades, {}
    if grades and grades.development:
        own = diagnostics.grade_table(grades, grades.development)
        tables[say("Grades in the development sample")] = own
    if later and later.card and later.card.grades is not None:
        periods, test = say("Grades in all periods"), say("Grades in the test sample")
        tables[periods if case.is_monitoring else test] = later.card.grades
    return [summary.grade_grid(title, table) for title, table in tables.items()]


def _with_known_rates(shift: pl.DataFrame, development: Evaluation | None) -> pl.DataFrame:
    """After reject inference, the card's own counts hold inferred outcomes too."""
    if "observed_now" not in shift.columns or shift["observed_before"].is_not_null().any():
        return shift
    if not (development and development.card and development.assessment):
        return shift
    known = development.card.shift.select("column", "bin", observed_before="observed_now")
    return shift.update(known, on=["column", "bin"])


def _shifts(case: Case, table: pl.DataFrame) -> list[Section]:
    rows, specs = list[list[str]](), ("d", ".1%", ".1%", "+.2f", ".1%", ".1%")
    for column, run in groupby(table.rows(), itemgetter(0)):
        lines = list(run)
        rows.append(
            [Group(case.label(column)), "", "", "", figure(sum(line[5] for line in lines), "+.2f")]
        )
        rows += [
            [Indented(_cut_short(name)), *map(figure, rest, specs)] for _, name, *rest in lines
        ]
    header = [
        say("Bin"),
        say("Points"),
        say("Development sample"),
        say("All periods") if case.is_monitoring else say("Test sample"),
        say("Shift in points"),
    ]
    spans = [("", 2), (say("Share of the rows"), 2), ("", 1)]
    if "observed_now" in table.columns:
        rates = header[2:4]
        if table["observed_before"].is_null().all():
            rates, rows = rates[1:], [[*row[:5], *row[6:]] for row in rows]
        header, spans = [*header, *rates], [*spans, (say("Event rate"), len(rates))]
    finding = say(
        "The mean score has moved by {points:+.1f} points since development. A bin's part in that "
        "is its points times the change in its share of the rows.",
        points=table["points_shift"].sum(),
    )
    return [
        Prose("", [finding]),
        Grid("", header, rows, spans=spans),
    ]


def _cut_short(name: str) -> str:
    return name if len(name) <= BIN_LETTERS else f"{name[:BIN_LETTERS]}…"
