"""Options and their values in the user's words."""

from typing import Any

from karar.analyses.catalogue import ANALYSES
from karar.messages import say
from karar.messages.wording import Naming, Phrase
from karar.options.fields import Parameter


def short_labels() -> dict[str, str]:
    """Of the options on a first screen. Any other goes by its help."""
    return {
        "target": say("Outcome"),
        "event": say("Event"),
        "features": say("Variables"),
        "exclude": say("Left out"),
        "markers": say("Markers"),
        "by": say("Groups"),
        "mean": say("Mean and SD for"),
        "missing": say("Missing values"),
        "per": say("Odds ratio per"),
        "spline": say("Curves"),
        "interaction": say("Interactions"),
        "poly": say("Degree of the boundary"),
        "model": say("Model"),
        "data": say("Data file"),
        "test": say("Test on later data"),
        "against": say("Compare with"),
        "bootstrap": say("Bootstrap resamples"),
        "cost": say("Cost of a missed event"),
        "threshold": say("Cut-off"),
        "min_points": say("Cut-off in points"),
        "min_sensitivity": say("Least sensitivity"),
        "approval_rate": say("Approval rate"),
        "max_bad_rate": say("Highest bad rate"),
        "prevalence": say("Prevalence in use"),
        "grades": say("Grades"),
        "points": say("Reference score"),
        "odds": say("Odds at that score"),
        "pdo": say("Points to double the odds"),
        "cuts": say("Cut points"),
        "weights": say("Weights"),
        "where": say("Filter"),
        "clusters": say("Number of groups"),
        "steps": say("Steps"),
        "rate": say("Learning rate"),
        "k": say("Neighbours (k)"),
        "prior": say("Probability before the test"),
        "sensitivity": say("Sensitivity"),
        "specificity": say("Specificity"),
        "negative": say("The test was negative"),
        "sheet": say("Sheet"),
        "header_row": say("Header row"),
        "encoding": say("Encoding"),
        "separator": say("Separator"),
        "decimal": say("Decimal mark"),
        "date_order": say("Order of dates"),
    }


def choice_word(value: Any) -> str:
    words = {
        "auto": say("Automatic"),
        "logistic": say("Logistic regression"),
        "ordinal": say("Ordinal regression"),
        "additive": say("Additive model"),
        "scorecard": say("Scorecard"),
        "naive-bayes": say("Naive Bayes"),
        "lda": say("Linear discriminant analysis"),
        "qda": say("Quadratic discriminant analysis"),
        "knn": say("Nearest neighbours"),
        "ridge": say("Ridge regression"),
        "lasso": say("Lasso regression"),
        "indicator": say("Give them terms of their own"),
        "drop": say("Use complete cases only"),
        "impute": say("Impute them (multiple imputation)"),
        "frequency": say("counts of cases"),
        "sampling": say("sampling weights"),
        "l2": say("Ridge regression"),
        "l1": say("Lasso regression"),
        "elasticnet": say("Elastic net"),
        "firth": say("Firth's method"),
        "newton": say("Newton's method"),
        "descent": say("Gradient descent"),
        "worst": say("The lowest points"),
        "neutral": say("No points"),
        "refer": say("Refer"),
        "dmy": say("the day comes first"),
        "mdy": say("the month comes first"),
        "plain": say("a term for each level"),
    }
    return words.get(value, str(value))


def help_of(one: Parameter) -> str:
    return Phrase(one.help).filled({"models": "…"})


def label_of(one: Parameter) -> str:
    return short_labels().get(one.name) or help_of(one).removesuffix(".")


class FieldLabels(Naming):
    """A message names an option as its field is labelled. A question's choices are buttons."""

    knows_python = lists_choices = False

    def option(self, name: str, value: str = "") -> str:
        found = (kind.parameters().get(name) for kind in ANALYSES.values())
        one = next(filter(None, found), None)
        label = name if one is None or f"`{name}=" in one.help else label_of(one)
        return f"“{label}: {choice_word(value)}”" if value not in ("", "N") else f"“{label}”"

    def keyword(self, name: str, value: str) -> str:
        return self.option(name, "" if value in ("True", "False") else value.strip("'"))

    def command(self, name: str) -> str:
        words = {"compare": say("Compare models"), "predict": say("Score a file")}
        return f"“{words[name]}”"
