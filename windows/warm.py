"""Compile every kernel by using it, and fail if one was missed."""

import importlib
import tempfile
import warnings
from pathlib import Path

import numpy as np
import polars as pl

import karar
from karar.numerics.cache import KernelCache

ROWS = 3000


def use_everything():
    rng = np.random.default_rng(0)
    a, b, c = rng.normal(size=(3, ROWS))
    latent = a + a * b + rng.logistic(size=ROWS)
    complete = pl.DataFrame({"a": a, "b": b, "c": c.astype(np.float32)})
    mixed = complete.with_columns(
        b=pl.when(pl.col("c") < 1.5).then("b"), level=rng.choice(["p", "q", "r"], ROWS)
    )
    two, three = np.where(latent > 0, "bad", "good"), np.digitize(latent, [-1, 1])
    for table in (complete, mixed):
        for model in (
            karar.Logistic(),
            karar.Logistic(penalty="l1"),
            karar.Logistic(penalty="firth"),
            karar.Logistic([karar.rbf("a", "c")]),
            karar.Logistic(missing="impute", imputations=2),
            karar.Additive(pairs=1),
            karar.Scorecard(),
            karar.NaiveBayes(),
            karar.LDA(),
            karar.QDA(),
            karar.KNN(),
            karar.KNN(metric="gower"),
        ):
            model.fit(table, two).decide(table, reasons=2 * model.has_ledger)
        for model in (karar.Logistic(), karar.Ordinal(), karar.Additive()):
            model.fit(table, three).predict(table)
        for covariance in ("full", "diagonal"):
            karar.Mixture(2, covariance=covariance, n_init=1).fit(table).predict(table)
        karar.NaiveBayes().fit(table, np.where(c > 0, two.astype(object), None)).predict(table)
    karar.evaluate(karar.Logistic().fit(mixed, two), mixed, two)
    texts = pl.DataFrame({"text": two})
    karar.NaiveBayes([karar.text("text")]).fit(texts, two).predict(texts)
    with tempfile.TemporaryDirectory() as folder:
        karar.write_report(karar.Logistic().fit(mixed, two), Path(folder, "r.docx"), mixed, two)


def kernels():
    found, home = {}, Path(karar.__file__).parent
    for file in (f for f in home.rglob("*.py") if b"\n@kernel" in f.read_bytes()):
        name = ".".join(file.relative_to(home.parent).with_suffix("").parts)
        for value in vars(importlib.import_module(name)).values():
            if type(value).__module__.startswith("numba") and isinstance(
                getattr(value, "_cache", None), KernelCache
            ):
                found[f"{value.py_func.__module__}.{value.py_func.__name__}"] = value
    return found


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    use_everything()
    if missed := [name for name, kernel in kernels().items() if not kernel.signatures]:
        raise SystemExit(f"Nothing here uses these kernels: {missed}")
    print(f"Kernels: {sum(len(kernel.signatures) for kernel in kernels().values())}")
