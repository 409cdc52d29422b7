"""Textbook results, through the public names."""

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from oracles import binary_table, note_kinds, with_constant
from pytest import approx
from scipy.special import expit
from sklearn.datasets import make_moons
from sklearn.metrics import log_loss
from sklearn.preprocessing import scale

import karar

HOURS = pl.DataFrame(
    {"hours": [1.0, 2, 3, 4, 4.5, 5.5, 6, 7, 8, 9], "passed": [0, 0, 0, 1, 0, 1, 0, 1, 1, 1]}
)


def test_odds():
    assert [karar.odds(1 / 6), karar.odds(0.5)] == approx([0.2, 1])
    assert karar.logit(1 / 6) == approx(np.log(0.2))
    assert karar.sigmoid(karar.logit([0, 0.3, 1])).tolist() == approx([0, 0.3, 1])
    with pytest.raises(karar.KararError, match="from 0 to 1"):
        karar.odds(1.2)


@pytest.mark.parametrize("event", ["a", "b"])
def test_exactly_one_half_predicts_the_event(event):
    X = np.array([[0.0], [0], [1], [1]])
    model = karar.Logistic(event=event).fit(X, ["a", "b", "a", "b"])
    assert model.predict_proba(X)[0].tolist() == [0.5, 0.5]
    assert model.predict(X).tolist() == [event] * 4


def test_the_boundary_of_one_column_is_a_point():
    boundary = karar.Logistic().fit(HOURS, "passed").boundary()
    assert (boundary.shape, boundary.point, str(boundary)) == ("point", approx(5), "hours = 5")


@pytest.mark.parametrize(("columns", "shape"), [(2, "line"), (3, "plane")])
@pytest.mark.parametrize("event", [0, 1])
def test_the_event_has_the_threshold_on_a_flat_boundary(columns, shape, event):
    model = karar.Logistic(threshold=0.2, event=event).fit(*binary_table(0, columns=columns))
    boundary = model.boundary()
    *slopes, last = boundary.coefficients.values()
    on_it = [*np.ones(columns - 1), (boundary.log_odds - boundary.intercept - sum(slopes)) / last]
    assert boundary.shape == shape
    assert model.predict_proba([on_it])[0, event] == approx(0.2)


def test_the_boundary_between_two_of_many_classes(penguins):
    model = karar.Logistic().fit(penguins["bill_length_mm", "species"], "species")
    at = pl.DataFrame({"bill_length_mm": [model.boundary("adelie", "gentoo").point]})
    assert model.decide(at)["p_adelie"][0] == approx(model.decide(at)["p_gentoo"][0])
    with pytest.raises(karar.KararError, match="Name two"):
        model.boundary()


@pytest.mark.parametrize("axes", [(2, 2), (2.5, 1)])
def test_degree_two_recovers_a_circle_and_an_ellipse(axes):
    X = np.random.default_rng(0).uniform(-3, 3, (3_000, 2))
    model = karar.Logistic([karar.poly("x0", "x1")]).fit(X, ((X / axes) ** 2).sum(axis=1) < 1)
    boundary = model.boundary()
    found = [np.sqrt(-boundary.intercept / boundary.coefficients[t]) for t in ("x0^2", "x1^2")]
    assert (boundary.shape, found) == ("curve", approx(axes, rel=0.01))
    assert note_kinds(model) == ["Separation"]


@pytest.mark.parametrize(
    "term", [karar.poly("x0", "x1", degree=3), karar.rbf("x0", "x1", centers=15)]
)
def test_curved_terms_follow_the_moons(term):
    train, test = (make_moons(500, noise=0.2, random_state=seed) for seed in (0, 1))
    assert (
        karar.Logistic([term]).fit(*train).score(*test)
        > 0.95
        > 0.9
        > karar.Logistic().fit(*train).score(*test)
    )


def test_a_penalty_cures_overfitting():
    train, test = (
        make_moons(80, noise=0.35, random_state=0),
        make_moons(2_000, noise=0.35, random_state=1),
    )
    models = [karar.Logistic([karar.poly("x0", "x1", degree=8)], penalty=p) for p in (None, "l2")]
    plain, ridge = (log_loss(test[1], m.fit(*train).predict_proba(test[0])) for m in models)
    assert ridge < plain / 2


@pytest.mark.parametrize("standardize", [True, False])
def test_gradient_descent_is_the_textbook_rule(standardize):
    X, y = binary_table(0)
    X = X * [1.5, 0.8] + [0.5, -0.3]
    A, theta, scores = with_constant(scale(X) if standardize else X), np.zeros(3), []
    for _ in range(20):
        scores.append(A @ theta)
        theta = theta - 0.3 * A.T @ (expit(A @ theta) - y) / len(y)
    model = karar.Logistic(solver=karar.GradientDescent(0.3, 19, standardize)).fit(X, y)
    path = model.history_["coef"].struct.unnest().to_numpy()
    assert_allclose(path @ with_constant(X).T, scores, atol=1e-12)
    assert_allclose(model.history_["cost"], [log_loss(y, expit(score)) for score in scores])
    assert note_kinds(model) == ["DescentNotConverged"]
    assert model.coefficients()["std_err"].is_null().all()


@pytest.mark.parametrize("kind", [karar.Logistic, karar.Ordinal])
def test_gradient_descent_falls_to_newtons_estimate(kind):
    X, y = binary_table(1)
    y = y + (np.arange(400) % 3 == 0)
    model = kind(solver=karar.GradientDescent(1, 600)).fit(X, y)
    assert (np.diff(model.history_["cost"]) <= 1e-14).all()
    assert_allclose(model.coef_, kind().fit(X, y).coef_, atol=1e-6)
    assert not model.notes_


def test_too_large_a_rate_is_named():
    with pytest.raises(karar.KararError, match="rate 50"):
        karar.Logistic(solver=karar.GradientDescent(50, 100)).fit(*binary_table(0))


def test_descent_on_separated_data_says_why_it_cannot_end():
    model = karar.Logistic(solver=karar.GradientDescent()).fit(HOURS[["hours"]], HOURS["hours"] > 5)
    assert note_kinds(model) == ["DescentSeparation", "DescentNotConverged"]
