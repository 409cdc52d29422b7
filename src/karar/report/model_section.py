"""The model itself: its pictures, its tables, and its answers for a few rows."""

from typing import Any

import numpy as np
import polars as pl
from matplotlib.axes import Axes

from karar import plot
from karar.columns.labels import label_text
from karar.encoding.columns import Category, Number
from karar.learners.regression.paper.result import OddsRatios
from karar.messages import say
from karar.messages.document import Facts, Picture, Prose, Section
from karar.messages.figures import share_text
from karar.models.logistic.effects.comparisons import compound_columns
from karar.plot import style
from karar.plot.effects import share_bars
from karar.plot.kinds import can_draw
from karar.plot.rows import DrawnRows
from karar.plot.slices import DrawnModel, numeric_columns, varying_columns
from karar.report.case import Case
from karar.report.finding import model_name

RANKED, EFFECTS, EXPLAINED, STEPS = 12, 4, 4, 6
MAX_CURVES, MAX_PAIRS = 20, 6
MAX_SLICED_COLUMNS = 10  # a slice through more says little


def model_sections(case: Case) -> list[Section]:
    """A fit's tables come before its pictures, since they are what was asked for."""
    if not case.shows_values:
        return [*_ranking(case)]
    model, pictures = case.model, _ranking(case)
    facts, tables = Facts("", model.facts()), model.sections()
    if can_draw("odds_ratios", model) and model.terms_ and not _has_forest(case):
        remark = say("For one more unit of a number, or for a level against its reference level.")
        forest = Picture(say("Odds ratios"), plot.odds_ratios, [model], remark=remark, wide=True)
        pictures.insert(0, forest)
    if case.has_few_classes:
        pictures += _effects(case)
        pictures += _clouds(model, case.drawn) if case.drawn else []
    if case.target is None:
        remark = say("Each step of EM fits the rows at least as well as the last.")
        pictures.append(Picture(say("The fit, step by step"), plot.history, [model], remark=remark))
    elif getattr(model, "solver", None):
        remark = say("The cost should fall at each step. If it does not, the rate is too high.")
        pictures.append(Picture(say("The fit, step by step"), plot.history, [model], remark=remark))
    if case.result is model:
        return [facts, *tables, *pictures]
    opening = say("{model}, as fitted on all its training data.", model=model_name(case))
    return [Prose("", [opening]), *pictures, *tables]


def _has_forest(case: Case) -> bool:
    """Whether a table of odds ratios was asked for, which brings its own forest plot."""
    return any(
        isinstance(found, OddsRatios)
        for extra in case.extras
        for found in (extra.data if isinstance(extra, Picture) else [extra])
    )


def _ranking(case: Case) -> list[Picture]:
    if case.ranking is None or len(case.ranking) < 2:
        return []
    if can_draw("effect", case.model):
        axis = say("Share of the evidence")
        remark = say("How far each variable moves a case's score, on average.")
    else:
        axis = say("Share of the change")
        remark = say("How far the probabilities move when one variable is shuffled.")
    top = case.ranking.head(RANKED)
    top = top.with_columns(column=pl.Series([*map(case.label, top["column"])]))
    return [Picture(say("Variable importance"), share_bars, [top, axis], remark=remark)]


def _effects(case: Case) -> list[Picture]:
    if not can_draw("effect", case.model):
        return []
    blueprint = case.model.fitted.blueprint
    curved = [column.name for column in blueprint.inputs if isinstance(column, Number | Category)]
    if can_draw("odds_ratios", case.model):  # A straight line would only repeat the forest plot.
        compound = compound_columns(blueprint)
        curved = [name for name in curved if name in compound]
    ranked = curved if case.ranking is None else [c for c in case.ranking["column"] if c in curved]
    terms: list[Any] = ranked[:EFFECTS]
    if can_draw("pair", case.model):  # Its curves and pairs are all that there is to read.
        curves, pairs = (MAX_CURVES, MAX_PAIRS) if case.result is case.model else (EFFECTS, 2)
        terms = [*ranked[:curves], *case.model.pairs_[:pairs]]
    labels = (case.label(term if isinstance(term, str) else ":".join(term)) for term in terms)
    return [
        Picture(say("Effect of {column}", column=label), _effect, [case.model, term, label])
        for term, label in zip(terms, labels, strict=True)
    ]


