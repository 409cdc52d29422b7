"""What the rules must find, and the ordinary input that each must leave alone."""

from datetime import datetime
from pathlib import Path

import numpy as np
import polars as pl
import pyreadstat
import pytest
import xlsxwriter
from numpy.testing import assert_allclose

import karar
from karar.messages import recording

RANDOM = np.random.default_rng(0)
AGES = RANDOM.integers(18, 66, 600)


def asked(table, **settings):
    """The model of a frame of features, and the kinds of question that it drew."""
    table = pl.DataFrame(table)
    model = karar.NaiveBayes(**settings).fit(table, np.arange(len(table)) % 2)
    return model, [type(n).__name__ for n in model.notes_ if isinstance(n, karar.Question)]


def entry(values, name="x"):
    return karar.codebook(pl.DataFrame({name: values, "other": 1.5}))[name]


@pytest.fixture
def saved(tmp_path):
    def save(*lines):
        (tmp_path / "rows.csv").write_text("\n".join(lines) + "\n", "utf-8")
        return tmp_path / "rows.csv"

    return save


@pytest.fixture
def spss(tmp_path):
    def save(codes, labels, measure):
        table = pl.DataFrame({"x": codes, "y": np.arange(len(codes)) % 2}).cast(pl.Float64)
        about = {"variable_value_labels": {"x": labels}, "variable_measure": {"x": measure}}
        pyreadstat.write_sav(table, tmp_path / "study.sav", **about)
        return karar.read(tmp_path / "study.sav")

    return save


@pytest.mark.parametrize(
    ("event", "other"),
    [
        ("non-survivor", "survivor"),
        ("Nonsurvivor", "Survivor"),
        ("did not survive", "survived"),
        ("not paid", "paid"),
        ("Unpaid", "Fully Paid"),
        ("non-performing", "performing"),
        ("Ödenmedi", "Ödendi"),
        ("sağlıklı değil", "sağlıklı"),
        ("default", "no default"),
        ("fraud", "not fraud"),
    ],
)
@pytest.mark.parametrize("events", [20, 80])
def test_a_negated_good_outcome_is_the_event(event, other, events):
    labels = [event] * events + [other] * (100 - events)
    model = karar.NaiveBayes().fit(pl.DataFrame({"x": AGES[:100], "y": labels}), "y")
    assert (model.event_, model.notes_) == (event, [])


@pytest.mark.parametrize(
    ("labels", "dropped"),
    [
        (["complete response", "partial response", "no response"], []),
        (["Tam yanıt", "Kısmi yanıt", "Yanıt yok"], []),
        (["CR", "PR", "No response"], []),
        (["lung", "breast", "unknown primary"], []),
        (["enrolled", "ineligible", "refused"], []),
        (["yes", "no", "No response"], ["No response"]),
        (["lung", "breast", "Don't know/refused"], ["Don't know/refused"]),
    ],
)
def test_a_class_is_dropped_only_if_it_can_mean_nothing_else(labels, dropped):
    model = karar.NaiveBayes().fit(pl.DataFrame({"x": AGES, "y": labels * 200}), "y")
    assert set(labels) - set(model.classes_) == set(dropped)


def test_no_response_stays_on_a_labelled_scale(spss):
    labels = {0: "No response", 1: "Partial", 2: "Complete", 9: "Not recorded"}
    table = spss([0, 1, 2, 9] * 9, labels, "ordinal")
    assert table["x"][:4].to_list() == ["No response", "Partial", "Complete", None]


