"""Trials of what a fitted regression prints, and of Table 1."""

import re

import designs
import numpy as np
import polars as pl
from designs import SLOPE
from scipy.special import expit
from trial import covers, covers_in, rejects, row_of, simulated

import karar

REFERENCE = {"flag": "no", "group": "a"}
_X = np.random.default_rng(0).normal(size=20_000)


def slope_figures(coefficients, slope=SLOPE):
    x = row_of(coefficients, term="x")
    return {
        "coefficient": covers(slope, x["ci_low"], x["ci_high"]),
        "coefficient's p": rejects(row_of(coefficients, term="noise")["p_value"]),
    }


def overall_p_value(model):
    """It is only printed."""
    found = re.search(r"Against no features.* p ([<=]) ([\d.]+)", str(model.summary()))
    return found and float(found[2])


@simulated(
    "Logistic regression",
    150,
    {"Firth's fit, 100 rows, 6 events": {"rows": 100, "base": -3.0, "penalty": "firth"}},
)
@simulated(
    "Logistic regression",
    400,
    {
        "300 rows, 85 events": {},
        "200 rows, 12 events": {"rows": 200, "base": -3.0},
        "40 rows, often separated": {"rows": 40},
        "survey weights, 300 rows": {"weights": "real"},
        "survey weights, 300 rows, 18 events": {"weights": "real", "base": -3.0},
        "whole-number survey weights": {"weights": "whole"},
        "30% of a column missing": {"gaps": True},
    },
)
def logistic(rng, rows=300, base=-1.0, weights=None, gaps=False, **options):
    table = designs.cohort(rng, rows, base)
    table = designs.with_gaps(rng, table) if gaps else table
    data = (
        (designs.sampled(rng, table, weights == "whole"), "y", "weight")
        if weights
        else (table, "y")
    )
    model = karar.Logistic(reference=REFERENCE, event=1, **options).fit(*data)
    ratios = model.odds_ratio_table(*data)
    x, flag = row_of(ratios, column="x"), row_of(ratios, column="flag", level="yes")
    contrast = row_of(model.contrast({"group": "b"}, {"group": "c"}))
    found = {
        "adjusted odds ratio": covers_in(x, "adjusted", np.exp(SLOPE)),
        "crude odds ratio of a level": covers_in(flag, "crude", 1),
        "joint test of a category": rejects(row_of(ratios, column="group")["column_p_value"]),
        "contrast": rejects(contrast["p_value"]),
        "likelihood-ratio test": rejects(row_of(model.lr_tests(*data), column="group")["p_value"]),
    }
    if gaps:  # the terms for missing values serve prediction; inference is on the complete rows
        return slope_figures(model.complete_case_coefficients()) | found
    effects, risks = model.marginal_effects(*data), designs.risks(table, base)
    if weights:
        risks = expit(base + SLOPE * _X)
    effect, band = row_of(effects, term="x"), row_of(model.effect("x", [1.5]))
    centre = 1.5 - band["evidence"] / row_of(model.coefficients(), term="x")["coef"]
    truth = SLOPE * (risks * (1 - risks)).mean()
    return (
        slope_figures(model.coefficients())
        | found
        | {
            "marginal effect of a number": covers(truth, effect["ci_low"], effect["ci_high"]),
            "marginal effect of a level": rejects(row_of(effects, term="flag[yes]")["p_value"]),
            "effect's band": covers(SLOPE * (1.5 - centre), band.get("low"), band.get("high")),
        }
    )


@simulated(
    "Logistic regression",
    400,
    {"no effects, 300 rows": {}, "no effects, 10 events": {"rows": 200, "base": -3.0}},
)
def curves_and_interactions(rng, **design):
    table = designs.cohort(rng, slope=0, **design).drop("group")
    model = karar.Logistic([karar.spline("x"), karar.interaction("noise", "flag")]).fit(table, "y")
    ratios = model.odds_ratio_table(table, "y")
    return {
        "against no features": rejects(overall_p_value(model)),
        "test of a curve": rejects(row_of(ratios, column="x")["nonlinear_p_value"]),
        "test of an interaction": rejects(row_of(ratios, column="noise")["interaction_p_value"]),
    }


@simulated("Logistic regression", 400, {"a slope of 3, 30 rows, often separated": {}})
def separated(rng):
    table = designs.cohort(rng, 30, 0.0, 3.0).select("x", "noise", "y")
    return slope_figures(karar.Logistic().fit(table, "y").coefficients(), 3.0)


@simulated("Logistic regression", 400, {"three classes, 200 rows": {}})
def multinomial(rng):
    table = designs.cohort(rng, 200).select("x", "noise")
    odds = np.outer(table["x"].to_numpy(), [0, SLOPE, SLOPE]) + rng.gumbel(size=(200, 3))
    table = table.with_columns(y=np.array(["a", "b", "c"])[odds.argmax(axis=1)])
    return slope_figures(karar.Logistic(reference={"y": "a"}).fit(table, "y").coefficients())


@simulated("Logistic regression", 200, {"30% of a column imputed": {}})
def imputed(rng):
    table = designs.with_gaps(rng, designs.cohort(rng, 200).drop("flag"))
    model = karar.Logistic(missing="impute").fit(table, "y")
    group = row_of(model.odds_ratio_table(table, "y"), column="group")
    return slope_figures(model.coefficients()) | {"joint test": rejects(group["column_p_value"])}