def _effect(model: Any, term: Any, label: str, ax: Axes) -> None:
    plot.effect(model, term, ax=ax)
    if "".join(ax.get_title("left").split()) == "".join(style.typed(label).split()):
        style.caption(ax, "")  # the heading above names the column


def _clouds(model: Any, rows: DrawnRows) -> list[Picture]:
    """The rows with the model drawn over them, where numeric columns allow."""
    data = (model, rows.features, rows.labels)
    numeric = varying_columns(rows, numeric_columns(model, rows))
    if model.fitted.target is None and len({*numeric} & {*model.numeric_columns_}) > 1:
        remark = say("On the two columns that best part the clusters.")
        return [Picture(say("The clusters"), plot.ellipses, data, remark=remark)]
    pictures = []
    if can_draw("projection", model):
        remark = say("The rows on the axes that best part the classes.")
        pictures.append(Picture(say("Discriminant axes"), plot.projection, data, remark=remark))
    if numeric and rows.features.width <= MAX_SLICED_COLUMNS:
        remark = say("The shade is the decision. In a slice, rows may lie on either side.")
        pictures.append(Picture(say("Decision boundary"), plot.boundary, data, remark=remark))
    return pictures


def explained_rows(case: Case) -> list[Section]:
    if case.drawn is None or case.target is None or not case.shows_values:
        return []
    model, rows = case.model, case.drawn.features
    subject, proba = DrawnModel.of(model, rows), model.predict_proba(rows)
    decisions = subject.decisions(rows)
    sections: list[Section] = []
    for title, row in _examples(subject, proba, decisions).items():
        shown = decisions[row] if subject.event is None else subject.event
        remark = say(
            "Predicted class: {prediction}. Probability of {label}: {share}.",
            prediction=subject.names[decisions[row]],
            label=subject.names[shown],
            share=share_text(proba[row, shown]),
        )
        if can_draw("effect", model):
            options = {"top": STEPS, "words": False}
            sections.append(Picture(title, plot.waterfall, [model, rows, row], options, remark))
        else:
            sections.append(Facts(title, [*_cells(case, rows[row]), (say("Result"), remark)]))
    return sections


def _examples(subject: DrawnModel, proba: np.ndarray, decisions: np.ndarray) -> dict[str, int]:
    """A row near each end of the risks, or a typical one of each of the largest classes."""
    if subject.event is not None:
        risk = proba[:, subject.event]
        low, high = np.quantile(risk, [0.1, 0.9])
        wanted = {say("A high-risk case"): high, say("A low-risk case"): low}
        titles = {int(np.abs(risk - p).argmin()): title for title, p in reversed(wanted.items())}
        return {titles[row]: row for row in reversed(titles)}
    examples = {}
    for k in np.argsort(-np.bincount(decisions), kind="stable")[:EXPLAINED]:
        members = np.flatnonzero(decisions == k)
        if len(members):
            title = say("A typical case predicted as {label}", label=subject.names[k])
            examples[title] = int(members[proba[members, k].argsort()[len(members) // 2]])
    return examples


def _cells(case: Case, row: pl.DataFrame) -> list[tuple[str, str]]:
    blueprint = case.model.fitted.blueprint
    names = blueprint.source_columns if case.ranking is None else list(case.ranking["column"])
    numeric = {column.name for column in blueprint.input_numbers}

    def text(name: str, value: Any) -> str:
        if value is None:
            return say("missing")
        if name in numeric and (code := (case.codebook[name].special or {}).get(value)):
            return code
        return say("{value}", value=value) if name in numeric else label_text(value)

    return [(case.label(name), text(name, row[name][0])) for name in names[:STEPS]]