@pytest.mark.parametrize(
    ("labels", "measure", "reference"),
    [
        ({1: "Var", 2: "Yok"}, "nominal", "Yok"),
        ({1: "Evet", 2: "Hayır"}, "ordinal", "Hayır"),
        ({1: "+", 2: "-"}, "scale", "-"),
        ({1: "Köy", 2: "İlçe", 3: "Büyükşehir"}, "nominal", "Köy"),
        ({1: "Low", 2: "Normal", 3: "High"}, "ordinal", "Low"),
    ],
)
def test_labelled_levels_follow_their_codes(spss, labels, measure, reference):
    table = spss([code for code in labels for _ in range(10 * code + 1)], labels, measure)
    model = karar.Logistic().fit(table, "y")
    assert model.fitted.blueprint.input_categories[0].levels[0] == reference
    assert karar.describe(table, "y").table["level"].to_list() == [*labels.values()]
    assert model.odds_ratio_table(table, "y")["level"].to_list() == [*labels.values()]
    assert [*karar.describe(table, "x").layout.groups] == [*labels.values()]


@pytest.mark.parametrize(
    ("cells", "levels"),
    [
        (["Ex", "ex", "EX", "Sağ"], 2),
        (["E", "e", "K", "k"], 2),
        (["AA", "Aa", "aa"], 3),
        (["CC", "cc", "TT"], 3),
        (["A/A", "A/a", "a/a"], 3),
        (["AaBb", "AABb", "aabb"], 3),
        (["AB", "Ab", "aB", "ab"], 4),
        (["A", "a"], 2),
    ],
)
def test_case_tells_only_genotypes_apart(saved, cells, levels):
    assert karar.read(saved("x", *cells * 20))["x"].n_unique() == levels
    assert len(asked({"x": cells * 20})[0].fitted.blueprint.input_categories[0].levels) == levels


CODES = [
    ("Ki67", np.r_[RANDOM.choice([1, 2, 5, 10, 15, 20, 30, 40], 90), [95] * 9], []),
    ("x", np.r_[np.arange(41).repeat(8), np.arange(96, 100).repeat(3)], []),
    ("term", RANDOM.choice([6, 12, 18, 24, 36, 48, 96], 99), []),
    ("x", RANDOM.choice([0, 10, 15, 25, 40, 99], 99), []),
    ("annual_fee", np.r_[RANDOM.integers(5, 40, 90), [99] * 9], []),
    ("dose", np.r_[RANDOM.integers(5, 60, 90), [0] * 9], []),
    ("age", np.r_[AGES[:90], [99] * 9], [99]),
    ("age", np.r_[AGES[:98], -9], [-9]),
    ("x", np.r_[RANDOM.integers(0, 11, 90), [77, 88, 99] * 3], [77, 88, 99]),
    ("score", np.r_[RANDOM.integers(300, 850, 90), [0] * 9], [0]),
    ("pressure", np.r_[RANDOM.normal(72, 11, 95).round(), [0] * 4], [0]),
]


@pytest.mark.parametrize(("name", "values", "codes"), CODES)
@pytest.mark.parametrize("copies", [1, 100])
def test_more_of_the_same_rows_change_no_code(name, values, codes, copies):
    assert list(entry(np.tile(values, copies), name).special) == codes


@pytest.mark.parametrize("rows", [40, 300, 5000])
def test_no_name_makes_a_label_of_a_measurement(rows):
    values = np.random.default_rng(1).lognormal(3.3, 0.7, rows).round().astype(int)
    for name in ("FeNO", "eNO", "Serum NO", "Insulin ID"):
        assert entry(values, name).kind == "number", name


@pytest.mark.parametrize(
    ("name", "values", "kind"),
    [
        ("Hasta No", np.r_[1:60, 101:110, 901:905], "unused"),
        ("HastaNO", np.arange(1, 200).repeat(2), "unused"),
        ("Şube No", RANDOM.integers(1, 60, 900), "category"),
        (
            "İl Kodu",
            np.r_[RANDOM.integers(1, 82, 400), [34] * 300, [35] * 80, [6] * 99],
            "category",
        ),
    ],
)
def test_a_numbering_is_no_measurement(name, values, kind):
    assert entry(values, name).kind == kind


