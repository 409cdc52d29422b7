"""The work around a fit: describing, judging, words, workbooks and large files."""

import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd
import polars as pl
from harness import Result, agree, benchmark, described, speedup, timed
from scipy import stats
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.metrics import roc_auc_score
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from workloads import messages, mixed

import karar

KARAR = Path(sys.executable).with_name("karar")


def command(name, *words, repeats=3):
    return timed(name, lambda: subprocess.run(words, check=True, capture_output=True), repeats)


def over(work, ours, peer, must):
    return Result(
        work, ours.seconds / peer.seconds, must, at_most=True, detail=described(ours, peer)
    )


def described_by_hand(frame, y):
    p_values, groups = [], [frame[y == k] for k in (0, 1)]
    for name in frame:
        if frame[name].dtype == float:
            [rows[name].describe() for rows in (frame, *groups)]
            p_values.append(stats.mannwhitneyu(*(rows[name] for rows in groups)).pvalue)
        else:
            counts = frame.groupby([name, y], observed=True).size().unstack(fill_value=0)
            p_values.append(stats.chi2_contingency(counts, correction=False).pvalue)
    return p_values


@benchmark
def describe():
    table, y = mixed()
    frame = table.to_pandas()
    ours = timed("karar", lambda: karar.describe(table.with_columns(y=y), "y"))
    peer = timed("pandas and SciPy", lambda: described_by_hand(frame, pd.Series(y)))
    agree("describe", ours.answer.table["p_value"].drop_nulls(), peer.answer, 1e-8)
    yield speedup("`describe`, mixed() by the target", ours, peer, must=6, aim=10)


@benchmark
def assess():
    table, y = mixed()
    model = karar.Logistic(features=table.columns[:4]).fit(table[:50_000], y[:50_000])
    risks = model.predict_proba(table)[:, 1]
    peer = timed("roc_auc_score", lambda: roc_auc_score(y, risks))
    for name, work in (
        ("assess", lambda: karar.assess(y, risks).auc),
        ("evaluate", lambda: karar.evaluate(model, table, y).assessment.auc),
        ("roc", lambda: karar.roc(pl.DataFrame({"p": risks}), y).table["auc"][0]),
    ):
        ours = timed("karar", work)
        agree(name, ours.answer, peer.answer, 1e-9)
        yield speedup(f"`{name}`, all figures of a million rows", ours, peer, must=1, aim=None)


@benchmark
def words():
    texts, y = messages()
    table, model = pl.DataFrame({"text": texts}), karar.NaiveBayes([karar.text("text")])
    ours = timed("karar", lambda: model.fit(table, y))
    peer = timed(
        "scikit-learn", lambda: make_pipeline(CountVectorizer(), MultinomialNB()).fit(texts, y)
    )
    agree("words", model.predict_proba(table[:999]), peer.answer.predict_proba(texts[:999]), 1e-9)
    yield speedup("Naive Bayes on 110,000 messages", ours, peer, must=3, aim=10)


@benchmark
def workbooks():
    table, y = mixed(100_000)
    table = table.with_columns(pl.col(pl.Enum).cast(pl.String), pl.col(pl.Float64).round(3))
    with tempfile.TemporaryDirectory() as folder:
        book, rows, model = (Path(folder, name) for name in ("in.xlsx", "in.csv", "model.json"))
        table[:50_000].write_excel(book)
        ours = timed("karar", lambda: karar.read(book), repeats=3)
        peer = timed("polars.read_excel", lambda: pl.read_excel(book), repeats=3)
        assert ours.answer.equals(peer.answer)
        yield speedup("Read a workbook of 50,000 × 30", ours, peer, must=0.7, aim=1)
        table.write_csv(rows)
        karar.Logistic().fit(table, y).save(model)
        ours = command("karar", KARAR, "predict", model, rows, "-o", book, repeats=2)
    yield Result(
        "`karar predict` of 100,000 rows to Excel (seconds)", ours.seconds, 5, at_most=True
    )


@benchmark
def large_file():
    table, y = mixed()
    copy = "import polars as pl, sys; pl.read_csv(sys.argv[1]).write_csv(sys.argv[2])"
    with tempfile.TemporaryDirectory() as folder:
        rows, model, scored = (Path(folder, name) for name in ("in.csv", "model.json", "out.csv"))
        table.with_columns(y=y).write_csv(rows)
        fit = (KARAR, "fit", rows, "--target", "y", "-o", model)
        ours, peer = command("default", *fit), command("in memory", *fit, "--no-stream")
        yield over("`karar fit` on mixed() as a CSV: time over that in memory", ours, peer, 1.1)
        ours = command("karar", KARAR, "predict", model, rows, "--reasons", "3", "-o", scored)
        peer = command("Polars", sys.executable, "-c", copy, rows, scored)
        yield over("`karar predict --reasons 3` on it: time over Polars' copy", ours, peer, 2)


@benchmark
def small_table():
    table, y = mixed(500)
    with tempfile.TemporaryDirectory() as folder:
        table[:, 8:20].with_columns(y=y).write_csv(rows := Path(folder, "in.csv"))
        words = (KARAR, "describe", rows, "--by", "y", "-o", Path(folder, "table.docx"))
        ours = command("describe", *words, repeats=5)
        peer = command("fit", KARAR, "fit", rows, "--target", "y", repeats=5)
    yield over("`karar describe` of 500 rows to Word: time over `karar fit`'s", ours, peer, 1.3)
