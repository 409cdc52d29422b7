import json
import pickle

import numpy as np
import openpyxl
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from save_models import resealed
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression

import karar
from karar.messages import recording
from karar.messages.explain import EventIsMajority
from karar.messages.model_file import DamagedModel
from karar.messages.scorecard import ReversedColumns, RewardsRisk
from karar.records.record import Calibration


@pytest.fixture(scope="module")
def loans(german):
    row, bad = pl.int_range(pl.len()), pl.col("risk") == "bad"
    return german.with_columns(
        pl.when(~bad | (row % 5 > 0)).then("amount"), pl.when(row % 11 > 0).then("savings")
    )


@pytest.fixture(scope="module")
def card(loans):
    return karar.Scorecard().fit(loans, "risk")


def looked_up(table, rows, figure):
    """Read the card as a clerk would."""
    found = {}
    for (column,), bins in table.filter(pl.col("column").is_in(rows.columns)).group_by("column"):
        cell, value = pl.col(column), pl.lit(bins[figure].min())
        for line in bins.iter_rows(named=True):
            if line["bin"] == "(missing)":
                holds = cell.is_null()
            elif rows[column].dtype.is_numeric():
                low, high = line["low"], line["high"]
                holds = cell.is_between(
                    -np.inf if low is None else low, np.inf if high is None else high, "left"
                )
            else:
                holds = cell.is_in(line["bin"].split(", "))
            value = pl.when(holds).then(line[figure]).otherwise(value)
        found[column] = value
    return rows.select(**found)


def check_the_card_is_applied(model, rows, points=600, odds=50, pdo=20):
    table, decided = model.table(), model.decide(rows)
    score = table["points"][0] + looked_up(table, rows, "points").sum_horizontal().to_numpy()
    assert_array_equal(decided["score"], score)
    risk = 1 / (1 + odds * 2 ** ((score - points) / pdo))
    assert_allclose(decided[f"p_{model.event_}"], risk, rtol=1e-12)
    totals = (
        model.explain(rows).group_by("row", maintain_order=True).agg(pl.sum("evidence", "points"))
    )
    assert_allclose(expit(totals["evidence"]), risk, rtol=1e-12)
    assert_array_equal(totals["points"], score)


@pytest.mark.parametrize("event", ["bad", "good"])
def test_the_score_is_the_sum_of_the_printed_points(loans, event):
    scale = {"points": 500, "odds": 10, "pdo": 40}
    model = karar.Scorecard(event=event, **scale).fit(loans, "risk")
    new = loans.with_columns(
        pl.col("purpose").replace("radio_tv", "yacht"), pl.when(pl.col("age") > 25).then("age")
    )
    check_the_card_is_applied(model, new, **scale)


def test_calibration_issues_new_points_on_the_same_scale(loans):
    model = karar.Scorecard(pdo=2000).fit(loans, "risk")
    before = model.decision_function(loans)
    model.calibrate(Calibration(0.8, np.array([-1.0, 0.5])))
    assert_allclose(model.decision_function(loans), 0.8 * before + 1.5, atol=0.005)
    check_the_card_is_applied(model, loans, pdo=2000)


def test_the_regression_is_the_maximum_likelihood_one_on_the_weights(loans, card):
    used = card.information_values().filter(pl.col("coef") != 0)
    woe = looked_up(card.table(), loans, "woe").select(used["column"].to_list())
    peer = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-10)
    assert_allclose(used["coef"], peer.fit(woe, loans["risk"]).coef_[0], atol=1e-6)
    rounding = (len(used) + 1) * 0.5 * np.log(2) / 20
    assert_allclose(card.decision_function(loans), peer.decision_function(woe), atol=rounding)


def test_bins_keep_to_their_size_and_trend(loans, card):
    intervals = card.table().filter(pl.col("bin").str.contains("x [<≥]"))
    assert intervals["rows"].min() >= 50
    for _, bins in intervals.group_by("column"):
        steps = np.diff(bins["event_rate"])
        assert len(bins) <= 6 and ((steps > 0).all() or (steps < 0).all())
        assert (np.diff(bins["points"]) * steps <= 0).all()
    wide = karar.Scorecard(min_share=0.2, max_bins=3).fit(loans, "risk").table()
    wide = wide[1:-1].filter(pl.col("bin") != "(missing)")
    assert wide["rows"].min() >= 200 and wide["column"].value_counts()["count"].max() == 3


def test_a_bin_of_one_class_shows_its_rate_and_a_finite_weight(loans, card):
    gaps = loans["amount"].null_count()
    line = card.table().filter(column="amount", bin="(missing)").row(0, named=True)
    assert (line["rows"], line["event_rate"]) == (gaps, 1)
    assert line["woe"] == pytest.approx(np.log((1 / 300) / (gaps / 300 + 1 / 300)))
    assert -200 < line["points"] < -50
    with recording() as notes:
        card.predict(loans)
    assert notes == []


