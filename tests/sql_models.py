"""Models with awkward names and labels, and the comparison of their queries with `decide`."""

from functools import cache

import numpy as np
import polars as pl
from numpy.testing import assert_allclose

import karar
from karar.records.record import Calibration

TABLE = 'new "rows"; --'
INCOME, CITY = 'gelir "net"; DROP TABLE t; --', "şehir's\\ %s ?"
CITIES = ["İzmir", "Şırnak", "O'Hare; --", 'a "b"\\', "two\nlines", "AA", "Aa"]
TERMS = [
    karar.poly("age", INCOME, degree=3),
    karar.spline("age"),
    karar.rbf("age", INCOME, centers=4),
    karar.interaction(CITY, "age"),
    karar.interaction("owner", "branch"),
]
GRADES = ["low", "mid'dle", "high;"]
MODELS = {
    "logistic": (lambda: karar.Logistic(threshold=0.3), "risk"),
    "terms": (lambda: karar.Logistic(TERMS), "flag"),
    "offset": (lambda: karar.Logistic(offset="select"), "risk"),
    "multinomial": (lambda: karar.Logistic(TERMS[1:3]), "grade"),
    "ordinal": (lambda: karar.Ordinal(GRADES, terms=TERMS[1:3]), "grade"),
    "naive Bayes": (lambda: karar.NaiveBayes(), "grade"),
    "LDA": (lambda: karar.LDA(TERMS[1:4]), "risk"),
    "additive": (lambda: karar.Additive(pairs=[("age", INCOME), (CITY, "age")]), "risk"),
    "additive classes": (lambda: karar.Additive(pairs=[("owner", "branch")]), "grade"),
    "scorecard": (lambda: karar.Scorecard(threshold=0.2), "risk"),
    "graded scorecard": (lambda: karar.Scorecard(unseen="refer", grades=4), "risk"),
    "floored scorecard": (lambda: karar.Scorecard(floor=0.25, threshold=0.4), "risk"),
    "scorecard of flags": (lambda: karar.Scorecard(cuts={"age": [30.1, 50]}), "flag"),
}


def applicants(rows, seed):
    rng = np.random.default_rng(seed)
    table = pl.DataFrame(
        {
            "age": rng.integers(18, 80, rows),
            INCOME: rng.lognormal(9, 0.5, rows),
            CITY: rng.choice(CITIES, rows),
            "owner": rng.random(rows) < 0.4,
            "branch": rng.choice(["01", "06", "35"], rows),
            "select": rng.normal(size=rows),
        }
    )
    gaps = [pl.when(pl.Series(rng.random(rows) > 0.1)).then(name) for name in table.columns[:4]]
    return table.with_columns(gaps)


@cache
def fitted(name, calibrated=False):
    make, target = MODELS[name]
    table = applicants(1500, 0)
    score = table.select(
        pl.col("age").fill_null(70) / -25
        + pl.col(INCOME).fill_null(9000) / 9000
        + pl.col(CITY).rank("dense").fill_null(1) / 4
        + pl.col("owner").fill_null(False)
        - pl.col("branch").cast(int) / 40
    ).to_series()
    score = score.to_numpy() + np.random.default_rng(1).logistic(size=len(table))
    labels = {
        "risk": np.where(score > 1.5, "kö'tü; --", 'very "good"'),
        "flag": score > 1.5,
        "grade": np.array(GRADES)[np.digitize(score, [-0.5, 1])],
    }[target]
    model = make().fit(table, labels)
    if calibrated:
        model.calibrate(Calibration(0.8, np.linspace(-0.4, 0.3, len(model.classes_))))
    return model


LETTERS = {
    "debt": {
        "special": {-9: "No record", -8: ""},
        "reason": "Debt is too high",
        "reason_code": "D1",
        "bin_reasons": {
            "No record (-9)": {"code": "N1", "text": "No credit history"},
            "x ≥ 77,5": {"code": "D2", "text": "Debt is far too high"},
            None: {"code": "N1"},
        },
    },
    "home": {"bin_reasons": {"rent, hostel": {"code": "H1", "text": "Home isn't owned"}}},
    "late": {"reason_code": "D1", "bin_reasons": {3: "Three late payments"}},
}


def borrowers(rows, seed):
    rng = np.random.default_rng(seed)
    debt = np.where(
        rng.random(rows) < 0.2, rng.choice([-9, np.nan], rows), rng.integers(0, 100, rows)
    )
    homes = rng.choice(["own", "rent", "hostel", "family"], rows)
    table = {"debt": debt, "home": homes, "late": rng.integers(0, 5, rows)}
    return pl.DataFrame(table | {"income": rng.lognormal(3, 0.5, rows).round(2)}, nan_to_null=True)


@cache
def with_letters(kind, **settings):
    """A model whose codebook words its reasons. Two of its columns share a code."""
    rows = borrowers(3000, 0)
    debt = pl.col("debt").replace(-9, 90).fill_null(80)
    risk = debt / 30 + (pl.col("home") != "own") + pl.col("late") / 2 - pl.col("income") / 20 - 3
    bad = (
        np.random.default_rng(1).logistic(size=len(rows)) < rows.select(risk).to_series().to_numpy()
    )
    return kind(codebook=LETTERS, event="bad", **settings).fit(rows, np.where(bad, "bad", "good"))


TYPED_JOBS = [
    "Own  home",
    "Parents ",
    "self\u200bemployed",
    "B\u00a0",
    "ｆｕｌｌ",
    "Straße",
    "clerk",
]
# Python matches these too, though no training row has them.
OTHER_JOBS = [" own" + 9 * " " + "HOME", "\ufeffparents", "cle\u00adrk\u202f", " B", "b", " \u200b"]


def jobs_model(kind, path=None):
    """Each job is typed oddly in all its rows, and has a risk of its own."""
    counts = [200, 200, 200, 200, 20, 180, 200, 180, 20]
    jobs = np.repeat([*TYPED_JOBS, "full", "straße"], counts)
    risks = np.repeat([0.05, 0.2, 0.35, 0.45, 0.65, 0.8, 0.95, 0.65, 0.8], counts)
    rows = pl.DataFrame({"job": jobs, "bad": np.arange(len(jobs)) % 20 < 20 * risks})
    if path:
        rows.write_csv(path)
    model = kind(event=True).fit(karar.read(path) if path else rows, "bad")
    return model, pl.DataFrame({"job": [*rows["job"].unique(), *OTHER_JOBS]})


def check(engine, model, rows, stored=None, types=None, **options):
    """`stored` is the same rows as the database holds them, if that differs."""
    stored = rows if stored is None else stored
    engine.load(TABLE, stored.with_columns(id=pl.int_range(pl.len())), types)
    got = engine.run(karar.to_sql(model, TABLE, engine.dialect, **options))
    want = model.decide(rows, **options)
    assert list(got) == [*stored.columns, "id", *want.columns]
    assert_same(got, want)


def assert_same(got, want):
    """The results are compared by position, whatever their names."""
    order, results = np.argsort(got["id"]), list(got.values())[-want.width :]
    for values, wanted in zip(results, want, strict=True):
        if wanted.dtype.is_float():
            assert_allclose(np.array(values)[order], wanted, rtol=0, atol=1e-9)
        else:
            assert [values[i] for i in order] == wanted.to_list(), wanted.name
