"""Trials of matched sets, trials' risks, diagnostic tests, pairwise tests and selection."""

import designs
import numpy as np
import polars as pl
from designs import SLOPE
from scipy.special import expit
from scipy.stats import norm
from trial import covers, covers_in, rejects, row_of, simulated

import karar

_X = np.random.default_rng(0).normal(size=50_000)


@simulated(
    "Matched sets",
    400,
    {
        "100 pairs": {},
        "20 pairs, often separated": {"sets": 20},
        "40 sets of 2 cases and 4 controls": {"sets": 40, "size": 6, "cases": 2},
    },
)
def matched(rng, sets=100, size=2, cases=1):
    """Given each set's count, cases are drawn with probability ∝ exp(Σ scores), by rejection."""
    x = rng.normal(size=(sets, size)) + rng.normal(size=(sets, 1))
    risks = expit(SLOPE * (x - x.mean(axis=1, keepdims=True)))
    y = np.zeros((sets, size), bool)
    while (redrawn := y.sum(axis=1) != cases).any():
        y[redrawn] = rng.random((redrawn.sum(), size)) < risks[redrawn]
    flag = np.where(rng.random(x.size) < 0.25, "yes", "no")
    table = pl.DataFrame(
        {"set": np.arange(x.size) // size, "x": x.ravel(), "flag": flag, "y": 1 * y.ravel()}
    )
    ratios = karar.Logistic(strata="set").fit(table, "y").odds_ratio_table(table, "y")
    return {
        "odds ratio": covers_in(row_of(ratios, column="x"), "adjusted", np.exp(SLOPE)),
        "its p": rejects(row_of(ratios, column="flag", level="yes")["adjusted_p_value"]),
    }


@simulated(
    "Trials",
    400,
    {
        "300 rows": {},
        "200 rows, 16 events": {"rows": 200, "base": -2.4},
        "survey weights": {"weights": True},
    },
)
@simulated("Trials", 150, {"30% of a covariate imputed": {"gaps": True}})
def trial(rng, rows=300, base=-0.8, effect=-0.6, weights=False, gaps=False):
    table = designs.cohort(rng, rows).with_columns(arm=rng.integers(0, 2, rows))
    risks = expit(base + SLOPE * table["x"].to_numpy() + effect * table["arm"].to_numpy())
    table = table.with_columns(y=1 * (rng.random(rows) < risks))
    table = designs.with_gaps(rng, table) if gaps else table
    table, weight = (designs.sampled(rng, table), "weight") if weights else (table, None)
    model = karar.Logistic(
        features=["x", "noise", "arm"], event=1, missing="impute" if gaps else "drop"
    )
    found = model.fit(table, "y", weight).risks(table, "y", "arm", weight, subgroups=["flag"]).table
    control, treated = (expit(base + SLOPE * _X + shift).mean() for shift in (0, effect))
    row, part = (
        row_of(found, subgroup=None, level="1"),
        row_of(found, subgroup="flag = yes", level="1"),
    )
    return {
        "an arm's risk": covers_in(row, "risk", treated),
        "risk ratio": covers_in(row, "risk_ratio", treated / control),
        "risk difference, and so NNT": covers_in(row, "risk_difference", treated - control),
        "a subgroup's risk ratio": covers_in(part, "risk_ratio", treated / control),
        "test of an interaction": rejects(part["p_interaction"]),
    }


@simulated(
    "Markers at a cut-off set beforehand",
    800,
    {
        "80 events, 200 others": {},
        "12 events, 60 others": {"events": 12, "others": 60},
        "survey weights": {"weights": True},
    },
)
def diagnostic(rng, events=80, others=200, weights=False):
    table = designs.markers(rng, events, others, 1.3)
    table, weight = (designs.sampled(rng, table), "weight") if weights else (table, None)
    cuts = {"marker": 0.6, "twin": 0.6}
    ways = dict.fromkeys(cuts, "higher")
    found = karar.roc(table, "y", [*cuts], cut_offs=cuts, direction=ways, sample_weight=weight)
    row, caught, alarms = row_of(found.table), norm.sf(0.6 - 1.3), norm.sf(0.6)
    return {
        "sensitivity": covers_in(row, "sensitivity", caught),
        "specificity": covers_in(row, "specificity", 1 - alarms),
        "positive likelihood ratio": covers_in(row, "lr_positive", caught / alarms),
        "negative likelihood ratio": covers_in(row, "lr_negative", (1 - caught) / (1 - alarms)),
        "McNemar's test": rejects(row_of(found.mcnemar)["p_value"]),
    }


@simulated("Table 1's options", 800, {"three groups of 40": {}, "three groups of 8": {"rows": 24}})
def pairwise(rng, rows=120):
    table = designs.cohort(rng, rows).select(
        "x", "flag", "group", skewed=rng.lognormal(0, 0.5, rows)
    )
    found = karar.describe(table, "group", mean="auto", pairwise=True)
    least = dict(found.pairs.group_by("column").agg(pl.col("p_holm").min()).rows())
    return {
        "mean or median by the rule": rejects(row_of(found.table, column="skewed")["p_value"]),
        **{
            f"any pair, of {name}": rejects(least.get(column))
            for column, name in (("x", "a number"), ("flag", "a category"))
        },
    }


@simulated("Backward selection", 400, {"300 rows, one real column of four": {}})
def selection(rng):
    table = designs.cohort(rng)
    found = karar.Logistic(select="backward", event=1).fit(table, "y").odds_ratios(table, "y")
    test, x = found.analysis.goodness.hosmer_lemeshow, row_of(found.table, column="x")
    return {
        "a noise column is kept as significant": rejects(
            row_of(found.table, column="noise")["adjusted_p_value"]
        ),
        "a strong column's odds ratio": covers(
            np.exp(SLOPE), x["adjusted_low"], x["adjusted_high"]
        ),
        "Hosmer–Lemeshow": rejects(test and test.p_value),
    }
