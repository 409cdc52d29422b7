"""Drift, laid out for a memo."""

import polars as pl

from karar.columns.codebook import Codebook
from karar.messages import say
from karar.messages.document import Grid, Prose, Section
from karar.messages.figures import figure
from karar.records.stability import MAJOR, MODERATE


def drift_sections(
    score_psi: float, score_drift: str, drift: pl.DataFrame, codebook: Codebook, lends: bool
) -> list[Section]:
    """Only a lender is shown the index behind each verdict."""
    verdicts = {
        "stable": say("stable"),
        "unclear": say("too few rows"),
        "moderate": say("moderate"),
        "major": say("major"),
    }
    shares = {
        "gaps_before": say("Missing before"),
        "gaps_now": say("Missing now"),
        "special_before": say("Coded before"),
        "special_now": say("Coded now"),
        "new_levels": say("New levels"),
    }
    shares = {name: heading for name, heading in shares.items() if drift[name].sum()}
    header = [say("Column"), say("Drift"), *[say("PSI")] * lends, *shares.values()]

    def judged(verdict: str, psi: float) -> list[str]:
        """An index that chance explains would only alarm."""
        return [verdicts[verdict], *["" if verdict == "unclear" else figure(psi, ".3f")] * lends]

    rows = [[say("(the score)"), *judged(score_drift, score_psi), *[""] * len(shares)]]
    rows += [
        [
            codebook[name].label or name,
            *judged(verdict, psi),
            *(figure(x or None, ".1%") for x in found),
        ]
        for name, psi, verdict, *found in drift["column", "psi", "drift", *shares].iter_rows()
    ]
    remark = say(
        "A PSI from {moderate} is moderate drift, and from {major} major.",
        moderate=MODERATE,
        major=MAJOR,
    )
    return [
        Grid(say("Drift from the training rows"), header, rows, left=2),
        *[Prose("", [remark])] * lends,
    ]