def test_information_value_is_the_textbook_one_in_a_large_table():
    table = pl.DataFrame({"x": ["a", "a", "b", "b"], "y": [0, 1, 0, 1]})
    model = karar.Scorecard().fit(table, "y", np.array([6e7, 1e7, 2e7, 1e7]))
    want = (0.75 - 0.5) * np.log(0.75 / 0.5) + (0.25 - 0.5) * np.log(0.25 / 0.5)
    assert model.information_values().row(0)[1:3] == pytest.approx((want, 1), rel=1e-5)


def test_a_clear_bend_is_kept_unless_it_is_forbidden():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(3000, 1))
    y = rng.logistic(size=3000) < x[:, 0] ** 2 - 2.5
    ends = np.array([[-3.0], [0], [3]])
    low, middle, high = karar.Scorecard().fit(x, y).decide(ends)["score"]
    assert middle > max(low, high) + 50
    low, middle, high = karar.Scorecard(monotonic=True).fit(x, y).decide(ends)["score"]
    assert min(low, high) <= middle <= max(low, high)


def test_rare_levels_share_a_bin_whatever_their_rates():
    levels = ["safe"] * 500 + ["risky"] * 500 + [f"rare{k % 10}" for k in range(40)]
    y = (
        [k < 25 for k in range(500)]
        + [k < 250 for k in range(500)]
        + [k % 10 < 2 for k in range(40)]
    )
    bins = karar.Scorecard().fit(pl.DataFrame({"x": levels}), y).table()["bin"]
    assert ", ".join(f"rare{k}" for k in range(10)) in bins


def test_a_column_that_would_reward_risk_leaves():
    rng = np.random.default_rng(0)
    a = rng.normal(size=5000)
    table = pl.DataFrame({"a": a, "b": a + rng.normal(size=5000)})
    y = rng.logistic(size=5000) < 2 * a - 0.7 * table["b"].to_numpy() - 1.5
    model = karar.Scorecard().fit(table, y)
    assert ReversedColumns(columns=["b"]) in model.notes_
    assert "b" not in model.table()["column"]
    for settings in ({"monotonic": False}, {"cuts": {"b": [-1, 0, 1]}}, {"monotonic": {"b": "up"}}):
        assert ReversedColumns(columns=["b"]) in karar.Scorecard(**settings).fit(table, y).notes_
    allowed = karar.Scorecard(monotonic={"B": False}).fit(table, y)
    assert allowed.information_values()["coef"].min() < 0
    assert RewardsRisk(columns=["b"]) in allowed.notes_


def test_fixed_cuts_are_kept_as_given(loans):
    model = karar.Scorecard(cuts={"Age": [40, 25.5, 200]}).fit(loans, "risk")
    bins = model.table().filter(column="age")
    assert bins["bin"].to_list() == ["x < 25.5", "25.5 ≤ x < 40", "40 ≤ x < 200", "x ≥ 200"]
    assert bins["rows"][2] == (loans["age"] >= 40).sum()
    assert bins["points", "rows", "event_rate"].row(3) == (bins["points"].min(), 0, None)


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({"cuts": {"purpose": [1]}}, "purpose"),
        ({"cuts": {"agee": [1]}}, "age"),
        ({"cuts": {"age": [np.nan]}}, "finite"),
        ({"cuts": {"age": 30}}, "list"),
        ({"pdo": -20}, "pdo"),
        ({"max_bins": 1}, "max_bins"),
        ({"monotonic": "up"}, "monotonic"),
        ({"monotonic": {"age": "rising"}}, "monotonic"),
        ({"monotonic": {"agee": "up"}}, "age"),
        ({"monotonic": {"purpose": "up"}}, "no order"),
    ],
)
def test_bad_settings_are_named(loans, settings, named):
    with pytest.raises(karar.KararError, match=named):
        karar.Scorecard(**settings).fit(loans, "risk")


def test_too_many_columns_get_a_remedy_that_a_card_has():
    X = np.random.default_rng(0).normal(size=(30, 400))
    with pytest.raises(karar.KararError, match="too many for a scorecard of 30 rows"):
        karar.Scorecard().fit(X, np.arange(30) % 3 == 0)


def test_a_printed_bin_never_breaks_inside_a_level():
    levels = [f"works for the {k}th state bank" for k in range(4, 8)]
    card = karar.Scorecard().fit(pl.DataFrame({"job": levels * 50}), np.arange(200) % 5 == 0)
    printed = str(card.summary())
    assert all(level in printed for level in levels)


