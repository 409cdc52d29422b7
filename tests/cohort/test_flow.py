"""Each document opens with the flow of rows."""

import json

import docx
import polars as pl
import pytest

import karar

WHERE = ["--where", "island != torgersen", "--where", "body_mass_g >= 3300"]


@pytest.fixture(scope="module")
def counts(penguins):
    first = penguins.filter(pl.col("island") != "torgersen")
    second = first.filter(pl.col("body_mass_g") >= 3300)
    known = second.drop_nulls("sex")
    return [len(table) for table in (penguins, first, second, known)]


@pytest.mark.parametrize(
    "words",
    [
        "fit DATA --target sex",
        "fit DATA --target sex --model lda --stream",
        "describe DATA --by sex",
        "roc DATA --target sex",
        "compare DATA --target sex --model lda",
        "evaluate MODEL DATA",
    ],
)
def test_every_analysis_tells_the_same_flow(cli, examples, penguins, tmp_path, counts, words):
    karar.LDA().fit(penguins, "sex").save(tmp_path / "m.json")
    places = {"DATA": examples / "penguins.csv", "MODEL": tmp_path / "m.json"}
    words = [*(places.get(word, word) for word in words.split()), *WHERE]
    read, first, second, known = counts
    cohort = json.loads(cli(*words, "--json").stdout)["cohort"]
    assert [rule["rows"] for rule in cohort["excluded"]] == [read - first, first - second]
    assert (cohort["read"], cohort["unlabelled"], cohort["analysed"]) == (
        read,
        second - known,
        known,
    )
    opening = " ".join(cli(*words).stdout.split("\n\n")[1].split())
    assert opening == (
        f"Of {read} rows read, {known} were analysed. Left out: {read - first} that do not meet "
        f"'island != torgersen'; {first - second} that do not meet 'body_mass_g >= 3300'; "
        f"{second - known} without an outcome."
    )


@pytest.mark.parametrize("option", ["--report", "--odds-ratio-file"])
def test_so_does_a_word_file(cli, examples, tmp_path, counts, option):
    path = tmp_path / "out.docx"
    cli("fit", examples / "penguins.csv", "--target", "sex", *WHERE, option, path)
    first = next(p.text for p in docx.Document(path).paragraphs if p.style.name == "Normal")
    assert first.startswith(f"Of {counts[0]} rows read, {counts[-1]} were analysed.")


def test_rows_that_go_in_other_ways_are_counted(examples):
    table = karar.read(examples / "penguins.csv", where="island = dream").head(100)
    weights = [0] * 10 + [1] * 90
    cohort = karar.Logistic(missing="drop").fit(table, "species", weights).fitted.cohort
    incomplete = table[10:]["sex"].null_count()
    assert (cohort.read, cohort.excluded[0].rows, cohort.withheld) == (344, 220, 24)
    assert (cohort.weightless, cohort.incomplete, cohort.analysed) == (
        10,
        incomplete,
        90 - incomplete,
    )


def test_a_whole_table_has_its_flow_too(german):
    assert "All 1,000 rows read were analysed." in str(karar.describe(german, "risk"))
