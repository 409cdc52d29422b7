"""A pack's first page: the figures that a lender decides by, and each test that failed."""

from collections.abc import Iterator

from karar.evaluation.metrics.assessment import Assessment
from karar.evaluation.monitoring import lights
from karar.messages import say
from karar.messages.document import Facts
from karar.messages.figures import figure, p_statement, with_interval
from karar.messages.wording import number
from karar.report.case import Case


def key_figures(case: Case) -> Facts:
    found, evaluation, items = case.assessment, case.evaluation, []
    if found and found.gini is not None:
        items.append((say("Gini"), with_interval(found.gini, *found.gini_ci)))
    if rows := found or evaluation:
        items.append((say("Approval rate"), figure(rows.approval_rate, ".1%")))
    if found and found.bad_rate is not None and found.bad_rate_ci:
        bad_rate = with_interval(found.bad_rate, *found.bad_rate_ci, ".1%")
        items.append((say("Bad rate of the approved"), bad_rate))
    if case.model.min_points_ is not None:
        items.append((say("Cut-off in points"), number(case.model.min_points_, "d")))
    if evaluation and not case.own_rows:
        items.append((say("PSI of the score"), figure(evaluation.score_psi, ".3f")))
    items = [(name, value) for name, value in items if value]
    return Facts(say("{basis} (95% intervals)", basis=case.basis), items)


def failed_tests(case: Case) -> Iterator[str]:
    """Those that are amber or red."""
    evaluation, card = case.evaluation, case.model.fitted.model
    if evaluation is None or evaluation.card is None or case.own_rows:
        return
    if found := case.assessment:
        yield from _of_the_whole(found, card.training_gini)
    grades = evaluation.card.grades
    for row in grades.to_dicts() if grades is not None else ():
        if lights.warns(lights.of_test(row.get("p_value"))):
            yield say(
                "Grade {grade} understates its risk: {predicted:.2%} predicted, and {observed:.2%} "
                "observed ({p}).",
                p=p_statement(row["p_value"]),
                **{name: row[name] for name in ("grade", "predicted", "observed")},
            )
    if evaluation.score_drift in ("moderate", "major"):
        yield say("The scores have shifted, with a PSI of {psi:.3f}.", psi=evaluation.score_psi)
    drift = evaluation.drift
    for column, psi, verdict in drift["column", "psi", "drift"].rows():
        if verdict in ("moderate", "major"):
            yield say(
                "{column} has shifted, with a PSI of {psi:.3f}.", column=case.label(column), psi=psi
            )


def _of_the_whole(found: Assessment, developed: float | None) -> Iterator[str]:
    if found.gini is not None and lights.warns(
        lights.of_gini(found.gini, found.gini_ci[1], developed)
    ):
        yield say("The Gini has fallen from {old:.3f} to {new:.3f}.", old=developed, new=found.gini)
    low, high = found.observed_expected_ci or (1, 1)
    if low > 1 or high < 1:
        yield say(
            "The mean predicted risk of {predicted:.2%} does not fit the observed {observed:.2%}.",
            predicted=found.predicted,
            observed=found.observed,
        )
