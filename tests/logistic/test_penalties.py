import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from oracles import binary_table, by_term
from pytest import approx
from scipy import sparse
from scipy.special import expit
from sklearn.datasets import load_digits, load_iris
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.preprocessing import scale

import karar
from karar.models.logistic.solvers.problem import Problem
from karar.models.logistic.solvers.strength import _leave_one_out
from karar.passes.dataset import Dataset
from karar.passes.preparation import prepare
from karar.passes.training import Recipe


@pytest.mark.parametrize("columns", [10, 200, 1_500])
@pytest.mark.parametrize(("penalty", "share"), [("l2", 0), ("l1", 1), ("elasticnet", 0.5)])
def test_the_optimality_conditions_hold(columns, penalty, share):
    X, _ = binary_table(0, 80, columns)
    y = X[:, :3].sum(axis=1) + np.random.default_rng(0).logistic(size=80) > 0
    X = X * np.linspace(0.1, 30, columns) + 7
    model = karar.Logistic(penalty=penalty, strength=0.04).fit(X, y)
    slopes, residuals = model.coef_[0] * X.std(axis=0), y - model.predict_proba(X)[:, 1]
    pull = scale(X).T @ residuals / 80 - 0.04 * (1 - share) * slopes
    assert residuals.sum() == approx(0, abs=1e-6)
    assert_allclose(pull[slopes != 0], 0.04 * share * np.sign(slopes[slopes != 0]), atol=1e-7)
    assert (np.abs(pull[slopes == 0]) <= 0.04 * share + 1e-7).all()
    assert (slopes == 0).any() == bool(share)
    assert not model.notes_


@pytest.mark.parametrize(
    ("penalty", "share", "solver"), [("l2", 0, "newton-cg"), ("l1", 1, "saga")]
)
def test_a_multinomial_penalty_favours_no_class(penalty, share, solver):
    X, y = load_iris(return_X_y=True)
    peer = LogisticRegression(
        C=1 / (150 * 0.02), l1_ratio=share, solver=solver, tol=1e-11, max_iter=10**5
    )
    model = karar.Logistic(penalty=penalty, strength=0.02).fit(X, y)
    assert_allclose(
        model.predict_proba(X), peer.fit(scale(X), y).predict_proba(scale(X)), atol=1e-6
    )


@pytest.mark.parametrize(("classes", "ordered"), [(2, False), (3, False), (3, True)])
def test_approximate_leave_one_out_is_close_to_the_exact(classes, ordered):
    random = np.random.default_rng(1)
    X = scale(random.normal(size=(70, 8)))
    y = np.digitize(X[:, 0] + random.logistic(size=70), [-0.5, 0.8][: classes - 1])
    training = prepare(Dataset.of(X, y), Recipe())
    problem = Problem.of(training, [0, 1, 2] if ordered else None, penalised=True)
    model = (karar.Ordinal if ordered else karar.Logistic)(penalty="l2", strength=0.05)
    exact = -sum(
        model.fit(X, y, np.arange(70) != i).predict_log_proba(X[[i]])[0, y[i]] for i in range(70)
    )
    optimism = exact + model.fit(X, y).log_likelihood_
    unmodelled = 2.2 if ordered else 0  # each threshold costs about one unit, at any strength
    assert _leave_one_out(problem, 0)(0.05)[0] + unmodelled == approx(exact, abs=0.1 * optimism)


@pytest.mark.parametrize("penalty", ["l2", "l1"])
def test_the_chosen_strength_follows_the_signal(penalty):
    X, y = binary_table(2, 500, 20)
    noise = np.random.default_rng(2).permutation(y)
    strong, weak = (karar.Logistic(penalty=penalty).fit(X, labels) for labels in (y, noise))
    assert weak.strength_ > 5 * strong.strength_
    assert weak.predict_proba(X)[:, 1].std() < 0.07


def test_a_wide_lasso_finds_the_few_columns_that_matter():
    X, _ = binary_table(3, 150, 1_200)
    model = karar.Logistic(penalty="l1").fit(X, X[:, :3].sum(axis=1) > 0)
    assert set(np.argsort(-np.abs(model.coef_[0]))[:3]) == {0, 1, 2}


def test_too_many_columns_for_likelihood_point_to_a_penalty():
    with pytest.raises(karar.KararError, match="penalty"):
        karar.Logistic().fit(*binary_table(0, 50, 400))


