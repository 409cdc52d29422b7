import numpy as np
import polars as pl
import pytest
from models import MODELS
from numpy.testing import assert_allclose

import karar

RANDOM = np.random.default_rng(0)
AGES = RANDOM.integers(18, 80, 600)
AMOUNTS = RANDOM.lognormal(7, 1, 600).round()


def beside(values, *codes, rows=30):
    return np.r_[values, np.repeat(codes, rows)]


def codes_in(values, name="x"):
    return list(karar.codebook(pl.DataFrame({name: values}))[name].special)


@pytest.mark.parametrize(
    ("values", "codes"),
    [
        (beside(AGES, -999), [-999]),
        (beside(AGES, 999, rows=1), [999]),
        (beside(AGES[AGES < 66], 99), [99]),
        (beside(AGES, -9, 998, 999), [-9, 998, 999]),
        (beside(RANDOM.poisson(3, 600), -9, -8, -7), [-9, -8, -7]),
        (beside(np.r_[AMOUNTS, np.zeros(200)], -1), [-1]),
        (beside(AMOUNTS, -1, -2, -3), [-3, -2, -1]),
        (beside(RANDOM.normal(5, 10, 600).round(1), -999), [-999]),
        (beside(RANDOM.normal(25, 4, 600).round(1), 99.9), [99.9]),
        (beside(RANDOM.integers(1, 6, 600), 9), [9]),
        (beside(RANDOM.integers(2, size=600), -9), [-9]),
        (beside(-RANDOM.integers(9_000, size=600), 365_243, rows=120), [365_243]),
        (beside(RANDOM.integers(1990, 2025, 600), 0), [0]),
    ],
)
def test_codes_are_found(values, codes):
    assert codes_in(values) == codes


@pytest.mark.parametrize(
    "values",
    [
        np.tile(np.arange(-3, 4), 50),
        np.tile(np.arange(-9, 30), 20),
        np.tile(np.arange(-1, 40), 20),
        np.tile([-1, 1], 50),
        np.tile([-1, 0, 1], 50),
        RANDOM.normal(12, 7, 600).round(),  # temperatures
        np.r_[AMOUNTS, -AMOUNTS[:40], -9, -9],  # overdrafts
        np.r_[RANDOM.normal(75, 8, 600).clip(50, 97).round(), 99, 99],  # pulses
        RANDOM.choice([49, 99, 199, 299, 499, 999], 600),  # prices
        np.r_[RANDOM.integers(100, 990, 600), [999] * 8],
        np.r_[AMOUNTS, np.zeros(900)],
        np.r_[RANDOM.poisson(1, 600), 9, 9],
        np.tile([1, 3, 9], 50),
        np.tile([10, 100, 1_000, 10_000], 50),
    ],
)
def test_quantities_stay(values):
    assert codes_in(values) == []


def test_the_top_of_a_price_list_is_a_price():
    values = beside(RANDOM.integers(100, 600, 600), 999)
    assert (codes_in(values, "unit_price"), codes_in(values, "days")) == ([], [999])


def coded_table(code):
    """Risk rises with age, and the rows with the code have a risk of 0.8."""
    random = np.random.default_rng(1)
    ill = np.r_[random.random(600) < 1 / (1 + np.exp(4 - 0.06 * AGES)), np.arange(50) % 5 > 0]
    table = {"age": beside(AGES, code, rows=50), "dose": random.normal(size=650)}
    return pl.DataFrame(table | {"ill": ill.astype(int)})


@pytest.mark.parametrize("name", [name for name in MODELS if name != "curved-ridge"])
def test_no_model_takes_a_code_for_a_quantity(name, tmp_path):
    low, high = coded_table(-999), coded_table(9_999)
    first, second = (
        MODELS[name][0]().fit(t.drop("ill"), None if name == "mixture" else t["ill"])
        for t in (low, high)
    )
    assert_allclose(first.predict_proba(low), second.predict_proba(high), atol=1e-9)
    assert "-999" in str(next(n for n in first.notes_ if n.key == "special-codes"))
    first.save(tmp_path / "model.json")
    assert (
        karar.load(tmp_path / "model.json").predict_proba(low) == first.predict_proba(low)
    ).all()


