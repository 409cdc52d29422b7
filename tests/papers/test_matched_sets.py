import json

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose

import karar
from karar.messages.logistic import MatchedOn, MatchedSeparation, MatchedSetsFound


def has(model, kind):
    return any(isinstance(note, kind) for note in model.notes_)


def pairs(both=10, case_only=51, control_only=7, neither=32, name="pair"):
    """The conditional odds ratio is case_only / control_only. A term for each pair squares it."""
    kinds = [(1, 1)] * both + [(1, 0)] * case_only + [(0, 1)] * control_only + [(0, 0)] * neither
    sets = np.repeat(np.arange(1, len(kinds) + 1), 2)
    return pl.DataFrame({name: sets, "exposed": np.ravel(kinds), "case": [1, 0] * len(kinds)})


def check_against(model, expected):
    found = model.coefficients().slice(1)
    order = np.argsort(found["coef"].to_numpy()), np.argsort(expected["coef"])
    for name in ("coef", "std_err"):
        assert_allclose(found[name].to_numpy()[order[0]], np.take(expected[name], order[1]), 1e-6)
    fitted = model.fitted.model
    assert_allclose([fitted.null_log_likelihood, fitted.log_likelihood], expected["log_likelihood"])


def test_one_case_in_each_set_agrees_with_clogit(clinical):
    table = pl.DataFrame(clinical["matched"]["infert"])
    model = karar.Logistic(strata="stratum").fit(table, "case")
    check_against(model, clinical["matched"]["one_case"])
    assert has(model, MatchedOn)  # age
    assert model.predict_proba(table)[:, 1].mean() == pytest.approx(table["case"].mean())
    assert model.coefficients()["std_err"][0] is None


def test_several_cases_in_a_set_agree_with_clogit(clinical, german):
    table = german.select("age", "duration_months", "housing", "risk", set=pl.int_range(1000) // 7)
    model = karar.Logistic(strata="set").fit(table.sample(1000, shuffle=True, seed=0), "risk")
    check_against(model, clinical["matched"]["several"])


@pytest.mark.parametrize("name", ["pair", "Eşleşme No", "g"])
@pytest.mark.parametrize("as_text", [False, True])
def test_matched_sets_are_recognised(name, as_text):
    table = pairs(name=name)
    table = table.with_columns(pl.format("s{}", name).alias(name)) if as_text else table
    model = karar.Logistic().fit(table, "case")
    row = model.odds_ratio_table(table, "case").row(0, named=True)
    assert row["adjusted"] == row["crude"] == pytest.approx(51 / 7) and has(model, MatchedSetsFound)
    assert np.log(row["adjusted_high"] * 7 / 51) == pytest.approx(
        1.959964 * (1 / 51 + 1 / 7) ** 0.5
    )
    denied = karar.Logistic(codebook={name: {"subject": False}}).fit(table, "case")
    assert denied.fitted.blueprint.strata is None


def test_they_are_found_before_columns_are_chosen(cli, tmp_path):
    pairs().write_csv(file := tmp_path / "pairs.csv")
    words = ["fit", file, "--target", "case", "--features", "exposed", "--odds-ratio-table"]
    for more in ([], ["--strata", "pair"]):
        found = json.loads(cli(*words, *more, "--json").stdout)
        assert found["odds_ratio_table"][0]["adjusted"] == pytest.approx(51 / 7)
    assert "conditional logistic regression" in " ".join(cli(*words).stdout.split())


def test_visits_until_an_event_and_ordinary_groups_are_left_alone():
    rng = np.random.default_rng(0)
    visits = rng.integers(2, 9, 60)
    last = np.isin(np.arange(visits.sum()), visits.cumsum() - 1)
    person = {"patient_id": np.repeat(np.arange(60), visits), "y": 1 * last}
    chance = {"pair": np.arange(300) // 2, "y": rng.integers(0, 2, 300)}
    for columns in (person, chance):
        table = pl.DataFrame(columns).with_columns(x=rng.normal(size=len(columns["y"])))
        assert karar.Logistic().fit(table, "y").fitted.blueprint.strata is None


def test_separation_stays_finite():
    model = karar.Logistic(strata="pair").fit(pairs(control_only=0), "case")
    assert has(model, MatchedSeparation) and 2 < model.coefficients()["coef"][1] < 6


def test_sets_are_resampled_whole_and_the_model_is_saved(tmp_path):
    model = karar.Logistic().fit(table := pairs(), "case")
    found = karar.validate(model, table, "case", bootstrap=5)
    assert (found.unit, found.failed) == ("groups", 0)
    model.save(tmp_path / "model.json")
    assert str(karar.load(tmp_path / "model.json").summary()) == str(model.summary())


@pytest.mark.parametrize("setting", [{"penalty": "l2"}, {"missing": "impute"}, {"cluster": "x"}])
def test_what_does_not_go_with_sets_is_refused(setting):
    with pytest.raises(karar.KararError, match="strata does not apply"):
        karar.Logistic(strata="pair", **setting).fit(pairs(), "case")
