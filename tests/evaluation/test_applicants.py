"""Rows without an outcome are counted, and figures stand at the stated prevalence.

Expected values are counts of the models' own decisions, or closed forms.
"""

import json

import numpy as np
import polars as pl
import pytest
from scipy.special import expit

import karar
from karar.evaluation.monitoring.overlap import shared_rows
from karar.evaluation.resampling.fitting import fit_after_folds, fit_with_policy
from karar.formulas.overruling import overruled
from karar.records.policy import Policy

pytestmark = pytest.mark.filterwarnings("ignore")

MAKERS = {
    "logistic": karar.Logistic,
    "complete-cases": lambda: karar.Logistic(missing="drop"),
    "naive-bayes": karar.NaiveBayes,
    "lda": karar.LDA,
    "qda": karar.QDA,
    "semi-supervised": lambda: karar.SemiSupervised(karar.LDA()),
    "knn": lambda: karar.KNN(k=15),
    "additive": karar.Additive,
    "scorecard": lambda: karar.Scorecard(grades=4),
}


def loans(rows=1500, seed=0, base=-0.7, refused=False):
    """A past policy refused most applicants of a low score, many of whom have no burden."""
    random = np.random.default_rng(seed)
    score, burden = random.normal(size=rows), random.random(rows)
    bad = (random.random(rows) < expit(base - 1.2 * score + 2 * (burden - 0.5))).astype(int)
    home = np.where(score + random.normal(size=rows) > 0, "owner", "tenant")
    table = pl.DataFrame({"score": score, "burden": burden, "home": home, "bad": bad})
    out = pl.Series(refused & (score < -0.3) & (random.random(rows) < 0.85))
    gaps = pl.Series(random.random(rows) < np.where(out, 0.4, 0.03))
    return table.with_columns(bad=pl.when(~out).then("bad"), burden=pl.when(~gaps).then("burden"))


def fitted(name, table, weights=None, **policy):
    model = MAKERS[name]()
    model.event = 1
    return fit_with_policy(model, (table, "bad", weights), Policy(**policy))


