import json

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import karar
from karar import KararError
from karar.analyses.parts import streaming
from karar.analyses.parts.tables import ColumnOptions, TableOptions
from karar.analyses.parts.training_table import training_table
from karar.messages.neighbors import NoSharedColumn
from karar.passes.scan import Scan


@pytest.fixture
def model_path(loans, tmp_path):
    """It has never seen the region `north`."""
    seen = loans.drop("checked").filter(pl.col("region") != "north")
    karar.Logistic().fit(seen, "risk").save(tmp_path / "m")
    return tmp_path / "m"


@pytest.fixture(params=["--stream", "--scheduler"])
def away(request, client):
    return (
        ["--stream"] if request.param == "--stream" else ["--scheduler", client.scheduler.address]
    )


def test_fit(away, cli, loans, folder, tmp_path):
    options = ["--target", "risk", "--exclude", "grade,checked", "--model", "lda"]
    result = cli("fit", folder / "part*.csv", *options, "-o", tmp_path / "m", *away)
    assert result.exit_code == 0, result.stderr
    expected = karar.LDA().fit(loans.drop("grade", "checked"), "risk").predict_proba(loans)
    np.testing.assert_allclose(karar.load(tmp_path / "m").predict_proba(loans), expected, 0, 1e-7)


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_predict_keeps_order_and_notes_once(suffix, away, cli, loans, folder, model_path, tmp_path):
    output = tmp_path / f"scored.{suffix}"
    result = cli("predict", model_path, folder / f"part*.{suffix}", "-o", output, *away)
    assert_frame_equal(karar.read(output), loans.hstack(karar.load(model_path).decide(loans)))
    [line] = result.stderr.splitlines()
    assert f"{(loans['region'] == 'north').sum():,}" in line


@pytest.mark.parametrize("options", [[], ["--stream"]])
def test_predict_with_reasons(options, cli, loans, folder, model_path, tmp_path):
    output = tmp_path / "scored.parquet"
    cli("predict", model_path, folder / "part*.parquet", "--reasons", 2, "-o", output, *options)
    expected = karar.load(model_path).decide(loans, reasons=2)
    assert_frame_equal(pl.read_parquet(output), loans.hstack(expected))


def test_knn_notes_rows_that_share_no_column(cli, loans, tmp_path):
    karar.KNN(k=3).fit(loans["debt", "risk"], "risk").save(tmp_path / "m")
    loans.write_parquet(tmp_path / "in")
    held, streamed = (
        cli("predict", tmp_path / "m", tmp_path / "in", *o) for o in ([], ["--stream"])
    )
    assert streamed.stdout == held.stdout
    assert str(NoSharedColumn(rows=loans["debt"].null_count())) in streamed.stderr


def test_a_mixture_streams_but_has_no_reasons(cli, loans, folder, tmp_path):
    model = karar.Mixture(2, n_init=1, tol=1e-4).fit(loans["income", "age"])
    model.save(tmp_path / "m")
    predict = ["predict", tmp_path / "m", folder / "whole.csv", "--stream"]
    scored = pl.read_csv(cli(*predict).stdout.encode())
    assert_frame_equal(scored, loans.hstack(model.decide(loans)), check_dtypes=False)
    assert "--reasons does not apply" in cli(*predict, "--reasons", 1).stderr


def test_predict_as_json(cli, loans, folder, model_path):
    result = cli("predict", model_path, folder / "part*.parquet", "--json", "--stream")
    rows = json.loads(result.stdout)
    assert_frame_equal(pl.DataFrame(rows), loans.hstack(karar.load(model_path).decide(loans)))


def test_a_late_fault_leaves_no_output(cli, loans, model_path, tmp_path):
    loans.with_columns(loans["age"].clone().scatter(2_999, np.inf)).write_parquet(tmp_path / "in")
    result = cli("predict", model_path, tmp_path / "in", "-o", tmp_path / "out.csv", "--stream")
    assert result.exit_code == 2 and "'age'" in result.stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in", "m"]


def test_inspect(cli, folder):
    whole, streamed = (cli("inspect", folder / "whole.csv", *o).stdout for o in ([], ["--stream"]))
    assert "3,000" in whole and streamed == whole


def test_a_sample_is_the_same_from_memory_and_disk(cli, folder):
    fit = ["fit", folder / "whole.csv", "--target", "risk", "--sample", 900, "--json"]
    held, streamed = cli(*fit), cli(*fit, "--stream")
    assert json.loads(held.stdout)["rows"] == 900
    assert held.stdout == streamed.stdout
    assert "900 of the table's 3,000 rows" in held.stdout + held.stderr


@pytest.mark.parametrize("pattern", ["whole.csv", "part*.parquet"])
def test_large_files_stream_by_themselves(pattern, folder, monkeypatch):
    def rows(streams=True, **options):
        table = TableOptions(data=str(folder / pattern), **options)
        return training_table(table, ColumnOptions(), streams=streams).frame

    assert isinstance(rows(), pl.DataFrame)
    monkeypatch.setattr(streaming, "LARGE_BYTES", 100_000)
    assert isinstance(rows(), pl.DataFrame)
    monkeypatch.setattr(streaming, "MEMORY_SHARE", 0)
    assert isinstance(rows(), Scan)
    assert isinstance(rows(stream=False), pl.DataFrame)
    assert isinstance(rows(streams=False), pl.DataFrame)
    with pytest.raises(KararError, match="sample=N"):
        rows(streams=False, stream=True)
    monkeypatch.setattr(streaming, "_memory_bytes", lambda: 200_000)
    with pytest.raises(KararError, match="sample=N"):
        rows(streams=False)
    assert rows(streams=False, sample=50).shape == (50, 8)
