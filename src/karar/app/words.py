"""Options and their values in the user's words."""

from typing import Any

from karar.analyses.catalogue import ANALYSES
from karar.messages import phrase, say
from karar.messages.wording import Naming, Phrase
from karar.options.fields import Parameter

# An option that is not here goes by its help.
LABELS = {
    "target": phrase("Outcome"),
    "event": phrase("Event"),
    "features": phrase("Variables"),
    "exclude": phrase("Left out"),
    "markers": phrase("Markers"),
    "by": phrase("Groups"),
    "mean": phrase("Mean and SD for"),
    "missing": phrase("Missing values"),
    "per": phrase("Odds ratio per"),
    "spline": phrase("Curves"),
    "interaction": phrase("Interactions"),
    "poly": phrase("Degree of the boundary"),
    "model": phrase("Model"),
    "data": phrase("Data file"),
    "test": phrase("Test on later data"),
    "period": phrase("Month or period"),
    "floor": phrase("Floor on the risk"),
    "reject_inference": phrase("Reject inference"),
    "reject_odds": phrase("Odds of the refused, against the accepted"),
    "against": phrase("Compare with"),
    "bootstrap": phrase("Bootstrap resamples"),
    "cost": phrase("Cost of a missed event"),
    "threshold": phrase("Cut-off"),
    "min_points": phrase("Cut-off in points"),
    "min_sensitivity": phrase("Least sensitivity"),
    "approval_rate": phrase("Approval rate"),
    "max_bad_rate": phrase("Highest bad rate"),
    "prevalence": phrase("Prevalence in use"),
    "grades": phrase("Grades"),
    "points": phrase("Reference score"),
    "odds": phrase("Odds at that score"),
    "pdo": phrase("Points to double the odds"),
    "cuts": phrase("Cut points"),
    "weights": phrase("Weights"),
    "where": phrase("Filter"),
    "clusters": phrase("Number of groups"),
    "steps": phrase("Steps"),
    "rate": phrase("Learning rate"),
    "k": phrase("Neighbours (k)"),
    "prior": phrase("Probability before the test"),
    "sensitivity": phrase("Sensitivity"),
    "specificity": phrase("Specificity"),
    "negative": phrase("The test was negative"),
    "sheet": phrase("Sheet"),
    "header_row": phrase("Header row"),
    "encoding": phrase("Encoding"),
    "separator": phrase("Separator"),
    "decimal": phrase("Decimal mark"),
    "date_order": phrase("Order of dates"),
    "at": phrase("Values to compare"),
    "contrast": phrase("Further odds ratios"),
    "test_where": phrase("Test on the rows where"),
    "folds": phrase("Folds"),
    "seed": phrase("Random seed"),
    "groups": phrase("Keep together in one fold"),
    "order_by": phrase("Time order"),
    "weight_kind": phrase("Kind of weights"),
    "order": phrase("Order of the classes"),
    "penalty": phrase("Penalty"),
    "strength": phrase("Strength of the penalty"),
    "imputations": phrase("Imputations"),
    "reference": phrase("Reference levels"),
    "offset": phrase("Offset"),
    "cluster": phrase("Clustered by"),
    "intervals": phrase("Confidence intervals"),
    "random_intercept": phrase("Random intercept for"),
    "text": phrase("Free text"),
    "unseen": phrase("A new or missing value gets"),
    "bins": phrase("Bins from a workbook"),
    "max_bins": phrase("Most bins"),
    "min_share": phrase("Smallest bin"),
    "monotonic": phrase("Risk only rises or only falls"),
    "trend": phrase("Direction of risk"),
    "max_features": phrase("Most variables"),
    "stepwise": phrase("Leave out variables that add little"),
    "round_cuts": phrase("Cut at round numbers"),
    "standardize": phrase("Standardise the variables first"),
    "pairs": phrase("Pairs of variables"),
    "laplace": phrase("Added to each count"),
    "shrinkage": phrase("Shrinkage"),
    "direction": phrase("Direction of each marker"),
    "likelihood": phrase("Likelihoods"),
    "crude": phrase("Only a crude odds ratio for"),
    "select": phrase("Selection of variables"),
    "p_remove": phrase("Remove where p is above"),
    "force_in": phrase("Always keep"),
    "strata": phrase("Matched sets"),
    "risk_ratio": phrase("Arms"),
    "subgroups": phrase("Subgroups"),
    "cut_off": phrase("Cut-off set beforehand"),
}
# The shares, which may be typed as percentages.
SHARES = frozenset(
    {"threshold", "min_sensitivity", "approval_rate", "max_bad_rate", "prevalence", "min_share"}
    | {"prior", "sensitivity", "specificity"}
)
# Where an option's help speaks of how it is typed on the command line.
_HINTS = {
    "grades": phrase("How many grades to fit, such as 7."),
    "clusters": phrase("Leave it empty to let the data decide."),
    "bootstrap": phrase("Corrects the figures for optimism. 200 is usual."),
    "odds": phrase("Goods to one bad, such as 50."),
    "poly": phrase("Variables, and after a colon the degree: age,weight:3"),
    "test_where": phrase("A condition, such as date >= 2025-01."),
    "where": phrase("For this analysis alone, beside the study's own filter."),
    "trend": phrase("A line for each variable, with up, down or free: debt=up"),
    "direction": phrase("A line for each marker, with higher or lower: albumin=lower"),
    "reference": phrase("A line for each variable: smoking=never"),
}
_SELF_EVIDENT = {
    "p_remove",
    "points",
    "pdo",
    "folds",
    "seed",
    "imputations",
    "min_points",
    "max_features",
}