@pytest.mark.parametrize("unit", [1, np.pi])
def test_a_number_that_is_nearly_always_zero_earns_points_for_the_rest(unit):
    random = np.random.default_rng(0)
    late = (np.arange(5000) < 150) * random.integers(1, 6, 5000)
    bad = random.random(5000) < np.where(late, 0.9, 0.3)
    card = karar.Scorecard().fit(pl.DataFrame({"late": late * unit}), bad)
    never = card.table().row(1, named=True)
    assert (never["rows"], never["high"]) == (4850, {1: 1, np.pi: 3}[unit])
    assert card.predict_proba(pl.DataFrame({"late": [3 * unit]}))[0, 1] == pytest.approx(
        0.9, abs=0.1
    )


@pytest.mark.parametrize(("event", "threshold"), [("bad", 1 / 6), ("good", 0.5), ("bad", 0.2)])
def test_the_cut_off_in_points_gives_the_decisions(loans, event, threshold):
    # With odds of 4 to 1 at 600 points, a threshold of 0.2 falls exactly on a score.
    card = karar.Scorecard(odds=4, pdo=5, event=event, threshold=threshold).fit(loans, "risk")
    decided = card.decide(loans)
    assert {card.cut_off_, card.cut_off_ + 1} <= set(decided["score"])
    assert_array_equal(decided["prediction"] == event, decided["score"] <= card.cut_off_)
    assert f"approve from {card.cut_off_ + 1} points" in str(card.summary())


def test_useless_columns_leave_the_base_rate():
    table = pl.DataFrame({"same": [1.0] * 100, "empty": [None] * 100, "word": ["a"] * 100})
    model = karar.Scorecard().fit(table, [1] * 20 + [0] * 80)
    assert_allclose(model.decision_function(table), logit(0.2), atol=0.02)
    assert "(any number)" in str(model.summary())


def test_points_wait_for_a_doubtful_event_to_be_confirmed(german):
    model = karar.Scorecard().fit(german.drop("risk"), german["risk"] == "good")
    for ask in (model.table, model.summary, lambda: model.decide(german)):
        with pytest.raises(EventIsMajority):
            ask()


def test_a_saved_card_is_the_same_and_an_edited_one_is_refused(loans, card, tmp_path):
    path = tmp_path / "card.json"
    card.save(path)
    for copy in (karar.load(path), pickle.loads(pickle.dumps(card))):
        assert copy.decide(loans, reasons=2).equals(card.decide(loans, reasons=2))
    for damage in (
        lambda model: model["ledger"]["levels"]["values"].__setitem__(0, 0.123),
        lambda model: model["characteristics"][0]["bins"][0].append(99),
        lambda model: model["characteristics"].pop(),
        lambda model: model["scale"].update(odds=0),
        lambda model: model.update(event_sign=1),
    ):
        stored = json.loads(path.read_text())
        damage(stored["record"]["model"])
        (tmp_path / "damaged.json").write_text(resealed(stored))
        with pytest.raises(DamagedModel):
            karar.load(tmp_path / "damaged.json")


def test_the_command_line_fits_prints_and_exports(cli, loans, tmp_path):
    data, model, book = (tmp_path / name for name in ("loans.csv", "card.json", "card.xlsx"))
    loans.rename({"housing": "=1+1"}).write_csv(data)
    options = ["--model", "scorecard", "--cuts", "age=25,40", "--pdo", 30, "-o", model]
    assert "25 ≤ x < 40" in cli("fit", data, "--target", "risk", *options).stdout
    assert "every 30 points" in " ".join(cli("scorecard", model).stdout.split())
    assert cli("scorecard", model, "-o", book).exit_code == 0
    header, *rows = openpyxl.load_workbook(book).active.iter_rows()
    assert [cell.value for cell in header[:3]] == ["column", "bin", "points"]
    assert [row[2].value for row in rows] == karar.load(model).table()["points"].to_list()
    assert {row[0].data_type for row in rows if row[0].value == "=1+1"} == {"s"}
    assert cli("scorecard", model, "-o", book, "--lang", "tr").exit_code == 0
    assert [cell.value for cell in openpyxl.load_workbook(book).active[1][:3:2]] == [
        "Değişken",
        "Puan",
    ]
    cli("fit", data, "--target", "risk", "-o", model)
    assert cli("scorecard", model).exit_code == 2


def test_no_cut_parts_values_that_differ_in_the_last_bit():
    x = np.repeat([0.1, 0.3, 0.1 + 0.2, 0.7], 100)
    y = np.concatenate([np.arange(100) < events for events in (10, 20, 60, 80)])
    scores = karar.Scorecard().fit(pl.DataFrame({"x": x}), y).predict_proba(pl.DataFrame({"x": x}))
    assert scores[100, 1] == scores[200, 1]
