"""The logistic regressions that take part in a comparison, and their penalties."""

from typing import Any

from karar.encoding.terms import RandomIntercept, spline
from karar.learners.traits import MAX_UNPENALISED_PARAMETERS, Task

RIDGE, SPLINES, LASSO = "ridge", "ridge-splines", "lasso"
PENALTIES = {RIDGE: "l2", SPLINES: "l2", LASSO: "l1"}

MAX_TUNED_PARAMETERS = 400
MAX_TUNED_ROWS, AMPLE_ROWS_PER_PARAMETER = 20_000, 100
MAX_LASSO_CELLS = 5 * 10**7  # rows × coefficients
# A table is wide with so many terms, and no more rows than this for each.
WIDE_TERMS, WIDE_ROWS_PER_TERM = 50, 10


def default_regressions(task: Task) -> dict[str, bool]:
    if not task.features:  # there is only text
        return {RIDGE: True}
    width, scores, cases = task.width, task.scores, task.training.statistics.total_weight
    blueprint, is_wide = (
        task.training.blueprint,
        width >= max(WIDE_TERMS, cases / WIDE_ROWS_PER_TERM),
    )
    # With more terms than rows, maximum likelihood has no answer.
    fixed = task.fixed_width
    quick = {"logistic": fixed * scores <= MAX_UNPENALISED_PARAMETERS} if fixed < cases else {}
    # The additive model is the penalised candidate for an ordinary table with numbers.
    if (
        is_wide
        or blueprint.texts
        or task.terms
        or not (blueprint.input_numbers and quick.get("logistic"))
    ):
        quick[RIDGE] = True
    if is_wide:
        quick[LASSO] = task.rows * width * scores <= MAX_LASSO_CELLS
    return quick


def penalised_settings(name: str, task: Task) -> dict[str, Any]:
    numbers = [number.name for number in task.training.blueprint.input_numbers]
    # The penalty itself draws the levels together.
    asked = [term for term in task.terms if not isinstance(term, RandomIntercept)]
    terms = [spline(*numbers), *asked] if name == SPLINES and numbers else asked
    settings: dict[str, Any] = {"penalty": PENALTIES[name], "terms": terms or None}
    if name != LASSO and not _repays_search(task):
        settings["strength"] = 1 / task.training.statistics.total_weight  # scikit-learn's C = 1
    return settings


def _repays_search(task: Task) -> bool:
    """Searching for a ridge's strength takes ten times its fit, and gains little on many rows."""
    if task.training.blueprint.texts:  # words outnumber the rows
        return True
    parameters = task.scores * task.width
    is_long = task.rows > max(MAX_TUNED_ROWS, AMPLE_ROWS_PER_PARAMETER * parameters)
    return not is_long and (task.scores == 1 or parameters <= MAX_TUNED_PARAMETERS)
