"""The definition of the search in plain NumPy, with every distance at once."""

import numpy as np


def distances(train, queries, metric, weights=None, scale=True):
    """Each side is (numbers, codes), with NaN for gaps in both."""
    weights = np.ones(len(train[0]), int) if weights is None else weights
    differences = []
    for is_number, side, asked in [(True, train[0], queries[0]), (False, train[1], queries[1])]:
        for column, query in zip(side.T, asked.T, strict=True):
            seen = np.repeat(column, weights)
            seen = seen[~np.isnan(seen)]
            if len(set(seen)) < 2:
                continue
            apart = np.abs(query[:, None] - column)
            if is_number and scale:
                apart /= np.ptp(seen) if metric == "gower" else (seen - seen[0]).std(ddof=1)
            elif not is_number:
                apart = np.where(np.isin(query, seen)[:, None], np.sign(apart), np.nan)
            differences.append(apart)
    power, shape = 2 if metric == "euclidean" else 1, (len(queries[0]), len(train[0]))
    differences = np.reshape(differences, (-1, *shape))
    shared = (~np.isnan(differences)).sum(axis=0)
    mean = np.nansum(differences**power, axis=0) / np.maximum(shared, 1)
    whole = mean if metric == "gower" else (mean * len(differences)) ** (1 / power)
    return np.where(shared > 0, whole, np.inf)


def votes(apart, k, weights, by_distance=False):
    """Queries × training rows: each row's share of the vote."""
    kth = np.sort(np.repeat(apart, weights, axis=1), axis=1)[:, k - 1 : k]
    cast = ((apart <= kth + 1e-9) & (apart < np.inf)) * weights.astype(float)
    if by_distance:
        same = (apart <= 1e-9) & (cast > 0)
        cast *= np.where(same.any(axis=1, keepdims=True), same, 1 / np.maximum(apart, 1e-9))
    return cast / np.maximum(cast.sum(axis=1, keepdims=True), 1e-300)


def proba(shares, labels, weights):
    members = labels[:, None] == np.unique(labels)
    priors = weights @ members / weights.sum()
    return np.where(shares.any(axis=1, keepdims=True), shares @ members, priors)
