import numpy as np
import polars as pl
import pytest
from pytest import approx
from scipy.stats import multivariate_normal

import karar


def few_labels(y, each, seed):
    rng = np.random.default_rng(seed)
    known = np.concatenate([rng.choice(np.flatnonzero(y == k), each, False) for k in np.unique(y)])
    return known, [int(label) if i in known else None for i, label in enumerate(y)]


def test_unlabelled_irises_help_lda(iris):
    X, y = iris
    alone, helped = [], []
    for seed in range(10):
        known, labels = few_labels(y, 3, seed)
        alone.append(karar.LDA().fit(X[known], y[known]).score(X, y))
        helped.append(karar.SemiSupervised(karar.LDA()).fit(X, labels).score(X, y))
    assert np.mean(helped) > np.mean(alone) + 0.02


@pytest.mark.parametrize("name", ["NaiveBayes", "LDA", "QDA"])
def test_with_every_label_it_is_the_plain_fit(name, penguins):
    plain = getattr(karar, name)().fit(penguins, "species")
    model = karar.SemiSupervised(getattr(karar, name)()).fit(penguins, "species")
    assert model.predict_proba(penguins) == approx(plain.predict_proba(penguins))


def test_it_ends_at_a_fixed_point_with_the_known_labels_held(iris):
    X, y = iris
    known, labels = few_labels(y, 8, 0)
    model = karar.SemiSupervised(karar.QDA()).fit(X, labels)
    inner, shares = model.estimator_, model.predict_proba(X)
    shares[known] = np.eye(3)[y[known]]
    assert inner.means_ == approx(shares.T @ X / shares.sum(axis=0)[:, None], abs=1e-6)
    normals = map(multivariate_normal, inner.means_, inner.covariances_)
    joint = np.transpose([normal.pdf(X) for normal in normals]) * inner.priors_
    joint[known] *= np.eye(3)[y[known]]
    assert model.log_likelihood_ == approx(np.log(joint.sum(axis=1)).sum())


def test_minus_one_for_no_label_is_not_learned_as_a_class():
    X, y = np.random.default_rng(0).normal(size=(30, 2)), np.tile([-1.0, 0, 1], 10)
    with pytest.raises(karar.KararError, match="-1 would be learned"):
        karar.SemiSupervised().fit(X, y)
    y[:6] = np.nan
    assert karar.SemiSupervised().fit(X, y).classes_.tolist() == [-1, 0, 1]


def test_settings_that_do_not_apply_are_refused(iris):
    with pytest.raises(karar.KararError, match="not Logistic"):
        karar.SemiSupervised(karar.Logistic()).fit(*iris)
    with pytest.raises(karar.KararError, match="Give event to"):
        karar.SemiSupervised(karar.LDA(event=1)).fit(*iris)


def test_command(cli, house_votes, tmp_path):
    data, model = tmp_path / "votes.csv", tmp_path / "model.json"
    house_votes.with_columns(pl.when(pl.int_range(pl.len()) < 10).then("party")).write_csv(data)
    options = ["--model", "naive-bayes", "--semi-supervised", "-o", model]
    assert "semi-supervised" in cli("fit", data, "--target", "party", *options).stdout
    assert karar.load(model).score(house_votes, "party") > 0.85
