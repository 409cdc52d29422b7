"""The opening of a report: which model, how good, its cut-off, its drivers, and cautions."""

import numpy as np
import polars as pl

from karar.evaluation.comparison.result import Comparison
from karar.evaluation.metrics.assessment import Assessment, risk_apart_statement
from karar.evaluation.metrics.group_tables import group_name
from karar.evaluation.monitoring.period_tables import period_failures
from karar.evaluation.resampling.procedures import BASE_RATE
from karar.evaluation.validation.result import Validation
from karar.messages import say, say_count
from karar.messages.document import Facts
from karar.messages.figures import share_text, with_interval
from karar.messages.wording import number
from karar.report import card_opening
from karar.report.case import Case
from karar.report.content import Finding

DRIVERS, FEW_CASES = 3, 30
SOUND_SLOPES = (0.7, 1.4)

MAX_GRAVE = 4


def of(case: Case) -> Finding:
    """Where a model was also tested on other rows, those figures are the ones that count."""
    judged = case.test or case
    monitoring = judged.evaluation and judged.evaluation.monitoring
    failed = [*period_failures(monitoring)] if monitoring else []
    if case.is_card:
        failed = [*card_opening.failed_tests(judged), *failed]
    figures = card_opening.key_figures(judged) if case.is_card else _figures(judged)
    sentences, cautions = _sentences(case, bool(failed)), _cautions(case)
    return Finding(sentences, figures, cautions, judged.own_rows, failed, case.is_card)


def headline(case: Case) -> str:
    if case.target is None:
        return (
            say("Clusters in the evaluation data") if case.evaluation else say("Cluster analysis")
        )
    if case.target.name is None:
        return say("Prediction model")
    if case.evaluation and (monitoring := case.evaluation.monitoring):
        periods = [*map(group_name, monitoring.periods["period"].drop_nulls())]
        span = " – ".join(dict.fromkeys([*periods[:1], *periods[-1:]]))
        target = case.label(case.target.name)
        return say("Monitoring of the model for {target}: {span}", target=target, span=span)
    if case.is_card:
        return say("Scorecard for {target}", target=case.label(case.target.name))
    return say("Prediction model for {target}", target=case.label(case.target.name))


def model_name(case: Case) -> str:
    if case.is_card:
        return say("Card {identity}", identity=case.model.identity_)
    return case.model.title() if case.is_native else type(case.model).__name__


def _sentences(case: Case, has_failed: bool) -> list[str]:
    judged = case.test or case
    found = judged.assessment
    tested = []
    if case.test and found:
        tested = [say("The model was then tested on {rows} other cases.", rows=found.rows)]
        if judged.evaluation and judged.evaluation.shared_rows != 0:  # some are shared, or may be
            tested = [say("The model was then tested on {rows} cases.", rows=found.rows)]
        auc = with_interval(found.auc, *found.auc_ci, ".2f")
        is_brief = case.assessment and case.event is not None and auc  # the AUC has been explained
        tested += [say("There the AUC is {auc}.", auc=auc)] if is_brief else _quality(judged)
        tested += _drift(judged, has_failed)
    paragraphs = [
        case.cohort.statement() if case.cohort else [],
        [] if found is None else risk_apart_statement(found),
        [*_which_model(case), *_event(case), *_drift(case, has_failed)],
        [*_quality(case), *_corrected(case), *_drivers(case)],
        tested,
        _against(judged),
        [*_cut_off(judged), *([] if found is None else _cost(found))],
    ]
    return [" ".join(paragraph) for paragraph in paragraphs if paragraph]


def _against(case: Case) -> list[str]:
    against = case.evaluation.against if case.evaluation else None
    return [against.verdict()] if against and not np.isnan(against.p_value) else []


def _which_model(case: Case) -> list[str]:
    if case.comparison:
        return _winner(case.comparison)
    rows = case.model.fitted.rows
    if case.evaluation:
        return [
            say_count(
                "The model, developed on {rows} cases, was applied to {count} case.",
                "The model, developed on {rows} cases, was applied to {count} cases.",
                case.evaluation.rows,
                rows=rows,
            )
        ]
    if case.target:
        return [say("The model was developed on {rows} cases.", rows=rows)]
    shares = case.model.weights_.tolist()
    if len(shares) == 1:
        return [say("The {rows} cases form a single cluster.", rows=rows)]
    return [
        say(
            "The {rows} cases fall into {clusters} clusters, which hold {shares:.0%} of them.",
            clusters=len(shares),
            shares=shares,
            rows=rows,
        )
    ]


