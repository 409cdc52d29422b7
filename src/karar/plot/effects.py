"""What each column does: in the model, and for one row."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl
from matplotlib.axes import Axes

from karar.columns.labels import label_text, match_column
from karar.learners.classifier import Classifier
from karar.messages import recording, say, say_count
from karar.messages.options import check_count
from karar.messages.wording import number
from karar.numerics.arrays import Floats
from karar.plot import style
from karar.plot.curves import draw_curves
from karar.plot.kinds import check_can_draw
from karar.plot.pairs import heat_map
from karar.plot.rows import row_of, sample_of

MAX_TOP, MAX_LEVELS = 200, 20


def effect(model: Any, column: str | Sequence[str], *, ax: Axes | None = None) -> Axes:
    """A column's evidence across its range, or for each of its levels, with any 95% band.

    Two columns that are a pair of an additive model give a heat map.
    """
    check_can_draw("effect", model)
    if not isinstance(column, str):
        check_can_draw("pair", model)
        return heat_map(model, column, _evidence_title(model), ax)
    curve, blueprint = model.effect(column), model.fitted.blueprint
    name = match_column(column, blueprint.nameable_columns) or column
    target, curves, title = model.target, {0: curve}, _evidence_title(model)
    if "class" in curve.columns:
        parts = curve.partition_by("class", as_dict=True)
        curves = {target.position(label): part for (label,), part in parts.items()}
        reference = target.names[target.reference]
        title = say("Evidence for each class over {label!r} (log-odds)", label=reference)
    if curve["value"].dtype == pl.String:
        ax, drawn = _level_effects(ax, curves, blueprint.label(name), title)
    else:
        ax = style.canvas(ax)
        drawn = draw_curves(ax, model, name, curves)
        style.label_axes(ax, blueprint.label(name), title)
    if len(curves) > 1:
        style.legend(ax, [(line, target.names[k]) for line, k in zip(drawn, curves, strict=True)])
    return ax


def _level_effects(
    ax: Axes | None, curves: dict[int, pl.DataFrame], column: str, title: str
) -> tuple[Axes, list[Any]]:
    evidence = np.array([curve["evidence"] for curve in curves.values()])
    strongest = np.argsort(-np.abs(evidence).max(axis=0), kind="stable")[:MAX_LEVELS]
    kept = strongest[np.argsort(-evidence[0, strongest], kind="stable")]
    levels = next(iter(curves.values()))["value"][kept]
    ax, rows = style.row_canvas(ax, [say("missing") if name is None else name for name in levels])
    ax.axvline(0, color=style.RULE, lw=1)
    if len(kept) < evidence.shape[1]:
        shown = {"shown": len(kept), "levels": evidence.shape[1]}
        column = say("{column}: the {shown} strongest of {levels} levels", column=column, **shown)
    style.label_rows(ax, title, column)
    exact, drawn = evidence[:, kept], _finite(evidence[:, kept])
    if len(curves) > 1:
        return ax, [
            style.dots(ax, np.c_[x, rows], k, 0) for k, x in zip(curves, drawn, strict=True)
        ]
    ax.barh(rows, drawn[0], style.LINE_HEIGHT, color=_by_sign(drawn[0]))
    [curve] = curves.values()
    if "low" in curve.columns:
        ax.hlines(rows, curve["low"][kept], curve["high"][kept], colors=style.INK, lw=1)
    style.figures_beside(ax, rows, list(map(_signed, exact[0])))
    return ax, []


def importance(
    model: Any, X: Any, sample_weight: Any = None, *, top: int = 15, ax: Axes | None = None
) -> Axes:
    """The columns with the most evidence, on average, in a sample of these rows."""
    check_can_draw("importance", model)
    check_count("top", top, 1, MAX_TOP)
    with recording():
        ranking = model.importance(sample_of(model, X, None, sample_weight).thinned().features)
    labels = pl.Series([*map(model.fitted.blueprint.label, ranking["column"])])
    return share_bars(
        ranking.with_columns(column=labels).head(top), say("Share of the evidence"), ax=ax
    )


def share_bars(ranking: pl.DataFrame, title: str, *, ax: Axes | None = None) -> Axes:
    """A bar for each `column` and its `share`."""
    ax, rows = style.row_canvas(ax, ranking["column"].to_list())
    ax.barh(rows, ranking["share"], style.LINE_HEIGHT, color=style.BLUE)
    style.figures_beside(ax, rows, [number(share, ".1%") for share in ranking["share"]])
    style.as_shares(ax.xaxis)
    style.label_rows(ax, title)
    return ax


def waterfall(
    model: Any, X: Any, row: int = 0, *, top: int = 8, words: bool = True, ax: Axes | None = None
) -> Axes:
    """How one row's columns lead from the average row's log-odds to its own. Rows count from 0.

    A scorecard's is in points.
    `words=False` hides the strongest words of a text column, which may be names.
    """
    check_can_draw("waterfall", model)
    check_count("top", top, 1, MAX_TOP)
    lines = model.explain(row_of(model, X, row))
    if in_points := "points" in lines.columns:
        lines = lines.with_columns(evidence=pl.col("points").cast(float))
    base, ranked = lines["evidence"][0], lines[1:].sort(pl.col("evidence").abs(), descending=True)
    top += len(ranked) == top + 1
    cells = ranked[:top]["column", "value"].rows()
    labels = [_cell_label(model, column, value, words) for column, value in cells]
    steps = ranked["evidence"][:top].to_list()
    if rest := len(ranked[top:]):
        labels.append(say_count("{count} other column", "{count} other columns", rest))
        steps.append(ranked["evidence"][top:].sum())
    ax, rows = style.row_canvas(ax, [say("The average row"), *labels, say("This row")])
    drawn = _finite(np.array([base, *steps]))
    ends, risks = drawn.cumsum(), -drawn[1:] if in_points else drawn[1:]
    ax.barh(rows[1:-1], drawn[1:], style.LINE_HEIGHT, ends[:-1], color=_by_sign(risks))
    ax.vlines(ends, rows[:-1], rows[1:], colors=style.RULE, lw=0.8, zorder=0.9)
    ax.plot(ends[[0, -1]], rows[[0, -1]], "D", color=style.INK, markersize=5)
    ax.use_sticky_edges = False
    figures = [*map(_signed, [base, *steps, base + sum(steps)])]
    if in_points:
        first, last = (number(x, ".0f") for x in ends[[0, -1]])
        figures = [first, *(number(x, "+.0f") for x in steps), last]
    style.figures_beside(ax, rows, figures)
    remark = ""
    if in_points and (least := model.min_points_) is not None:
        ax.axvline(least - 0.5, color=style.INK, lw=0.9, linestyle="--")
        remark = say("Dashed: the cut-off, {points:d} points.", points=least)
    elif len(model.target.classes) == 2 and 0 < model.threshold < 1:
        cut = np.log(model.threshold / (1 - model.threshold))
        ax.axvline(cut, color=style.INK, lw=0.9, linestyle="--")
        remark = say("Dashed: the cut-off, {share:.1%}.", share=model.threshold)
    style.label_rows(ax, say("Score") if in_points else _log_odds_title(model, lines), remark)
    return ax


def _cell_label(model: Any, column: str, value: Any, words: bool) -> str:
    blueprint = model.fitted.blueprint
    if not words and any(text.name == column for text in blueprint.texts):
        return blueprint.label(column)
    if value is None:
        value = say("missing")
    elif column in {number.name for number in blueprint.input_numbers}:
        value = _number_or_date(value, blueprint.codebook[column].special or {})
    return say("{column} = {value}", column=blueprint.label(column), value=value)


def _number_or_date(text: str, codes: dict[float, str]) -> str:
    try:
        x = float(text)
    except ValueError:
        return text
    return codes.get(x) or number(x, ",.15g" if abs(x) >= 1e4 else ".15g")


def _evidence_title(model: Classifier[Any]) -> str:
    target = model.target
    if len(target.classes) == 2:
        return say("Evidence for {label!r} (log-odds)", label=target.names[target.event or 0])
    return say("Evidence for a higher class (log-odds)")


def _log_odds_title(model: Classifier[Any], lines: pl.DataFrame) -> str:
    target = model.target
    if "against" in lines.columns:
        toward, against = map(label_text, lines["class", "against"].row(0))
        return say("Log-odds of {toward!r} against {against!r}", toward=toward, against=against)
    if len(target.classes) == 2:
        return say("Log-odds of {label!r}", label=target.names[target.event or 0])
    return say("Latent score")


def _finite(evidence: Floats) -> Floats:
    """Evidence that rules a class out is drawn as half again the strongest of the rest."""
    longest = 1.5 * np.abs(evidence[np.isfinite(evidence)]).max(initial=1)
    return np.nan_to_num(evidence, posinf=longest, neginf=-longest)


def _by_sign(values: Floats) -> list[str]:
    return [style.RED if value > 0 else style.BLUE for value in values]


def _signed(value: float) -> str:
    return number(value, "+z.2f").replace("-", "−").replace("inf", "∞")
