import json

import polars as pl
import pytest

from karar.analyses.kinds.describe import Describe
from karar.analyses.parts.tables import ColumnOptions
from karar.analyses.parts.training_table import training_table

TABLE = "id,İş,Gün,Yaş,Not,Durum\n" + "".join(
    f"{i},{i % 3 + 1},2025-03-{i + 1:02},{20 + i if i else 'NA'},{i or 'oops'},{'ab'[i % 2]}\n"
    for i in range(20)
)


@pytest.fixture
def kinds(cli, saved):
    def inspect(*options):
        found = json.loads(cli("inspect", saved(TABLE), "--json", *options).stdout)
        return [column["kind"] for column in found["columns"]]

    return inspect


def test_options_overrule_what_is_found(kinds):
    assert kinds("--exclude", "not") == [
        "identifier",
        "number",
        "date",
        "number",
        "unused",
        "category",
    ]
    assert kinds("--categorical", "İŞ,not", "--numeric", "gün", "--text", "durum") == [
        "identifier",
        "category",
        "number",
        "number",
        "category",
        "text",
    ]
    assert kinds("--features", "id", "--features", "Gün")[:4] == [
        "number",
        "unused",
        "number",
        "unused",
    ]


def test_the_page_shows_gaps_and_levels(cli, saved):
    page = " ".join(cli("inspect", saved(TABLE), "--exclude", "Not").stdout.split())
    assert "Separator comma" in page
    assert "Yaş number 21 to 39 19 1" in page
    assert "Durum category a, b 2 0" in page


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ([], "'Not' holds numbers, but also 'oops'"),
        (["--exclude", "Drum"], "Did you mean 'Durum'"),
        (["--exclude", "id", "--features", "id"], "both --features and --exclude"),
        (["--features", "id", "--numeric", "İş"], "not among --features"),
        (["--decimal", ";"], "--decimal cannot be"),
    ],
)
def test_a_mistake_is_one_message(cli, saved, options, words):
    result = cli("inspect", saved(TABLE), *options)
    assert result.exit_code == 2
    assert words in result.stderr


def test_kept_columns_stay_whatever_the_features(saved):
    columns = ColumnOptions(features=["yaş"])
    read = training_table(Describe(data=str(saved(TABLE)), by="DURUM"), columns)
    assert read.kept == {"DURUM": "Durum"}
    assert read.frame.drop("id").schema == {"Yaş": pl.Float64, "Durum": pl.String}
    assert read.frame.reading.keys == ["id"]  # only to find a subject that repeats
    assert read.whole["Not"][0] == "oops"