def _winner(result: Comparison) -> list[str]:
    fields = {"model": result.best_name, "rows": result.rows}
    # The base rate is a yardstick and never wins. A note says if it should have.
    rivals = result.table.filter(pl.col("failure").is_null(), pl.col("model") != BASE_RATE)
    fields["models"] = len(rivals)
    if len(rivals) == 1:
        return [say("The {model} model was cross-validated on {rows} cases.", **fields)]
    if result.policy.cost is None:
        best = say(
            "Of {models} models compared on {rows} cases, {model} had the lowest log loss.",
            **fields,
        )
    else:
        best = say(
            "Of {models} models compared on {rows} cases, {model} had the lowest expected cost.",
            **fields,
        )
    level = rivals.filter(pl.col("differs").not_())["model"].to_list()
    if not level:
        return [best, say("Its lead over each of the others is statistically significant.")]
    return [best, say("Its lead over {models} is not statistically significant.", models=level)]


def _event(case: Case) -> list[str]:
    if case.event is None or case.target is None:
        return []
    name = case.target.name
    event = f"{case.label(name)} = {case.event}" if name else case.event
    share = case.assessment and case.assessment.prevalence
    if not share:
        return [say("The event is {event}.", event=event)]
    return [
        say("The event is {event}, with a rate of {share}.", event=event, share=share_text(share))
    ]


def _quality(case: Case) -> list[str]:
    if (found := case.assessment) is None:
        return []
    if case.comparison:
        where = say("In cross-validation")
    else:
        where = say("In the training data") if case.own_rows else say("In the evaluation data")
    if case.event is None or np.isnan(found.auc):
        assert found.confusion is not None
        totals = found.confusion.sum(axis=1)
        return [
            say(
                "{where}, the accuracy is {accuracy}, against {guess} for always predicting the "
                "commonest class.",
                where=where,
                accuracy=_roughly(found.accuracy or 0),
                guess=_roughly(totals.max() / totals.sum()),
            )
        ]
    return [
        say(
            "{where}, the AUC is {auc}: a case with the event gets a higher risk than one without "
            "it {share} of the time.",
            where=where,
            auc=with_interval(found.auc, *found.auc_ci, ".2f"),
            share=_roughly(found.auc),
        )
    ]


def _corrected(case: Case) -> list[str]:
    validations = (extra for extra in case.extras if isinstance(extra, Validation))
    return [
        say(
            "Corrected for optimism by {count} bootstrap resamples, the AUC is {auc}.",
            count=validation.bootstrap,
            auc=with_interval(auc["corrected"], auc["low"], auc["high"], ".2f"),
        )
        for validation in validations
        for auc in validation.table.filter(figure="auc").to_dicts()
    ]


def _cut_off(case: Case) -> list[str]:
    if case.event is None:
        return []
    rule = say(
        "A case is flagged when its predicted risk is at least {threshold}.",
        threshold=share_text(case.threshold),
    )
    if (points := getattr(case.model, "min_points_", None)) is not None:
        rule = say(
            "A case is approved from {points:d} points, and flagged below that, where its "
            "predicted risk is at least {threshold}.",
            points=points,
            threshold=share_text(case.threshold),
        )
    found = case.assessment
    if found is None or np.isnan(found.auc):
        return [rule]
    effect = say(
        "That flags {caught} of the cases with the event, and {alarms} of those without it.",
        caught=_roughly(found.rates["sensitivity"].value),
        alarms=_roughly(1 - found.rates["specificity"].value),
    )
    return [rule, effect]


def _cost(found: Assessment) -> list[str]:
    if found.costs is None:
        return []
    return [
        say(
            "If a missed event costs {ratio} and a false alarm 1, the mean cost per case is "
            "{cost:,.3f}, against {plain:,.3f} at best without a model.",
            ratio=found.costs.ratio,
            cost=found.costs.expected,
            plain=min(found.costs.accept_all, found.costs.reject_all),
        )
    ]


