"""A nomogram: a scale of points for each column, and the risk of their total."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from scipy.special import logit

from karar.explanations.nomogram import WIDEST, Nomogram, PointScale
from karar.messages import KararError, say
from karar.messages.journal import outcome_name
from karar.messages.wording import number
from karar.plot import style
from karar.plot.kinds import check_can_draw

MAX_LINES = 30
RISKS = (0.001, 0.01, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99, 0.999)
_LETTER, _LINE = 1.45, 0.42  # a letter's width in points, and a line's height in inches

Marks = Sequence[tuple[float, str]]


def nomogram(model: Any, *, ax: Axes | None = None) -> Axes:
    """Read each value's points off the top scale, add them, and read the total's risk below it.

    A curve that turns has a line for each stretch. Missing values and special codes have no place.
    """
    check_can_draw("nomogram", model)
    found, blueprint = Nomogram.of(model.fitted), model.fitted.blueprint
    lines: list[tuple[str, Marks, bool]] = [(say("Points"), _even(WIDEST, 1), False)]
    for scale in found.scales:
        label, is_level = blueprint.label(scale.column), isinstance(scale.values, list)
        lines += [
            ("" if k else label, marks, is_level) for k, marks in enumerate(_stretches(scale))
        ]
    if len(lines) > MAX_LINES:
        raise KararError(
            "A nomogram has room for {limit} scales. Fit fewer columns.", limit=MAX_LINES
        )
    shrink = WIDEST / (found.most_points or 1)
    places = shrink * found.per_log_odds * (logit(RISKS) - found.least)
    risks = [
        (x, number(p, ".1%" if min(p, 1 - p) < 0.01 else ".0%"))
        for x, p in zip(places, RISKS, strict=True)
    ]
    lines.append((say("Total points"), _even(found.most_points, shrink), False))
    target = model.target
    event = outcome_name(
        target.name and model.fitted.blueprint.label(target.name), target.names[target.event or 0]
    )
    lines.append(
        (say("Risk of {outcome}", outcome=event), [m for m in risks if 0 <= m[0] <= WIDEST], False)
    )
    ax = style.canvas(ax)
    for y, (_, marks, is_level) in enumerate(lines):
        _draw(ax, y, sorted(marks), is_level)
    ax.set(xlim=(-8, WIDEST + 8), ylim=(len(lines) - 0.4, -0.7), xticks=[])
    ax.set_yticks(range(len(lines)), [style.typed(label, 22) for label, *_ in lines])
    ax.tick_params(axis="y", length=0, labelcolor=style.INK)
    ax.spines[:].set_visible(False)
    style.fit_height(ax, _LINE * len(lines) + style.MARGINS)
    return ax


def _even(most: float, factor: float) -> Marks:
    ticks = MaxNLocator(10, steps=[1, 2, 5, 10]).tick_values(0, most)
    return [(tick * factor, number(tick)) for tick in ticks if 0 <= tick <= most * (1 + 1e-9)]


def _stretches(scale: PointScale) -> Iterator[Marks]:
    if isinstance(scale.values, list):
        yield [*zip(scale.points.tolist(), scale.values, strict=True)]
        return
    x, points = scale.values, scale.points
    signs = np.sign(np.diff(points))
    turns = np.flatnonzero(signs[1:] * signs[:-1] < 0) + 1
    is_whole = x[0].is_integer() and x[-1].is_integer()
    for start, end in pairwise([0, *turns.tolist(), len(x) - 1]):
        count = int(np.clip(abs(points[end] - points[start]) / 7, 2, 12))
        ticks = MaxNLocator(count, steps=[1, 2, 5, 10], integer=is_whole).tick_values(
            x[start], x[end]
        )
        ticks = ticks[(ticks >= x[start]) & (ticks <= x[end])]
        marks = [(float(np.interp(tick, x, points)), number(tick, ",.6g")) for tick in ticks]
        yield [(points[start], ""), *marks, (points[end], "")]


def _draw(ax: Axes, y: int, marks: Marks, is_level: bool) -> None:
    """A label that would touch the last goes below the line, or if it is a number goes unsaid."""
    if not marks:
        return
    ax.plot([marks[0][0], marks[-1][0]], [y, y], color=style.INK, lw=1)
    free = {-1: -np.inf, 1: -np.inf}
    for x, text in (mark for mark in marks if mark[1]):
        reach = _LETTER * min(len(text), 18) / 2
        side = next((side for side in free if x - reach > free[side]), None)
        if side is None and not is_level:
            continue
        side = side or min(free, key=free.__getitem__)
        free[side] = x + reach + _LETTER / 2
        ax.plot([x, x], [y, y + 0.1 * side], color=style.INK, lw=0.8)
        place: dict[str, Any] = {"ha": "center", "va": "bottom" if side < 0 else "top"}
        ax.text(
            x,
            y + 0.13 * side,
            style.typed(text, 18),
            size=style.SMALL - 1,
            color=style.INK,
            **place,
        )
