"""The studies that come with karar. Opening one makes a copy, which is the user's to change."""

from pathlib import Path
from typing import Any, NamedTuple

from karar.messages import say

DATA = Path(__file__).with_name("examples")


class Example(NamedTuple):
    title: str
    purpose: str
    files: list[str]
    study: dict[str, Any]


def examples() -> dict[str, Example]:
    return {
        "clinical": _clinical(),
        "credit": _credit(),
        "lessons": _lessons(),
        "groups": _groups(),
    }


def _clinical() -> Example:
    yes, no, outcome, bmi = say("yes"), say("no"), "Complication", "BMI"
    smoking = {"1": say("never smoked"), "2": say("former smoker"), "3": say("current smoker")}
    codebook = {
        "Age": {"label": say("Age (years)")},
        "Weight (kg)": {"missing": ["999"], "kind": "unused"},
        "Height (cm)": {"recode": {"1700": "170"}, "kind": "unused"},
        "Smoking": {"label": say("Smoking"), "recode": smoking, "reference": smoking["1"]},
        "Diabetes": {"label": say("Diabetes"), "recode": {"1": yes, "2": no}},
        bmi: {
            "label": say("BMI (kg/m²)"),
            "formula": "round(Weight (kg) / (Height (cm) / 100)^2, 1)",
        },
        outcome: {
            "label": say("Complication"),
            "formula": f"if(Course in (Infection, Bleeding), {yes}, {no})",
        },
    }
    features = ["Age", "Smoking", "Diabetes", bmi]
    risk = {"kind": "fit", "target": outcome, "features": features}
    markers = {"target": "complication", "markers": ["crp", "albumin"], "codebook": []}
    analyses = [
        {"name": say("Table 1"), "kind": "describe", "by": outcome, "features": features},
        {
            "name": say("Risk factors"),
            **risk,
            "odds_ratio_table": True,
            "missing": "drop",
            "per": {"Age": 10, bmi: 5},
        },
        {"name": say("Markers"), "kind": "roc", "data": "simulated_second_hospital.sav", **markers},
        {"name": say("Prediction model"), **risk, "bootstrap": 200},
    ]
    return Example(
        say("Complications after surgery"),
        say("From a raw Excel sheet to a paper's tables. The patients are simulated."),
        ["simulated_cohort.xlsx", "simulated_second_hospital.sav"],
        {"codebook": codebook, "analysis": analyses},
    )


def _credit() -> Example:
    card = {"name": say("Scorecard"), "kind": "fit", "target": "risk", "model": "scorecard"}
    rivals = {"name": say("Comparison"), "kind": "compare", "target": "risk", "cost": 5}
    return Example(
        say("German credit"),
        say("A scorecard for 1,000 loans. Move its bins and its cut-off."),
        ["german_credit.csv"],
        {"analysis": [card | {"cost": 5, "grades": 5}, rivals]},
    )


def _lessons() -> Example:
    fit = {"kind": "fit", "target": "passed"}
    descent = {"poly": ["test_1,test_2:2"], "solver": "descent", "rate": 0.3, "steps": 50}
    analyses = [
        {"name": say("Learning rate"), **fit, **descent},
        {
            "name": say("Degree of the boundary"),
            **fit,
            "poly": ["test_1,test_2:2"],
            "penalty": "l2",
            "strength": 0.0001,
        },
        {"name": say("Nearest neighbours"), **fit, "model": "knn", "k": 5},
    ]
    return Example(
        say("Lessons: how a classifier learns"),
        say("Move the learning rate, raise a boundary's degree, and change k."),
        ["simulated_parts.csv"],
        {"analysis": analyses},
    )


def _groups() -> Example:
    em = {
        "features": ["bill_length_mm", "bill_depth_mm"],
        "clusters": 3,
        "starts": 1,
        "steps": 1,
    }
    return Example(
        say("Lesson: EM, step by step"),
        say("Watch three groups of penguins take shape."),
        ["penguins.csv"],
        {"analysis": [{"name": "EM", "kind": "cluster", **em}]},
    )
