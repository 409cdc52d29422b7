"""A model keeps its formulas, so every way to use it takes raw rows."""

import json

import numpy as np
import polars as pl
import pytest
from formula_tables import BOOK, FEATURES, by_hand, patients
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

import karar
from karar.messages import formulas as said
from karar.messages import recording

pytestmark = pytest.mark.filterwarnings("ignore::karar.messages.Note")

RAW, LATER = patients(), patients(80, 1)
KINDS = [karar.Logistic, karar.Additive, karar.Scorecard, karar.NaiveBayes, karar.LDA, karar.KNN]
FLAGS = [
    *(
        word
        for n, e in BOOK.items()
        if "formula" in e
        for word in ("--derive", f"{n} = {e['formula']}")
    ),
    *("--recode", "sex=1:Erkek,2:Kadın", "--recode", "pain=1:5,2:4,4:2,5:1"),
]


@pytest.fixture(scope="module")
def model():
    return karar.Logistic(codebook=BOOK, features=FEATURES).fit(RAW, "died")


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("raw")
    RAW.write_csv(folder / "raw.csv")
    LATER.write_csv(folder / "later.csv")
    LATER.drop("outcome").write_csv(folder / "new.csv")
    return folder


@pytest.mark.parametrize("kind", KINDS)
def test_it_is_the_model_of_the_columns_made_by_hand(kind, tmp_path):
    model = kind(codebook=BOOK, features=FEATURES).fit(RAW, "died")
    plain = kind().fit(by_hand(RAW).select("sex", "pain", "bmi", "band", "risky", "died"), "died")
    proba = model.predict_proba(LATER.drop("outcome"))
    assert_allclose(proba, plain.predict_proba(by_hand(LATER)), atol=1e-7)
    model.save(tmp_path / "m.json")
    assert_array_equal(karar.load(tmp_path / "m.json").predict_proba(LATER.to_pandas()), proba)
    assert_array_equal([model.predict_proba(row)[0] for row in LATER.to_dicts()], proba)
    karar.write_report(model, tmp_path / "r.html", RAW, "died")
    assert "BMI" in (tmp_path / "r.html").read_text("utf-8")


def test_streams_and_dask_take_raw_rows_too(model, files):
    import dask.dataframe as dd

    proba = model.predict_proba(RAW)
    for table in (karar.scan(files / "raw.csv"), dd.from_pandas(RAW.to_pandas(), 3), RAW.lazy()):
        assert_array_equal(model.predict_proba(table), proba)
        assert_allclose(clone(model).fit(table, "died").predict_proba(RAW), proba, atol=1e-9)


@pytest.mark.parametrize("reader", [karar.read, karar.scan])
@pytest.mark.parametrize("again", [None, BOOK])
def test_a_table_that_was_read_with_the_codebook_is_not_recoded_twice(model, files, reader, again):
    table = reader(files / "raw.csv", codebook=BOOK)
    assert_array_equal(model.predict_proba(table), model.predict_proba(RAW))
    other = karar.Logistic(codebook=again).fit(table.select(*FEATURES, "died"), "died")
    assert_allclose(other.predict_proba(LATER), model.predict_proba(LATER), atol=1e-9)


def test_a_changed_input_changes_its_variable(model, files):
    table, heavier = karar.read(files / "raw.csv", codebook=BOOK), pl.col("kilo") + 10
    expected = model.predict_proba(RAW.with_columns(heavier))
    assert_array_equal(model.predict_proba(table.with_columns(heavier)), expected)


def test_raw_cells_are_read_in_the_units_that_were_learned():
    table = RAW.with_columns(boy=pl.format("{} cm", "boy"))
    model = karar.Logistic(codebook=BOOK, features=["bmi"]).fit(table, "died")
    risks = [model.predict_proba({"kilo": 80, "boy": boy})[0, 1] for boy in (175, "1.75 m")]
    assert risks[0] == risks[1]
    with pytest.raises(karar.KararError, match="'boy'"):
        model.predict({"kilo": 80})


def test_what_scoring_cannot_compute_is_noted(model):
    rows = LATER[3:5].with_columns(boy=0, smoking=pl.lit("pipe"), sex=3)
    for given in (rows, rows.row(0, named=True)):
        with recording() as notes:
            model.predict(given)
        assert {said.NotComputed, said.NewLevelsInFormula} <= {*map(type, notes)}
        assert any(vars(note).get("levels") == ["3"] for note in notes)


def test_what_gives_the_target_away_is_never_a_feature():
    book = BOOK | {"obese": {"formula": "bmi >= 30"}, "area": {"formula": "sqrt(kilo * boy) / 60"}}
    model = karar.Logistic(codebook=book, exclude=["died", "outcome"]).fit(RAW, "obese")
    assert model.fitted.blueprint.required_columns == [
        "age",
        "sex",
        "pain",
        "smoking",
        "band",
        "risky",
    ]
    assert (
        said.TargetSourcesLeftOut(target="obese", columns=["kilo", "boy", "bmi", "area"])
        in model.notes_
    )
    with pytest.raises(karar.KararError, match="'kilo' would give the target"):
        karar.Logistic(codebook=book, features=["kilo", "age"]).fit(RAW, "obese")
    compared = karar.compare(RAW, "died", codebook=BOOK, models=["logistic"], folds=3)
    assert "outcome" not in compared.best.fitted.blueprint.required_columns
    assert compared.table["auc"].max() < 0.9
    assert "kilo" in karar.describe(RAW, "obese", codebook=book).table["column"]


