"""From a bank's export to a card in use."""

import duckdb
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import karar
from karar.models.scorecard.merging import PRIOR_CASES


@pytest.fixture
def modeller(user, examples):
    user.give(examples / "german_credit.csv")
    user.click("Analyse", "Build a scorecard")
    user.choose("Outcome", "risk")
    user.click("Show the result")
    return user


def card_of(user):
    return karar.run(user.study_file)["Scorecard"].model


def points_of(card, table):
    return card.decide(table)["score"].to_numpy()


def information_value(groups, is_bad):
    bad, good = (np.bincount(groups, side) / side.sum() for side in (is_bad, ~is_bad))
    prior = PRIOR_CASES / is_bad.sum()
    return f"{(bad - good) @ np.log((bad + prior) / (good + prior)):.3f}"


def test_a_number_s_bins_are_moved(modeller, german):
    user, page, is_bad = modeller, modeller.page, (german["risk"] == "bad").to_numpy()

    def cuts():
        user.wait()
        found = user.study["analysis"][0]["cuts"]["duration_months"]
        groups = np.searchsorted(found, german["duration_months"].to_numpy(), "right")
        assert user.text("#information-value") == information_value(groups, is_bad)
        return found

    user.click("Bins", "duration_months")
    user.type("Cut points", "12 24 36")
    assert cuts() == [12, 24, 36]
    page.locator("#cut-1").press("ArrowLeft")
    assert 18 < cuts()[1] < 24
    page.keyboard.press("Delete")
    assert cuts() == [12, 36]
    page.locator("[data-split]").click()
    assert len(cuts()) == 3
    page.locator("#cut-0").drag_to(page.locator("[data-split]"), target_position={"x": 40, "y": 9})
    assert cuts()[0] < 12
    page.locator("#cut-0").dblclick()
    assert len(cuts()) == 2
    user.click("Split")
    assert len(cuts()) == 3
    points = points_of(card_of(user), german)
    assert user.text("#gini") == f"{2 * roc_auc_score(is_bad, -points) - 1:.3f}"
    user.click("Back to karar's bins")
    assert "cuts" not in user.study["analysis"][0]


def test_a_category_s_levels_are_moved(modeller, german):
    user, page = modeller, modeller.page
    user.click("Bins")
    page.locator("#level-no_account").press("ArrowDown")
    user.wait()
    page.locator("#level-below_0").drag_to(page.locator("#level-from_0_to_200"))
    user.wait()
    groups = german["checking_account"].is_in(["no_account", "from_200"]).cast(int).to_numpy()
    assert user.text("#information-value") == information_value(
        groups, (german["risk"] == "bad").to_numpy()
    )


def test_the_cut_off_is_moved(modeller, german):
    modeller.click("Cut-off", within=".tabs")
    for _ in range(3):
        modeller.page.locator("#cut-off").press("ArrowLeft")
    modeller.wait()
    least, approval, bad_rate, *_ = modeller.page.locator(".figures dd").all_inner_texts()
    assert modeller.study["analysis"][0]["min_points"] == int(least)
    card = card_of(modeller)
    approved = points_of(card, german) >= int(least)
    assert (approved == (card.predict(german) == "good")).all()
    assert approval == f"{approved.mean():.1%}"
    assert bad_rate == f"{(german['risk'].filter(approved) == 'bad').mean():.1%}"


def test_a_new_scale_keeps_the_policy(modeller, german):
    modeller.click("Cut-off", "Scale of points", within=".form")
    modeller.type("Cut-off in points", "524")
    before = card_of(modeller).predict(german)
    modeller.type("Reference score", "700")
    assert modeller.field("Cut-off in points").input_value() == "624"
    assert (card_of(modeller).predict(german) == before).all()
    modeller.type("Approval rate", "70")
    assert modeller.study["analysis"][0]["approval_rate"] == 0.7


def test_a_card_is_used(modeller, german, examples):
    user, card = modeller, card_of(modeller)
    points = points_of(card, german)
    user.click("Use the model")
    scored = pd.read_excel(user.download(lambda: user.give(examples / "german_credit.csv")))
    assert (scored["score"].to_numpy() == points).all() and "reason_3" in scored.columns

    user.type("Table", "loans")
    user.page.locator("[name=dialect]").select_option("duckdb")
    query = user.download(lambda: user.click("SQL")).read_text("utf-8")
    with duckdb.connect() as database:
        database.register("loans", german)
        assert (database.sql(query).pl()["score"].to_numpy() == points).all()
    assert "<Scorecard" in user.download(lambda: user.click("PMML")).read_text("utf-8")
    assert "<script" in user.download(lambda: user.click("Calculator")).read_text("utf-8")
    saved = karar.load(user.download(lambda: user.click("Model file")))
    assert (points_of(saved, german) == points).all()

    for name, value in (
        german.select(card.fitted.blueprint.required_columns).row(1, named=True).items()
    ):
        field = user.page.locator(f"[name='case:{name}']")
        field.select_option(label=value) if isinstance(value, str) else field.fill(str(value))
    user.wait()
    assert f"{points[1]}" in user.text("#case-result")


def test_a_card_is_checked_on_new_data(modeller, german, run, tmp_path):
    german.tail(400).write_csv(later := tmp_path / "later.csv")
    modeller.click("New analysis", "Check a model on new data")
    modeller.give(later, "Choose another file")
    modeller.click("Show the result")
    risk = card_of(modeller).predict_proba(german.tail(400))[:, 0]
    auc = roc_auc_score(german["risk"].tail(400) == "bad", risk)
    assert f"{2 * auc - 1:.3f}" in modeller.text(".figures")
    assert "Check on new data" in run(modeller)
    modeller.click("Scorecard", "Delete")
    assert "Delete that first" in modeller.text(".toast.trouble[role=alert]:visible")


def test_a_card_is_monitored_and_changed(modeller, german, tmp_path):
    months, old = np.repeat(["2025-01", "2025-02"], 500), -german["duration_months"]
    german.with_columns(month=months, old=old).write_csv(later := tmp_path / "later.csv")
    user, points = modeller, points_of(card := card_of(modeller), german)
    user.click("New analysis", "Check a model on new data")
    user.give(later, "Choose another file")
    user.click("Show the result")
    user.choose("Month or period", "month")
    user.choose("Compare with", "old")
    assert f"{(points[500:] >= card.min_points_).mean():.1%}" in user.text()
    assert "Swap sets at an equal approval rate" in user.page.locator("main").text_content()
    user.click("New analysis", "Change a scorecard", "Show the result")
    user.type("Cut-off in points", "540")
    assert "approve from 540 points" in user.text() and card.identity_ in user.text()
    user.click("Use the model")
    assert karar.load(user.download(lambda: user.click("Model file"))).min_points_ == 540
