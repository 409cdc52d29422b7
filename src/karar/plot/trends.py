"""A monitored figure, period by period."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from karar.evaluation.metrics.group_tables import group_name
from karar.messages import KararError, say
from karar.messages.options import check_choice
from karar.plot import style
from karar.records.stability import MAJOR, MODERATE

MAX_TICKS = 12


def trend(result: Any, figure: str = "score_psi", *, ax: Axes | None = None) -> Axes:
    """Of `evaluate(period=...)`: the `score_psi`, `approval_rate`, `predicted` risk or `gini`."""
    if (table := getattr(result, "periods", None)) is None:
        raise KararError("plot.trend draws evaluate(period=...).")
    titles = {
        "score_psi": say("PSI of the score"),
        "approval_rate": result.words.rate,
        "predicted": say("Risk"),
        "gini": say("Gini"),
    }
    check_choice("figure", figure, [name for name in titles if name in table.columns])
    ax, x = style.canvas(ax), np.arange(len(table))

    def line(name: str, colour: str) -> Any:
        y, low, high = (
            table.get_column(name + end, default=table[name]).cast(float).to_numpy()
            for end in ("", "_low", "_high")
        )
        ax.vlines(x, low, high, colors=colour, lw=1)
        return ax.plot(x, y, "o-", color=colour, markersize=4)[0]

    drawn = line(figure, style.BLUE)
    if figure == "predicted" and "observed" in table.columns:
        observed = line("observed", style.RED)
        style.legend(ax, [(drawn, say("Predicted")), (observed, say("Observed"))])
    if figure == "score_psi":
        for limit, colour in ((MODERATE, style.colour(4)), (MAJOR, style.RED)):
            ax.axhline(limit, color=colour, linestyle="--", lw=1)
    elif figure != "gini":
        style.as_shares(ax.yaxis)
    ax.set_ylim(
        bottom=min(ax.get_ylim()[0], 0) if figure == "gini" else 0, top=ax.get_ylim()[1] * 1.1
    )
    ax.set_xlim(-0.5, len(x) - 0.5)
    ticks = x[:: -(-len(x) // MAX_TICKS)]
    names = [style.typed(group_name(name)) for name in table["period"].gather(ticks)]
    is_crowded = len(ticks) > 4
    ax.set_xticks(ticks, names, rotation=45 * is_crowded, ha="right" if is_crowded else "center")
    style.label_axes(ax, "", titles[figure], grid="y")
    return ax
