import json

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from pytest import approx
from scipy.stats import kruskal

import karar
from karar.columns.level_order import natural_order
from karar.evaluation.descriptive.fisher import fisher_exact, fisher_simulated


def first_row(data, column, by, **options):
    return karar.describe(data, by, columns=[column], **options).table.row(0, named=True)


def cells(result):
    sections = result.summary().sections[len(result.cohort.sections()) :]
    return [list(row) for row in sections[0].body]


@pytest.mark.parametrize(
    ("test", "column", "by", "options"),
    [
        ("wilcoxon", "age", "risk", {}),
        ("kruskal_wallis", "age", "grade", {}),
        ("welch_t", "age", "risk", {"mean": True}),
        ("welch_anova", "age", "grade", {"mean": ["age"]}),
        ("chi_squared", "housing", "risk", {}),
        ("design_wilcoxon", "untied", "risk", {}),
        ("design_kruskal_wallis", "untied", "housing", {}),
        ("design_t", "age", "risk", {"mean": True}),
        ("design_anova", "age", "housing", {"mean": True}),
        ("rao_scott", "housing", "grade", {}),
    ],
)
def test_the_tests_are_rs(loans, from_r, test, column, by, options):
    weight = "weight" if test.startswith(("design", "rao")) else None
    row = first_row(loans, column, by, sample_weight=weight, **options)
    assert (row["test"], row["p_value"]) == (test, approx(from_r["describe"][test], 1e-6, 0))


def test_small_samples_get_exact_tests(loans, from_r):
    expected = from_r["describe"]
    assert first_row(loans[:30], "amount", "risk")["p_value"] == approx(expected["exact"])
    row = first_row(loans[:30], "housing", "risk")
    assert (row["test"], row["p_value"]) == ("fisher", approx(expected["fisher"]))


def test_fishers_test_of_any_shape(from_r):
    for case in from_r["fisher"]:
        table = np.array(case["table"])
        assert fisher_exact(table) == approx(case["p_value"]) == fisher_exact(table.T)
    assert fisher_simulated(table) == approx(case["p_value"], abs=0.003)


def test_a_table_too_large_to_count_says_that_it_was_simulated(loans, from_r):
    result = karar.describe(loans, "risk", columns=["purpose"])
    assert result.table["p_value"][0] == approx(from_r["describe"]["fisher_purpose"], abs=1e-4)
    assert "Monte Carlo" in result.summary().sections[1].footnotes[-1]


def test_the_summaries_are_rs(loans, from_r):
    expected, row = from_r["describe"], first_row(loans, "amount", "risk")
    assert [row["q1_bad"], row["median_bad"], row["q3_bad"]] == expected["quartiles"]
    assert row["sd_bad"] == approx(expected["sd"])
    for column in ("age", "housing"):
        assert first_row(loans, column, "risk")["smd"] == approx(expected[f"smd_{column}"])
    row = first_row(loans, "amount", None, sample_weight="weight")
    assert [row["q1"], row["median"], row["q3"]] == expected["design_quartiles"]
    assert row["sd"] == approx(expected["design_sd"])
    row = first_row(loans, "housing", None, sample_weight="weight")
    assert (row["level"], row["n"], row["percent"]) == ("own", 713, approx(expected["design_own"]))


def test_counts_equal_repeated_rows(loans):
    few, counts = loans["age", "amount", "housing", "risk"][:40], np.arange(40) % 4
    repeated = few[np.repeat(np.arange(40), counts)]
    weighted = karar.describe(few, "risk", sample_weight=counts, mean=["amount"])
    assert_frame_equal(weighted.table, karar.describe(repeated, "risk", mean=["amount"]).table)


