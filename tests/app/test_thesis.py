"""From a raw sheet to a paper's tables."""

import json
import shlex

import docx
import numpy as np
import openpyxl
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from PIL import Image


def prepare(user, sheet):
    user.give(sheet)
    user.click("170 was meant", "A missing value")
    assert "Check these" not in user.text()
    user.click("Smoking", "Label or merge")
    for code, label in (("1", "never"), ("2", "ever"), ("3", "ever")):
        user.page.get_by_role("textbox", name=code).fill(label)
    user.wait()
    assert "ever\n357" in user.text(".counts")
    user.click("Save")
    for name, formula in (
        ("BMI", "Weight (kg) / (Height (cm) / 100)^2"),
        ("Complication", "if(Course = Uneventful, no, yes)"),
    ):
        user.click("Compute")
        user.type("Name of the new variable", name)
        user.type("Formula", formula)
        user.click("Save")
    user.click("Band")
    user.choose("Variable", "Age")
    user.type("Cut points", "50 65")
    user.type("Name of the new variable", "Age group")
    user.click("Save", "Filter")
    user.type("Keep the rows where", "Age >= 40")
    user.click("Save")


def by_hand(sheet):
    rows = [row[:7] for row in openpyxl.load_workbook(sheet).active.values]
    table = pd.DataFrame(
        [row for row in rows if isinstance(row[0], int)],
        columns=["no", "age", "weight", "height", "smoking", "diabetes", "course"],
    ).query("age >= 40")
    weight = pd.to_numeric(table.weight.astype(str).str.replace(",", ".")).replace(999, np.nan)
    return table.assign(
        bmi=weight / (table.height.replace(1700, 170) / 100) ** 2,
        ever=table.smoking > 1,
        y=(table.course.str.strip().str.lower() != "uneventful").astype(int),
    )


def test_a_thesis(user, examples, run, cli, monkeypatch):
    prepare(user, sheet := examples / "simulated_cohort.xlsx")
    table = by_hand(sheet)
    user.click("New analysis", "Describe the sample")
    user.choose("Groups", "Complication")
    user.click("Show the result")
    assert f"yes (n = {table.y.sum()})" in user.text("[data-result]")

    user.click("New analysis", "Find risk factors")
    user.choose("Outcome", "Complication")
    user.tick("Predictors", "Age", "Smoking")
    user.click("Show the result")
    user.tick("Predictors", "BMI")
    user.page.get_by_role("textbox", name="Age").fill("10")
    user.page.keyboard.press("Enter")
    user.wait()
    fit = smf.logit("y ~ I(age / 10) + ever + bmi", table).fit(disp=0)
    ratio, (low, high) = (
        np.exp(fit.params["I(age / 10)"]),
        np.exp(fit.conf_int().loc["I(age / 10)"]),
    )
    assert user.line("Age")[4] == (shown := f"{ratio:.2f} ({low:.2f}–{high:.2f})")
    saved = run(user)["Risk factors"]
    assert saved["odds_ratio_table"][0]["adjusted"] == pytest.approx(ratio)

    user.click("Copy")
    user.page.locator("#copied").wait_for()
    copied = user.page.evaluate(
        "async () => (await (await navigator.clipboard.read())[0].getType('text/html')).text()"
    )
    assert "<table" in copied and shown in copied

    figure = user.download(lambda: user.click("Save", "TIFF"))
    with Image.open(figure) as image:
        assert image.info["dpi"][0] == 600 and image.width == pytest.approx(140 / 25.4 * 600, abs=1)

    word = docx.Document(user.download(lambda: user.click("Export the study", "Word")))
    assert shown in [cell.text for each in word.tables for row in each.rows for cell in row.cells]
    assert (user.study_file.parent / sheet.name).read_bytes() == sheet.read_bytes()

    user.click("As a command")
    command, python = user.page.locator("#scripts pre").all_inner_texts()
    monkeypatch.chdir(user.study_file.parent)
    assert json.loads(cli(*shlex.split(command)[1:], "--json").stdout) == saved
    exec(python, names := {})
    assert shown in str(names["result"].findings.table())


