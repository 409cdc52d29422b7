"""Count each model's passes, and the bytes that a cluster would send: python benchmarks/traffic.py

Each step and each sum is measured as a pickle, which is how it travels.
"""

import operator
import pickle
import warnings
from collections import Counter

import numpy as np
import polars as pl
from workloads import clusters, mixed

import karar
from karar.passes.memory import table_in_memory
from karar.passes.source import Source, Table

ROWS = 500_000


class Counted(Source):
    def __init__(self, source, counts):
        self.source, self.counts, self.table_rows = source, counts, source.table_rows

    def total(self, step, merge=operator.add):
        result = self.source.total(step, merge)
        self.counts.update(passes=1, sent=len(pickle.dumps(step)))
        self.counts.update(returned=len(pickle.dumps(result)))
        return result

    def map(self, change):
        self.counts.update(encodings=1, sent=len(pickle.dumps(change)))
        return Counted(self.source.map(change), self.counts)

    def sample(self, rows, seed=0):
        block = self.source.sample(rows, seed)
        self.counts.update(sampled=len(pickle.dumps(block)))
        return block


def cases():
    table, y = mixed(ROWS)
    two, three = (table.with_columns(y=y + extra) for extra in (0, np.arange(ROWS) % 2))
    yield "Logistic, with standard errors", karar.Logistic(), two, "y"
    yield "Multinomial, 3 classes", karar.Logistic(), three, "y"
    yield "Ordinal, 3 classes", karar.Ordinal(), three, "y"
    yield "Naive Bayes", karar.NaiveBayes(), two, "y"
    yield "LDA", karar.LDA(), two, "y"
    yield "QDA", karar.QDA(), two, "y"
    yield "Scorecard", karar.Scorecard(), two, "y"
    yield "Mixture of 8", karar.Mixture(8), pl.DataFrame(clusters(ROWS)[0]), None


def main():
    warnings.simplefilter("ignore", karar.Note)
    for name, model, frame, target in cases():
        table, counts = table_in_memory(frame), Counter()
        model.fit(Table(Counted(table.parts, counts), table.schema), target)
        sizes = " | ".join(f"{counts[key] / 1e6:.2g} MB" for key in ("returned", "sampled"))
        sent = f"{counts['sent'] / 1e3:.0f} kB"
        print(f"| {name} | {counts['passes']} | {counts['encodings']} | {sent} | {sizes} |")


if __name__ == "__main__":
    main()
