"""Random intercepts against lme4, and the rule that gives them to thin levels."""

import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize
from scipy.special import expit, log_softmax
from scipy.stats import chi2

import karar
from karar.messages.logistic import DidNotConverge, MixedSeparation, QuadratureUsed, ThinLevels

pytestmark = pytest.mark.filterwarnings("ignore::karar.messages.Note")

REFERENCE = Path(__file__).parents[1] / "reference"
LME4 = json.loads((REFERENCE / "random_intercepts.json").read_text())
TABLE = pl.read_csv(REFERENCE / "random_intercepts.csv")
TRIAL = TABLE.select("age", "arm", "centre", "y")
CENTRE = [karar.random_intercept("centre")]


def deviations(model):
    return {one["column"]: one["std_dev"] for one in model.results().get("random_intercepts", [])}


def postcodes(levels=60, rows=400, classes=2):
    rng = np.random.default_rng(0)
    x = rng.normal(size=rows)
    y = rng.binomial(classes - 1, expit(x - 1))
    return pl.DataFrame({"x": x, "place": [f"p{i % levels}" for i in range(rows)], "y": y})


@pytest.mark.parametrize(
    ("case", "columns", "random", "settings"),
    [
        ("one", ["age", "arm"], ["centre"], {}),
        ("crossed", ["age", "arm"], ["rater", "centre"], {}),
        ("offset", ["age", "arm", "shift"], ["centre"], {"offset": "shift"}),
        ("copies", ["age", "arm"], ["centre"], {"weight_kind": "frequency"}),
        ("alone", [], ["centre"], {}),
    ],
)
def test_the_fit_is_glmers(case, columns, random, settings):
    table, expected = TABLE.select(*random, *columns, "y"), LME4[case]
    weights = TABLE["copies"].to_numpy() if case == "copies" else None
    model = karar.Logistic([karar.random_intercept(*random)], **settings).fit(table, "y", weights)
    assert_allclose(model.coefficients()["coef"], expected["coef"], rtol=1e-4)
    assert_allclose(model.coefficients()["std_err"], expected["std_err"], rtol=1e-3)
    assert deviations(model) == pytest.approx(expected["std_dev"], rel=1e-4)
    assert model.statistics()["aic"] == pytest.approx(expected["aic"], abs=1e-4)
    if weights is None:
        assert_allclose(model.predict_proba(table)[:20, 1], expected["risks"], atol=1e-5)


def three_classes():
    rng = np.random.default_rng(4)
    x, (town, nurse) = rng.normal(size=300), rng.integers(0, [[8], [5]], (2, 300))
    scores = np.outer(x, [0, 1, -1]) + rng.normal(0, 0.7, (8, 3))[town]
    scores += rng.normal(0, 0.7, (5, 3))[nurse] + rng.gumbel(size=(300, 3))
    return pl.DataFrame({"x": x, "town": town, "nurse": nurse, "y": scores.argmax(axis=1)})


def dense_laplace(table, columns, parameters):
    """The loss and the probabilities, with an effect of variance σ²/2 for each level and class."""
    beta, rows = np.vstack([[0, 0], parameters[:4].reshape(2, 2)]), len(table)
    fixed = np.column_stack([np.ones(rows), table["x"]]) @ beta.T
    levels = [np.eye(table[name].n_unique())[table[name]] for name in columns]
    z = np.hstack([each * sd / 2**0.5 for each, sd in zip(levels, parameters[4:], strict=True)])
    v, y = np.zeros((z.shape[1], 3)), np.eye(3)[table["y"]]
    for _ in range(9):
        logs = log_softmax(fixed + z @ v, axis=1)
        p = np.exp(logs)
        w = p[:, :, None] * (np.eye(3) - p[:, None])
        hessian = np.tensordot(z[:, :, None, None] * w[:, None], z, (0, 0)).swapaxes(2, 3)
        hessian = hessian.reshape(v.size, -1) + np.eye(v.size)
        v -= np.linalg.solve(hessian, (z.T @ (p - y) + v).ravel()).reshape(v.shape)
    return -(y * logs).sum() + (v**2).sum() / 2 + np.linalg.slogdet(hessian)[1] / 2, p


@pytest.mark.parametrize("columns", [["town"], ["town", "nurse"]])
def test_three_classes_agree_with_a_dense_fit_whichever_is_the_reference(columns):
    table, terms = three_classes().select("x", *columns, "y"), [karar.random_intercept(*columns)]
    start = np.full(4 + len(columns), 0.5)
    best = minimize(lambda parameters: dense_laplace(table, columns, parameters)[0], start)
    model = karar.Logistic(terms, reference={"y": 0}).fit(table, "y")
    assert_allclose(model.coefficients()["coef"], best.x[:4], atol=1e-4)
    assert_allclose([deviations(model)[name] for name in columns], abs(best.x[4:]), atol=1e-4)
    other = karar.Logistic(terms, reference={"y": 2}).fit(table, "y")
    for fitted in (model, other):
        assert_allclose(
            fitted.predict_proba(table), dense_laplace(table, columns, best.x)[1], atol=1e-4
        )


