"""A regression's odds ratios: the forest plot, and the curve of a number."""

from typing import Any, Literal

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, NullLocator

from karar.columns.labels import match_column
from karar.learners.regression.effects_summary import line_label, refit_remark
from karar.learners.regression.linear import LinearClassifier
from karar.learners.regression.paper.journal import by_class, outline, ratio_text, sample_statement
from karar.learners.regression.paper.result import OddsRatios
from karar.learners.regression.paper.risks import Risks, counts_text, risk_ratio_text
from karar.messages import KararError, say
from karar.messages.document import Group, Indented
from karar.messages.journal import p_relation, ratio_estimate
from karar.messages.options import check_count
from karar.messages.wording import number
from karar.models.logistic.effects.comparisons import compound_columns, spline_knots
from karar.models.logistic.tables.odds_ratios import OddsRatioLine, held_at, model_lines, worded
from karar.numerics.arrays import Floats
from karar.plot import style
from karar.plot.effects import MAX_TOP
from karar.plot.kinds import check_can_draw

MAX_RATIO = 1e4  # one beyond this runs off the picture


def odds_ratios(model: Any, *, top: int = MAX_TOP, ax: Axes | None = None) -> Axes:
    """A forest plot of adjusted odds ratios, with their 95% intervals.

    The result of `model.odds_ratios` gives the rows of its table. A model gives a row for each
    effect: of more than `top` the first, or in a penalised fit the largest.
    """
    check_count("top", top, 1, MAX_TOP)
    if isinstance(model, OddsRatios):
        return _table_forest(model, top, ax)
    check_can_draw("odds_ratios", model)
    record = model.fitted
    every = model_lines(record.blueprint, record.model)
    shown = every[:top] if record.model.coefficients.intervals else _largest(every, top)
    logs = np.reshape([(line.coef, line.ci_low, line.ci_high) for line in shown], (-1, 3))
    with np.errstate(over="ignore"):
        ratios = np.exp(logs)
    texts = [ratio_estimate(*(None if np.isnan(x) else x for x in r)) for r in ratios.tolist()]
    ax, rows = style.row_canvas(ax, [line_label(record, line) for line in shown], texts)
    _draw(ax, rows, ratios)
    remarks = [say("Lines are 95% intervals.")] if np.isfinite(logs[:, 1]).any() else []
    if complete := record.model.complete_cases:
        remarks.append(say("Complete cases (n = {n}).", n=complete.rows))
    if len(shown) < len(every):
        remarks.append(say("{shown} of {terms} terms are shown.", shown=top, terms=len(every)))
    if record.model.effects is None and compound_columns(record.blueprint):
        remarks.append(refit_remark())
    style.label_rows(ax, _ratio_title(model), " ".join(remarks))
    return ax


def _table_forest(result: OddsRatios, top: int, ax: Axes | None) -> Axes:
    every: list[tuple[str, dict[str, Any]]] = []
    table = result.worded_table()
    table = table.filter(~table["column"].is_in([*result.analysis.crude_only]))
    for title, part in by_class(table).items():
        every += [(title, {})] if title else []
        every += [
            (text, row)
            for text, row in outline(part, result.analysis)
            if isinstance(text, Group) or row.get("adjusted") is not None
        ]
    shown = every[:top]
    figures = [ratio_text(row, "adjusted") for _, row in shown]
    ax, rows = style.row_canvas(ax, [text for text, _ in shown], figures)
    for tick, (text, row) in zip(ax.get_yticklabels(), shown, strict=True):
        tick.set_fontweight("normal" if isinstance(text, Indented) else "bold")
        tick.set_color(style.INK if row or isinstance(text, Group) else style.BLUE)
    names = ("adjusted", "adjusted_low", "adjusted_high")
    ratios = np.array([[row.get(name) for name in names] for _, row in shown], float).reshape(-1, 3)
    known = ~np.isnan(ratios[:, 0])
    _draw(ax, rows[known], ratios[known])
    remark = sample_statement(result.analysis)
    if len(shown) < len(every):
        remark += " " + say("{shown} of {terms} terms are shown.", shown=top, terms=len(every))
    style.label_rows(ax, "")
    ax.set_xlabel(say("Adjusted odds ratio (95% CI)"))
    style.caption(ax, remark)
    return ax


def risk_ratios(result: Risks, *, ax: Axes | None = None) -> Axes:
    """A forest plot of the result of `model.risks`, with each arm's counts."""
    if not isinstance(result, Risks):
        raise KararError("plot.risk_ratios draws the result of model.risks.")
    arms, lines = result.arms, list[tuple[str, str, Any]]()
    for text, own, p in result.outline():
        if len(own) != 2:
            lines.append((text, "" if p is None else say("interaction p {p}", p=p_relation(p)), {}))
        for row in own[1:]:
            figures = f"{counts_text(row)} · {counts_text(own[0])}    {risk_ratio_text(row)}"
            lines.append((text if len(own) == 2 else Indented(row["level"]), figures, row))
    ax, rows = style.row_canvas(ax, [line[0] for line in lines], [line[1] for line in lines])
    for tick, (text, *_) in zip(ax.get_yticklabels(), lines, strict=True):
        tick.set_fontweight("bold" if isinstance(text, Group) else "normal")
    names = ("risk_ratio", "risk_ratio_low", "risk_ratio_high")
    ratios = np.array([[row.get(name) for name in names] for *_, row in lines], float)
    known = ~np.isnan(ratios[:, 0])
    _draw(ax, rows[known], ratios[known])
    order = f"{' / '.join(arms[1:])} · {arms[0]}"
    style.label_rows(ax, say("Risk ratio (95% CI)"), say("Events/n: {arms}", arms=order))
    return ax


