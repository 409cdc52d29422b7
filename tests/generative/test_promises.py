"""What holds for every generative model."""

import json

import numpy as np
import polars as pl
import polars.selectors as cs
import pytest
from pytest import approx

import karar

MODELS = {
    "naive-bayes": lambda: karar.NaiveBayes(),
    "lda": lambda: karar.LDA(),
    "qda": lambda: karar.QDA(),
    "semi-supervised": lambda: karar.SemiSupervised(karar.QDA()),
    "mixture": lambda: karar.Mixture(2, n_init=3),
    "diagonal": lambda: karar.Mixture(2, covariance="diagonal", n_init=3),
}


@pytest.fixture(params=MODELS)
def fit(request):
    def fitted(table, weights=None):
        model = MODELS[request.param]()
        return model.fit(table.drop("species"), table["species"], sample_weight=weights)

    return fitted


def test_units_offsets_and_order_do_not_matter(fit, penguins):
    moved = penguins.with_columns(
        pl.col("bill_length_mm") * -1e-9, pl.col("body_mass_g") * 1e3 + 1.7e9
    )
    shuffled = moved.reverse().select(reversed(moved.columns))
    want = fit(penguins).predict_proba(penguins)
    assert fit(shuffled).predict_proba(moved) == approx(want, abs=1e-5)


def test_weights_are_repeated_rows(fit, penguins):
    weights = np.random.default_rng(0).integers(0, 4, len(penguins))
    repeated = penguins[np.repeat(np.arange(len(penguins)), weights)]
    want = fit(repeated).predict_proba(penguins)
    assert fit(penguins, weights).predict_proba(penguins) == approx(want, abs=1e-5)


def test_a_row_scores_the_same_alone(fit, penguins):
    model = fit(penguins)
    alone = np.vstack([model.predict_proba(penguins[i]) for i in range(5)])
    assert alone == approx(model.predict_proba(penguins)[:5], abs=1e-14)


def test_a_row_of_gaps_gets_a_probability(fit, penguins):
    blank = penguins[:1].with_columns(cs.numeric() * None, island=None, sex=None)
    assert fit(penguins).predict_proba(blank).sum() == approx(1)


def test_a_loaded_model_is_the_same(fit, penguins, tmp_path):
    model = fit(penguins)
    model.save(tmp_path / "model.json")
    loaded = karar.load(tmp_path / "model.json")
    assert (loaded.predict_proba(penguins) == model.predict_proba(penguins)).all()
    assert str(loaded.summary()) == str(model.summary())


def arrays_in(node):
    if isinstance(node, dict) and "shape" in node:
        yield node
    elif isinstance(node, dict):
        for child in node.values():
            yield from arrays_in(child)


def test_an_array_of_the_wrong_shape_is_damage(fit, penguins, tmp_path):
    path = tmp_path / "model.json"
    fit(penguins).save(path)
    contents = json.loads(path.read_text())
    for array in arrays_in(contents["record"]["model"]):
        array["shape"].append(1)
        path.write_text(json.dumps(contents))
        array["shape"].pop()
        with pytest.raises(karar.KararError, match="damaged"):
            karar.load(path)
