"""Tests that a variable is distributed alike in every group.

Counts give the tests of base R on the repeated rows. Sampling weights give those of R's survey
package, for rows that were drawn independently, but for small groups: there those reject
9% to 15% of true nulls.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from karar.evaluation.descriptive.clustered import (
    clustered_counts,
    clustered_means,
    jackknife_of_means,
)
from karar.evaluation.descriptive.fisher import fisher_exact, fisher_simulated
from karar.evaluation.descriptive.rao_scott import rao_scott
from karar.evaluation.descriptive.samples import Sample
from karar.models.contrast import Contrast, chi_squared_tail
from karar.numerics.arrays import Floats

MIN_EXPECTED = 5
MAX_EXACT_RANKS = 49  # cases in each group, as in R
MAX_SHAPIRO = 5_000  # cases, as in R
FEWEST_FOR_DESIGN = 30  # Kish's effective cases in the smallest group


class GroupTest(NamedTuple):
    name: str
    p_value: float


def looks_normal(sample: Sample) -> bool:
    """Whether Shapiro and Wilk's test gives p ≥ 0.05 in every group. Counts repeat their rows."""
    from scipy.stats import shapiro

    def passes(group: Sample) -> bool:
        if not 3 <= group.cases <= MAX_SHAPIRO or not np.ptp(group.values):
            return False
        times = 1 if group.sampled else group.weights.round().astype(int)
        return bool(shapiro(np.repeat(group.values, times)).pvalue >= 0.05)

    return bool(sample.by_group) and all(map(passes, sample.by_group))


def can_be_tested(sample: Sample) -> bool:
    return len(sample.by_group) > 1 and np.ptp(sample.values) > 0


def rank_test(sample: Sample) -> GroupTest:
    """Wilcoxon's rank-sum test, or Kruskal and Wallis's, corrected for ties."""
    (centred, has_ties), n = sample.ranks(), sample.weights.sum()
    ranks = replace(sample, values=centred)
    groups = ranks.by_group
    name = "wilcoxon" if len(groups) == 2 else "kruskal_wallis"
    if sample.subjects is not None:
        return GroupTest("clustered_ranks", clustered_means(ranks))
    if sample.sampled:
        return GroupTest(f"design_{name}", _design_means(ranks))
    if len(groups) > 2:
        statistic = sum(g.cases * g.mean**2 for g in groups) / ranks.variance
        return GroupTest(name, chi_squared_tail(statistic, len(groups) - 1))
    first, second = groups
    if not has_ties and max(first.cases, second.cases) <= MAX_EXACT_RANKS:
        from scipy.stats import mannwhitneyu

        return GroupTest(name, float(mannwhitneyu(first.values, second.values, method="exact")[1]))
    excess = max(abs(first.cases * first.mean) - 0.5, 0)  # the continuity correction
    variance = ranks.variance * first.cases * second.cases / n
    return GroupTest(name, chi_squared_tail(excess**2 / variance, 1))


def mean_test(sample: Sample) -> GroupTest:
    """Welch's test, which lets the variances differ. For two groups it is his t-test."""
    groups, k = sample.by_group, len(sample.by_group)
    if sample.subjects is not None:
        return GroupTest("clustered_means", clustered_means(sample))
    if sample.sampled:
        return GroupTest("design_t" if k == 2 else "design_anova", _design_means(sample))
    name = "welch_t" if k == 2 else "welch_anova"
    n, means, variances = np.array([(g.cases, g.mean, g.variance) for g in groups]).T
    if not (variances > 0).all():
        return GroupTest(name, np.nan)
    shares = n / variances / (n / variances).sum()
    spread = ((1 - shares) ** 2 / (n - 1)).sum() / (k**2 - 1)
    statistic = n / variances @ (means - shares @ means) ** 2 / (1 + 2 * (k - 2) * spread)
    return GroupTest(name, chi_squared_tail(statistic, k - 1, 1 / (3 * spread)))


def count_test(sample: Sample) -> GroupTest:
    """Pearson's χ² without Yates's correction, or Fisher's test where a cell expects few."""
    table = sample.crossed(sample.weights)
    statistic, plain_p_value = _pearson(table)
    if sample.subjects is not None:
        return GroupTest("rao_scott", clustered_counts(sample, table, statistic))
    if sample.sampled:
        squares = sample.crossed(sample.weights**2)
        p_value = rao_scott(table, squares, len(sample.values), statistic)
        if (cases := _effective_cases(sample)).min() < FEWEST_FOR_DESIGN:
            # A small group's design effect is ill estimated, so Kish's is the least that is taken.
            p_value = max(p_value, _pearson(table * cases / table.sum(axis=0))[1])
        return GroupTest("rao_scott", p_value)
    if _expected(table).min() >= MIN_EXPECTED or (table != table.round()).any():
        return GroupTest("chi_squared", plain_p_value)
    counts = table.astype(np.int64)
    if (exact := fisher_exact(counts)) is None:
        return GroupTest("fisher_simulated", fisher_simulated(counts))
    return GroupTest("fisher", exact)


def _expected(table: Floats) -> Floats:
    return np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum()


def _pearson(table: Floats) -> tuple[float, float]:
    expected, df = _expected(table), (table.shape[0] - 1) * (table.shape[1] - 1)
    statistic = float(((table - expected) ** 2 / expected).sum())
    return statistic, chi_squared_tail(statistic, df)


def _effective_cases(sample: Sample) -> Floats:
    return np.array([g.weights.sum() ** 2 / (g.weights**2).sum() for g in sample.by_group])


def _design_means(sample: Sample) -> float:
    """Wald's F for equal weighted means, whose variances come from linearisation."""
    groups, n = sample.by_group, len(sample.values)
    means = np.array([g.mean for g in groups])
    squares = [((g.weights * (g.values - g.mean) / g.weights.sum()) ** 2).sum() for g in groups]
    differences = np.diff(np.eye(len(groups)), axis=0)
    variances, df = np.array(squares) * n / (n - 1), float(n - len(groups))
    if (fewest := _effective_cases(sample).min()) < FEWEST_FOR_DESIGN:
        if min(len(g.values) for g in groups) < 2:
            return np.nan
        variances = np.array(
            [jackknife_of_means(g.weights * (g.values - g.mean), g.weights) for g in groups]
        )
        df = max(fewest - 1, 1.0)
    test = Contrast(differences, means, np.diag(variances), df).joint_test()
    return test.p_value if test else np.nan
