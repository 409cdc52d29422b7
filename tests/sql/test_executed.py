"""The query, run by a real engine, against `decide`."""

from functools import cache

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose

import karar
from karar.export.record import Calibration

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
    "scorecard": (lambda: karar.Scorecard(threshold=0.2), "risk"),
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


def check(engine, model, rows):
    engine.load(TABLE, rows.with_columns(id=pl.int_range(pl.len())))
    got, want = engine.run(karar.to_sql(model, TABLE, engine.dialect)), model.decide(rows)
    assert list(got) == [*rows.columns, "id", *want.columns]
    order = np.argsort(got["id"])
    assert [got["prediction"][i] for i in order] == want["prediction"].to_list()
    for name in want.columns[1:]:
        assert_allclose(np.array(got[name])[order], want[name], rtol=0, atol=1e-9)


@pytest.mark.parametrize("calibrated", [False, True])
@pytest.mark.parametrize("name", MODELS)
def test_gaps_new_levels_and_extremes(engine, name, calibrated):
    odd = pl.DataFrame(
        {
            "age": [None, 10**9, -(10**9), 0, 40, 40],
            INCOME: [np.nan, 1e30, -1e30, 1e-300, 1e6, None],
            CITY: ["Paris", "", "  ", None, "aa", "İzmir"],
            "branch": ["99", None, "", "06", "01", "35"],
            "select": [0.0, 1e5, -1e5, 745.0, -720, 0],
        }
    )
    check(engine, fitted(name, calibrated), pl.concat([applicants(150, 2), odd], how="diagonal"))


def test_rows_that_lie_on_cut_points(engine):
    check(engine, fitted("scorecard"), applicants(1500, 0))


@pytest.mark.parametrize("dtype", [pl.Int64, pl.Float64])
def test_codes_and_flags_held_as_numbers(engine, dtype):
    rows = applicants(40, 3).with_columns(pl.col("branch", "owner").cast(dtype))
    if dtype == pl.Float64:
        rows = rows.with_columns(pl.col("owner").fill_null(np.nan))
    check(engine, fitted("terms"), rows)


def test_other_spellings_of_a_level(engine):
    cities = [
        "İZMİR",
        "izmir",
        "IZMIR",
        " İzmir\u00a0",
        "ŞIRNAK",
        "şırnak\t",
        "o'hare; --",
        " Aa",
        "aA",
    ]
    rows = applicants(len(cities), 3).with_columns(pl.Series(CITY, cities), owner=pl.lit("TRUE"))
    check(engine, fitted("logistic"), rows)


def test_spellings_that_were_merged_in_training(engine):
    rows = pl.DataFrame(
        {"job": ["self-employed"] * 30 + ["Self-\u200bEmployed"] * 10 + ["clerk"] * 60}
    )
    check(engine, karar.Logistic().fit(rows, np.arange(100) % 3 * (np.arange(100) < 50) > 0), rows)


def test_spellings_that_the_reader_would_have_merged(engine):
    rows = pl.DataFrame({"job": ["self-employed", "çiftçi", "civil servant", "a/b test"] * 25})
    model = karar.Logistic(penalty="l2", strength=0.1).fit(rows, np.arange(100) % 8 > 4)
    spellings = ["Self - Employed", "c\u0327iftc\u0327i", "civil    servant", "a/ b test"]
    check(engine, model, pl.DataFrame({"job": spellings}))


def test_many_classes(engine):
    rng = np.random.default_rng(0)
    rows = pl.DataFrame(rng.normal(size=(100, 2)), ["a", "b"])
    model = karar.Logistic(penalty="l2", strength=0.1).fit(rows, np.arange(100) % 18)
    check(engine, model, rows[:10])


def test_unsmoothed_naive_bayes_with_a_constant(engine):
    table = pl.DataFrame({"a": [*"ppqqq"], "b": [*"rrsss"], "c": [1.0] * 5})
    model = karar.NaiveBayes(laplace=0).fit(table, [*"xxyyy"])
    check(
        engine,
        model,
        pl.DataFrame({"a": [*"ppqz"], "b": [*"rsss"], "c": [1, 1 + 1e-15, 5, None]}, strict=False),
    )


def test_levels_in_another_alphabet_and_in_capitals(engine):
    names = ["абвгдежзийклмн", "опрстуфхцчшщыэюя"]
    rows = pl.DataFrame({"word": names * 20})
    model = karar.Logistic().fit(rows, np.arange(40) % 8 > 4)
    check(engine, model, pl.DataFrame({"word": [*names, names[0].capitalize()]}))


def test_a_card_without_points(engine):
    rows = pl.DataFrame({"x": [1.0] * 20})
    check(engine, karar.Scorecard().fit(rows, np.arange(20) < 5), rows)


def test_a_missing_column_is_an_error(engine):
    engine.load(TABLE, applicants(5, 0).drop("age"))
    with pytest.raises(Exception, match="age"):
        engine.run(karar.to_sql(fitted("logistic"), TABLE, engine.dialect))
