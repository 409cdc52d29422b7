"""How good the scores are. Each function takes the result of `assess`, `compare` or `evaluate`."""

from typing import Any

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap

from karar.evaluation.comparison.result import Comparison
from karar.evaluation.metrics.assessment import Assessment
from karar.messages import KararError, say
from karar.messages.wording import number
from karar.numerics.arrays import ratio
from karar.plot import style

MAX_WRITTEN_CLASSES, MAX_NAMED_CLASSES = 12, 30
REFERENCE: dict[str, Any] = {"color": style.MUTED, "lw": 0.9, "linestyle": "--"}


def roc(result: Any, *, ax: Axes | None = None) -> Axes:
    """Sensitivity against false alarms at every cut-off; of many classes, each against the rest."""
    found = assessment_of("roc", result)
    curves = _curves("roc", found)
    ax = style.canvas(ax)
    ax.plot([0, 1], [0, 1], **REFERENCE)
    lines = [
        ax.plot(1 - curve["specificity"], curve["sensitivity"], **style.line_style(k))[0]
        for k, curve in enumerate(curves.values())
    ]
    names = list(curves) if found.class_curves else [say("AUC {auc:.3f}", auc=found.auc)]
    entries: list[Any] = list(zip(lines, names, strict=True))
    if found.specificity is not None and found.sensitivity is not None:
        entries.append(_cut_off(ax, 1 - found.specificity, found.sensitivity, found))
    _unit_square(ax, say("False alarm rate (1 − specificity)"), say("Sensitivity"))
    name_target(ax, found)
    style.legend(ax, entries, "lower right" if len(entries) <= 4 else None)
    return ax


def precision_recall(result: Any, *, ax: Axes | None = None) -> Axes:
    """The share of alarms that are true, against the share of events caught, at every cut-off."""
    found = assessment_of("precision_recall", result)
    curves = _curves("precision_recall", found)
    ax = style.canvas(ax)
    lines = [
        ax.plot(c["sensitivity"], c["precision"], drawstyle="steps-pre", **style.line_style(k))[0]
        for k, c in enumerate(curves.values())
    ]
    entries: list[Any] = list(zip(lines, curves, strict=True))
    if found.prevalence is not None:
        average = say("Average precision {value:.3f}", value=found.average_precision)
        base = say("Base rate {share:.1%}", share=found.prevalence)
        entries = [(lines[0], average), (ax.axhline(found.prevalence, **REFERENCE), base)]
    if found.sensitivity is not None and found.ppv is not None:
        entries.append(_cut_off(ax, found.sensitivity, found.ppv, found))
    _unit_square(ax, say("Recall (sensitivity)"), say("Precision"))
    name_target(ax, found)
    style.legend(ax, entries, "best" if len(entries) <= 4 else None)
    return ax


def calibration(result: Any, *, ax: Axes | None = None) -> Axes:
    """The observed share of events against the predicted: by tenths, and as a smooth curve."""
    found = assessment_of("calibration", result)
    if found.calibration_curve is None:
        raise KararError("plot.{plot} needs probabilities of two classes.", plot="calibration")
    predicted, observed, low, high = (
        found.calibration_curve[name].to_numpy()
        for name in ("predicted", "observed", "low", "high")
    )
    top = min(1.0, 1.1 * max(predicted.max(), high.max()))
    ax = style.canvas(ax)
    (ideal,) = ax.plot([0, top], [0, top], **REFERENCE)
    smooth, marks = found.smooth_calibration, "o-" if found.smooth_calibration is None else "o"
    ax.vlines(predicted, low, high, colors=style.BLUE, lw=1, alpha=0.6)
    (seen,) = ax.plot(
        predicted, observed, marks, color=style.BLUE, lw=1.2, markersize=4.5, zorder=3
    )
    entries: list[Any] = [(seen, say("Observed (95% interval)"))]
    if smooth is not None:
        x, y, *band = smooth.to_numpy().T
        ax.fill_between(x, *band, color=style.RED, alpha=0.13, lw=0)
        entries.append((ax.plot(x, y, color=style.RED, lw=1.5)[0], say("Smooth curve (95% band)")))
    event = found.target.names[found.target.event or 0]
    x_title = say("Predicted probability of {label!r}", label=event)
    _unit_square(ax, x_title, say("Observed share"), top)
    name_target(ax, found)
    style.legend(ax, [*entries, (ideal, say("Perfect calibration"))], "best")
    return ax


def cost(result: Any, *, ax: Axes | None = None) -> Axes:
    """The mean cost of a row at every cut-off, for a result that was given `cost=`."""
    found = assessment_of("cost", result)
    if found.costs is None or found.curve is None or found.threshold is None:
        raise KararError(
            "The cost curve needs two classes and the cost of a missed event. Give cost= to "
            "karar.assess, karar.compare or karar.evaluate."
        )
    costs, curve = found.costs, found.curve
    cuts, heights = curve["threshold"].to_numpy()[:0:-1], curve["cost"].to_numpy()[:0:-1]
    ax = style.canvas(ax)
    if found.log_loss is not None:  # probabilities
        cuts, heights = np.r_[0, cuts, 1], np.r_[costs.reject_all, heights, costs.accept_all]
        style.as_shares(ax.xaxis)
    (line,) = ax.plot(cuts, heights, drawstyle="steps-pre", **style.line_style(0))
    plain = ax.axhline(min(costs.accept_all, costs.reject_all), **REFERENCE)
    entries = [(line, say("With the model")), (plain, say("Best without a model"))]
    entries.append(_cut_off(ax, found.threshold, costs.expected, found))
    ax.set_ylim(bottom=0)
    style.label_axes(ax, say("Cut-off"), say("Cost for each row"))
    style.caption(ax, say("A miss costs {cost}, and a false alarm 1.", cost=costs.ratio))
    style.legend(ax, entries, "best")
    return ax


