"""Each arm's risk by standardisation: the mean predicted risk, had every case been in that arm."""

from functools import partial
from typing import Any

import numpy as np
from scipy.special import expit, logit

from karar.encoding.block import Block
from karar.models import rubin
from karar.models.contrast import Contrast, Imputed
from karar.models.logistic.fit import Fit
from karar.models.logistic.pooled import PooledFit
from karar.models.logistic.tables.diagnostics import effects_df, needed_covariance, proba_totals
from karar.numerics.arrays import Floats

Subgroup = tuple[int, int]  # a category's position, and one of its codes


def arm_rows(fit: Fit, arm: int, subgroup: Subgroup | None) -> list[dict[str, Any]]:
    """A row for each level of the category at `arm`. Each is compared with the first.

    The delta method gives intervals for the logit of a risk, the log of a ratio, and a difference.
    """
    fits = fit.fits if isinstance(fit, PooledFit) else [fit]
    estimates, covariances = zip(*(_estimates(one, arm, subgroup) for one in fits), strict=True)
    mean, covariance, imputed, df = estimates[0], covariances[0], None, effects_df(fit)
    if len(fits) > 1:
        mean, covariance, added = rubin.pooled(np.array(estimates), covariances)
        imputed = Imputed(len(fits), added)
    p_values, low, high = Contrast(np.eye(len(mean)), mean, covariance, df, imputed).wald()
    logits, logs, differences = np.array([mean, low, high]).reshape(3, 3, -1).transpose(1, 2, 0)
    training = fit.observed
    counting = (training.weight_kind == "sampling", training.classes.event or 0)
    counts = training.rows.total(partial(_counts, *counting, arm, subgroup, len(logits)))
    rows = []
    for k, (cases, events) in enumerate(counts.T.tolist()):
        row: dict[str, Any] = {"rows": round(cases), "events": round(events)}
        row |= _with_ends("risk", expit(logits[k])) if cases else {}
        # With no event in either arm, a ratio would be the penalty's alone.
        if k and cases and counts[0, 0] and events + counts[1, 0]:
            row |= _with_ends("risk_ratio", np.exp(logs[k]))
            row |= _with_ends("risk_difference", np.clip(differences[k], -1, 1))
            row |= _needed_to_treat(*differences[k]) | {"p_value": p_values[2 * len(logits) + k]}
        rows.append(row)
    return rows


def _estimates(fit: Fit, arm: int, subgroup: Subgroup | None) -> tuple[Floats, Floats]:
    """All the logits, then the log ratios, then the differences; and their covariance."""
    problem = fit.problem
    likelihood = problem.likelihood.on(problem.design.slots)  # The user's own cells are changed.
    basis = likelihood.spread(problem.design.contrasts @ problem.coordinates.to_terms)
    blueprint, event = problem.design.blueprint, problem.training.classes.event
    totals = partial(proba_totals, likelihood, basis @ fit.estimate.final.theta, blueprint)
    rows = problem.training.rows.changed(partial(_among, subgroup))
    levels = range(len(blueprint.input_categories[arm].levels))
    sums = np.array([rows.total(partial(totals, ("codes", arm, code))) for code in levels])
    means = sums[:, event] / sums[:, :, 0].sum(axis=1, keepdims=True)
    risks, slopes = means[:, 0], means[:, 1:] @ basis
    of_logs = slopes / risks[:, None]
    gradients = np.vstack(
        [of_logs / (1 - risks[:, None]), of_logs - of_logs[0], slopes - slopes[0]]
    )
    estimates = np.concatenate([logit(risks), np.log(risks / risks[0]), risks - risks[0]])
    return estimates, gradients @ needed_covariance(fit, "risks") @ gradients.T


def _among(subgroup: Subgroup | None, block: Block) -> Block:
    return block if subgroup is None else block[block.codes[:, subgroup[0]] == subgroup[1]]


def _counts(
    is_sampled: bool, event: int, arm: int, subgroup: Subgroup | None, levels: int, block: Block
) -> Floats:
    """Each arm's cases, and its events."""
    block = _among(subgroup, block)
    weights = np.ones(len(block)) if is_sampled else block.weights
    sums = (
        np.bincount(block.codes[:, arm], weights * x, levels) for x in (1, block.labels == event)
    )
    return np.array([each[:levels] for each in sums])


def _with_ends(name: str, figures: Floats) -> dict[str, float]:
    return dict(zip((name, f"{name}_low", f"{name}_high"), figures.tolist(), strict=True))


def _needed_to_treat(difference: float, low: float, high: float) -> dict[str, float]:
    """Where the difference may be 0, its inverse may be anything, and has no interval."""
    ends = sorted([1 / abs(low), 1 / abs(high)]) if low * high > 0 else [np.nan, np.nan]
    return _with_ends("nnt", np.array([1 / abs(difference) if difference else np.inf, *ends]))
