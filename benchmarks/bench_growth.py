"""Time and memory at ten times the usual size, as multiples of those at the usual size."""

import numpy as np
import polars as pl
from harness import Result, benchmark, described, timed
from workloads import dense, mixed

import karar


def with_levels(levels):
    random = np.random.default_rng(0)
    codes = random.integers(levels, size=500_000)
    names = [f"level{k}" for k in range(levels)]
    events = random.random(len(codes)) < random.uniform(0.2, 0.8, levels)[codes]
    return pl.DataFrame({"c": pl.Series(names, dtype=pl.Enum(names)).gather(codes)}), events


# What grows: the model, the table at a given multiple, and the most that the work should grow.
CASES = {
    "rows of `mixed`, from 500,000; Logistic": (karar.Logistic, lambda k: mixed(500_000 * k), 10),
    "rows of `mixed`, from 500,000; LDA": (karar.LDA, lambda k: mixed(500_000 * k), 10),
    "rows of `mixed`, from 500,000; Scorecard": (karar.Scorecard, lambda k: mixed(500_000 * k), 10),
    "levels, from 100; Logistic": (karar.Logistic, lambda k: with_levels(100 * k), 10),
    "levels, from 1,000; NaiveBayes": (karar.NaiveBayes, lambda k: with_levels(1_000 * k), 10),
    "classes, from 10; LDA": (karar.LDA, lambda k: dense(200_000, 50, 10 * k), 10),
    "columns, from 50; NaiveBayes": (karar.NaiveBayes, lambda k: dense(200_000, 50 * k), 10),
    # Standard errors need the products of all pairs of terms.
    "columns, from 50; Logistic": (karar.Logistic, lambda k: dense(200_000, 50 * k), 100),
}
ALLOWANCE = 1.5  # for caches, which the larger table outgrows


@benchmark
def growth():
    for name, (kind, table, growth) in CASES.items():
        timings = []
        for multiple in (1, 10):
            X, y = table(multiple)
            timings.append(timed(f"{multiple}×", lambda X=X, y=y, kind=kind: kind().fit(X, y), 3))
        ratio, detail = timings[1].seconds / timings[0].seconds, described(*timings)
        yield Result(
            f"Time for ten times the {name}", ratio, ALLOWANCE * growth, at_most=True, detail=detail
        )
