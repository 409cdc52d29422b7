import json

import pandas as pd
import pytest
from pytest import approx

import karar


def test_two_independent_heads_have_probability_one_quarter():
    assert karar.bayes({"fair": 1}, [[0.5], [0.5]]).total == approx(1 / 4)


def test_total_probability_of_a_blue_ball_from_two_jars():
    working = karar.bayes({"first": 0.5, "second": 0.5}, {"second": 5 / 7, "first": 3 / 7})
    assert working.total == approx(4 / 7)
    assert working.posterior == approx({"first": 3 / 8, "second": 5 / 8})


def test_lists_give_a_list_and_series_are_matched_by_their_index():
    unnamed = karar.bayes([0.2, 0.8], (0.9, 0.1))
    assert (unnamed.posterior[0], unnamed.decision) == (approx(9 / 13), "H1")
    assert unnamed.results()["posterior"] == approx({"H1": 9 / 13, "H2": 4 / 13})
    priors, likelihood = pd.Series({"a": 0.2, "b": 0.8}), pd.Series({"b": 0.1, "a": 0.9})
    assert karar.bayes(priors, likelihood).posterior["a"] == approx(9 / 13)
    assert karar.bayes(priors, [likelihood] * 2).posterior["a"] == approx(81 / 85)


def test_a_positive_test_for_a_rare_illness():
    working = karar.bayes(prevalence=0.008, sensitivity=0.98, specificity=0.97)
    assert working.total == approx(0.0376)
    assert working.posterior["ill"] == approx(0.2085, abs=5e-5)
    assert working.decision == "not ill"
    assert "0.00784" in str(working)


def test_a_negative_test():
    working = karar.bayes(prevalence=0.1, sensitivity=0.8, specificity=0.9, positive=False)
    assert working.posterior["not ill"] == approx(0.81 / 0.83)


def test_products_too_small_for_a_float_still_give_a_posterior():
    working = karar.bayes([0.5, 0.5], [[1e-10, 1e-10]] * 50 + [[0.2, 0.6]])
    assert working.posterior == approx([0.25, 0.75])
    assert "3e-501" in str(working)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"priors": [0.5, 0.4], "likelihoods": [1, 1]}, "sum to 0.9"),
        ({"priors": [1.5, -0.5], "likelihoods": [1, 1]}, "from 0 to 1"),
        ({"priors": [0.5, 0.5], "likelihoods": [1, float("nan")]}, "from 0 to 1"),
        ({"priors": [0.5, 0.5], "likelihoods": [1]}, "one probability to each"),
        ({"priors": {"a": 1}, "likelihoods": {"b": 1}}, "one probability to each"),
        ({"priors": [1, 0], "likelihoods": [0, 1]}, "no posterior"),
        ({"prevalence": 0.1, "sensitivity": 98, "specificity": 0.9}, "sensitivity must"),
        ({"priors": {0.2, 0.8}, "likelihoods": [1, 1]}, "Give a prior"),
        ({"prevalence": 0.1}, "Give a prior"),
        ({"priors": [1], "likelihoods": [1], "sensitivity": 1}, "does not apply"),
    ],
)
def test_mistakes_are_named(arguments, message):
    with pytest.raises(karar.KararError, match=message):
        karar.bayes(**arguments)


def test_command(cli):
    test = cli("bayes", "--prior", "0.8%", "--sensitivity", 0.98, "--specificity", 0.97)
    assert "0.2085" in test.stdout
    jars = cli("bayes", "--prior", "a=1/2,b=1/2", "--likelihood", "3/7,5/7", "--json")
    assert json.loads(jars.stdout)["total"] == approx(4 / 7)
    assert cli("bayes", "--prior", "1/0", "--likelihood", "1").exit_code == 2
    assert cli("bayes", "--prior", "1", "--likelihood", "1", "--negative").exit_code == 2
