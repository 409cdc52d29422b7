"""A model's figures on its development rows, beside those on later rows."""

import math

import polars as pl

from karar.evaluation.metrics.decision_words import Words, words_for
from karar.evaluation.metrics.figures import Figures
from karar.messages import say
from karar.messages.document import Grid
from karar.messages.figures import with_interval

_NO_INTERVAL = (math.nan, math.nan)


def side_by_side(development: Figures, later: Figures) -> pl.DataFrame:
    """`figure`, then `development` and `test`, each with its `_low` and `_high`."""
    rows = [
        (name, *_with_ends(development, name), *_with_ends(later, name))
        for name in figure_looks()
        if getattr(later, name) is not None
    ]
    ends = [side + end for side in ("development", "test") for end in ("", "_low", "_high")]
    return pl.DataFrame(rows, {"figure": str, **dict.fromkeys(ends, float)}, orient="row")


def side_by_side_grid(table: pl.DataFrame, words: Words, footnotes: list[str]) -> Grid:
    looks, rows = figure_looks(words), []
    for name, *found in table.iter_rows():
        label, spec = looks[name]
        if name in ("gini", "ks") and not words.lends:
            continue
        if name in ("predicted", "observed") and min(found[0], found[3]) < 0.02:
            spec = ".2%"
        rows.append(
            [label, *(with_interval(found[k], found[k + 1], found[k + 2], spec) for k in (0, 3))]
        )
    header = ["", say("Development sample"), say("Test sample")]
    return Grid(
        say("Development and test samples (95% intervals)"), header, rows, footnotes=footnotes
    )


def figure_looks(words: Words | None = None) -> dict[str, tuple[str, str]]:
    """Each figure's label and format, in the order in which tables show them."""
    words = words or words_for(None)
    return {
        "rows": (say("Rows"), ",.0f"),
        "observed": (say("Observed risk"), ".1%"),
        "predicted": (say("Mean predicted risk"), ".1%"),
        "auc": (say("AUC"), ".3f"),
        "gini": (say("Gini"), ".3f"),
        "ks": (say("KS"), ".3f"),
        "brier": (say("Brier score"), ".4f"),
        "log_loss": (say("Log loss"), ".4f"),
        "observed_expected": (say("Observed / expected (ideal 1)"), ".2f"),
        "calibration_slope": (say("Calibration slope (ideal 1)"), ".3f"),
        "calibration_in_the_large": (say("Calibration in the large (ideal 0)"), ".3f"),
        "approval_rate": (words.rate, ".1%"),
        "bad_rate": (words.bad_rate_of_approved, ".1%"),
        "sensitivity": (say("Sensitivity"), ".1%"),
        "specificity": (say("Specificity"), ".1%"),
        "accuracy": (say("Accuracy"), ".1%"),
    }


def _with_ends(figures: Figures, name: str) -> tuple[float, ...]:
    if name in figures.rates:
        return figures.rates[name]
    return getattr(figures, name), *getattr(figures, f"{name}_ci", _NO_INTERVAL)
