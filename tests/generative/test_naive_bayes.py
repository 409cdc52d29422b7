import numpy as np
import polars as pl
import pytest
from pytest import approx
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB

import karar
from karar.messages.generative import ConstantInClass
from karar.passes.memory import table_in_memory
from karar.passes.scoring import score

MESSAGES = pl.DataFrame(
    {
        "message": [
            "WIN a free prize",
            "see you at lunch",
            "free free cash",
            "lunch is free",
            None,
        ],
        "label": ["spam", "ham", "spam", "ham", "ham"],
    }
)


def test_the_lectures_ages():
    ages = pl.DataFrame({"age": [38, 40, 41, 55, 27, 30, 35, 42, 43, 45], "y": [*"aaaabbbbbb"]})
    model = karar.NaiveBayes().fit(ages, "y")
    assert model.gaussians()["mean"].to_list() == approx([43.5, 37])
    assert model.gaussians()["std_dev"].to_list() == approx([7.77, 7.46], abs=5e-3)
    working = model.working(pl.DataFrame({"age": [45]}))
    assert working.likelihoods["age = 45"] == approx({"a": 0.0504, "b": 0.0301}, abs=5e-5)


def test_iris_has_six_errors(iris):
    X, y = iris
    assert (karar.NaiveBayes().fit(X, y).predict(X) != y).sum() == 6


def test_a_level_that_a_class_never_shows():
    table = pl.DataFrame({"colour": [*"rrbbb"], "size": [*"sslls"], "y": [0, 0, 1, 1, 1]})
    rows = pl.DataFrame({"colour": ["b", "r"], "size": [None, "l"]})
    unsmoothed = karar.NaiveBayes(laplace=0).fit(table, "y").predict_proba(rows)
    assert unsmoothed[0].tolist() == [0, 1]
    assert unsmoothed[1] == approx([0.4, 0.6])  # impossible in both classes
    smoothed = karar.NaiveBayes().fit(table, "y").predict_proba(rows)
    assert smoothed[0, 0] == approx(0.4 / 4 / (0.4 / 4 + 0.6 * 4 / 5))


def test_the_working_ends_at_the_prediction(penguins):
    model = karar.NaiveBayes(priors={"adelie": 0.2, "chinstrap": 0.3, "gentoo": 0.5})
    proba = model.fit(penguins, "species").predict_proba(penguins)
    for row in (3, 43):  # the first has only its island
        assert list(model.working(penguins, row).posterior.values()) == approx(proba[row])
    with pytest.raises(karar.KararError, match="from 0 to 343"):
        model.working(penguins, 344)


def test_the_ledger_gives_the_scores_and_is_centred(penguins):
    table = penguins.with_columns(note=pl.format("seen on {} as {}", "island", "sex"))
    record = karar.NaiveBayes([karar.text("note")]).fit(table, "species").fitted
    [block] = score(record.blueprint, table_in_memory(table), lambda block, _: block)
    scores = record.model.ledger.scores(block)
    assert scores == approx(record.model.scores(block))
    assert scores.mean(axis=1) == approx(record.model.ledger.base)


def test_a_number_that_is_constant_in_a_class_borrows_variance():
    fee = np.array([[0.0], [0], [0], [0], [8], [12]])
    model = karar.NaiveBayes().fit(fee, [0, 0, 0, 0, 1, 1])
    assert model.gaussians()["std_dev"].to_list() == approx([fee.std() / 2, 8**0.5])
    assert ConstantInClass(label="0", columns=["x0"]) in model.notes_


def test_a_constant_column_adds_nothing_whatever_it_later_holds(iris):
    X, y = iris
    model = karar.NaiveBayes().fit(np.c_[X, np.ones(150)], y)
    want = karar.NaiveBayes().fit(X, y).predict_proba(X)
    assert model.predict_proba(np.c_[X, np.full(150, 1e30)]) == approx(want)


def test_words_and_sparse_counts_agree_with_scikit_learn():
    counts = CountVectorizer().fit_transform(MESSAGES["message"].fill_null(""))
    want = MultinomialNB().fit(counts, MESSAGES["label"]).predict_proba(counts)
    model = karar.NaiveBayes([karar.text("message")]).fit(MESSAGES, "label")
    assert model.predict_proba(MESSAGES) == approx(want)
    assert list(model.working(MESSAGES, 2).posterior.values()) == approx(want[2])
    assert karar.NaiveBayes().fit(counts, MESSAGES["label"]).predict_proba(counts) == approx(want)


def test_turkish_capitals_are_the_same_words():
    table = pl.DataFrame({"text": ["indirim kazandınız", "yarın görüşürüz"], "y": [1, 0]})
    model = karar.NaiveBayes([karar.text("text")]).fit(table, "y")
    assert model.predict_proba(pl.DataFrame({"text": ["İNDİRİM KAZANDINIZ"]}))[0, 1] == approx(0.8)


def test_a_stored_zero_count_is_no_occurrence():
    model = karar.NaiveBayes(laplace=0).fit(sparse.csr_array([[2.0, 0], [1, 1]]), [0, 1])
    row = sparse.csr_array(([1.0, 0.0], [0, 1], [0, 2]))
    assert model.predict_proba(row)[0] == approx([2 / 3, 1 / 3])


def test_negative_counts_are_refused():
    with pytest.raises(karar.KararError, match="'x1' is negative in row 2"):
        karar.NaiveBayes().fit(sparse.csr_array([[1.0, 0], [0, -1]]), [0, 1])


def test_batches_that_bring_new_classes_levels_and_words_equal_one_fit(penguins, tmp_path):
    table = penguins.with_columns(note=pl.format("seen on {} as {}", "island", "sex"))
    model = karar.NaiveBayes([karar.text("note")])
    for batch in [table[:3], table[3:4], *table[4:].iter_slices(60)]:
        model.partial_fit(batch, "species").save(tmp_path / "model.json")
        model = karar.load(tmp_path / "model.json")
    whole = karar.NaiveBayes([karar.text("note")]).fit(table, "species")
    assert model.fitted.blueprint == whole.fitted.blueprint
    assert model.target == whole.target
    assert model.predict_proba(table) == approx(whole.predict_proba(table), abs=1e-12)


def test_classes_can_be_named_before_their_rows_come(iris):
    X, y = iris
    model = karar.NaiveBayes().partial_fit(X[:50], y[:50], classes=[0, 1, 2])
    assert model.predict_proba(X[:1])[0] == approx([1, 0, 0])
    model.partial_fit(X[50:], y[50:])
    assert model.predict_proba(X) == approx(karar.NaiveBayes().fit(X, y).predict_proba(X))
    with pytest.raises(karar.KararError, match="not one of the classes"):
        karar.NaiveBayes().partial_fit(X, y, classes=[0, 1])