def choice_word(value: Any) -> str:
    words = {
        "auto": say("Automatic"),
        "logistic": say("Logistic regression"),
        "ordinal": say("Ordinal regression"),
        "additive": say("Additive model"),
        "scorecard": say("Scorecard"),
        "fuzzy": say("Fuzzy augmentation"),
        "parcelling": say("Parcelling"),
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
        "backward": say("Backward selection"),
        "wald": "Wald",
        "profile": say("Profile likelihood"),
        "up": say("Rises"),
        "down": say("Falls"),
        "free": say("Any shape"),
        "euclidean": say("Euclidean"),
        "manhattan": "Manhattan",
        "gower": "Gower",
        "uniform": say("Equally"),
        "distance": say("By distance"),
        "full": say("Each its own"),
        "tied": say("The same for all"),
        "diagonal": say("Along the axes"),
        "postgres": "PostgreSQL",
        "tsql": "SQL Server",
        "mysql": "MySQL",
        "sqlite": "SQLite",
        "duckdb": "DuckDB",
        "bigquery": "BigQuery",
    }
    return words.get(value, str(value))


def help_of(one: Parameter) -> str:
    return Phrase(one.help).filled({"models": "…"})


def label_of(one: Parameter) -> str:
    # Only `describe` gives means; to `calibrate`, the word is a mean risk.
    is_labelled = one.name in LABELS and not (one.name == "mean" and one.takes is float)
    return LABELS[one.name].filled({}) if is_labelled else help_of(one).removesuffix(".")


def hint_of(one: Parameter) -> str:
    """For a field that is typed in."""
    if one.name in SHARES:
        return say("As a share or a percentage, such as 90%.")
    if one.name in _HINTS:
        return _HINTS[one.name].filled({})
    return help_of(one) if one.name in LABELS and one.name not in _SELF_EVIDENT else ""


class FieldLabels(Naming):
    """A message names an option as its field is labelled. A question's choices are buttons."""

    knows_python = lists_choices = False

    def option(self, name: str, value: str = "") -> str:
        found = (kind.parameters().get(name) for kind in ANALYSES.values())
        one = next(filter(None, found), None)
        label = name if one is None else label_of(one)
        value = value.removeprefix("COL=")
        return f"“{label}: {choice_word(value)}”" if value not in ("", "N") else f"“{label}”"

    def keyword(self, name: str, value: str) -> str:
        return self.option(name, "" if value in ("True", "False") else value.strip("'"))

    def argument(self, name: str) -> str:
        return self.option(name) if name.isidentifier() else name

    def command(self, name: str) -> str:
        words = {"compare": say("Compare models"), "predict": say("Score a file")}
        return f"“{words[name]}”" if name in words else super().command(name)
