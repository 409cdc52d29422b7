import json

import docx
import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from pytest import approx

import karar
from karar import KararError, plot

COLUMNS = ["amount", "age", "housing", "duration_months", "risk"]
TERMS = [karar.spline("amount"), karar.interaction("age", "housing")]
CHOICES = {
    "per": {"duration_months": 12, "age": 10},
    "at": {"amount": [2000, 8000], "age": [25, 35]},
}


@pytest.fixture(scope="module")
def model(loans):
    return karar.Logistic(TERMS).fit(loans[COLUMNS], "risk")


@pytest.fixture(scope="module")
def result(model, loans):
    return model.odds_ratios(loans, "risk", **CHOICES)


def figures(table, term, kind="adjusted"):
    return table.filter(term=term)[[kind + end for end in ("", "_low", "_high", "_p_value")]].row(0)


def methods_of(result):
    return next(s for s in result.summary().sections if s.title == "Methods").paragraphs[0]


def test_chosen_contrasts_are_those_of_rms(result, from_r):
    table, expected = result.table, from_r["ratios"]
    for name, term in [
        ("amount", "amount[8000 vs 2000]"),
        ("duration", "duration_months"),
        ("age_renting", "age | housing = rent"),
        ("rent_at_25", "housing[rent] | age = 25"),
    ]:
        assert figures(table, term) == approx(expected[name], 1e-5)
    assert figures(table, "amount[8000 vs 2000]", "crude") == approx(expected["crude_amount"], 1e-5)
    joint = table.filter(column="housing")["crude_column_p_value"][0]
    assert joint == approx(expected["crude_housing"], 1e-5)


def test_two_values_of_a_straight_line_equal_their_distance(model, loans, from_r):
    table = model.odds_ratio_table(loans, "risk", at={"duration_months": [12, 24]})
    assert table.filter(column="duration_months")["term"].item() == "duration_months[24 vs 12]"
    assert figures(table, "duration_months[24 vs 12]") == approx(from_r["ratios"]["duration"], 1e-5)
    table = model.odds_ratio_table(loans, "risk", per={"amount": 6000}, at={"amount": 2000})
    assert figures(table, "amount[8000 vs 2000]") == approx(from_r["ratios"]["amount"], 1e-5)


def test_the_forest_has_the_tables_rows(result):
    grid, ax = result.summary().sections[1], plot.odds_ratios(result)
    printed = [(row[0], row[4]) for row in grid.body if row[4]]
    labels = [" ".join(label.get_text().split()) for label in ax.get_yticklabels()]
    drawn = [
        (label, t.get_text()) for label, t in zip(labels, ax.texts, strict=True) if t.get_text()
    ]
    assert drawn == printed and ("own", "1 (reference)") in printed
    ends = np.array(ax.collections[0].get_segments())[..., 0]
    assert_allclose(ends, result.table["adjusted_low", "adjusted_high"].drop_nulls().to_numpy())


def test_a_splines_curve_covers_the_data_with_a_band_and_knots(result, model, loans, from_r):
    curve, expected = result.curves["amount"], from_r["ratios"]
    assert curve["value"][0] == loans["amount"].min()
    assert curve.row(-1) == approx((loans["amount"].max(), *expected["largest_amount"][:3]), 1e-5)
    assert model.knots("amount") == expected["knots"]
    ax = plot.odds_ratio_curve(result, "amount")
    assert ax.lines[-1].get_xdata().tolist() == expected["knots"]
    assert model.effect("amount")["value"].max() == loans["amount"].max()


def test_an_effects_band_is_that_of_its_centred_terms(loans):
    table = loans["age", "housing", "risk"]
    model = karar.Logistic([karar.poly("age")]).fit(table, "risk")
    age, housing = table["age"].to_numpy(), table["housing"]
    X = np.c_[np.ones(1000), age, age**2, housing == "free", housing == "rent"]
    peer = sm.Logit((table["risk"] == "bad").to_numpy(), X).fit(disp=0)
    for column, value, terms in (
        ("age", 60, [0, 60, 3600, 0, 0]),
        ("housing", "rent", [0, 0, 0, 0, 1]),
    ):
        own = np.array([0, 1, 1, 0, 0] if column == "age" else [0, 0, 0, 1, 1])
        expected = peer.t_test((terms - X.mean(axis=0)) * own).conf_int()[0]
        assert model.effect(column, [value])["low", "high"].row(0) == approx(expected)
    assert "low" not in karar.Logistic(penalty="l2").fit(table, "risk").effect("age").columns


def test_brants_test_of_each_column(loans, from_r):
    table, expected = loans["age", "housing", "amount", "grade"], from_r["brant"]
    result = karar.Ordinal().fit(table, "grade").odds_ratios(table, "grade")
    found = dict(result.table["column", "brant_p_value"].drop_nulls().rows())
    assert found | {"all": result.table["brant_overall_p_value"][0]} == approx(expected, 1e-6)
    assert "Brant" in methods_of(result)


def test_brants_test_passes_over_a_column_that_separates_a_threshold(loans):
    rare = (pl.int_range(1000) % 10 == 0) & (pl.col("grade") < 2)
    table = loans.select("age", "grade", rare=rare.cast(int))
    found = karar.Ordinal().fit(table, "grade").odds_ratio_table(table, "grade")
    assert found["brant_p_value"].is_null().to_list() == [False, True]
    grid = karar.Ordinal().fit(table, "grade").odds_ratios(table, "grade").summary().sections[1]
    assert "cannot be computed for rare, because of separation" in " ".join(grid.footnotes)