@pytest.mark.parametrize("name", MAKERS)
@pytest.mark.parametrize("seed", range(4))
def test_a_table_has_not_drifted_from_itself(name, seed):
    """Over the four seeds, each model meets every choice below, in differing company."""
    turn = seed + list(MAKERS).index(name)
    random = np.random.default_rng(turn)
    table = loans(900, turn, refused=seed != turn // 4 % 4)
    weights = [None, random.integers(1, 4, 900) * 1.0, random.uniform(0.5, 3, 900)][turn % 3]
    model = fitted(name, table, weights, prevalence=0.04 if seed % 2 else None)
    changes = [{"mean": 0.07}, {"slope": True}, {}, {"slope": True, "mean": 0.5}][turn % 4]
    for each in (model, karar.calibrate(model, loans(900, 99, -2), **changes)):
        for rows in (table, table.drop("bad")):
            found = karar.evaluate(each, rows, None, weights)
            assert found.training_rows
            assert max(found.score_psi, found.drift["psi"].max()) < 0.005
            if found.card:
                assert found.card.shift["points_shift"].abs().max() < 1e-9
    if name == "scorecard":
        assert model.screening(table, sample_weight=weights)["psi"].max() < 0.005


@pytest.mark.parametrize("name", ["logistic", "scorecard"])
def test_the_population_has_not_drifted_from_a_sample_of_its_classes(name):
    def sampled(table):
        return table.filter((pl.col("bad") == 1) | (pl.int_range(pl.len()) % 15 == 0))

    population, later = loans(20_000, 0, -3.5), loans(8000, 1, -3.5)
    model = fitted(name, sampled(population), prevalence=population["bad"].mean())
    for rows in (later, later.drop("bad"), sampled(later)):
        assert karar.evaluate(model, rows).score_psi < 0.04
    assert karar.evaluate(model, sampled(later).drop("bad")).score_psi > 0.1


@pytest.mark.parametrize("name", ["logistic", "lda", "scorecard"])
def test_the_approval_rate_is_of_all_applicants(name, tmp_path):
    table, model = loans(3000, refused=True), MAKERS[name]()
    model.event = 1
    model = fit_after_folds(model, (table, "bad", None), Policy(approval_rate=0.7))
    approved = model.predict(table) == 0
    assert approved.mean() == pytest.approx(0.7, abs=0.04)
    given = karar.assess(table["bad"], model.predict_proba(table), threshold=model.threshold)
    for found in (karar.evaluate(model, table).assessment, given):
        assert found.approval_rate == pytest.approx(approved.mean())
        line = found.cut_offs.filter(threshold=model.threshold).row(0, named=True)
        assert (line["approved"], line["flagged"]) == (approved.sum(), (~approved).sum())
        assert line["bad_rate"] == pytest.approx(table["bad"].filter(approved).mean())
    model.save(tmp_path / "model.json")
    assert karar.evaluate(karar.load(tmp_path / "model.json"), table).score_psi < 0.005


@pytest.mark.parametrize("order", [None, np.arange(3000)])
def test_a_comparison_approves_its_share_of_all_applicants(order):
    table = loans(3000, refused=True)
    found = karar.compare(table, "bad", models=["lda"], approval_rate=0.7, event=1, order_by=order)
    assert (found.best.predict(table) == 0).mean() == pytest.approx(0.7, abs=0.03)
    assert found.assessment.approval_rate == pytest.approx(0.7, abs=0.03)
    if order is None:
        assert found.assessment.cut_offs["approved"].max() == pytest.approx(3000)


def test_grades_count_every_applicant():
    table = loans(3000, refused=True)
    card = fitted("scorecard", table)
    counted = table.with_columns(card.decide(table)["grade"]).group_by("grade")
    counted = counted.agg(rows=pl.len(), labelled=pl.col("bad").count()).sort("grade")
    for found in (
        card.grade_table(),
        card.grade_table(table),
        karar.evaluate(card, table).card.grades,
    ):
        assert found["grade", "rows", "labelled"].rows() == counted.rows()


@pytest.mark.parametrize("name", ["logistic", "scorecard"])
@pytest.mark.parametrize("how", ["prevalence", "mean"])
def test_development_figures_are_at_the_stated_risk(name, how, tmp_path):
    table = loans(4000)
    plain = fitted(name, table)
    if how == "mean":
        model = karar.calibrate(plain, table, mean=0.03)
    else:
        model = fitted(name, table, prevalence=0.03)
    model.save(tmp_path / "model.json")
    model = karar.load(tmp_path / "model.json")
    found = karar.evaluate(model, table)
    assert found.assessment.observed == pytest.approx(0.03, rel=0.06)
    # Unweighted, it is over 10. The weights of a mean risk leave more to chance.
    leeway = 0.15 if how == "mean" else 0.06
    assert found.assessment.observed_expected == pytest.approx(1, abs=leeway)
    assert karar.evaluate(model, loans(seed=1)).assessment.observed == loans(seed=1)["bad"].mean()
    if name == "scorecard":
        assert model.decide(table)["grade"].equals(plain.decide(table)["grade"])
        for grades in (model.grade_table(), found.card.grades):
            assert grades["events"].sum() / grades["rows"].sum() == pytest.approx(0.03, rel=0.06)
            assert np.allclose(grades["p_value"], plain.grade_table()["p_value"], atol=0.1)


def test_a_given_master_scale_keeps_its_risks():
    table, limits = loans(3000), {"A": 0.01, "B": 0.05, "C": 1}
    card = karar.Scorecard(grades=limits, event=1)
    card = fit_with_policy(card, (table, "bad", None), Policy(prevalence=0.03))
    risks, is_bad = card.predict_proba(table)[:, 1], table["bad"].to_numpy() == 1
    weights = np.where(is_bad, 0.03 / is_bad.mean(), 0.97 / (1 - is_bad.mean()))
    assert np.allclose(
        card.grade_table()["rows"], np.bincount(np.digitize(risks, [0.01, 0.05]), weights)
    )


def test_a_column_of_one_bin_can_drift():
    half = loans(1000)
    table = pl.concat([half, half]).with_columns(
        day=np.arange(2000) // 10,
        fee=np.repeat([10.5, 90.5], 1000),
        desk=np.repeat(["old", "new"], 1000),
        steady=np.tile([1.5, 2.5], 1000),
    )
    card = karar.Scorecard(event=1, exclude=["day"]).fit(table, "bad")
    for found in (card.screening(table, order_by="day"), card.screening(table[1000:])):
        psi = dict(found["column", "psi"].rows())
        assert min(psi["fee"], psi["desk"]) > 0.25 and psi["steady"] < 1e-9


@pytest.mark.parametrize(
    ("where", "later", "kept"),
    [
        (["opened < 2024", "product != staff"], "opened >= 2024", ["product != staff"]),
        (["Opened < 2024 and age >= 18"], "opened >= 2024", ["age >= 18"]),
        (["opened < 2024", "opened != 2025-03"], "opened >= 2024", ["opened != 2025-03"]),
        (["year < 2024", "kind != staff"], "year = 2024 and kind != car", ["kind != staff"]),
        (["year < 2024", "kind != staff"], "year = 2024 and kind = staff", []),
        (["year != 2024", "pay is not missing"], "year >= 2024", ["pay is not missing"]),
        (["site != North"], "site != South", []),
        (["year < 2024 or kind = old"], "year >= 2024", []),
        (
            ["a = 1 and year < 2024 or b in ('x or y', z)"],
            "year > 2",
            ["a = 1 or b in ('x or y', z)"],
        ),
    ],
)
def test_which_conditions_give_way(where, later, kept):
    assert overruled(where, [later]) == [*kept, later]


def test_shared_rows_are_told_from_rows_that_are_alike():
    table = loans(3000)
    model = fitted("logistic", table[:2000])
    development = karar.evaluate(model, table[:2000])
    for start, shared in ((2000, 0), (1990, 10), (500, 1500)):
        assert karar.evaluate(model, table[start:], development=development).shared_rows == shared
    random = np.random.default_rng(0)
    for kinds in (10, 1000, 10_000, 1_000_000):
        assert not shared_rows(*random.integers(0, kinds, (2, 3000)))


@pytest.mark.parametrize(("last", "shared"), [(599, 0), (699, 80)])
def test_a_test_sample_keeps_the_exclusions_and_owns_to_shared_rows(cli, tmp_path, last, shared):
    data, report = tmp_path / "book.csv", tmp_path / "book.html"
    kinds = np.where(np.arange(1000) % 5, "retail", "staff")
    loans(1000).with_columns(n=np.arange(1000), kind=kinds).write_csv(data)
    where = ["--where", f"n <= {last}", "--where", "kind != staff", "--test-where", "n >= 600"]
    options = ["--features", "score,home", "--test", data, "--report", report, "--json"]
    found = json.loads(cli("fit", data, "--target", "bad", *where, *options).stdout)["test"]
    assert (found["rows"], found["shared_rows"]) == (320, shared)
    page = report.read_text(encoding="utf-8")
    assert ("other cases" in page, "shares 80 of its 320 rows" in page) == (
        not shared,
        bool(shared),
    )