def test_every_analysis_sees_the_variables(model):
    hand, options = by_hand(LATER), {"codebook": BOOK}
    assert karar.roc(LATER, "died", ["bmi"], **options).table["auc"][0] == pytest.approx(
        karar.roc(hand, "died", ["bmi"]).table["auc"][0]
    )
    judged = karar.evaluate(model, LATER, by="band")
    assert judged.assessment.auc == karar.assess(hand["died"], model.predict_proba(LATER)[:, 1]).auc
    assert {"<40", ">=65"} <= {*judged.groups[:, 0]}
    assert karar.evaluate(model, LATER.drop("outcome")).assessment is None
    assert karar.calibrate(model, LATER).predict_proba(LATER)[:, 1].mean() == pytest.approx(
        hand["died"].mean()
    )
    assert set(model.odds_ratios(RAW, "died").table["column"]) == {*FEATURES}
    plain = karar.Logistic(features=FEATURES)
    assert_allclose(
        karar.validate(model, RAW, "died", bootstrap=5).table["corrected"],
        karar.validate(plain, by_hand(RAW), "died", bootstrap=5).table["corrected"],
        atol=1e-6,
    )
    assert "BMI is " in " ".join(model.decide(LATER, reasons=2)["reason_1"].drop_nulls())


def test_a_picture_moves_the_variable_and_not_its_inputs():
    both = karar.Logistic(codebook=BOOK, features=["kilo", "boy", "bmi", "pain"]).fit(RAW, "died")
    plain = karar.Logistic(features=["kilo", "boy", "bmi", "pain"]).fit(by_hand(RAW), "died")
    drawn = [
        karar.plot.boundary(m, X, "died", columns=["bmi", "pain"], ax=Figure().subplots())
        for m, X in ((both, RAW), (plain, by_hand(RAW)))
    ]
    for first, second in zip(*(ax.collections for ax in drawn), strict=True):
        assert_allclose(first.get_paths()[0].vertices, second.get_paths()[0].vertices, atol=1e-5)


@pytest.mark.parametrize("kind", [*KINDS, karar.QDA, karar.Ordinal, karar.Mixture])
def test_features_and_exclude_choose_columns(kind):
    table = RAW.select("kilo", "boy", "age", "pain").drop_nulls()
    y = table["pain"] + (table["kilo"] > 85).cast(int) * 3
    y = y.clip(2, 4) if kind is karar.Ordinal else y > 5
    expected = kind().fit(table.select("kilo", "pain"), y).predict_proba(table)
    for chosen in ({"features": ["Kilo", "pain"]}, {"exclude": ["boy", "age"]}):
        assert_allclose(kind(**chosen).fit(table, y).predict_proba(table), expected, atol=1e-9)
    array = table.to_numpy().astype(float)
    assert kind(features=["x0", "x3"]).fit(array, y).predict_proba(array).shape == expected.shape
    with pytest.raises(karar.KararError, match="Did you mean 'kilo'"):
        kind(features=["kilp"]).fit(table, y)


def test_the_models_of_a_comparison_keep_their_own_columns():
    models = {"one": karar.Logistic(features=["pain"]), "rest": karar.Logistic(exclude=["pain"])}
    found = karar.compare(RAW, "outcome", models=models, folds=3)
    alone = karar.compare(RAW.select("pain", "outcome"), "outcome", models=["logistic"], folds=3)
    loss = dict(found.table["model", "log_loss"].rows())
    assert loss["one"] == pytest.approx(alone.table["log_loss"][0])
    assert loss["rest"] != loss["one"]


@pytest.mark.parametrize("streaming", [[], ["--stream"]])
def test_the_commands(cli, model, files, tmp_path, streaming):
    saved, chosen = tmp_path / "m.json", ["--features", ",".join(FEATURES), *streaming]
    fitted = cli("fit", files / "raw.csv", "--target", "died", *FLAGS, *chosen, "-o", saved)
    assert fitted.exit_code == 0, fitted.stderr
    for flags in ([], FLAGS):
        scored = json.loads(
            cli("predict", saved, files / "new.csv", "--json", *streaming, *flags).stdout
        )
        assert_allclose([row["p_True"] for row in scored], model.predict_proba(LATER)[:, 1])
        assert [row["pain"] for row in scored] == LATER["pain"].to_list()
    judged = cli(
        "evaluate", saved, files / "later.csv", "--where", "bmi > 25", "--by", "band", "--json"
    )
    assert json.loads(judged.stdout)["rows"] == (by_hand(LATER)["bmi"] > 25).sum()