def test_the_journal_form():
    patients = pl.DataFrame(
        {
            "arm": ["a"] * 4 + ["b"] * 4 + [None],
            "dose": [1.5, 2.5, 3.5, None, -4.0, -3.0, -2.0, -1.0, 9.0],
            "smokes": [1, 0, 0, 0, 1, 1, 1, None, 0],
            "pain": ["severe", "mild", "moderate", "mild"] * 2 + ["mild"],
            "same": [7.5] * 9,
        }
    )
    result = karar.describe(patients, "arm", codebook={"dose": {"label": "Dose (mg)"}})
    found = cells(result)
    assert [row[0] for row in found] == [
        *["Dose (mg), median (Q1–Q3)", "Missing", "smokes, n (%)", "Missing"],
        *["pain, n (%)", "mild", "moderate", "severe", "same, median (Q1–Q3)"],
    ]
    # Three values all lie above four others in 1 of 35 orders, or all below them.
    assert found[0][2:4] + found[0][5:] == ["2.5 (2.0–3.0)", "-2.5 (-3.2 to -1.8)", "0.057ᵃ"]
    assert found[2][1:4] == ["4 (57.1)", "1 (25.0)", "3 (100.0)"]
    assert found[3][1:4] == ["1", "0", "1"] and found[-1][-2:] == ["0.00", ""]
    text = " ".join(str(result.summary()).split())
    assert "ᵇ Fisher's exact test" in text and "1 case whose group was unknown" in text
    assert "Pearson" not in text
    with karar.language("tr"):
        assert cells(result)[2][1] == "4 (57,1)"


def test_special_codes_are_counted_apart_from_the_quantities():
    table = pl.DataFrame({"days": [-1, -1, 10, 20, 30, None]})
    result = karar.describe(table, codebook={"days": {"special": {-1: "Never"}}})
    assert [row[1] for row in cells(result)] == ["20 (15–25)", "2 (40.0)", "1"]


def test_a_column_that_one_group_lacks_has_no_test():
    table = pl.DataFrame(
        {"g": list("aabb"), "x": [3.5, 4.5, None, None], "c": ["u", "v", None, None]}
    )
    result = karar.describe(table, "g", mean=True)
    assert result.table["p_value"].count() == 0 and cells(result)[0][3:] == ["", "", ""]


@pytest.mark.parametrize(
    "levels",
    [
        ["<25", "25-34", "35-64", "65", ">65"],
        ["under 1,000", "1,000 to 4,999", "5,000 to 9,999", "10,000+"],
        ["0.25", "0.5", "2", "10"],
        ["Düşük", "Orta", "Yüksek"],
        ["II", "IV", "V", "IX"],
        ["never", "former", "current"],
    ],
)
def test_levels_take_their_natural_order(levels):
    assert natural_order(sorted(levels, reverse=True)) == levels


@pytest.mark.parametrize(
    "levels", [["white", "black"], ["low", "other"], ["ward 1", "ICU"], ["A1", "B2", "C1"]]
)
def test_other_levels_are_given_no_order(levels):
    assert natural_order(levels) is None


def test_doses_are_groups_but_a_measurement_is_not():
    dose = np.tile([10, 0.5, 2], 20)
    length = np.log(dose) + np.random.default_rng(0).normal(size=60)
    data = pl.DataFrame({"dose": dose, "length": length})
    result = karar.describe(data, "dose")
    assert list(result.results()["groups"].items()) == [("0.5", 20), ("2", 20), ("10", 20)]
    expected = kruskal(*(length[dose == given] for given in (0.5, 2, 10))).pvalue
    assert result.table["p_value"][0] == approx(expected)
    with pytest.raises(karar.KararError, match="continuous"):
        karar.describe(data, "length")
    with pytest.raises(karar.KararError, match="continuous"):
        karar.Logistic().fit(data, "dose")


def test_the_command(cli, examples, tmp_path):
    data = examples / "simulated_cohort.sav"
    options = ["--by", "complication", "--features", "smoking,age", "--mean", "all", "--json"]
    rows = json.loads(cli("describe", data, *options).stdout)["table"]
    assert [row["level"] for row in rows] == ["never", "former", "current", None]
    assert rows[-1]["test"] == "welch_t"
    assert "'smoking'" in cli("describe", data, "--mean", "smoking").stderr