def test_an_error_stands_beside_its_field(user):
    user.example("Complications after surgery", "Prediction model", "Validation")
    before = user.study
    user.type("Bootstrap resamples", "many")
    assert "Type a number" in user.text("#field-bootstrap-form")
    assert user.field("Bootstrap resamples").input_value() == "many" and user.study == before
    user.type("Bootstrap resamples", "")
    user.click("Cut-off", within=".form")
    user.type("Cut-off", "700")
    assert user.page.locator("#field-threshold-form .error").count() == 1
    assert "threshold" not in user.text("#field-threshold-form")


def test_a_mistake_in_a_formula_is_shown_and_not_saved(user, examples):
    user.give(examples / "penguins.csv")
    user.click("Compute")
    user.type("Name of the new variable", "kg")
    user.type("Formula", "body_mas_g / 1000")
    assert "body_mass_g" in user.text("#compute-error")
    user.click("Save")
    assert "codebook" not in user.study
    assert user.field("Formula").input_value() == "body_mas_g / 1000"


def test_codes_are_recoded_into_a_new_variable_and_then_labelled(user, examples):
    user.give(examples / "simulated_cohort.xlsx")
    for new, labels in (("Smoker", ["no", "no", "yes"]), ("", ["never", "former", "current"])):
        user.click("Smoking", "Label or merge")
        for code, label in enumerate(labels, 1):
            user.page.get_by_role("textbox", name=str(code)).fill(label)
        user.type("As a new variable, if you like", new)
        user.click("Save")
        assert user.line("Smoker")[3] == "no, yes"


def test_a_file_that_cannot_be_read_yet_asks(user, tmp_path):
    rows = "".join(f"{k % 9 + 1}.{k % 7}00;{'ab'[k % 2]}\n" for k in range(40))
    (file := tmp_path / "doubt.csv").write_text(f"amount;group\n{rows}")
    user.give(file)
    user.page.locator(".choices button").last.click()
    user.wait()
    assert "decimal" in user.study and user.line("amount")[1] == "number"


def test_the_codebook_is_edited_in_place(user, examples):
    user.give(examples / "penguins.csv")
    user.click("island")
    user.type("Label", "Home")
    user.choose("Reference level", "dream")
    user.click("body_mass_g")
    user.type("Missing codes", "3750")
    assert user.study["codebook"] == {
        "island": {"label": "Home", "reference": "dream"},
        "body_mass_g": {"missing": ["3750"]},
    }
    masses = pd.read_csv(examples / "penguins.csv").body_mass_g
    assert user.line("body_mass_g")[-1] == str((masses.isna() | (masses == 3750)).sum())


def test_turkish_numbers_are_typed_and_shown(visitor):
    user = visitor("tr-TR")
    user.click("Verisiz başla", "Bayes teoremini")
    assert user.field("Test öncesi olasılık").input_value() == "0,01"
    user.type("Test öncesi olasılık", "%20")
    user.type("Duyarlılık", "0,8")
    assert user.line("Sonsal")[1] == "0,8"  # 0.16 / (0.16 + 0.04)
    user.click("EN", within=".languages")
    assert user.line("Posterior")[1] == "0.8"


@pytest.mark.parametrize(
    "example, name, option, value",
    [
        ("Lessons", "Learning rate", "rate", 1),
        ("Lessons", "Degree of the boundary", "poly", ["test_1,test_2:3"]),
        ("Lessons", "Nearest neighbours", "k", 9),
        ("Lesson: EM", "EM", "steps", 2),
    ],
)
def test_a_lesson_s_slider_redraws_its_picture(user, example, name, option, value):
    def picture():
        address = user.page.locator("figure img").first.evaluate("image => image.src")
        return user.page.request.get(address).text()

    user.example(example)
    user.click(name, within="nav")
    before = picture()
    user.page.locator(f"#field-{option}").press("ArrowRight")
    user.wait()
    assert next(one for one in user.study["analysis"] if one["name"] == name)[option] == value
    assert "<svg" in picture() and picture() != before


def test_a_trial(user, examples, german):
    user.give(examples / "german_credit.csv")
    user.click("Analyse", "Compare a trial's arms")
    user.choose("Outcome", "risk")
    user.choose("Arms", "telephone")
    user.click("Show the result")
    user.tick("Subgroups", "housing")
    no, yes = ((german.filter(telephone=arm)["risk"] == "bad").mean() for arm in ("no", "yes"))
    assert user.line("yes")[3].startswith(f"{yes / no:.2f}") and "p for interaction" in user.text()