def test_the_workbook_and_a_study_carry_them(cli, model, files, tmp_path):
    assert cli("inspect", files / "raw.csv", *FLAGS, "-o", tmp_path / "book.xlsx").exit_code == 0
    book = karar.codebook(tmp_path / "book.xlsx")
    assert book["sex"].recode == {"1": "Erkek", "2": "Kadın"}
    fit = {"name": "risk", "kind": "fit", "target": "died", "features": FEATURES}
    analyses = [
        fit | {"test": str(files / "later.csv")},
        {"kind": "predict", "model": "risk", "data": str(files / "new.csv")},
        {"kind": "describe", "by": "sex", "data": str(files / "new.csv")},
    ]
    for codebook in (BOOK, str(tmp_path / "book.xlsx")):
        study = {"karar": 1, "data": str(files / "raw.csv"), "codebook": codebook}
        results = karar.run(study | {"analysis": analyses[: 3 if codebook is BOOK else 2]})
        assert [result.error for result in results.values() if result.error] == []
        assert_allclose(results["predict"].results()["p_True"], model.predict_proba(LATER)[:, 1])


def test_a_slip_offers_its_recode():
    marks = np.append(np.random.default_rng(0).uniform(1, 4, 300).round(2), 3500)
    table = pl.DataFrame({"gpa": marks, "y": np.arange(301) % 2})
    [question] = karar.Logistic().fit(table, "y").notes_
    mended = karar.Logistic(codebook=question.choices[-1].codebook).fit(table, "y")
    assert mended.notes_ == []
    assert_array_equal(*(mended.predict_proba({"gpa": x}) for x in (3500, 3.5)))


def test_the_model_keeps_what_was_said_of_its_formulas():
    model = karar.Logistic(codebook={"per": {"formula": "kilo / (pain - 1)"}}).fit(RAW, "outcome")
    rows = (RAW["pain"] == 1).sum()
    assert said.NotComputed(column="per", cause="division", source="", rows=rows) in model.notes_


def test_a_variable_that_was_dropped_stays_away(cli, files):
    table = karar.read(files / "raw.csv", codebook=BOOK).drop("bmi", "sex", "age")
    used = karar.Logistic().fit(table, "died").fitted.blueprint.required_columns
    assert used == ["kilo", "boy", "pain", "smoking", "band", "risky"]
    fitted = cli("fit", files / "raw.csv", "--target", "outcome", *FLAGS, "--features", "band")
    assert "band[>=65]" in fitted.stdout and "bmi" not in fitted.stdout


def test_a_labelled_code_is_still_known_by_its_number(tmp_path):
    (file := tmp_path / "rows.csv").write_text("course,x\n1,a\n2,a\n3,a\n3,a\n,a\n")
    book = {
        "course": {"recode": {1: "home", 2: "home", 3: "died"}},
        "dead": {"formula": "if(course = 3, yes, no)"},
    }
    assert karar.read(file, codebook=book)["dead"].to_list() == ["no", "no", "yes", "yes", None]
    with pytest.raises(karar.KararError, match="No row has '2'"):  # It is 1 as well, now.
        karar.read(file, codebook=book | {"dead": {"formula": "course = 2"}})


def test_a_formula_s_numbers_can_be_labelled(tmp_path):
    (file := tmp_path / "rows.csv").write_text("course,x\n1,a\n2,a\n3,a\n4,a\n,a\n")
    book = {"dead": {"formula": "course", "recode": {1: "no", 2: None, 3: "yes"}}}
    assert karar.read(file, codebook=book)["dead"].to_list() == [
        "no",
        None,
        "yes",
        "(not listed)",
        None,
    ]


def test_labelled_codes_still_count_as_their_numbers(tmp_path):
    grades = np.resize([2, 2, 1, 3, 2], 200)
    pl.DataFrame({"g": grades, "y": np.resize([0, 1, 1], 200)}).write_csv(
        file := tmp_path / "t.csv"
    )
    book = {
        "g": {"recode": {1: "mild", 2: "fair", 3: "bad"}},
        "twice": {"formula": "2 * g"},
        "high": {"formula": "if(g >= 2, 1, 0)"},
        "worst": {"formula": "if(g > fair, 1, 0)"},
    }
    table = karar.read(file, codebook=book)
    assert table["twice", "high", "worst"].rows() == [(2 * g, g >= 2, g > 2) for g in grades]
    model = karar.Logistic(features=["g"]).fit(table, "y")
    assert model.coefficients()["term"].to_list()[1:] == ["g[fair]", "g[bad]"]


def test_merged_labels_have_no_numbers_to_offer():
    book = {"sex": {"recode": {1: "any", 2: "any"}}, "twice": {"formula": "2 * sex"}}
    with pytest.raises(karar.KararError, match="cannot be computed with") as raised:
        karar.Logistic(codebook=book).fit(
            pl.DataFrame({"sex": [1, 2] * 9, "y": [0, 1, 1] * 6}), "y"
        )
    assert not getattr(raised.value, "choices", [])
