"""A thesis, a diagnostic study, a trial and a prediction model, against R."""

import json

import docx
import numpy as np
import polars as pl
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from scipy.special import expit, logit

import karar
from karar.explanations.nomogram import Nomogram
from karar.messages.codebook import FollowUpTime
from karar.messages.logistic import ColumnsRemoved

CANDIDATES = [
    "duration_months",
    "amount",
    "age",
    "residence_since",
    "dependants",
    "housing",
    "job",
    "telephone",
]


def prose(result):
    return " ".join(str(result.summary()).split())


def test_backward_selection_and_the_footer(clinical, german):
    expected = clinical["thesis"]
    model = karar.Logistic(select="backward", features=CANDIDATES).fit(german, "risk")
    [removed] = [note for note in model.notes_ if isinstance(note, ColumnsRemoved)]
    assert removed.columns == expected["removed"]
    ratios = model.odds_ratios(german, "risk")
    r2, test = ratios.analysis.goodness
    assert (r2, test.statistic) == pytest.approx(
        (expected["nagelkerke"], expected["hosmer_lemeshow"])
    )
    assert {*ratios.table.filter(pl.col("adjusted").is_null())["column"]} == {*removed.columns}
    assert "n = 1,000; events: 300; Hosmer–Lemeshow" in prose(ratios)
    assert "p-values are too small" in prose(ratios) and "p-values are too small" in prose(model)


def test_the_bootstrap_repeats_the_selection_and_a_forced_column_stays(german):
    model = karar.Logistic(select="backward", features=CANDIDATES, force_in=["job"])
    kept = dict(karar.validate(model, german, "risk", bootstrap=12).kept["column", "share"].rows())
    assert kept["job"] == kept["duration_months"] == 1 and 0 < kept["age"] < 1


def test_selection_after_imputation_and_with_curves(german):
    table = german.with_columns(age=pl.when(pl.int_range(1000) % 9 > 0).then("age"))
    terms = [
        karar.spline("duration_months", "dependants"),
        karar.interaction("age", "residence_since"),
    ]
    model = karar.Logistic(
        terms, select="backward", features=CANDIDATES, missing="impute", imputations=3
    )
    assert "dependants" not in model.fit(table, "risk").fitted.blueprint.source_columns
    assert "dependants" in model.odds_ratio_table(table, "risk")["column"]


def test_a_crude_row_has_its_own_cases(clinical, german, cli, tmp_path):
    known = pl.when(pl.int_range(1000) >= 200).then("installment_rate")
    german.with_columns(installment_rate=known).write_csv(file := tmp_path / "gaps.csv")
    words = ["fit", file, "--target", "risk", "--features", "age", "--missing", "drop"]
    words += ["--exclude", "housing"]
    words += ["--crude", "installment_rate,housing", "--per", "installment_rate=2"]
    age, rate, *homes = json.loads(cli(*words, "--json").stdout)["odds_ratio_table"]
    assert (age["n"], rate["n"], len(homes), rate["adjusted"]) == (1000, 800, 3, None)
    assert rate["crude"] == pytest.approx(clinical["thesis"]["crude_rate"] ** 2)
    assert cli(*words, "--odds-ratio-file", tmp_path / "t.docx").exit_code == 0
    rows = [
        [cell.text for cell in row.cells]
        for row in docx.Document(tmp_path / "t.docx").tables[0].rows
    ]
    assert next(row for row in rows if row[0].startswith("installment"))[1].endswith("/800")


def test_standardised_risks(clinical, german):
    model = karar.Logistic(features=["telephone", "age", "duration_months"]).fit(german, "risk")
    found = model.risks(german, "risk", "telephone", subgroups=["housing"])
    samples = {
        "overall": pl.col("subgroup").is_null(),
        "rent": pl.col("subgroup") == "housing = rent",
    }
    for name, rows in samples.items():
        expected, own = clinical["trial"][name], found.table.filter(rows)
        assert_allclose(own["risk"], expected["risk"], 1e-6)
        for figure in ("ratio", "difference"):
            ends = own[[f"risk_{figure}{end}" for end in ("", "_low", "_high")]].row(1)
            assert_allclose(ends, expected[figure], 1e-5)
        assert own["nnt"][1] == pytest.approx(1 / abs(expected["difference"][0]))
    assert own["p_interaction"][0] == pytest.approx(clinical["trial"]["p_interaction"], 1e-5)
    rent = german.filter(housing="rent", telephone="yes")
    assert own["rows", "events"].row(1) == (len(rent), (rent["risk"] == "bad").sum())
    assert "standardisation" in prose(found)
    assert len(karar.plot.risk_ratios(found, ax=Figure().subplots()).get_yticks()) == 5


