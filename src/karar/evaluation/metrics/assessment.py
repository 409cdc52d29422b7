"""An assessment's figures, laid out for a memo."""

from karar.encoding.target import Target
from karar.evaluation.metrics.decision_tables import decision_sections
from karar.evaluation.metrics.decision_words import is_lending
from karar.evaluation.metrics.figures import Figures
from karar.messages import say
from karar.messages.document import Document, Facts, Grid, Prose, Section, Summarised, notes_section
from karar.messages.figures import chi_squared, figure, share_text, with_interval
from karar.messages.wording import number

# A wider confusion matrix is unreadable as text; the figures by class stand in for it.
MAX_CONFUSION_CLASSES = 20


class Assessment(Figures, Summarised):
    def summary(self, cut_offs: bool = False, net_benefit: bool = False) -> Document:
        """It adds the cut-off table or the decision curve, if asked."""
        facts = Facts("", target_facts(self.target, self.rows, self.target_label))
        sections = [
            facts,
            *assessment_sections(self),
            *decision_sections(self, cut_offs, net_benefit),
        ]
        sections += notes_section(self.notes)
        return Document(say("Assessment"), sections)


def target_facts(target: Target | None, rows: int, label: str | None) -> list[tuple[str, str]]:
    facts = [(say("Target"), label or target.name)] if target and target.name else []
    if target and target.event is not None:
        facts.append((say("Event"), target.event_statement()))
    return [*facts, (say("Rows"), number(rows))]


def assessment_sections(result: Figures) -> list[Section]:
    """Gini, KS and lift are a lender's figures. Anyone else finds them in `results`."""
    warnings = risk_apart_statement(result)
    opening: list[Section] = [Prose("", warnings)] if warnings else []
    if result.by_class is not None:
        return [*opening, _macro_figures(result), _by_class(result), *_confusion(result)]
    lends = for_a_lender(result)
    sections = [_ranking(result, lends), _probabilities(result), _decisions(result), _costs(result)]
    return [
        *opening,
        *(s for s in sections if s.items),
        *_confusion(result),
        *([_gains(result)] if lends else []),
    ]


def for_a_lender(result: Figures) -> bool:
    return is_lending(
        result.target, result.cut_offs is not None and "points" in result.cut_offs.columns
    )


def risk_apart_statement(result: Figures) -> list[str]:
    if (apart := result.risk_apart) is None:
        return []
    fields = {
        "label": apart.label,
        "predicted": share_text(apart.predicted),
        "observed": share_text(apart.observed),
    }
    too_high = say(
        "The predicted risk of {label!r} is too high: {predicted} on average, where {observed} "
        "was observed.",
        **fields,
    )
    too_low = say(
        "The predicted risk of {label!r} is too low: {predicted} on average, where {observed} "
        "was observed.",
        **fields,
    )
    return [too_high if apart.predicted > apart.observed else too_low]


def _facts(title: str, items: list[tuple[str, str]]) -> Facts:
    return Facts(title, [(label, value) for label, value in items if value])


def _ranking(result: Figures, lends: bool) -> Facts:
    items = [
        (say("AUC"), with_interval(result.auc, *result.auc_ci)),
        (say("Gini"), figure(result.gini, ".3f") * lends),
        (say("KS"), figure(result.ks, ".3f") * lends),
        (say("Average precision"), figure(result.average_precision, ".3f")),
    ]
    return _facts(say("Ranking (95% interval)"), items)


def _probabilities(result: Figures) -> Facts:
    if result.predicted is None:
        return Facts("", [])
    assert result.observed is not None

    def estimate(name: str, spec: str = ".3f") -> str:
        low, high = getattr(result, f"{name}_ci")
        return with_interval(getattr(result, name), low, high, spec)

    items = [
        (say("Mean predicted risk"), share_text(result.predicted)),
        (say("Observed risk"), share_text(result.observed)),
        (say("Observed / expected (ideal 1)"), estimate("observed_expected", ".2f")),
        (say("Calibration in the large (ideal 0)"), estimate("calibration_in_the_large")),
        (say("Calibration slope (ideal 1)"), estimate("calibration_slope")),
        (say("Mean calibration error (ICI)"), figure(result.calibration_error, ".4f")),
        (say("Log loss"), figure(result.log_loss, ".4f")),
        (say("Brier score"), figure(result.brier, ".4f")),
    ]
    if test := result.hosmer_lemeshow:
        outcome = chi_squared(test.statistic, test.df, test.p_value)
        items.append((say("Hosmer-Lemeshow"), outcome))
    elif result.calibration_curve is not None and len(result.calibration_curve) > 2:
        items.append((say("Hosmer-Lemeshow"), say("no test: some tenths expect too few cases")))
    return _facts(say("Probabilities (95% interval)"), items)


def _decisions(result: Figures) -> Facts:
    labels = {
        "sensitivity": say("Sensitivity"),
        "specificity": say("Specificity"),
        "ppv": say("Positive predictive value"),
        "npv": say("Negative predictive value"),
    }
    items = [(say("Threshold"), figure(result.threshold))]
    if result.min_points is not None:
        items = [(say("Cut-off in points"), figure(result.min_points, "d"))]
    items += [(labels[name], with_interval(*rate, ".1%")) for name, rate in result.rates.items()]
    items.append((say("Accuracy"), figure(result.accuracy, ".1%")))
    return _facts(say("Decisions (95% intervals)"), items)


def _costs(result: Figures) -> Facts:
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


def _confusion(result: Figures) -> list[Section]:
    names = result.target.names
    if result.confusion is None or len(names) > MAX_CONFUSION_CLASSES:
        return []
    order = result.target.order or range(len(names))
    rows = [[names[i], *(number(result.confusion[i, j]) for j in order)] for i in order]
    header = [say("True \\ predicted"), *(names[j] for j in order)]
    return [Grid(say("Confusion matrix"), header, rows)]


def _gains(result: Figures) -> Grid:
    assert result.gains is not None
    title, lowest = say("Gains, highest scores first"), say("Lowest score")
    if result.log_loss is not None:  # "score" would be taken for a scorecard's points
        title, lowest = say("Gains, highest probabilities first"), say("Lowest probability")
    header = [say("Decile"), lowest, say("Event rate"), say("Lift"), say("Captured")]
    specs = ["d", ".3g", ".1%", ".2f", ".1%"]
    rows = [list(map(figure, row, specs)) for row in result.gains.iter_rows()]
    return Grid(title, header, rows, left=0)


def _macro_figures(result: Figures) -> Facts:
    items = [
        (say("Macro AUC"), with_interval(result.auc, *result.auc_ci)),
        (say("Log loss"), figure(result.log_loss, ".4f")),
        (say("Brier score"), figure(result.brier, ".4f")),
        (say("Accuracy"), figure(result.accuracy, ".1%")),
        (say("Balanced accuracy"), figure(result.balanced_accuracy, ".1%")),
        (say("Macro F1"), figure(result.f1, ".3f")),
    ]
    return _facts(say("All classes (95% interval)"), items)


def _by_class(result: Figures) -> Grid:
    assert result.by_class is not None
    header = [say("Class"), say("Rows"), say("AUC"), say("Sensitivity"), say("Precision"), "F1"]
    header += [say("Mean predicted risk"), say("Observed risk")]
    specs = ["", ".3f", ".1%", ".1%", ".3f", ".1%", ".1%"]
    rows = [[name, *map(figure, row, specs)] for name, *row in result.by_class.iter_rows()]
    return Grid(say("Each class against the rest"), header, rows)