def test_thin_levels_do_not_keep_the_regression_out_of_a_comparison():
    found = karar.compare(postcodes(520, 1600), "y", folds=2)
    assert "logistic" in found.table["model"]


def test_quadrature_takes_over_where_levels_are_too_small_for_laplace():
    model = karar.Logistic([karar.random_intercept("home")]).fit(
        TABLE["age", "home", "rare"], "rare"
    )
    assert QuadratureUsed(column="home") in model.notes_
    assert_allclose(model.coefficients()["coef"], LME4["small"]["coef"], rtol=1e-3)
    assert_allclose(model.coefficients()["std_err"], LME4["small"]["std_err"], rtol=1e-2)
    assert deviations(model) == pytest.approx(LME4["small"]["std_dev"], rel=1e-2)


def test_levels_that_settle_the_outcome_have_no_variance_to_estimate():
    table = postcodes(30, 150).with_columns(y=pl.int_range(150) % 2)
    assert not deviations(karar.Logistic(intervals="wald").fit(table, "y"))
    with pytest.raises(karar.KararError, match="never varies"):
        karar.Logistic([karar.random_intercept("place")]).fit(table, "y")


def test_the_event_may_be_the_first_class():
    model = karar.Logistic(CENTRE, event=0).fit(TRIAL, "y")
    assert_allclose(-model.coefficients()["coef"], LME4["one"]["coef"], rtol=1e-4)
    assert_allclose(model.predict_proba(TRIAL)[:20, 1], LME4["one"]["risks"], atol=1e-5)


def test_an_unseen_level_scores_nothing_and_a_saved_model_is_the_same(tmp_path):
    model = karar.Logistic(CENTRE).fit(TRIAL, "y")
    model.save(tmp_path / "model.json")
    loaded = karar.load(tmp_path / "model.json")
    intercept, age, *_ = LME4["one"]["coef"]
    risk = loaded.predict_proba({"age": 50, "arm": "a", "centre": 999})[0, 1]
    assert risk == pytest.approx(expit(intercept + 50 * age), abs=1e-5)
    assert (loaded.predict_proba(TRIAL) == model.predict_proba(TRIAL)).all()
    summary = str(loaded.summary())
    assert f"SD {LME4['one']['std_dev']['centre']:.3f} among 40 levels" in summary
    assert "centre[" not in summary


def test_the_tables_keep_the_random_intercept():
    model = karar.Logistic(CENTRE).fit(TRIAL, "y")
    tests = {row["column"]: row for row in model.lr_tests(TRIAL, "y").to_dicts()}
    whole = LME4["one"]["log_likelihood"]
    arm, centre = 2 * (whole - LME4["age"]["log_likelihood"]), 2 * (whole - LME4["plain"])
    assert tests["arm"]["p_value"] == pytest.approx(chi2.sf(arm, 2), rel=1e-4)
    assert tests["centre"]["p_value"] == pytest.approx(chi2.sf(centre, 1) / 2, rel=1e-3, abs=0)
    ratios = model.odds_ratios(TRIAL, "y")
    assert ratios.table["crude"][0] == pytest.approx(np.exp(LME4["age"]["coef"][1]), rel=1e-5)
    assert "centre" not in ratios.table["column"]
    assert model.vif(TRIAL, "y")["column"].to_list() == ["age", "arm"]
    with pytest.raises(karar.KararError, match="marginal_effects is not available"):
        model.marginal_effects(TRIAL, "y")
    with pytest.raises(karar.KararError, match="contrast is not available"):
        model.contrast({"centre": 1}, {"centre": 2})


def test_levels_that_do_not_differ_give_the_plain_fit():
    table = pl.DataFrame({"centre": np.repeat(list("abcde"), 8), "y": [0, 0, 0, 1] * 10})
    model = karar.Logistic(CENTRE).fit(table, "y")
    assert deviations(model) == {"centre": 0}
    row = model.coefficients().row(0, named=True)
    assert_allclose([row["coef"], row["std_err"]], [-np.log(3), (1 / 10 + 1 / 30) ** 0.5], 1e-4)


