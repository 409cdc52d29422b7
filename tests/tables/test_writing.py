import csv
import subprocess
import sys
from datetime import date, datetime, time

import openpyxl
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from karar import KararError
from karar.disk import xlsx
from karar.files.writing import beside, check_table_name, write
from karar.passes.reading import read, read_for_model

FRAME = pl.DataFrame(
    {
        "no": ["007", "008", "009"],
        "day": [date(2025, 3, 5), None, date(2025, 3, 6)],
        "p": [0.1, 1 / 3, None],
        "ok": [True, False, None],
        "durum": ["Kötü", None, "a;b,c"],
    }
)
FORMULAS = ["=1+1", "@SUM(A1)", "-1+2", "+cmd", " =A1", "\t=A1"]


@pytest.mark.parametrize("name", ["o.csv", "o.tsv", "o.csv.gz", "o.XLSX", "o.parquet"])
def test_batches_make_one_file(tmp_path, name):
    write(FRAME.iter_slices(2), tmp_path / name)
    assert_frame_equal(read(tmp_path / name), FRAME, check_exact=True)
    assert [file.name for file in tmp_path.iterdir()] == [name]


def test_a_file_follows_the_input_and_standard_output_does_not(saved, tmp_path, capsysbinary):
    table = read_for_model(saved("No;Yaş;x\n007;1.169;2,5\n", encoding="cp1254"), {"Yaş": "number"})
    scored = beside(table.frame, pl.DataFrame({"p": [0.25]}))
    write([scored], tmp_path / "o.csv", like=table.form)
    assert (tmp_path / "o.csv").read_text("utf-8") == "\ufeffNo;Yaş;x;p\n007;1169;2,5;0,25\n"
    write([scored], None, like=table.form)
    assert capsysbinary.readouterr().out.decode() == "No,Yaş,x,p\n007,1169,2.5,0.25\n"


def test_text_never_becomes_a_formula(tmp_path):
    harmless = ["-", "+", "-5", "+90 532 123", "<r>x</r>"]
    frame = pl.DataFrame({"=name": FORMULAS + harmless}).cast(pl.Categorical)
    write([frame], tmp_path / "o.csv")
    with (tmp_path / "o.csv").open() as file:
        cells = [row[0] for row in csv.reader(file)]
    assert cells == ["'" + text for text in ["=name", *FORMULAS]] + harmless
    write([frame], tmp_path / "o.xlsx")
    cells = openpyxl.load_workbook(tmp_path / "o.xlsx").active["A"]
    assert [(c.value, c.data_type) for c in cells] == [
        (t, "s") for t in ["=name", *FORMULAS, *harmless]
    ]


def test_long_identifiers_keep_their_digits_in_excel(tmp_path):
    write([pl.DataFrame({"card": [4111111111111111111, 5]})], tmp_path / "o.xlsx")
    cells = openpyxl.load_workbook(tmp_path / "o.xlsx").active["A"]
    assert [cell.value for cell in cells] == ["card", "4111111111111111111", 5]


def test_what_excel_cannot_hold_is_refused(tmp_path):
    with pytest.raises(KararError, match="An Excel sheet holds at most"):
        write([FRAME[:, :1], pl.DataFrame({"no": range(xlsx.MAX_ROWS - 2)})], tmp_path / "o.xlsx")
    with pytest.raises(KararError, match="An Excel cell holds at most"):
        write([pl.DataFrame({"t": ["x" * 40_000]})], tmp_path / "o.xlsx")
    assert not list(tmp_path.iterdir())


def test_an_unknown_extension_is_refused_before_any_work(tmp_path):
    with pytest.raises(KararError, match="Cannot tell what to write from"):
        check_table_name(tmp_path / "o.xls")


def test_results_do_not_displace_inputs():
    both = beside(pl.DataFrame({"p": [1], "p_input": [2]}), pl.DataFrame({"p": [3]}))
    assert both.to_dicts() == [{"p_input_input": 1, "p_input": 2, "p": 3}]


def test_a_closed_pipe_ends_quietly():
    script = (
        "import polars as pl; from karar.files.writing import write;"
        "write([pl.DataFrame({'x': range(200_000)})] * 3, None)"
    )
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as process:
        assert process.stdout.readline() == b"x\n"
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


def test_times_are_written_as_excel_reads_them(tmp_path):
    naive = pl.Series([datetime(2025, 3, 5), datetime(2025, 3, 5, 9, 30, 0, 250_000)])
    write([pl.DataFrame({"a": naive, "b": naive.dt.replace_time_zone("UTC")})], tmp_path / "o.csv")
    assert (tmp_path / "o.csv").read_text().splitlines()[1:] == [
        "2025-03-05 00:00:00,2025-03-05 00:00:00+00:00",
        "2025-03-05 09:30:00.250,2025-03-05 09:30:00.250+00:00",
    ]


def test_the_first_days_of_excels_calendar_keep_their_dates(tmp_path):
    days = [(1900, 1, 1), (1900, 1, 1, 18, 30), (1900, 1, 2), (1900, 2, 28, 12), (1900, 3, 1)]
    moments = pl.DataFrame({"at": [datetime(*day) for day in days]})
    write([moments.with_columns(on=pl.col("at").dt.date())], tmp_path / "o.xlsx")
    _, *rows = openpyxl.load_workbook(tmp_path / "o.xlsx").active.values
    # Excel counts a 29 February 1900, so earlier days are written out.
    assert [datetime.fromisoformat(str(at)) for at, _ in rows] == [datetime(*day) for day in days]
    assert [datetime.fromisoformat(str(on)) for _, on in rows] == [datetime(*d[:3]) for d in days]


def test_clock_times_and_infinities_reach_excel(tmp_path):
    frame = pl.DataFrame({"at": [time(9, 30), None], "x": [float("inf"), 1.5]})
    write([frame], tmp_path / "o.xlsx")
    _, *rows = openpyxl.load_workbook(tmp_path / "o.xlsx").active.values
    assert rows == [(time(9, 30), "inf"), (None, 1.5)]
