"""An assessment's figures, laid out for a memo."""

import math
from typing import TYPE_CHECKING

import polars as pl

from karar.encoding.target import Target
from karar.evaluation.drift import MAJOR, MODERATE
from karar.messages import say
from karar.messages.document import Facts, Grid, Prose, Section
from karar.messages.figures import chi_squared, figure
from karar.messages.wording import number

if TYPE_CHECKING:
    from karar.evaluation.figures import Assessment

# A wider confusion matrix is unreadable as text; the figures by class stand in for it.
MAX_CONFUSION_CLASSES = 20


def target_facts(target: Target | None, rows: int) -> list[tuple[str, str]]:
    facts = [(say("Target"), target.name)] if target and target.name else []
    if target and target.event is not None:
        facts.append((say("Event"), target.event_statement()))
    return [*facts, (say("Rows"), number(rows))]


def with_interval(value: float, low: float, high: float, spec: str = ".3f") -> str:
    if math.isnan(value) or math.isnan(low):
        return figure(value, spec)
    value_text, low_text, high_text = (number(x, spec) for x in (value, low, high))
    return say("{value} ({low} to {high})", value=value_text, low=low_text, high=high_text)


def assessment_sections(result: "Assessment") -> list[Section]:
    if result.by_class is not None:
        return [_macro_figures(result), _by_class(result), *_confusion(result)]
    sections = [_ranking(result), _probabilities(result), _decisions(result), _costs(result)]
    return [*(facts for facts in sections if facts.items), *_confusion(result), _gains(result)]


def drift_sections(score_psi: float, score_drift: str, drift: pl.DataFrame) -> list[Section]:
    verdicts = {
        "stable": say("stable"),
        "unclear": say("too few rows"),
        "moderate": say("moderate"),
        "major": say("major"),
    }
    header = [say("Column"), say("Drift"), say("PSI")]
    header += [say("Gaps before"), say("Gaps now"), say("New levels")]

    def judged(verdict: str, psi: float) -> list[str]:
        """An index that chance explains would only alarm."""
        return [verdicts[verdict], "" if verdict == "unclear" else figure(psi, ".3f")]

    rows = [[say("(the score)"), *judged(score_drift, score_psi), "", "", ""]]
    rows += [
        [name, *judged(verdict, psi), *(figure(x or None, ".1%") for x in shares)]
        for name, psi, _, verdict, *shares in drift.iter_rows()
    ]
    remark = say(
        "A PSI from {moderate} is moderate drift, and from {major} major.",
        moderate=MODERATE,
        major=MAJOR,
    )
    return [Grid(say("Drift from the training rows"), header, rows, left=2), Prose("", [remark])]


def _facts(title: str, items: list[tuple[str, str]]) -> Facts:
    return Facts(title, [(label, value) for label, value in items if value])


def _ranking(result: "Assessment") -> Facts:
    items = [
        (say("AUC"), with_interval(result.auc, *result.auc_ci)),
        (say("Gini"), figure(result.gini, ".3f")),
        (say("KS"), figure(result.ks, ".3f")),
        (say("Average precision"), figure(result.average_precision, ".3f")),
    ]
    return _facts(say("Ranking (95% interval)"), items)


def _probabilities(result: "Assessment") -> Facts:
    items = [
        (say("Log loss"), figure(result.log_loss, ".4f")),
        (say("Brier score"), figure(result.brier, ".4f")),
        (say("Calibration slope (ideal 1)"), figure(result.calibration_slope, ".3f")),
        (say("Calibration intercept (ideal 0)"), figure(result.calibration_intercept, ".3f")),
    ]
    if test := result.hosmer_lemeshow:
        outcome = chi_squared(test.statistic, test.df, test.p_value)
        items.append((say("Hosmer-Lemeshow"), outcome))
    return _facts(say("Probabilities"), items)


def _decisions(result: "Assessment") -> Facts:
    labels = {
        "sensitivity": say("Sensitivity"),
        "specificity": say("Specificity"),
        "ppv": say("Positive predictive value"),
        "npv": say("Negative predictive value"),
    }
    items = [(say("Threshold"), figure(result.threshold))]
    items += [(labels[name], with_interval(*rate, ".1%")) for name, rate in result.rates.items()]
    items.append((say("Accuracy"), figure(result.accuracy, ".1%")))
    return _facts(say("Decisions (95% intervals)"), items)


def _costs(result: "Assessment") -> Facts:
    if result.costs is None:
        return Facts("", [])
    event = result.target.names[result.target.event or 0]
    items = [
        (say("With the model"), result.costs.expected),
        (say("Accepting everyone (never {event!r})", event=event), result.costs.accept_all),
        (say("Rejecting everyone (always {event!r})", event=event), result.costs.reject_all),
    ]
    title = say("Cost for each row (a miss costs {cost}, a false alarm 1)", cost=result.costs.ratio)
    return Facts(title, [(label, number(value, ".3f")) for label, value in items])


def _confusion(result: "Assessment") -> list[Section]:
    names = result.target.names
    if result.confusion is None or len(names) > MAX_CONFUSION_CLASSES:
        return []
    order = result.target.order or range(len(names))
    rows = [[names[i], *(number(result.confusion[i, j]) for j in order)] for i in order]
    header = [say("True \\ predicted"), *(names[j] for j in order)]
    return [Grid(say("Confusion matrix"), header, rows)]


def _gains(result: "Assessment") -> Grid:
    assert result.gains is not None
    title, lowest = say("Gains, highest scores first"), say("Lowest score")
    if result.log_loss is not None:  # "score" would be taken for a scorecard's points
        title, lowest = say("Gains, highest probabilities first"), say("Lowest probability")
    header = [say("Decile"), lowest, say("Event rate"), say("Lift"), say("Captured")]
    specs = ["d", ".3g", ".1%", ".2f", ".1%"]
    rows = [list(map(figure, row, specs)) for row in result.gains.iter_rows()]
    return Grid(title, header, rows, left=0)


def _macro_figures(result: "Assessment") -> Facts:
    items = [
        (say("Macro AUC"), with_interval(result.auc, *result.auc_ci)),
        (say("Log loss"), figure(result.log_loss, ".4f")),
        (say("Brier score"), figure(result.brier, ".4f")),
        (say("Accuracy"), figure(result.accuracy, ".1%")),
        (say("Balanced accuracy"), figure(result.balanced_accuracy, ".1%")),
        (say("Macro F1"), figure(result.f1, ".3f")),
    ]
    return _facts(say("All classes (95% interval)"), items)


def _by_class(result: "Assessment") -> Grid:
    assert result.by_class is not None
    header = [say("Class"), say("Rows"), say("AUC"), say("Sensitivity"), say("Precision"), "F1"]
    specs = ["", ".3f", ".1%", ".1%", ".3f"]
    rows = [[name, *map(figure, row, specs)] for name, *row in result.by_class.iter_rows()]
    return Grid(say("Each class against the rest"), header, rows)
