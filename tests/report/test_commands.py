import json
import re

import polars as pl
import pytest
from PIL import Image

import karar

pytestmark = pytest.mark.usefixtures("no_pictures")

FEW = ["--features", "age,savings"]


@pytest.fixture
def loans(german, tmp_path):
    """A file with a signature below its rows, in a folder whose name must stay private."""
    (folder := tmp_path / "private-folder").mkdir()
    rows = german["age", "savings", "amount", "risk"][:200].write_csv(separator=";")
    (folder / "loans.csv").write_text(f"{rows}\nPrepared by person-7\n")
    return folder / "loans.csv"


def test_compare_records_its_command_and_notes_but_no_folder(cli, loans, text_of):
    page = loans.with_name("page.html")
    options = ["--target", "risk", "--cost", 5, "--model", "lda", "--model", "logistic"]
    assert cli("compare", loans, *options, "--report", page).exit_code == 0
    text = text_of(page)
    assert (
        "karar compare loans.csv --target risk --model lda --model logistic --report page.html"
        in text
    )
    assert f"karar {karar.__version__}" in text
    assert "Separator semicolon" in text
    assert "1 row below the table was skipped." in text
    assert "private-folder" not in text
    assert "person-7" not in text


def test_a_streamed_fit_and_its_evaluation(cli, loans, examples, text_of):
    page, model = loans.with_name("page.html"), loans.with_name("model.json")
    cli("fit", loans, "--target", "risk", *FEW, "--stream", "-o", model, "--report", page)
    assert "Training data, not held out (95% intervals) AUC" in text_of(page)
    cli("evaluate", model, examples / "german_credit.csv", "--report", page)
    assert "karar evaluate model.json german_credit.csv" in text_of(page)
    assert "applied to 1,000 cases" in text_of(page)


def test_cluster(cli, loans, text_of):
    page = loans.with_name("page.html")
    cli("cluster", loans, "-k", 2, "--exclude", "risk", "--report", page)
    assert "The 200 cases fall into 2 clusters" in text_of(page)


@pytest.mark.parametrize("name", ["loans.csv", "model.json", "absent/page.html", ".", "page.pdf"])
def test_a_bad_path_is_refused_before_any_work(cli, loans, name):
    before, model = loans.read_bytes(), loans.with_name("model.json")
    result = cli("fit", loans, "--target", "risk", "-o", model, "--report", loans.parent / name)
    assert (result.exit_code, result.stdout) == (2, "")
    assert list(loans.parent.iterdir()) == [loans]
    assert loans.read_bytes() == before


@pytest.mark.parametrize("suffix", ["html", "docx", "xlsx"])
def test_what_was_asked_for_comes_before_the_model(cli, loans, text_of, suffix):
    page = loans.with_name(f"page.{suffix}")
    asked = ["--vif", "--lr-tests", "--contrast", "age=40:30", "--marginal-effects"]
    assert cli("fit", loans, "--target", "risk", *FEW, *asked, "--report", page).exit_code == 0
    text = text_of(page)
    titles = ["Variance inflation", "Likelihood-ratio tests", "Contrasts", "marginal effects"]
    assert max(map(text.index, titles)) < text.index("(Intercept)")


@pytest.mark.parametrize(("suffix", "mark"), [("svg", b"<svg"), ("pdf", b"%PDF"), ("png", b"PNG")])
def test_figures_are_saved_for_a_journal(cli, loans, suffix, mark):
    folder = loans.with_name("figures")
    options = ["--model", "knn", "--features", "age,savings", "--figure-format", suffix]
    assert cli("fit", loans, "--target", "risk", *options, "--figures", folder).exit_code == 0
    first = min(folder.iterdir())
    assert first.name == f"01-Variable-importance.{suffix}"
    assert mark in first.read_bytes()[:300] and b"Type3" not in first.read_bytes()
    if suffix == "png":
        with Image.open(first) as picture:
            assert picture.info["dpi"] == pytest.approx((300, 300), abs=0.01)


def test_a_complete_case_models_figures_are_of_those_cases(cli, german, tmp_path, text_of):
    rows = german["age", "amount", "risk"][:400]
    rows = rows.with_columns(pl.when(pl.col("amount") < 5000).then("age"))
    found = []
    for name, table in (("all", rows), ("complete", rows.drop_nulls())):
        table.write_csv(file := tmp_path / f"{name}.csv")
        words = ["fit", file, "--target", "risk", "--missing", "drop", "--cut-offs", "--json"]
        figures = json.loads(cli(*words, "--report", tmp_path / "r.html").stdout)
        page = text_of(tmp_path / "r.html")
        found.append((figures["cut_offs"], re.search(r"the AUC is .*? of the time", page)[0]))
    assert found[0] == found[1]