def test_imputed_tables_are_pooled():
    table = TRIAL.with_columns(age=pl.when(pl.int_range(600) % 50 > 0).then("age"))
    model = karar.Logistic(CENTRE, missing="impute", imputations=3).fit(table, "y")
    assert deviations(model) == pytest.approx(LME4["one"]["std_dev"], abs=0.03)
    assert_allclose(model.predict_proba(TRIAL)[:20, 1], LME4["one"]["risks"], atol=0.02)


def test_separated_fixed_effects_stay_finite():
    table = TRIAL.with_columns(sign=pl.col("y") * (pl.col("age") > 62))
    model = karar.Logistic(CENTRE).fit(table, "y")
    assert any(isinstance(note, MixedSeparation) for note in model.notes_)
    assert model.coefficients()["std_err"].is_finite().all()


def test_a_bootstrap_does_not_take_copies_of_a_row_for_a_level_effect():
    """The place is noise, so the calibration slope on new rows is about 1."""
    table = karar.validate(karar.Logistic(), postcodes(), "y", bootstrap=20).table
    [slope] = table.filter(pl.col(table.columns[0]).str.contains("slope"))["corrected"]
    assert slope == pytest.approx(1, abs=0.2)


def test_many_thin_levels_get_a_random_intercept_and_a_question():
    model = karar.Logistic().fit(postcodes(), "y")
    [question] = [note for note in model.notes_ if isinstance(note, ThinLevels)]
    assert model.terms_ == ["x"]
    plain = karar.Logistic(**question.choices[1].options).fit(postcodes(), "y")
    assert len(plain.terms_) == 60


@pytest.mark.parametrize(
    ("table", "settings"),
    [
        (postcodes(40, 2000), {}),
        (postcodes(12, 60), {}),
        (postcodes(25, 2000, classes=3), {}),
        (postcodes(), {"penalty": "l2", "strength": 0.1}),
        (postcodes(), {"reference": {"place": "p3"}}),
        (postcodes(), {"covariance": "sampling"}),
    ],
)
def test_other_levels_stay_plain(table, settings):
    assert not deviations(karar.Logistic(**settings).fit(table, "y"))


@pytest.mark.parametrize(
    "model",
    [
        karar.Logistic(CENTRE, penalty="l2"),
        karar.Logistic(CENTRE, penalty="firth"),
        karar.Logistic(CENTRE, covariance="sampling"),
        karar.Logistic(CENTRE, intervals="profile"),
        karar.Logistic([*CENTRE, karar.interaction("centre", "age")]),
        karar.Ordinal(terms=CENTRE),
        karar.LDA(terms=CENTRE),
        karar.NaiveBayes(terms=CENTRE),
    ],
)
def test_what_cannot_have_one_refuses_by_name(model):
    with pytest.raises(karar.KararError, match=r"random.intercept"):
        model.fit(TRIAL, "y")


def test_a_pair_of_levels_without_rows_beside_a_random_intercept():
    random = np.random.default_rng(0)
    a, b = random.integers(0, 2, (2, 600))
    table = pl.DataFrame({"a": a, "b": b * (1 - a), "town": random.integers(0, 90, 600)})
    table, y = table.cast(pl.String), random.integers(0, 2, 600)
    book = {name: {"kind": "category"} for name in table.columns}
    model = karar.Logistic([karar.interaction("a", "b")], codebook=book).fit(table, y)
    assert model.fitted.blueprint.random_intercepts == ["town"]
    assert model.coefficients().height == 3


def test_thin_levels_stay_plain_where_their_variance_has_no_estimate(monkeypatch):
    def diverge(*_):
        raise DidNotConverge

    monkeypatch.setattr("karar.models.logistic.solvers.mixed.MixedObjective.solved", diverge)
    table = postcodes()
    model, plain = (karar.Logistic(thin_levels=how).fit(table, "y") for how in ("auto", "plain"))
    assert model.thin_levels == "auto" and model.coefficients().equals(plain.coefficients())
    assert not any(isinstance(note, ThinLevels) for note in model.notes_)


def test_thin_levels_stay_plain_where_laplace_overstates_their_variance():
    """Crossed, with a row or two in each level, it finds SDs of 20 or more where the truth is 2."""
    random = np.random.default_rng(0)
    a, b, x = random.integers(0, 450, 600), random.integers(0, 50, 600), random.normal(size=600)
    y = random.random(600) < expit(-4 + x + random.normal(0, 2, 450)[a])
    table = pl.DataFrame({"a": a, "b": b, "x": x, "y": y})
    book = {"a": {"kind": "category"}, "b": {"kind": "category"}}
    asked = karar.Logistic([karar.random_intercept("a"), karar.random_intercept("b")])
    assert deviations(asked.fit(table, "y"))["a"] > 10
    assert deviations(karar.Logistic(codebook=book).fit(table, "y")) == {}
