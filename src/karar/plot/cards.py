"""A scorecard's bins and scores."""

from collections.abc import Sequence

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from karar.messages import say
from karar.messages.wording import number
from karar.models.scorecard.grades import ScoreCounts
from karar.numerics.arrays import Floats, ratio
from karar.plot import style

SCORE_BANDS, NAME_LETTERS = 30, 50


def bin_rates(names: Sequence[str], counts: Floats, ax: Axes | None = None) -> Axes:
    """Each bin's event rate, beside its share of the rows. `counts` is 2 × bins."""
    short = [name if len(name) <= NAME_LETTERS else f"{name[:NAME_LETTERS]}…" for name in names]
    (ax, places), rows = style.row_canvas(ax, short), counts.sum(axis=0)
    shares = ax.barh(places, rows / rows.sum(), style.LINE_HEIGHT, color=style.RULE)
    rates = np.where(rows > 0, ratio(counts[1], rows), np.nan)
    (dots,) = ax.plot(rates, places, "o", color=style.RED, clip_on=False)
    average = ax.axvline(counts[1].sum() / rows.sum(), color=style.RED, linestyle=":", linewidth=1)
    style.label_rows(ax, "")
    style.as_shares(ax.xaxis)
    entries = [(shares[0], say("Share of the rows")), (dots, say("Event rate"))]
    style.legend(ax, [*entries, (average, say("Overall event rate"))])
    return ax


def score_distribution(
    counts: ScoreCounts,
    classes: Sequence[str],
    span: tuple[int, int],
    cut_off: int | None,
    ax: Axes | None = None,
) -> Axes:
    """The scores of each class, as shares of it. `classes` names the event second."""
    ax, (low, high) = style.canvas(ax), span
    width = -(-(high - low + 1) // SCORE_BANDS)
    edges, entries = np.arange(low, high + width + 1, width) - 0.5, list[tuple[Artist, str]]()
    for name, weights, colour in zip(classes, counts.sums, (style.BLUE, style.RED), strict=False):
        shares = ratio(np.histogram(counts.scores, edges, weights=weights)[0], weights.sum())
        ax.stairs(shares, edges, fill=True, color=colour, alpha=0.2)
        entries.append((ax.stairs(shares, edges, color=colour, linewidth=1.4), name))
    if cut_off is not None and low <= cut_off <= high:
        line = ax.axvline(cut_off + 0.5, color=style.INK, linestyle="--", linewidth=1)
        entries.append((line, say("Cut-off: {points}", points=number(cut_off + 1, "d"))))
    style.label_axes(ax, say("Score"), say("Share of the class"), grid="y")
    style.as_shares(ax.yaxis)
    style.legend(ax, entries)
    return ax
