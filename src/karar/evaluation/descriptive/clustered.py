"""Tests of groups whose rows repeat subjects. Each subject is one draw, as in a cluster sample."""

import numpy as np
from scipy import sparse

from karar.evaluation.descriptive.samples import Sample
from karar.models.contrast import Contrast, chi_squared_tail
from karar.numerics.arrays import Floats

MAX_CELLS = 20_000_000  # subjects × cells of the table; past it, some subjects stand for all


def _by_subject(sample: Sample, cells: Floats, size: int, values: Floats) -> sparse.csr_array:
    assert sample.subjects is not None
    subjects = np.unique(sample.subjects, return_inverse=True)[1]
    return sparse.csr_array((values, (subjects, cells)), (subjects.max() + 1, size))


def jackknife_of_means(residuals: Floats, weights: Floats) -> Floats:
    """Their covariance, from each draw's summed residuals and weights (draws × means).

    A heavy draw pulls a mean to itself, which hides its residual from a linearised variance.
    """
    moves = residuals / (weights.sum(axis=0) - weights)
    return moves.T @ moves * (len(moves) - 1) / len(moves)


def clustered_means(sample: Sample) -> float:
    """Wald's F for equal means, with the covariance of the delete-one-subject jackknife."""
    groups = np.unique(sample.groups, return_inverse=True)[1]
    means = np.array([group.mean for group in sample.by_group])
    residuals = sample.weights * (sample.values - means[groups])
    sums, weights = (
        _by_subject(sample, groups, len(means), values).toarray()
        for values in (residuals, sample.weights)
    )
    if (
        weights > (1 - 1e-9) * weights.sum(axis=0)
    ).any():  # A group of one subject has no variance.
        return np.nan
    covariance, count = jackknife_of_means(sums, weights), len(sums)
    # A small group's variance rests on few subjects, however many the others have.
    df = min(count - 1, len(means) * (int(np.count_nonzero(weights, axis=0).min()) - 1))
    test = Contrast(np.diff(np.eye(len(means)), axis=0), means, covariance, df).joint_test()
    return test.p_value if test else np.nan


def clustered_counts(sample: Sample, table: Floats, statistic: float) -> float:
    """Rao and Scott's second-order correction of Pearson's χ², from each subject's own table.

    Under independence, a row in cell (i, j) adds (eᵢ − r) ⊗ (eⱼ − c) / √(r ⊗ c) to the residuals,
    where r and c are the margins' shares. The design effects are its eigenvalues over subjects.
    """
    levels, groups = (np.unique(x, return_inverse=True)[1] for x in (sample.values, sample.groups))
    counts = _by_subject(sample, levels * table.shape[1] + groups, table.size, sample.weights)
    subjects, r, c = counts.shape[0], *(table.sum(axis=k) / table.sum() for k in (1, 0))
    step = -(-subjects // max(MAX_CELLS // table.size, 100))
    own = counts[::step].toarray().reshape(-1, *table.shape)
    own = own - r[:, None] * own.sum(axis=1, keepdims=True)
    own = own - c * own.sum(axis=2, keepdims=True)
    own = (own / np.sqrt(np.outer(r, c))).reshape(len(own), -1)
    gram = own @ own.T if len(own) < own.shape[1] else own.T @ own
    if subjects < 2 or not gram.trace() > 0:
        return np.nan
    df = gram.trace() ** 2 / np.square(gram).sum()
    trace = gram.trace() / table.sum() * subjects / len(own)
    return chi_squared_tail(statistic / trace * df, df)
