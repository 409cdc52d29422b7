import numpy as np
import polars as pl
import pytest
from pytest import approx
from scipy.special import softmax
from scipy.stats import multivariate_normal

import karar
from karar.messages.generative import ClassCovarianceShrunk, PooledCovarianceShrunk
from karar.messages.logistic import AliasedTerms


def textbook(X, y, pooled, queries=None, columns=slice(None)):
    """Posteriors from SciPy's normal density, over some of the columns."""
    groups = [X[y == k][:, columns] for k in np.unique(y)]
    own = [np.cov(group.T) for group in groups]
    common = np.average(own, axis=0, weights=[len(group) - 1 for group in groups])
    queries = (X if queries is None else queries)[:, columns]
    scores = [
        np.log(len(g)) + multivariate_normal(g.mean(0), common if pooled else c).logpdf(queries)
        for g, c in zip(groups, own, strict=True)
    ]
    return softmax(np.transpose(scores), axis=1)


def as_matrix(table):
    return table.drop("species", "island").with_columns(pl.col("sex") == "male").to_numpy()


def test_lda_on_iris_matches_mass(iris):
    X, y = iris
    model = karar.LDA().fit(X, y)
    assert (model.predict(X) != y).sum() == 3
    assert model.predict_proba(X)[70, 1] == approx(0.253228224738181, rel=1e-9)
    assert model.explained_variance_ratio_ == approx([0.991212604965367, 0.00878739503463278])


def test_qda_on_iris_matches_mass(iris):
    X, y = iris
    assert karar.QDA().fit(X, y).predict_proba(X)[70, 1] == approx(0.335944183124147, rel=1e-9)


def test_the_projection_is_white_within_classes(iris):
    X, y = iris
    model = karar.LDA().fit(X, y)
    places = model.transform(X)
    assert np.mean([np.cov(places[y == k].T) for k in range(3)], 0) == approx(np.eye(2), abs=1e-10)
    assert places == approx((X - X.mean(0)) @ model.scalings_)


@pytest.mark.parametrize("name", ["LDA", "QDA"])
def test_categories_enter_as_indicators(name, complete_penguins):
    table = complete_penguins.drop("island")
    want = textbook(as_matrix(complete_penguins), table["species"].to_numpy(), name == "LDA")
    assert getattr(karar, name)().fit(table, "species").predict_proba(table) == approx(want)


def test_a_lower_threshold_catches_more_events(german):
    table = german.select("amount", "duration_months", "risk")
    bad = textbook(table[:, :2].to_numpy(), table["risk"].to_numpy(), pooled=True)[:, 0]
    for threshold in (0.5, 0.2):
        predicted = karar.LDA(threshold=threshold).fit(table, "risk").predict(table)
        assert ((predicted == "bad") == (bad >= threshold)).all()


def test_qda_integrates_out_a_gap_and_an_unseen_level(complete_penguins):
    table, X = complete_penguins.drop("island"), as_matrix(complete_penguins)
    rows = table.with_columns(bill_length_mm=None, sex=pl.lit("unknown"))
    want = textbook(X, table["species"].to_numpy(), pooled=False, columns=slice(1, 4))
    assert karar.QDA().fit(table, "species").predict_proba(rows) == approx(want)


@pytest.mark.parametrize("name", ["LDA", "QDA"])
def test_frequent_gaps_are_filled_and_get_a_term(name, iris):
    X, y = iris[0].copy(), iris[1]
    X[::4, 0] = np.nan
    filled = np.c_[np.nan_to_num(X, nan=np.nanmean(X[:, 0])), np.isnan(X[:, 0])]
    model = getattr(karar, name)().fit(X, y)
    assert model.predict_proba(X) == approx(textbook(filled, y, name == "LDA"))


@pytest.mark.parametrize("name", ["LDA", "QDA"])
def test_an_aliased_column_is_dropped(name, iris):
    X, y = iris
    wider = np.c_[X, X[:, 0] - 2 * X[:, 1], np.full(150, 0.1)]
    model = getattr(karar, name)().fit(wider, y)
    assert AliasedTerms(terms=["x4"]) in model.notes_
    assert model.predict_proba(wider) == approx(textbook(X, y, name == "LDA"))


def test_a_column_that_is_constant_within_classes_brings_shrinkage(iris):
    X, y = np.c_[iris[0], iris[1] * 0.1], iris[1]
    model = karar.LDA().fit(X, y)
    assert model.notes_ == [PooledCovarianceShrunk(terms=["x4"], shrinkage=5 / 152)]
    assert model.score(X, y) == 1
    with pytest.raises(karar.KararError, match="singular in 'x4'"):
        karar.LDA(shrinkage=0).fit(X, y)


def test_only_the_small_class_is_shrunk(iris):
    X, y = (array[:103] for array in iris)
    model = karar.QDA().fit(X, y)
    assert model.notes_ == [ClassCovarianceShrunk(label="2", terms=["x2", "x3"], shrinkage=4 / 6)]
    assert model.covariances_[0] == approx(np.cov(X[:50].T))


def test_full_shrinkage_turns_qda_into_lda(iris):
    X, y = iris
    assert karar.QDA(shrinkage=1).fit(X, y).predict_proba(X) == approx(textbook(X, y, pooled=True))


def test_far_classes_keep_their_covariances(iris):
    X, y = iris
    model = karar.QDA().fit(X + 1e8 * y[:, None], y)
    assert not model.notes_
    assert model.covariances_[2] == approx(np.cov(X[100:].T), rel=1e-6)


@pytest.mark.parametrize(
    ("priors", "message"),
    [
        ({0: 0.5, 1: 0.5}, "one share to each"),
        ([0.5, 0.4, 0.2], "sum to 1.1"),
        ({0: 0.5, 1: 0.3, 7: 0.2}, "not one of the classes"),
        ([1, 0, 0], "above 0"),
        ("equal", "as a dict or a list"),
    ],
)
def test_wrong_priors_are_named(priors, message, iris):
    with pytest.raises(karar.KararError, match=message):
        karar.LDA(priors=priors).fit(*iris)
