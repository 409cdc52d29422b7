import json

import pytest
from scipy.special import expit


@pytest.fixture(scope="module")
def files(cli, examples, tmp_path_factory):
    model, data = tmp_path_factory.mktemp("explain") / "model.json", examples / "german_credit.csv"
    cli("fit", data, "--target", "risk", "-o", model)
    return model, data


def test_a_row_is_counted_from_one(cli, files):
    result = json.loads(cli("explain", *files, "--row", 2, "--json").stdout)
    lines = {line["column"]: line for line in result["explanation"]}
    assert lines["amount"]["value"] == "5951"
    total = sum(line["evidence"] for line in lines.values())
    assert expit(total) == pytest.approx(result["p_bad"])
    printed = cli("explain", *files, "--row", 2).stdout
    assert f"{total:+.3f}" in printed and "'bad' against 'good'" in printed


def test_without_a_row_the_columns_are_ranked(cli, files):
    assert json.loads(cli("explain", *files, "--json").stdout)[0]["column"] == "checking_account"
    assert "Importance" in cli("explain", *files).stdout


@pytest.mark.parametrize("row", [0, 1001])
def test_a_row_outside_the_table_is_refused(cli, files, row):
    result = cli("explain", *files, "--row", row)
    assert result.exit_code == 2 and "from 1 to 1000" in result.stderr