@pytest.mark.parametrize(
    ("values", "slip"),
    [
        (RANDOM.uniform(1, 4, 300).round(2), 3500),
        (RANDOM.normal(7, 1, 300).round(1), 72),
        (RANDOM.normal(170, 9, 300).round(), 1.75),
        (RANDOM.normal(0, 1, 300), -250),
    ],
)
def test_a_slip_is_quoted(values, slip):
    assert asked({"x": values})[1] == []
    assert asked({"x": np.r_[values, slip]})[0].notes_[0].values == [slip]


def test_a_long_tail_is_seldom_a_slip():
    tails = {f"x{j}": np.random.default_rng(j).lognormal(8, 1.5, 500) for j in range(200)}
    assert len(asked(tails)[1]) <= 4


@pytest.mark.parametrize(
    ("cells", "is_period"),
    [
        ([202311, 202312, 202401], True),
        ([202311.0, None, 202401.0], True),
        ([20240315, 20231201, 0], True),
        (["2024-03", "2024-04", "2023-12"], True),
        (["2024Q1", "2024Q2", "2023Q4"], True),
        ([202311, 202313, 202401], False),
        ([2021, 2022, 2023], False),
        (["2010-11", "2011-12", "2012-13"], False),
    ],
)
def test_a_period_is_no_predictor(cells, is_period):
    model, _ = asked({"x": cells * 200, "age": AGES})
    assert (model.fitted.blueprint.required_columns == ["age"]) == is_period
    assert (entry(cells * 200).kind == "date") == is_period


@pytest.mark.parametrize(
    "stamp",
    [
        "2024/03/21 2:15:07 PM GMT+3",
        "2024/03/21 2:15:07 ÖS GMT+3",
        "21.03.2024 ÖS 2:15:07",
        "2024/03/21 14:15:07 GMT-05:00",
        "3/21/2024 2:15:07 pm EET",
    ],
)
def test_a_forms_stamp_is_the_time_on_its_clock(saved, stamp):
    assert karar.read(saved("when;x", f"{stamp};1"))["when"].item() == datetime(
        2024, 3, 21, 14, 15, 7
    )
    assert entry([stamp] * 9).kind == "date"


@pytest.mark.parametrize(
    ("name", "cells", "codebook", "numbers"),
    [
        ("x", ["20 Dakika", "45 DAKİKA", "5 dk"], None, [20, 45, 5]),
        ("x", ["15 Seans", " 1 seans ", "0"], None, [15, 1, 0]),
        ("x", ["3,5 mg/L", "12 mg/L"], None, [3.5, 12]),
        ("Yaş", ["34", "6 aylık", "61"], None, [34, 0.5, 61]),
        ("Vade (ay)", ["12", "2 yıl", "36"], None, [12, 24, 36]),
        ("x", ["12", "2 years", "36"], {"unit": "months"}, [12, 24, 36]),
        ("x", ["2,01 m", "175 cm"], {"unit": "cm"}, [201, 175]),
        ("x", ["%7,1", "6,5", "8"], None, [7.1, 6.5, 8]),
        ("x", ["%12,3", "29%"], {"unit": "fraction"}, [0.123, 0.29]),
        ("x", ["<0,4", "1,2", "3", "7,5", "> 90"], None, [0.2, 1.2, 3, 7.5, 90]),
        ("x", ["<0,4", "1,2", "3", "7,5"], {"below_limit": "zero"}, [0, 1.2, 3, 7.5]),
    ],
)
def test_each_cell_is_read_in_its_own_unit(saved, name, cells, codebook, numbers):
    book = codebook and {name: codebook}
    assert (
        karar.read(saved(f"{name};k", *(f"{c};a" for c in cells)), codebook=book)[name].to_list()
        == numbers
    )
    figures = karar.describe(pl.DataFrame({name: cells}), codebook=book).table
    assert figures["mean"].item() == pytest.approx(np.mean(numbers))


@pytest.mark.parametrize(
    "cells",
    [["1 Evet", "2 Hayır"], ["1st", "2nd", "3rd"], ["<25", "25-34", ">34"], ["0", "1", "2", ">2"]],
)
def test_labels_with_digits_stay_labels(saved, cells):
    assert karar.read(saved("x", *cells * 20))["x"].to_list() == cells * 20