def test_without_covariates_they_are_the_textbook_s():
    table = pl.DataFrame({"arm": [0, 0, 1, 1], "y": [1, 0, 1, 0], "n": [80, 120, 40, 160]})
    row = (
        karar.Logistic().fit(table, "y", "n").risks(table, "y", "arm", "n").table.row(1, named=True)
    )
    margin = 1.959964 * np.sqrt(1 / 80 + 1 / 40 - 2 / 200)  # Katz's
    assert (row["risk_ratio"], row["risk_ratio_low"]) == pytest.approx((0.5, 0.5 * np.exp(-margin)))
    reach = 1.959964 * np.sqrt((0.4 * 0.6 + 0.2 * 0.8) / 200)
    assert (row["nnt"], row["nnt_high"]) == pytest.approx((5, 1 / (0.2 - reach)))


def test_a_subgroup_must_be_banded(german):
    model = karar.Logistic(features=["telephone"]).fit(german, "risk")
    with pytest.raises(karar.KararError, match="'age' has too many values"):
        model.risks(german, "risk", "telephone", subgroups=["age"])


def test_a_cut_off_that_was_set_beforehand(clinical, german):
    expected, cuts = clinical["diagnostic"], {"duration_months": 24, "amount": 4000}
    found = karar.roc(german, "risk", [*cuts], cut_offs=cuts)
    row, is_bad = found.table.row(0, named=True), german["risk"] == "bad"
    is_long = german["duration_months"] >= 24
    assert (row["tp"], row["tn"]) == ((is_long & is_bad).sum(), (~is_long & ~is_bad).sum())
    assert_allclose([row["sensitivity_low"], row["sensitivity_high"]], expected["sensitivity"])
    assert row["lr_positive"] == pytest.approx(row["tp"] / 300 / (row["fp"] / 700))
    assert_allclose(found.mcnemar["p_value"], expected["mcnemar"], atol=1e-10)
    assert "set beforehand" in prose(found) and "Youden" not in prose(found)
    few = pl.concat([german.filter(is_bad).head(40), german.filter(~is_bad)])
    exact = karar.roc(few, "risk", [*cuts], cut_offs=cuts).mcnemar["p_value"][0]
    assert exact == pytest.approx(expected["exact"])
    with pytest.raises(karar.KararError, match="same unit"):
        karar.roc(german, "risk", ["age"], cut_offs={"age": 400})


def test_a_yes_or_no_test_is_positive_where_it_says_so(german):
    row = karar.roc(german, "risk", ["telephone"]).table.row(0, named=True)
    assert row["positive_levels"] == "yes" and row["auc"] < 0.5 and not row["chosen"]
    assert row["tp"] == len(german.filter(risk="bad", telephone="yes"))


def test_pairwise_tests(clinical, german):
    expected, columns = clinical["table1"], ["duration_months", "age", "risk"]
    found = karar.describe(german, "housing", columns=columns, mean=["age"], pairwise=True)
    assert found.pairs["group"].unique(maintain_order=True).to_list() == expected["levels"][:2]
    wanted = [*expected["ranks"], *expected["means"], *expected["counts"]]
    assert_allclose(found.pairs["p_holm"], wanted, 1e-6, 1e-10)


def test_mean_or_median_by_a_stated_rule(clinical, examples):
    least = clinical["table1"]["shapiro"]
    birds = karar.read(examples / "penguins.csv", where="species != Gentoo")
    found = karar.describe(birds, "species", columns=[*least], mean="auto")
    assert found.table["statistic"].to_list() == [
        "mean" if p >= 0.05 else "median" for p in least.values()
    ]
    assert {*found.table["statistic"]} == {"mean", "median"} and "Shapiro–Wilk" in prose(found)


def test_the_forms_that_theses_use():
    table = pl.DataFrame({"x": [1, 3, 5, 4, 6, 14], "sex": [*"FFMMMF"], "group": [*"aaabbb"]})
    text = prose(
        karar.describe(table, "group", mean=True, plus_minus=True, min_max=True, row_percent=True)
    )
    assert "3.0 ± 2.0 8.0 ± 5.3" in text and "Min–max 1–14 1–5 4–14" in text
    assert "F 3 (50.0) 2 (66.7) 1 (33.3)" in text


