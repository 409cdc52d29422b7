"""Backward selection of whole columns, by the test that the table of odds ratios prints."""

from collections.abc import Collection

from karar.messages.progress import tracked
from karar.models.logistic.fit import Fit
from karar.models.logistic.kept_effects import column_test


def removed_columns(fit: Fit, p_remove: float, forced: Collection[str]) -> dict[str, float]:
    """In their order, each with its p-value as it left. Every step is on the same rows.

    A column leaves with all its terms, interactions included. The last column stays.
    """
    blueprint, removed = fit.problem.training.blueprint, {}
    kept = [c.name for c in blueprint.inputs if c.name not in blueprint.random_intercepts]
    for _ in tracked(range(len(kept) - 1), len(kept) - 1):
        tests = {name: column_test(fit, name) for name in kept if name not in forced}
        p_values = {name: test.p_value if test else 1.0 for name, test in tests.items()}
        if not p_values or p_values[worst := max(p_values, key=p_values.__getitem__)] <= p_remove:
            break
        removed[worst] = p_values[worst]
        kept.remove(worst)
        fit = fit.among(kept)
    return removed