def confusion(result: Any, *, ax: Axes | None = None) -> Axes:
    """True classes against predicted ones. A cell's shade is its share of its true class."""
    found = assessment_of("confusion", result)
    if found.confusion is None:
        raise KararError("These scores have no cut-off. Give karar.assess a threshold.")
    order = found.target.order or list(range(len(found.confusion)))
    counts, classes = found.confusion[np.ix_(order, order)], len(order)
    shares = ratio(counts, counts.sum(axis=1, keepdims=True))
    ax = style.canvas(ax)
    shades = LinearSegmentedColormap.from_list("shares", ["#f4f7fa", style.BLUE])
    edges = np.arange(classes + 1) - 0.5
    look: dict[str, Any] = {"edgecolors": "white", "lw": 1.5, "cmap": shades, "vmin": 0, "vmax": 1}
    if classes > MAX_NAMED_CLASSES:
        ax.imshow(shares, shades, vmin=0, vmax=1, aspect="auto", interpolation="nearest")
    else:
        ax.pcolormesh(edges, edges, shares, **look)
    for i, j in np.argwhere(counts > (-1 if classes <= 4 else 0)):
        if classes <= MAX_WRITTEN_CLASSES:
            text = number(counts[i, j]) + f"\n{number(shares[i, j], '.0%')}" * (classes <= 4)
            ink = "white" if shares[i, j] > 0.65 else style.INK
            size = style.NORMAL if classes <= 4 else style.SMALL - 1
            ax.text(j, i, text, ha="center", va="center", color=ink, size=size)
    _name_classes(ax, [found.target.names[k] for k in order])
    style.label_axes(ax, say("Predicted class"), say("True class"), grid=None)
    name_target(ax, found)
    return ax


def comparison(result: Any, *, ax: Axes | None = None) -> Axes:
    """Each model's out-of-fold AUC with its 95% interval, the best model first."""
    if not isinstance(result, Comparison):
        raise KararError("plot.comparison draws the result of karar.compare.")
    table = result.table.filter(pl.col("failure").is_null())
    ax, rows = style.row_canvas(ax, table["model"].to_list())
    shades = [style.RED if name == result.best_name else style.BLUE for name in table["model"]]
    ax.hlines(rows, table["auc_low"], table["auc_high"], colors=shades, lw=1.4)
    ax.scatter(table["auc"], rows, s=26, c=shades, zorder=3)
    style.figures_beside(ax, rows, [number(auc, ".3f") for auc in table["auc"]])
    style.label_rows(ax, say("AUC out of fold"), say("Lines are 95% intervals."))
    return ax


def name_target(ax: Axes, found: Assessment) -> None:
    """By its variable label, and with the event."""
    target = found.target
    words = [name] if (name := found.target_label or target.name) else []
    if len(target.classes) == 2:
        words.append(say("(event: {event!r})", event=target.names[target.event or 0]))
    style.caption(ax, " ".join(words))


def _name_classes(ax: Axes, names: list[str]) -> None:
    shown = range(0, len(names), -(-len(names) // MAX_NAMED_CLASSES))
    letters = 40 // len(shown)
    upright = len(names) > 4 and max(map(len, names)) > letters
    texts = [style.typed(names[k], 18 if upright else letters) for k in shown]
    ax.set_xticks(shown, texts, rotation=90 * upright)
    ax.set_yticks(shown, [style.typed(names[k], 18) for k in shown])
    ax.set_ylim(len(names) - 0.5, -0.5)
    ax.spines[:].set_visible(False)
    ax.tick_params(length=0, labelcolor=style.INK)


def assessment_of(plot: str, result: Any) -> Assessment:
    found = getattr(result, "assessment", result)
    if not isinstance(found, Assessment):
        raise KararError(
            "plot.{plot} draws the result of karar.assess, of karar.compare, or of karar.evaluate "
            "on labelled rows.",
            plot=plot,
        )
    return found


def _curves(plot: str, found: Assessment) -> dict[str, pl.DataFrame]:
    if np.isnan(found.auc):
        raise KararError("plot.{plot} needs rows of at least two classes.", plot=plot)
    return found.class_curves if found.curve is None else {"": found.curve}


def _cut_off(ax: Axes, x: float, y: float, found: Assessment) -> tuple[Any, str]:
    (dot,) = ax.plot(x, y, "o", color=style.RED, markeredgecolor="white", markersize=8, zorder=3)
    spec = "" if found.log_loss is None else ".1%"
    value, spec = (found.threshold, spec) if found.min_points is None else (found.min_points, "d")
    return dot, say("Cut-off {value}", value=number(value or 0, spec))


def _unit_square(ax: Axes, x_title: str, y_title: str, top: float = 1.0) -> None:
    ax.set(xlim=(-0.02 * top, 1.02 * top), ylim=(-0.02 * top, 1.02 * top))
    style.as_shares(ax.xaxis, ax.yaxis)
    style.label_axes(ax, x_title, y_title)