@pytest.mark.parametrize("odd", ["8 months", "3 bin", "3500 g"])
def test_an_odd_unit_among_bare_numbers_is_refused(saved, odd):
    with pytest.raises(karar.KararError, match=odd):
        karar.read(saved("x", *map(str, AGES), odd))


def test_a_row_scores_the_same_beside_any_other(cli, saved, tmp_path):
    model = karar.Logistic().fit(pl.DataFrame({"x": [f"{a} months" for a in AGES]}), AGES % 3 > 0)
    model.save(tmp_path / "model.json")
    want, cells = model.predict_proba({"x": [24, 12, 24]}), ["24", "12 ay", "2 years"]
    assert (model.predict_proba({"x": cells}) == want).all()
    cli("predict", tmp_path / "model.json", saved("x", *cells), "-o", tmp_path / "scored.csv")
    assert_allclose(pl.read_csv(tmp_path / "scored.csv")["p_True"], want[:, 1])


def test_choosing_rows_and_columns_keeps_a_unit(saved):
    model = karar.Logistic().fit(pl.DataFrame({"x": [f"{a} months" for a in AGES]}), AGES % 3 > 0)
    with recording() as notes:
        new = karar.read(saved("x,y", "4 years,1", "5 years,0"))
    assert "'x' in years" in str(*notes)
    want = model.predict_proba({"x": [48, 60]})
    for same in (new.drop("y"), new[["x"]], new.select("x"), new.filter(True).with_columns(z=1)):
        assert (model.predict_proba(same) == want).all()
    assert (model.predict_proba(new.with_columns(pl.col("x") * 12)) == want).all()


def test_a_limit_is_scored_as_it_was_trained(saved):
    lines = [f"{'<4' if age < 25 else age};{k % 2}" for k, age in enumerate(AGES)]
    model = karar.Logistic().fit(karar.read(saved("crp;y", *lines)), "y")
    assert (model.predict_proba({"crp": "<6"}) == model.predict_proba({"crp": 3})).all()
    with pytest.raises(karar.KararError, match="'<6'"):
        karar.Logistic().fit(pl.DataFrame({"crp": AGES}), AGES % 2).predict_proba({"crp": "<6"})


@pytest.mark.parametrize("name", ["percentages.xlsx", "percentages.xls", "percentages.ods"])
def test_a_cell_shown_as_a_percentage_is_read_in_points(name):
    table = karar.read(Path(__file__).with_name(name))
    assert table.rows() == [(7.1, 0.5, 12), (29, 0.25, 15)]


def test_strays_are_no_column_but_row_names_are(saved):
    lines = [f"r{k},{age},{'see note' if k == 7 else ''}" for k, age in enumerate(AGES)]
    with recording() as notes:
        assert karar.read(saved(",age,", *lines)).columns == ["Unnamed: 0", "age"]
    assert "'see note'" in str(*notes)


def test_the_one_sheet_with_the_named_columns_is_read(tmp_path):
    sheets = {"About": [["Field", "Meaning"], ["y", "Bought"]], "Data": [["x", "y"], [1, 0]]}
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        for title, rows in sheets.items():
            sheet = book.add_worksheet(title)
            for i, row in enumerate(rows):
                sheet.write_row(i, 0, row)
    with recording() as notes:
        assert karar.read(tmp_path / "book.xlsx", numeric="y").columns == ["x", "y"]
    assert notes == []


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        *((name, "category") for name in ("district", "Gleason grubu", "blood_type", "center")),
        *((name, "number") for name in ("n_per_group", "group_size", "stage", "children")),
    ],
)
def test_numbered_groups_are_categories(name, kind):
    assert karar.codebook(pl.DataFrame({name: np.resize([1, 2, 3, 4], 80)}))[name].kind == kind
