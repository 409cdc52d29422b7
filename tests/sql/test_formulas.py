"""Formulas in each engine, against NumPy."""

import numpy as np
import polars as pl
import pytest
from formula_tables import BOOK, FEATURES, patients, random_model

import karar

pytestmark = pytest.mark.filterwarnings("ignore::karar.messages.Note")


def assert_same(engine, model, rows, **options):
    engine.load(
        "cases",
        rows.with_columns(pl.col(pl.Date).cast(pl.String)).with_row_index("n"),
        {"n": "INTEGER"},
    )
    got = pl.DataFrame(engine.run(karar.to_sql(model, "cases", dialect=engine.dialect, **options)))
    for name, expected in model.decide(rows, **options).to_dict(as_series=False).items():
        if name != "prediction":
            assert got.sort("n")[name].to_list() == pytest.approx(expected, abs=1e-9), name


@pytest.mark.parametrize(
    "kind", [karar.Logistic, karar.Scorecard, karar.Additive, karar.NaiveBayes]
)
def test_a_query_takes_raw_columns(engine, kind):
    model = kind(codebook=BOOK, features=[*FEATURES, "kilo", "smoking"]).fit(patients(), "died")
    odd = patients(4, 2).with_columns(
        boy=0.0, smoking=pl.Series(["pipe", " NEVER", "", None]), sex=pl.Series([3, 1, 2, None])
    )
    assert_same(engine, model, pl.concat([patients(40, 1), odd]).drop("outcome"), reasons=2)
    query = karar.to_sql(model, dialect=engine.dialect, self_test=True)
    assert engine.run(query)["karar_got_prediction"] == []


@pytest.mark.parametrize("seed", range(4))
def test_random_formulas(engine, seed):
    assert_same(engine, *random_model(np.random.default_rng(seed)))