def test_a_code_has_its_own_term_and_is_not_missing():
    table = coded_table(-999).drop("dose")
    table = pl.concat([table, pl.DataFrame({"age": [None] * 40, "ill": [0, 0, 0, 1] * 10})])
    model, twin = (karar.Logistic().fit(t, "ill") for t in (table, table[:600]))
    assert model.terms_ == ["age", "age[missing]", "age[-999]"]
    assert model.term_coef_[0, 0] == pytest.approx(twin.term_coef_[0, 0])
    assert_allclose(model.predict_proba({"age": [-999, None]})[:, 1], [0.8, 0.25])
    assert karar.Logistic(missing="drop").fit(table, "ill").fitted.rows == 650


def test_naive_bayes_leaves_a_code_out_of_its_means():
    table = coded_table(-999)
    means = karar.NaiveBayes().fit(table, "ill").gaussians().filter(column="age")["mean"]
    assert_allclose(means, [AGES[table["ill"][:600].to_numpy() == k].mean() for k in (0, 1)])


def test_batches_keep_the_first_ones_codes():
    table = coded_table(-999).sample(fraction=1, shuffle=True, seed=0)
    model = karar.NaiveBayes().partial_fit(table[:400], "ill").partial_fit(table[400:], "ill")
    assert_allclose(
        model.predict_proba(table), karar.NaiveBayes().fit(table, "ill").predict_proba(table)
    )


def test_a_streamed_file_has_the_same_codes(tmp_path):
    coded_table(-999).write_parquet(tmp_path / "rows.parquet")
    assert "age[-999]" in karar.Logistic().fit(karar.scan(tmp_path / "rows.parquet"), "ill").terms_


def test_codes_can_be_declared_and_denied():
    table = coded_table(-999)
    denied = karar.Logistic(codebook={"age": {"special": []}}).fit(table, "ill")
    bare = karar.Logistic().fit(table["age", "dose"].to_numpy(), table["ill"].to_numpy())
    assert_allclose(denied.coef_, bare.coef_)
    declared = karar.Logistic(codebook={"age": {"special": [17]}}).fit(coded_table(17), "ill")
    assert_allclose(declared.term_coef_, karar.Logistic().fit(table, "ill").term_coef_)


def test_a_code_reads_as_a_code_in_reasons():
    row, table = {"age": -999, "dose": None}, coded_table(-999)
    plain = karar.Logistic(event=1).fit(table, "ill")
    assert plain.decide([row], reasons=1)["reason_1"].item() == "age has the special code -999"
    assert "-999" not in plain.decide([row | {"age": 79}], reasons=1)["reason_1"].item()
    book = {"age": {"label": "Age", "special": {-999: "Not on file"}}}
    labelled = karar.Logistic(event=1, codebook=book).fit(table, "ill")
    assert (
        labelled.decide([row], reasons=1)["reason_1"].item() == "Age is 'Not on file' (code -999)"
    )


@pytest.mark.parametrize(
    "name, heap, others, is_code",
    [
        ("cholesterol", 60, lambda rng: rng.lognormal(5.8, 0.55, 300).round(), True),
        ("cholesterol", 3, lambda rng: rng.lognormal(5.8, 0.55, 300).round(), False),
        ("price", 60, lambda rng: rng.lognormal(5.8, 0.55, 300).round(), False),
        ("tariff", 60, lambda rng: rng.integers(2, 14, 300) * 100 - 1.0, False),
    ],
)
def test_a_heap_of_999_amid_the_values_is_a_code(name, heap, others, is_code):
    x = np.r_[others(np.random.default_rng(0)), 1775, [999] * heap]
    table = pl.DataFrame({name: x, "y": np.arange(len(x)) % 2})
    assert (999 in karar.Logistic().fit(table, "y").fitted.blueprint.inputs[0].special) is is_code
