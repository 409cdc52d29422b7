"""Nearest neighbours, fit and predict together, beside faiss, scikit-learn and SciPy."""

import faiss
import numpy as np
import polars as pl
from harness import agree, benchmark, speedup, timed
from scipy.spatial import KDTree
from sklearn.neighbors import KNeighborsClassifier
from workloads import dense, mixed

import karar

K = 10


def split(table, labels, rows):
    return table[:rows], labels[:rows], table[rows:]


def with_karar(X, y, queries):
    return karar.KNN(k=K).fit(X, y).predict_proba(queries)[:, 1]


def standardised(X, queries):
    mean, deviation = X.mean(axis=0), X.std(axis=0)
    return (X - mean) / deviation, (queries - mean) / deviation


def with_scikit(X, queries, y, **options):
    return KNeighborsClassifier(K, n_jobs=-1, **options).fit(X, y).predict_proba(queries)[:, 1]


def with_faiss(X, queries, y):
    index = faiss.IndexFlatL2(X.shape[1])
    index.add(X)
    return y[index.search(queries, K)[1]].mean(axis=1)


def with_scipy(X, queries, y):
    tree = KDTree(X, balanced_tree=False, compact_nodes=False)
    return y[tree.query(queries, K, workers=-1)[1]].mean(axis=1)


def agree_mostly(ours, peer):
    """A float32 search, or one that breaks ties, may pick another k-th row for a few queries."""
    differing = np.mean(np.abs(ours.answer - peer.answer) > 1e-9)
    agree(f"The share of queries that differ from {peer.name}", differing, 0, 1e-3)


def full_searches(X, y, queries):
    """The peers are handed standardised columns, and that work is not counted against them."""
    scaled = standardised(X, queries)
    single = [side.astype(np.float32) for side in scaled]
    ours = timed("karar", lambda: with_karar(X, y, queries))
    peers = [
        timed("faiss", lambda: with_faiss(*single, y)),
        timed("scikit-learn", lambda: with_scikit(*scaled, y, algorithm="brute")),
    ]
    for peer in peers:
        agree_mostly(ours, peer)
    return ours, *peers


@benchmark
def neighbors_dense():
    timings = full_searches(*split(*dense(210_000, 32), 200_000))
    yield speedup("kNN, 200,000 × 32, 10,000 queries", *timings, must=2, aim=4)


@benchmark
def neighbors_many_columns():
    """The worst case: on independent columns, no row can be ruled out early."""
    values = np.random.default_rng(0).normal(size=(32_000, 784))
    timings = full_searches(*split(values, (values[:, 0] > 0).astype(int), 30_000))
    work = "kNN, 30,000 × 784 independent columns, 2,000 queries"
    yield speedup(work, *timings, must=None, aim=None)


@benchmark
def neighbors_gower():
    """Manhattan's distance on range-scaled and halved one-hot columns is Gower's, times 30."""
    table, labels = mixed(52_000)
    X, y, queries = split(table, labels, 50_000)
    numbers = table.select(pl.col(pl.Float64)).to_numpy()
    levels = table.select(pl.col(pl.Enum)).to_dummies().to_numpy()
    coded = np.ascontiguousarray(
        np.hstack([numbers / np.ptp(numbers[:50_000], axis=0), levels / 2])
    )
    ours = timed("karar", lambda: with_karar(X, y, queries))
    peer = timed("scikit-learn", lambda: with_scikit(*np.split(coded, [50_000]), y, p=1))
    agree_mostly(ours, peer)
    yield speedup("Gower kNN, mixed(50,000), 2,000 queries", ours, peer, must=25, aim=70)


@benchmark
def neighbors_few_columns():
    X, y, queries = split(*dense(1_100_000, 4), 1_000_000)
    scaled = standardised(X, queries)
    ours = timed("karar", lambda: with_karar(X, y, queries))
    work = "kNN, 1,000,000 × 4, 100,000 queries, against {}'s k-d tree"
    for name, search, aim in [
        ("scikit-learn", lambda: with_scikit(*scaled, y, algorithm="kd_tree"), 3),
        ("SciPy", lambda: with_scipy(*scaled, y), None),
    ]:
        peer = timed(name, search)
        agree_mostly(ours, peer)
        yield speedup(work.format(name), ours, peer, must=1, aim=aim)
