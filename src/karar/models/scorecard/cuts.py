"""Where a number may be cut."""

from decimal import ROUND_FLOOR, Context

import numpy as np

from karar.encoding.ties import distinct_scores
from karar.models.scorecard.merging import CELLS, even_starts
from karar.numerics.arrays import Floats

CUT_DIGITS = 6
CUT_LEEWAY = 1e-3  # of the way down to the next observed value
ROUNDING_SHARE = 0.5 / CELLS  # of the rows, which a round cut may move: half a cell
ROUNDING_TAIL = 0.1  # nor may it move more of the rows on its smaller side
READABLE_DIGITS, EXACT_DIGITS = 3, 15
_SLACK = 1e-9


def candidate_cuts(x: Floats, weights: Floats, rounded: bool, min_weight: float) -> list[float]:
    """They part the values into cells of about equal weight. A bin needs `min_weight`.

    Unless `rounded` they are observed values, so that a change of units moves no row.
    """
    present = ~np.isnan(x)
    falling, ranks = distinct_scores(x[present])
    values, positions = falling[::-1], len(falling) - 1 - ranks
    sizes = np.bincount(positions, weights[present])
    starts = even_starts(sizes)
    cuts, lows = values[starts], values[starts - 1]
    if not rounded:
        return list(map(_shortened, cuts.tolist(), lows.tolist()))
    if len(values) <= CELLS:
        return np.where([*map(_is_readable, cuts)], cuts, _roundest(cuts, lows, cuts)).tolist()
    below, total = sizes.cumsum()[:-1], sizes.sum()  # under a cut just above each value
    wanted = below[starts - 1]
    leeway = np.minimum(ROUNDING_SHARE * total, ROUNDING_TAIL * np.minimum(wanted, total - wanted))
    # Risk often gathers at an end, so the smallest end bins that are allowed are candidates too.
    widest = (1 + ROUNDING_TAIL) * min_weight
    least = np.append(wanted - leeway, [min_weight, total - widest]) * (1 - _SLACK)
    most = np.append(wanted + leeway, [widest, total - min_weight]) * (1 + _SLACK)
    lows, highs = (
        values[np.searchsorted(below, least)],
        values[np.searchsorted(below, most, "right")],
    )
    cuts, has_room = np.append(cuts, [lows[-2], highs[-1]]), lows < highs
    found = np.unique(_roundest(cuts[has_room], lows[has_room], highs[has_room]))
    # Of the cuts that part the same rows, one is enough.
    return found[np.unique(np.searchsorted(values, found), return_index=True)[1]].tolist()


def _roundest(cuts: Floats, lows: Floats, highs: Floats) -> Floats:
    """For each cut, the roundest number above its low and up to its high; of two, the nearer.

    The steps are 100, 50, 10, 5 and so on. Dividing by 10 gives 0.3, where 3 · 0.1 would not.
    """
    largest = np.ceil(np.log10(np.maximum(np.abs(lows), np.abs(highs))))
    halvings = np.arange(2 * EXACT_DIGITS)[:, None]
    powers, multiples = largest - (halvings + 1) // 2, np.where(halvings % 2, 5, 1)
    with np.errstate(over="ignore", invalid="ignore"):
        up, down = multiples * 10 ** np.maximum(powers, 0), 10 ** np.maximum(-powers, 0)
        beside = (np.floor(cuts * down / up) + np.array([0, 1])[:, None, None]) * up / down
    distances = np.where((lows < beside) & (beside <= highs), np.abs(beside - cuts), np.inf)
    fits, each = np.isfinite(distances).any(axis=0), np.arange(len(cuts))
    step = fits.argmax(axis=0)
    found = beside[distances[:, step, each].argmin(axis=0), step, each]
    return np.where(fits.any(axis=0), found, highs) + 0.0


def _is_readable(cut: float) -> bool:
    return float(f"{cut:.{READABLE_DIGITS}g}") == cut


def _shortened(cut: float, previous: float) -> float:
    """A ratio's 17 digits are of no use on a card, so the cut moves down by a hair to lose some."""
    for digits in range(CUT_DIGITS, 17):
        short = float(Context(digits, ROUND_FLOOR).create_decimal(repr(cut)))
        if cut - short <= CUT_LEEWAY * (cut - previous):
            return short
    return cut