@simulated(
    "Ordinal regression",
    400,
    {
        "300 rows, four grades": {"rows": 300, "cuts": [-1, 0, 1]},
        "100 rows, 13 in the top grade": {"rows": 100, "cuts": [-1, 1, 2.1]},
        "100 rows, 6 in the top grade": {"rows": 100, "cuts": [-1, 1, 3]},
    },
)
def ordinal(rng, **design):
    table = designs.graded(rng, **design).drop("group")
    model = karar.Ordinal().fit(table, "y")
    x, test = row_of(model.odds_ratio_table(table, "y"), column="x"), model.proportional_odds_test()
    return slope_figures(model.coefficients()) | {
        "score test of proportional odds": rejects(test and test.p_value),
        "Brant's test of a column": rejects(x["brant_p_value"]),
        "Brant's test of all": rejects(x["brant_overall_p_value"]),
    }


@simulated("Additive model", 200, {"600 rows, a wave": {}})
def additive(rng):
    x, at = rng.uniform(-2, 2, 600), rng.uniform(-1.9, 1.9)
    table = pl.DataFrame({"x": x, "y": (rng.random(600) < expit(np.sin(1.5 * x))).astype(int)})
    band = row_of(karar.Additive().fit(table, "y").effect("x", [at]))
    truth = np.sin(1.5 * at) - np.sin(1.5 * x).mean()
    return {"band, at a random value": covers(truth, band["low"], band["high"])}


CENTRES = {
    "4 of 100": [100] * 4,
    "400, 160, 25 and 15": [400, 160, 25, 15],
    "10, from 200 to 10": np.geomspace(200, 10, 10).round().astype(int),
    "30, from 100 to 10": np.geomspace(100, 10, 30).round().astype(int),
    "50 of 8": [8] * 50,
}


def treatment_figures(table, model):
    found = {}
    for varies in ("within", "between"):
        fitted = model().fit(table.select("centre", varies, "y"), "y")
        rows = fitted.coefficients().filter(pl.col("term").str.starts_with(varies)).head(1)
        found[f"a treatment that varies {varies} centres"] = rejects(row_of(rows)["p_value"])
    return found


@simulated("Clusters", 400, {name: {"sizes": sizes} for name, sizes in CENTRES.items()})
def clustered(rng, sizes):
    return treatment_figures(designs.centres(rng, sizes), lambda: karar.Logistic(cluster="centre"))


@simulated("Random intercepts", 200, {name: {"sizes": sizes} for name, sizes in CENTRES.items()})
def with_random_intercept(rng, sizes):
    return treatment_figures(
        designs.centres(rng, sizes), lambda: karar.Logistic([karar.random_intercept("centre")])
    )


@simulated(
    "Random intercepts, three classes",
    200,
    {name: {"sizes": sizes} for name, sizes in CENTRES.items()},
)
def with_random_intercepts_by_class(rng, sizes):
    table = designs.centres(rng, sizes)
    odds = np.repeat(rng.normal(0, 0.5 / 2**0.5, (len(sizes), 3)), sizes, axis=0)
    table = table.with_columns(y=(odds + rng.gumbel(size=odds.shape)).argmax(axis=1))
    return treatment_figures(table, lambda: karar.Logistic([karar.random_intercept("centre")]))


@simulated(
    "Repeated subjects",
    400,
    {
        "80 patients, 4 visits each": {},
        "20 patients, 1 to 12 visits": {"patients": 20, "each": None},
        "150 patients, 10 with the event": {"patients": 150, "each": None, "risk": 1 / 15},
        "60 patients, whose outcome varies": {"patients": 60, "each": 6, "fixed": False},
    },
)
def repeated(rng, **design):
    table, later = designs.visits(rng, **design), designs.visits(rng, **design)
    model = karar.Logistic().fit(table.drop("flag"), "y")
    described, judged = karar.describe(table, "y").table, karar.evaluate(model, later).assessment
    return {
        "`Logistic`": rejects(row_of(model.coefficients(), term="noise")["p_value"]),
        "`describe`, ranks": rejects(row_of(described, column="noise")["p_value"]),
        "`describe`, counts": rejects(row_of(described, column="flag")["p_value"]),
        "`roc`": rejects(row_of(karar.roc(table, "y", ["noise"]).table)["p_value"]),
        "`evaluate`'s AUC": covers(0.5, *judged.auc_ci),
    }


@simulated(
    "Table 1",
    400,
    {
        "300 rows": {},
        "100 rows, 8 in one group": {"rows": 100, "base": -2.5},
        "three groups, 60 rows": {"rows": 60, "groups": 3},
        "survey weights, 300 rows": {"weights": "real"},
        "survey weights, 15 in one group": {"weights": "real", "base": -3.0},
        "whole-number survey weights": {"weights": "whole"},
    },
)
def table_one(rng, rows=300, base=-1.0, groups=2, weights=None):
    table = designs.with_gaps(rng, designs.cohort(rng, rows, base, slope=0))
    table = table.with_columns(tied=rng.poisson(1.0, rows) * 1.5)
    if groups > 2:
        table = table.with_columns(y=rng.integers(0, groups, rows))
    table = designs.sampled(rng, table, weights == "whole") if weights else table
    found = karar.describe(table, "y", mean=["noise"], sample_weight=weights and "weight").table
    names = {
        "x": "ranks, with missing values",
        "tied": "ranks, with ties",
        "noise": "means",
        "flag": "two levels",
        "group": "three levels",
    }
    return {name: rejects(row_of(found, column=k)["p_value"]) for k, name in names.items()}