def test_shrinkage(german, cli, tmp_path):
    model = karar.Logistic().fit(table := german.head(400), "risk")
    found = karar.validate(model, table, "risk", bootstrap=20, shrink=True)
    slope = found.table.filter(figure="calibration_slope")["corrected"][0]
    before, after = (one.predict_proba(table)[:, 0] for one in (model, found.model))
    assert slope < 0.9 and np.polyfit(logit(before), logit(after), 1)[0] == pytest.approx(slope)
    assert after.mean() == pytest.approx(before.mean())
    table.write_csv(file := tmp_path / "rows.csv")
    cli("fit", file, "--target", "risk", "--bootstrap", 20, "--shrink", "-o", tmp_path / "m.json")
    assert_allclose(karar.load(tmp_path / "m.json").predict_proba(table)[:, 0], after, 1e-6)


def test_a_nomogram_has_rms_s_points_and_gives_the_model_s_risk(clinical, german):
    model = karar.Logistic(features=["age", "duration_months", "housing"]).fit(german, "risk")
    found, expected = Nomogram.of(model.fitted), clinical["nomogram"]
    duration, age, housing = (
        next(s for s in found.scales if s.column == n)
        for n in ("duration_months", "age", "housing")
    )
    assert_allclose(np.interp([19, 50, 75], age.values, age.points), expected["age"], atol=1e-3)
    assert_allclose(
        np.interp([4, 40, 72], duration.values, duration.points), expected["duration"], atol=1e-3
    )
    assert dict(zip(housing.values, housing.points, strict=True)) == pytest.approx(
        expected["housing"], abs=1e-3
    )
    total = expected["age"][1] + expected["duration"][1] + expected["housing"]["rent"]
    risk = model.predict_proba({"age": 50, "duration_months": 40, "housing": "rent"})[0, 0]
    assert expit(found.least + total / found.per_log_odds) == pytest.approx(risk, 1e-4)
    assert len(karar.plot.nomogram(model, ax=Figure().subplots()).get_yticks()) == 6
    mixed = karar.Logistic([karar.interaction("age", "amount")]).fit(german, "risk")
    with pytest.raises(karar.KararError, match="no interaction"):
        karar.plot.nomogram(mixed)


@pytest.mark.parametrize("name, is_clinical", [("complication", True), ("default", False)])
def test_only_a_lender_is_shown_gini_lift_and_psi(german, name, is_clinical, tmp_path):
    table = german.select("age", "amount", (pl.col("risk") == "bad").alias(name))
    model = karar.Logistic().fit(table.head(600), name)
    karar.write_report(karar.evaluate(model, table.tail(400)), tmp_path / "r.docx")
    text = " ".join(docx.Document(tmp_path / "r.docx").element.body.itertext())
    assert [word in text for word in ("Gini", "Lift", "PSI")] == [not is_clinical] * 3


@pytest.mark.parametrize(
    "time, target, classes, is_asked",
    [
        ("time", "status", (0, 1), True),
        ("Takip süresi (ay)", "Exitus", ("evet", "hayır"), True),
        ("os_months", "died", (0, 1), True),
        ("Time", "Status", ("good", "bad"), False),
        ("operation_time", "died", (0, 1), False),
        ("time", "passed", (0, 1), False),
    ],
)
def test_a_follow_up_time_among_the_predictors_draws_a_question(time, target, classes, is_asked):
    rng = np.random.default_rng(0)
    table = pl.DataFrame({time: rng.exponential(20, 80), target: rng.choice(classes, 80)})
    notes = karar.Logistic().fit(table, target).notes_
    assert any(isinstance(note, FollowUpTime) for note in notes) is is_asked


def test_a_trial_goes_to_word_and_a_subgroup_without_events_has_no_ratio(german, cli, tmp_path):
    site = pl.when((pl.int_range(1000) < 30) & (pl.col("risk") == "good")).then(pl.lit("small"))
    table = german.select("risk", "telephone", site=site.otherwise(pl.lit("large")))
    table.write_csv(file := tmp_path / "trial.csv")
    words = ["fit", file, "--target", "risk", "--risk-ratio", "telephone", "--subgroups", "site"]
    assert cli(*words, "--odds-ratio-file", tmp_path / "t.docx").exit_code == 0
    overall, subgroups = docx.Document(tmp_path / "t.docx").tables
    assert "NNT" in [cell.text for cell in overall.rows[0].cells]
    small, large = ([cell.text for cell in row.cells] for row in subgroups.rows[-2:])
    assert any(map(str.isdigit, large[3])) and not any(map(str.isdigit, small[3]))


def test_a_wide_table_turns_the_page_that_its_flow_of_rows_is_on(examples, tmp_path):
    karar.describe(karar.read(examples / "german_credit.csv"), "employed_since").summary().save(
        tmp_path / "t.docx"
    )
    first = docx.Document(tmp_path / "t.docx").sections[0]
    assert first.page_width > first.page_height