def test_a_multinomial_table_has_a_part_for_each_class(loans):
    table = loans["risk", "housing"]
    result = karar.Logistic().fit(table, "housing").odds_ratios(table, "housing")
    free, rent = result.summary().sections[1:3]
    assert (free.title, rent.title) == ("free vs own", "rent vs own")
    # 70 of 300 bad and 109 of 700 good loans rent; 186 and 527 own. Woolf's interval.
    assert rent.body[1][:3] == ["bad", "70/256", "1.82 (1.29–2.57)"]


def test_levels_keep_their_order_whatever_the_reference(loans):
    bands = pl.Series(["<26", "26-35", "36-50", ">50"])[np.searchsorted([25, 35, 50], loans["age"])]
    grades = loans["grade"].cast(pl.String).replace({"0": "c", "1": "a", "2": "b"})
    table = loans.select("risk", band=bands, kind=grades.cast(pl.Enum(list("cab"))))
    model = karar.Logistic(reference={"kind": "b"}).fit(table, "risk")
    found = model.odds_ratio_table(table, "risk")
    assert found["level"].to_list() == ["<26", "26-35", "36-50", ">50", "c", "a", "b"]
    assert found.filter(adjusted=1)["level"].to_list() == ["26-35", "b"]


def test_the_methods_state_what_was_done(result, loans):
    text = methods_of(result)
    assert "1,000 cases, 300 with the outcome" in text and "interaction of age and housing" in text
    assert "knots at 708" in text and "complete-case" not in text and "Firth" not in text
    few = loans[:100].select("risk", age=pl.when(pl.int_range(100) >= 7).then("age"))
    few = few.with_columns(sign=(pl.col("risk") == "bad") & (pl.int_range(100) % 2 == 0))
    for missing in ("indicator", "drop"):
        text = methods_of(karar.Logistic(missing=missing).fit(few, "risk").odds_ratios(few, "risk"))
        assert "There were 93 cases" in text and "Another 7 with missing values" in text
        assert "Because of separation" in text and "profile" in text and "Wald" not in text


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ({"per": {"housing": 2}}, "is for numbers"),
        ({"per": {"age": 0}}, "above 0"),
        ({"per": 10}, "take dicts"),
        ({"at": {"age": ["old"]}}, "needs a number"),
        ({"per": {"amount": 5}, "at": {"amount": [1, 2]}}, "Give one"),
    ],
)
def test_choices_that_make_no_sense_are_refused(model, loans, choices, message):
    with pytest.raises(KararError, match=message):
        model.odds_ratios(loans, "risk", **choices)


def test_the_command_takes_the_same_choices(cli, examples, result):
    options = "--target risk --spline amount --interaction age,housing --json --per age=10"
    options += " --per duration_months=12 --at amount=2000,8000 --at age=25,35 --features"
    shown = cli("fit", examples / "german_credit.csv", *options.split(), ",".join(COLUMNS[:-1]))
    found = {row["term"]: row["adjusted"] for row in json.loads(shown.stdout)["odds_ratio_table"]}
    assert found == approx(dict(result.table["term", "adjusted"].rows()))


def test_the_summary_opens_with_the_finding_and_fits_two_screens(german):
    lines = str(karar.Logistic().fit(german, "risk").summary()).splitlines()
    assert lines[5].startswith("Clearest odds ratios") and "checking_account" in lines[6]
    assert len(lines) <= 92


def test_imputation_pools_the_whole_table(loans):
    table = loans.select("housing", "grade", age=pl.when(pl.int_range(1000) % 4 > 0).then("age"))
    model = karar.Ordinal(missing="impute", imputations=3).fit(table, "grade")
    result = model.odds_ratios(table, "grade", per={"age": 10})
    age, pooled = result.table.row(-1, named=True), model.coefficients().filter(term="age")
    assert (age["n"], age["rows"]) == (1000, 750) and 0 < age["brant_p_value"] < 1
    assert [age["adjusted_low"], age["fmi"]] == approx(
        [np.exp(10 * pooled["ci_low"].item()), pooled["fmi"].item()]
    )
    alone = karar.Ordinal().fit(table["housing", "grade"], "grade").coefficients()
    assert result.table["crude"][1] == approx(alone["odds_ratio"][0])
    assert "Rubin's rules" in methods_of(result) and "complete-case" not in methods_of(result)


def test_with_missing_values_the_band_is_that_of_all_rows(loans):
    table = loans.select("risk", age=pl.when(pl.int_range(1000) % 4 > 0).then("age"))
    model = karar.Logistic().fit(table.with_columns(loans["amount"]), "risk")
    slope = model.coefficients().filter(term="amount")["ci_low", "ci_high"].row(0)
    assert model.effect("amount", [loans["amount"].mean() + 1])["low", "high"].row(0) == approx(
        slope
    )


def test_the_table_goes_to_word_in_journal_form(cli, examples, tmp_path):
    path = tmp_path / "table.docx"
    options = [
        "--target",
        "risk",
        "--features",
        "housing",
        "--lang",
        "tr",
        "--odds-ratio-file",
        path,
    ]
    cli("fit", examples / "german_credit.csv", *options)
    page = docx.Document(path)
    rent = [cell.text for cell in page.tables[0].rows[-1].cells]
    assert rent[:3] == ["rent", "70/179", "1,82 (1,29–2,57)"]
    assert len(page.inline_shapes) == 1 and any("1.000 olgu" in p.text for p in page.paragraphs)