def _drivers(case: Case) -> list[str]:
    if case.ranking is None:
        return []
    columns = [*map(case.label, case.ranking["column"][:DRIVERS])]
    if case.target is None:
        return [say("A case's cluster depends most on {columns}.", columns=columns)]
    return [say("The predictions depend most on {columns}.", columns=columns)]


def _drift(case: Case, has_failed: bool) -> list[str]:
    """Beside a failed test, "stable" would read as an all-clear."""
    if (
        case.evaluation is None
        or case.own_rows
        or (has_failed and case.evaluation.score_drift == "stable")
    ):
        return []
    verdicts = {
        "stable": say("The distribution of scores is stable since development."),
        "unclear": say("There are too few cases to tell whether the scores have shifted."),
        "moderate": say("The distribution of scores has shifted moderately since development."),
        "major": say("The distribution of scores has shifted markedly since development."),
    }
    return [verdicts[case.evaluation.score_drift]]


def _cautions(case: Case) -> list[str]:
    grave = [str(message) for message in case.notes if message.is_grave][:MAX_GRAVE]
    case = case.test or case
    found = [*_about_basis(case), *grave]
    if case.assessment:
        found += _about_figures(case, case.assessment)
    if case.evaluation and not case.is_card:
        drift = case.evaluation.drift
        drifted = drift.filter(drift["drift"].is_in(["moderate", "major"]))["column"]
        if moved := [*map(case.label, drifted)]:
            found.append(say("These cases differ from the training data in {names}.", names=moved))
    return found


def _about_basis(case: Case) -> list[str]:
    if case.target is None:
        return [say("Clusters describe the data. They do not prove that natural groups exist.")]
    if case.comparison:
        picked = say("The model was chosen on these cases, so expect a little less on new ones.")
        return [picked] if len(case.comparison.out_of_fold.proba) > 2 else []
    if case.assessment:
        apparent = say(
            "Apparent performance is optimistic, since it is measured on the cases that the model "
            "was developed on."
        )
        return [apparent] if case.own_rows else []
    if case.evaluation:
        return [say("These cases have no known outcomes, so performance cannot be measured.")]
    untested = say("This report does not measure performance. For that, use `karar compare`.")
    if case.keeps_rows:
        return [say("Each training case would be its own nearest neighbour."), untested]
    return [untested]


def _about_figures(case: Case, found: Assessment) -> list[str]:
    cases, remarks = found.cases.round(), []
    if 0 < cases.min() < FEW_CASES:
        few = {"label": found.target.names[cases.argmin()], "rows": cases.min()}
        remarks.append(say("The figures for the class {label} rest on few cases: {rows}.", **few))
    slope = found.calibration_slope
    if not case.own_rows and slope is not None and slope < SOUND_SLOPES[0]:
        remarks.append(
            say("The predicted risks are too extreme (calibration slope {slope:.2f}).", slope=slope)
        )
    if not case.own_rows and slope is not None and slope > SOUND_SLOPES[1]:
        remarks.append(
            say(
                "The predicted risks are too moderate (calibration slope {slope:.2f}).", slope=slope
            )
        )
    return remarks


def _figures(case: Case) -> Facts:
    found = case.assessment
    if found is None or np.isnan(found.auc):
        return Facts("", [])
    auc = with_interval(found.auc, *found.auc_ci)
    if case.event is None:
        items = [
            (say("Macro AUC"), auc),
            (say("Accuracy"), number(found.accuracy or 0, ".1%")),
            (say("Balanced accuracy"), number(found.balanced_accuracy or 0, ".1%")),
        ]
    else:
        items = [
            (say("AUC"), auc),
            (say("Cut-off"), share_text(case.threshold)),
            (say("Sensitivity"), with_interval(*found.rates["sensitivity"], ".1%")),
            (say("Specificity"), with_interval(*found.rates["specificity"], ".1%")),
        ]
    return Facts(say("{basis} (95% intervals)", basis=case.basis), items)


def _roughly(share: float) -> str:
    """In whole percents, unless that would turn "nearly all" into "all"."""
    return share_text(share) if 0 < min(share, 1 - share) < 0.01 else number(share, ".0%")