@pytest.mark.parametrize("penalty", [None, "l2", "l1"])
def test_sparse_input_gives_the_dense_answer(penalty):
    random = np.random.default_rng(4)
    X = random.poisson(0.3, (300, 12)).astype(float)
    y = (X[:, :3] + random.gumbel(size=(300, 3))).argmax(axis=1)
    settings = {"penalty": penalty, "strength": 0.01} if penalty else {}
    dense, thin = (karar.Logistic(**settings).fit(M, y) for M in (X, sparse.csc_matrix(X)))
    assert_allclose(thin.predict_proba(sparse.coo_array(X)), dense.predict_proba(X), atol=1e-6)
    assert_allclose(thin.predict_proba(X), dense.predict_proba(sparse.csr_array(X)), atol=1e-6)


def test_a_huge_sparse_matrix_stays_sparse():
    rows = 20_000
    X = sparse.csr_array((np.ones(rows), (np.arange(rows), np.arange(rows) % 100)), (rows, 100_000))
    model = karar.Logistic(penalty="l2", strength=0.01).fit(X, np.arange(rows) % 2)
    assert model.score(X, np.arange(rows) % 2) == 1


def test_words_are_counted_and_folded():
    texts = ["BEDAVA ödül KAZANDIN", "bedava bedava", "toplantı yarın", "Yarın İZMİR", None]
    table = pl.DataFrame({"message": texts * 4, "spam": [1, 1, 0, 0, 0] * 4})
    model = karar.Logistic([karar.text("message")], penalty="l2", strength=0.05).fit(table, "spam")
    words = ["bedava", "izmir", "kazandin", "toplanti", "yarin", "ödül"]
    counts = [
        [1, 0, 1, 0, 0, 1],
        [2, 0, 0, 0, 0, 0],
        [0, 0, 0, 1, 1, 0],
        [0, 1, 0, 0, 1, 0],
        [0] * 6,
    ]
    peer = LogisticRegression(C=1 / (20 * 0.05), tol=1e-12).fit(counts * 4, table["spam"])
    assert [by_term(model)[f"message[{word}]"] for word in words] == approx(peer.coef_[0], abs=1e-6)
    assert_allclose(model.predict_proba(table), peer.predict_proba(counts * 4), atol=1e-6)
    with pytest.raises(karar.KararError, match="penalty"):
        karar.Logistic([karar.text("message")]).fit(table, "spam")


def test_handwritten_digits():
    X, y = load_digits(return_X_y=True)
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    assert cross_val_score(karar.Logistic(penalty="l2"), X, y, cv=folds).mean() >= 0.96


def test_a_lasso_with_more_terms_than_rows_is_not_far_worse_than_guessing():
    """Guessing has a log loss of 0.69."""
    for seed in range(12):
        random = np.random.default_rng(seed)
        X = random.normal(size=(1_100, 300))
        y = (random.random(1_100) < expit(0.8 * X[:, :10].sum(axis=1))).astype(int)
        logs = karar.Logistic(penalty="l1").fit(X[:100], y[:100]).predict_log_proba(X[100:])
        assert -logs[np.arange(1_000), y[100:]].mean() < 0.9


@pytest.mark.parametrize("classes", [2, 3])
def test_a_wide_lasso_meets_the_conditions_of_its_optimum(classes):
    rng = np.random.default_rng(5)
    X = rng.normal(size=(120, 1_200))
    X = (X - X.mean(axis=0)) / X.std(axis=0)
    y = (2 * X[:, :classes] + rng.gumbel(size=(120, classes))).argmax(axis=1)
    model = karar.Logistic(penalty="l1", strength=0.06).fit(X, y)
    pulls = np.abs((model.predict_proba(X) - np.eye(classes)[y]).T @ X / len(X))
    used = model.coef_.any(axis=0)
    assert 0 < used.sum() < 100
    assert pulls.max(axis=0)[used] == approx(0.06, abs=1e-7) and pulls.max() < 0.06 + 1e-7


def test_coef_is_withheld_only_where_a_selector_could_misread_it(german):
    by_name = karar.Logistic().fit(german, "risk")
    assert by_name.coef_.shape == (1, len(by_name.terms_))
    assert not hasattr(karar.Logistic().fit(german.drop("risk"), german["risk"]), "coef_")
