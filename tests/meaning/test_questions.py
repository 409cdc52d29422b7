"""Each doubt is a question, and each of its choices settles it, in Python and as an option."""

import json
import re
import shlex

import numpy as np
import polars as pl
import pyreadstat
import pytest
import xlsxwriter

import karar
from karar.messages import recording

ROWS = 120
RANDOM = np.random.default_rng(0)
AGES = RANDOM.integers(18, 66, ROWS).tolist()
Y = [0, 1, 0] * (ROWS // 3)


def cycle(*cells):
    return [cells[k % len(cells)] for k in range(ROWS)]


def csv(x=AGES, y=Y, name="x", head="", encoding="utf-8"):
    def write(folder):
        rows = zip(x, y, RANDOM.integers(1, 40, ROWS), strict=True)
        text = f"{name}\ty\tz\n{head}" + "".join(f"{a}\t{b}\t{c}\n" for a, b, c in rows)
        (folder / "rows.csv").write_text(text, encoding)
        return folder / "rows.csv"

    return write


def spss(x, labels=None, measure="scale"):
    def write(folder):
        table = pl.DataFrame({"x": x, "y": Y, "z": AGES}).cast(pl.Float64)
        about = {"variable_value_labels": labels and {"x": labels}}
        pyreadstat.write_sav(table, folder / "rows.sav", variable_measure={"x": measure}, **about)
        return folder / "rows.sav"

    return write


def two_sheets(folder):
    with xlsxwriter.Workbook(folder / "rows.xlsx") as book:
        for title in ("2023", "Ocak 2024"):
            sheet = book.add_worksheet(title)
            sheet.write_column(0, 0, ["x", *AGES])
            sheet.write_column(0, 1, ["y", *Y])
    return folder / "rows.xlsx"


FILES = {
    "SpecialCodes": csv([-999] * 12 + AGES[12:], name="it's $x"),
    "PossibleCodes": csv(cycle(12, 18, 24, 30, 36, 96, 96)),
    "PossibleSlips": csv([3500.5, *AGES[1:]]),
    "CodesInName": csv(cycle(1, 2, 3, 2), name="Sigara (1=Hiç, 2=Bırakmış, 3=İçiyor)"),
    "CodesRead": csv(cycle(1, 6, 34, 35), name="İl Kodu"),
    "IdentifierGuessed": csv([f"R{k}" for k in range(ROWS)]),
    "PeriodsSkipped": csv(cycle(202401, 202402, 202403, 202312)),
    "NumbersReadAsDates": csv([45000 + age for age in AGES], name="Tarih"),
    "DayFirstAssumed": csv(cycle("01/02/2024", "03/02/2024")),
    "TickBoxesRead": csv(cycle("Bus", "Bus;Train", "Train", "Train;Ferry", "Ferry")),
    "CaseIgnored": csv(cycle("E", "K", "E", "e", "K", "k", "E")),
    "UnitAssumed": csv([f"{age} kg" if age % 3 == 0 else age for age in AGES]),
    "MixedUnits": csv(["8 months", *AGES[1:]]),
    "WordReadAsUnit": csv([f"{age} Seans" for age in AGES]),
    "LimitsSubstituted": csv(["<0,4"] * 9 + [f"{age},5" for age in AGES[9:]]),
    "StrayWords": csv(["yok", *AGES[1:]]),
    "AmbiguousMark": csv(cycle("12.500", "950", "1.250", "700")),
    "EventGuessed": csv(y=cycle("cat", "dog", "dog")),
    "EventNotNegated": csv(y=cycle("adherent", "adherent", "non-adherent")),
    "LabelsReadAsMissing": csv(y=cycle("yes", "no", "Don't know", "no")),
    "PossibleNonAnswers": csv(y=cycle("improved", "stable", "declined", "cured")),
    "LabelsMerged": csv(y=cycle("bad", "good", "good.", "good")),
    "MistypedLabel": csv(y=["malignnat", *cycle("benign", "malignant")[1:]]),
    "EncodingGuessed": csv(cycle("Garðabær", "Reykjavík"), encoding="cp1252"),
    "SheetChosen": two_sheets,
    "NominalAsCategories": spss(cycle(1, 2, 3, 4), measure="nominal"),
    "NominalAsNumbers": spss(cycle(0, 1, 2, 3), measure="nominal"),
    "LabelledCode": spss([-1] * 12 + AGES[12:], {-1: "Never called"}),
    "CodeReadAsMissing": spss(cycle(1, 2, 3, 9), {1: "Low", 2: "Mid", 3: "High", 9: "Unknown"}),
}


def questions(path, codebook=None, event=None, **options):
    with recording() as notes:
        try:
            karar.NaiveBayes(event=event).fit(karar.read(path, codebook=codebook, **options), "y")
        except karar.KararError as error:
            return [error]
    return [note for note in notes if isinstance(note, karar.Question)]


@pytest.mark.parametrize("kind", FILES)
def test_each_choice_settles_its_question(kind, tmp_path):
    path = FILES[kind](tmp_path)
    [question] = questions(path)
    assert type(question).__name__ == kind
    assert sum(choice.taken for choice in question.choices) == isinstance(question, karar.Note)
    assert len(question.choices) > 1
    for choice in question.choices:
        assert questions(path, choice.codebook, **choice.options) == [], choice


@pytest.mark.parametrize("lang", ["en", "tr"])
@pytest.mark.parametrize("kind", FILES)
def test_a_command_prints_options_that_can_be_pasted(cli, kind, lang, tmp_path):
    path = FILES[kind](tmp_path)
    command = ["fit", path, "--target", "y", "--model", "naive-bayes", "--json", "--lang", lang]
    printed = re.findall(r"\((--.*?)\)[;.]", cli(*command).stderr)
    assert len(printed) == sum(not choice.taken for choice in questions(path)[0].choices)
    for options in printed:
        done = cli(*command, *shlex.split(options))
        assert not done.exit_code, done.stderr
        assert not [note for note in json.loads(done.stdout)["notes"] if "choices" in note]


def test_inspect_lists_the_questions_with_their_choices(cli, tmp_path):
    path = FILES["PossibleSlips"](tmp_path)
    assert "3,500.5" in cli("inspect", path).stdout.partition("Check these")[2]
    [question] = json.loads(cli("inspect", path, "--json").stdout)["questions"]
    assert [(choice["codebook"], choice["taken"]) for choice in question["choices"]] == [
        ({"x": {"real": [3500.5]}}, True),
        ({"x": {"missing": [3500.5]}}, False),
        ({"x": {"recode": {"3500.5": "35.005"}}}, False),
    ]


def test_a_saved_model_keeps_its_questions(tmp_path):
    model = karar.Logistic().fit(karar.read(FILES["SpecialCodes"](tmp_path)), "y")
    model.save(tmp_path / "model.json")
    assert karar.load(tmp_path / "model.json").notes_[0].choices == model.notes_[0].choices


@pytest.mark.parametrize("name", ["german_credit.csv", "penguins.csv", "house_votes.csv"])
def test_a_clean_table_draws_none(cli, examples, name):
    assert json.loads(cli("inspect", examples / name, "--json").stdout)["questions"] == []


@pytest.mark.parametrize("text", ["x", "x:colour=red", "x:real=many", "x:kind=amount"])
def test_a_bad_declaration_is_quoted(cli, tmp_path, text):
    done = cli("inspect", csv()(tmp_path), "--declare", text)
    assert (done.exit_code, f"'{text}'" in done.stderr) == (2, True)


def test_a_skipped_period_stays_out_of_the_tests_of_a_fit():
    table = pl.DataFrame({"x": AGES, "month": cycle(202401, 202402, 202403, 202312)})
    y = cycle(0, 1, 1, 0, 1)
    tests = karar.Logistic().fit(table, y).lr_tests(table, y)
    assert tests["column"].to_list() == ["x"]