def _draw(ax: Axes, rows: Floats, ratios: Floats) -> None:
    """`ratios` has a row of the estimate and its ends for each of `rows`."""
    ratio, low, high = np.clip(ratios, 1 / MAX_RATIO, MAX_RATIO).T
    is_clear = ~((low < 1) & (high > 1)) & (ratio != 1)
    shades = np.where(is_clear, np.where(ratio > 1, style.RED, style.BLUE), style.MUTED)
    ends = ~np.isnan(low)
    ax.axvline(1, color=style.RULE, lw=1)
    ax.hlines(rows[ends], low[ends], high[ends], colors=shades[ends].tolist(), lw=1.4)
    ax.scatter(ratio, rows, s=22, c=shades.tolist(), zorder=3)
    _ratio_axis(ax, "x")


def odds_ratio_curve(result: OddsRatios, column: str, *, ax: Axes | None = None) -> Axes:
    """A curved column's adjusted odds ratio across its range, with a 95% band and any knots.

    `result` comes from `model.odds_ratios`, and the curve has the same reference as its table.
    """
    if not (isinstance(result, OddsRatios) and (name := match_column(column, result.curves))):
        raise KararError(
            "plot.odds_ratio_curve draws the result of model.odds_ratios, for a column with a "
            "spline or a power."
        )
    blueprint, reference, curve = (
        result.analysis.blueprint,
        result.references[name],
        result.curves[name],
    )
    titles = by_class(result.table)
    parts = (
        [curve.filter(pl.col("class") == t["class"][0]) for t in titles.values()]
        if "class" in curve.columns
        else [curve]
    )
    ax, lines = style.canvas(ax), []
    ax.axhline(1, color=style.RULE, lw=1)
    for k, part in enumerate(parts):
        ratio, low, high = (
            part["odds_ratio", "low", "high"].to_numpy().T.clip(1 / MAX_RATIO, MAX_RATIO)
        )
        ax.fill_between(part["value"], low, high, color=style.colour(k), alpha=0.15, lw=0)
        lines += ax.plot(part["value"], ratio, **style.line_style(k))
    _ratio_axis(ax, "y")
    against = say("Reference: {value}", value=worded(reference.against))
    remarks = [held_at(blueprint, against, reference.at) + "."]
    if knots := spline_knots(blueprint, name):
        ax.plot(
            knots, [0.02] * len(knots), "|", color=style.INK, transform=ax.get_xaxis_transform()
        )
        remarks.append(say("Knots at {knots}.", knots=knots))
    style.caption(ax, " ".join(remarks))
    style.label_axes(ax, blueprint.label(name), say("Adjusted odds ratio (95% CI)"))
    if len(parts) > 1:
        style.legend(ax, list(zip(lines, titles, strict=True)))
    return ax


def _largest(lines: list[OddsRatioLine], count: int) -> list[OddsRatioLine]:
    by_size = np.argsort([-abs(line.coef) for line in lines], kind="stable")
    return [lines[i] for i in np.sort(by_size[:count])]


def _ratio_title(model: LinearClassifier[Any]) -> str:
    target = model.target
    if len(target.classes) == 2 and not model.traits.ordered:
        return say("Odds ratio for {label!r}", label=target.names[target.event or 0])
    if model.traits.ordered:
        return say("Odds ratio for a higher class")
    return say("Odds ratio against {label!r}", label=target.names[target.reference])


def _ratio_axis(ax: Axes, name: Literal["x", "y"]) -> None:
    """Logarithmic, so that a half and a double lie equally far from 1."""
    axis = ax.xaxis if name == "x" else ax.yaxis
    ax.set(**{f"{name}scale": "log"})
    ax.autoscale(axis=name)
    low, high = np.clip(axis.get_view_interval(), 1 / MAX_RATIO, MAX_RATIO)
    if np.isclose(low, high, 1e-9):  # a lasso may leave every ratio at 1
        low, high = 0.5, 2.0
    ax.set(**{f"{name}lim": (low, high)})
    powers = 10.0 ** np.arange(-4, 5)
    ladders = [np.outer(powers, [1, 2, 5]).ravel(), np.outer(powers, [1, 3]).ravel()]
    ladders += [powers, powers[::2], powers[1::3]]
    if high / low < 5:
        ladders = [np.asarray(MaxNLocator(4, steps=[1, 2, 5, 10]).tick_values(low, high))]
    inside = [ladder[(low <= ladder) & (ladder <= high)] for ladder in ladders]
    ticks = next((ticks for ticks in inside if len(ticks) <= 5), inside[-1])
    axis.set_ticks(ticks, [number(tick, ",.10g") for tick in ticks])
    axis.set_minor_locator(NullLocator())
