"""The questions that a user may ask, each with its analysis and the few options that it needs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from karar.analyses.catalogue import ANALYSES
from karar.app.orders import Entry, options_of
from karar.messages import say
from karar.messages.wording import Phrase
from karar.options.fields import Topic


@dataclass(frozen=True)
class Purpose:
    title: str
    explanation: str
    name: str  # of a new analysis
    kind: str
    asked: Sequence[str]  # before it is made
    first: Sequence[str]  # on its first screen
    options: Mapping[str, Any] = field(default_factory=dict)
    groups: Mapping[str, Sequence[str]] = field(default_factory=dict)  # one click further
    starts_empty: bool = False  # whether the user must choose the variables


def purposes() -> dict[str, Purpose]:
    terms = {say("Curves and interactions"): ("spline", "interaction")}
    validation = {say("Validation"): ("bootstrap", "shrink", "test")}
    design = {say("Selection and matching"): ("select", "p_remove", "force_in", "strata")}
    cut_off = {say("Cut-off"): ("threshold", "min_sensitivity", "cost", "prevalence")}
    card = {
        say("Cut-off"): ("min_points", "approval_rate", "max_bad_rate", "cost", "prevalence"),
        say("Scale of points"): ("points", "odds", "pdo", "floor"),
        say("Reject inference"): ("reject_inference", "reject_odds"),
    }
    model = ("target", "event", "features")
    return {
        "describe": Purpose(
            say("Describe the sample"),
            say("Counts, medians and tests, overall and by group: a paper's Table 1."),
            say("Table 1"),
            "describe",
            ("by", "features"),
            ("by", "features", "mean", "plus_minus", "min_max", "row_percent", "pairwise"),
        ),
        "risk": Purpose(
            say("Find risk factors"),
            say("Crude and adjusted odds ratios, with a forest plot and the methods paragraph."),
            say("Risk factors"),
            "fit",
            ("target", "features"),
            (*model, "crude", "per", "missing"),
            {"odds_ratio_table": True, "missing": "drop"},
            terms | design | validation,
            starts_empty=True,
        ),
        "marker": Purpose(
            say("Judge a marker"),
            say("ROC curves, cut-offs, sensitivity and specificity, and which marker is better."),
            say("Markers"),
            "roc",
            ("target", "markers"),
            ("target", "event", "markers", "cut_off", "min_sensitivity"),
            starts_empty=True,
        ),
        "trial": Purpose(
            say("Compare a trial's arms"),
            say("Adjusted risks, their ratio, the number needed to treat, and subgroups."),
            say("Treatment effect"),
            "fit",
            ("target", "risk_ratio", "features"),
            ("target", "event", "risk_ratio", "features", "subgroups", "missing"),
            starts_empty=True,
        ),
        "predict": Purpose(
            say("Build a prediction model"),
            say("A model of each case's risk, with its accuracy and a calculator."),
            say("Prediction model"),
            "fit",
            ("target", "features"),
            (*model, "model", "missing", "k", "nomogram"),
            {},
            terms | cut_off | validation,
        ),
        "compare": Purpose(
            say("Compare models"),
            say("Try several kinds of model on held-out cases, and keep the best."),
            say("Comparison"),
            "compare",
            ("target", "features"),
            (*model, "model", "cost"),
        ),
        "card": Purpose(
            say("Build a scorecard"),
            say("Bins, points, grades and a cut-off, with a pack for validation."),
            say("Scorecard"),
            "fit",
            ("target", "features"),
            (*model, "grades", "test"),
            {"model": "scorecard"},
            card,
        ),
        "check": Purpose(
            say("Check a model on new data"),
            say("How well it does on later cases or in another place, and what has drifted."),
            say("Check on new data"),
            "evaluate",
            ("model", "data"),
            ("model", "data", "period", "by", "against", "cut_offs"),
        ),
        "groups": Purpose(
            say("Find groups"),
            say("Clusters of similar cases, when there is no outcome."),
            say("Groups"),
            "cluster",
            ("features",),
            ("features", "clusters"),
            starts_empty=True,
        ),
        "bayes": Purpose(
            say("Work Bayes' theorem"),
            say("The chance of disease after a positive or a negative test. It needs no data."),
            say("Bayes' theorem"),
            "bayes",
            (),
            ("prior", "sensitivity", "specificity", "negative"),
            {"prior": "0.01", "sensitivity": "0.9", "specificity": "0.95"},
        ),
        "update": Purpose(
            say("Update a model"),
            say("Correct a model's risks with the outcomes of new cases."),
            say("Updated model"),
            "calibrate",
            ("model", "data"),
            ("model", "data", "slope"),
        ),
        "change": Purpose(
            say("Change a scorecard"),
            say("Another cut-off, grades, scale or floor, without fitting it again."),
            say("Changed card"),
            "scorecard",
            ("model",),
            ("model", "min_points", "grades", "floor", "points", "odds", "pdo"),
        ),
    }


def purpose_of(entry: Entry) -> Purpose:
    """A study does not say, since its options do."""
    known, options, kind = purposes(), options_of(entry), ANALYSES[entry["kind"]]
    if kind.kind == "fit":
        if options.get("model") == "scorecard":
            return known["card"]
        if "risk_ratio" in options:
            return known["trial"]
        return known["risk" if options.get("odds_ratio_table") else "predict"]
    main = [name for name, one in kind.parameters().items() if one.group is Topic.MAIN]
    other = Purpose(
        kind.kind, Phrase(kind.__doc__ or "").filled({}), kind.kind, kind.kind, (), main
    )
    return next((purpose for purpose in known.values() if purpose.kind == kind.kind), other)


def lesson_options(entry: Entry) -> list[str]:
    """Those that a student moves with a slider, if the analysis sets them."""
    options = options_of(entry)
    moved = {"fit": ("rate", "steps", "k", "poly"), "cluster": ("steps",)}.get(entry["kind"], ())
    return [name for name in moved if name in options]


def featured_pictures(entry: Entry) -> tuple[str, ...]:
    if entry["kind"] == "cluster":
        return ("ellipses", "history")
    if options_of(entry).get("nomogram"):
        return ("nomogram",)
    return ("history", "boundary") if lesson_options(entry) else ()
