import gzip
import json
import subprocess
import sys
import zipfile
from datetime import date, time
from pathlib import Path

import pandas as pd
import polars as pl
import pyreadstat
import pytest
from polars.testing import assert_frame_equal

from karar import KararError
from karar.files.formats import delimited
from karar.messages import recording
from karar.messages import tables as said
from karar.messages.formats import LabelledCode
from karar.passes.reading import read, read_for_model

LOANS = pl.DataFrame(
    {
        "Başvuru No": ["046649", "019204", "058198", "034636"],
        "Tarih": [date(2025, 9, 22), date(2025, 3, 5), date(2025, 7, 16), date(2025, 9, 8)],
        "Tutar": [1169, 950, 12500, 7882],
        "Taksit": [584.5, 1066.9, 524.0, 1.125],
        "Yaş": [67, None, 49, 45],
        "İl Kodu": ["01", "34", "06", "06"],
        "Durum": ["İyi", "Kötü", "İyi", "İyi"],
    }
)
TURKISH = """Kredi Başvuruları 2025;;;;;;
;;;;;;
Başvuru No;Tarih;Tutar; Taksit ;Yaş;İl Kodu;Durum
046649;22.09.2025;1.169;584,50 TL;67;01;İyi
019204;05.03.2025;950;1.066,90 TL;#YOK;34;Kötü
058198;16.07.2025;12.500;524,00 TL;49;06;İYİ
034636;08.09.2025;7.882;1,125 TL;45;06;İyi\u0020
;;;;;;
""".replace("\n", "\r\n")
UNICODE = """Başvuru No;Tarih;Tutar;Taksit;Yaş;İl Kodu;Durum
046649;2025-09-22;1,169;584.50;67;01;İyi
019204;2025-03-05;950;1,066.90;NA;34;Kötü
058198;2025-07-16;12,500;524.00;49;06;İyi
034636;2025-09-08;7,882;1.125;45;06;İyi
""".replace(";", "\t")


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (LOANS.write_csv(), "utf-8"),
        (LOANS.write_csv(line_terminator="\r"), "utf-8-sig"),
        (TURKISH, "cp1254"),
        (UNICODE, "utf-16"),
        (UNICODE, "utf-16-le"),
    ],
    ids=["clean", "mac", "turkish excel", "unicode text", "no byte-order mark"],
)
def test_text_forms_hold_one_table(saved, text, encoding):
    path = saved(text, encoding=encoding)
    assert_frame_equal(read(path), LOANS, check_exact=True)
    zipped = path.with_suffix(".csv.gz")
    zipped.write_bytes(gzip.compress(path.read_bytes()))
    assert_frame_equal(read(zipped), LOANS, check_exact=True)


def test_standard_input(cli):
    result = cli("inspect", "-", "--json", stdin=TURKISH.encode("cp1254"))
    found = json.loads(result.stdout)
    how = [found[key] for key in ("encoding", "separator", "decimal", "header_row", "rows")]
    assert how == ["cp1254", ";", ",", 3, 4]


def test_workbook_with_a_title_and_numbers_stored_as_text(workbook):
    rows = [list(row) for row in LOANS.rows()]
    rows[0][2], rows[1][3] = "1.169", "1.066,90"
    path = workbook(Veri=[["Kredi Başvuruları"], [], LOANS.columns, *rows])
    assert_frame_equal(read(path), LOANS, check_exact=True)


def test_a_workbooks_own_numbers_are_exact_and_settle_nothing(workbook):
    numbers = [1.234e-12, 1 / 3, 1.125, 1e22]
    assert read(workbook(S=[["x"], *zip(numbers)]))["x"].to_list() == numbers
    with pytest.raises(KararError, match=r"12\.500"):
        read(workbook(S=[["x"], [2.5], ["12.500"]]))
    assert read(workbook(S=[["x"], [2.5], ["a"], ["b"]]))["x"].to_list() == ["2.5", "a", "b"]


def test_text_late_in_a_workbooks_number_column_is_not_lost(workbook):
    with pytest.raises(said.StrayWords, match="bilinmiyor"):
        read(workbook(S=[["x"], *zip(range(1200)), ["bilinmiyor"]]))


def test_sheets(workbook):
    path = workbook(Kapak=[["Rapor"]], Veri=[["a", "b"], [1, 2]], Eski=[["a", "b"], [3, 4]])
    with recording() as notes:
        assert read(path).rows() == [(1, 2)]
    assert notes == [said.SheetChosen(sheet="Veri", others=["Kapak", "Eski"])]
    assert read(path, sheet="ESKİ").rows() == read(path, sheet=3).rows() == [(3, 4)]
    with pytest.raises(KararError, match="has no sheet"):
        read(path, sheet="Yeni")


def test_ods(tmp_path):
    def row(*cells):
        return f"<table:table-row>{''.join(cells)}</table:table-row>"

    text = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    number = '<table:table-cell office:value-type="float" office:value="{}"/>'
    rows = row(text.format("a"), text.format("b")) + row(number.format(1.125), text.format("06"))
    with zipfile.ZipFile(tmp_path / "t.ods", "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        book.writestr("content.xml", f'<table:table table:name="S">{rows}</table:table>')
    assert read(tmp_path / "t.ods").rows() == [(1.125, "06")]


@pytest.fixture(params=["sav", "dta"])
def survey(request, tmp_path):
    frame = pd.DataFrame(
        {"konut": [3, 1, 2, 1], "children": [0, 2, 3, 5], "age": [30, 999, 41, 52]}
    ).assign(il=["34", "35", "34", "35"])
    labels = {"konut": {1: "Ev sahibi", 2: "Kiracı", 3: "Aile yanı"}, "children": {0: "None"}}
    path = tmp_path / f"survey.{request.param}"
    if request.param == "sav":
        missing = {"age": [999]}
        pyreadstat.write_sav(frame, path, variable_value_labels=labels, missing_ranges=missing)
    else:
        frame["age"] = [30, "a", 41, 52]
        missing = {"age": ["a"]}
        pyreadstat.write_dta(frame, path, variable_value_labels=labels, missing_user_values=missing)
    return path


def test_value_labels_keep_their_order_and_declared_gaps_are_missing(survey):
    frame = read(survey)
    assert frame["konut"].dtype == pl.Enum(["Ev sahibi", "Kiracı", "Aile yanı"])
    assert frame.rows()[:2] == [("Aile yanı", 0, 30, "34"), ("Ev sahibi", 2, None, "35")]


def test_a_labelled_column_can_be_its_codes(survey):
    assert read(survey, numeric="konut")["konut"].to_list() == [3, 1, 2, 1]
    table = read_for_model(survey, {"konut": "number", "children": "category"})
    assert table.frame.row(0)[:2] == (3, "None")


def test_parquet_keeps_its_types(tmp_path):
    frame = LOANS.with_columns(pl.col("Durum").cast(pl.Enum(["Kötü", "İyi"])), zone=pl.lit("7"))
    frame.write_parquet(tmp_path / "[t].parquet")
    assert_frame_equal(read(tmp_path / "[t].parquet"), frame)


def test_a_glob_is_typed_as_one_table(saved):
    saved("a;b\n1.250;x\n", "1.csv")
    folder = saved("b;a\ny;2,5\n", "2.csv").parent
    assert read(folder / "*.csv").rows() == [(1250, "x"), (2.5, "y")]
    saved("a;c\n1;z\n", "3.csv")
    with pytest.raises(said.FilesDiffer, match=r"3\.csv"):
        read(folder / "*.csv")


def test_the_first_turkish_letter_may_come_late(saved):
    path = saved("a;b\n" + "1;plain\n" * 40_000 + "2;Kötü\n", encoding="cp1254")
    assert read(path).row(-1) == (2, "Kötü")


def test_batches_end_outside_quotes(saved, monkeypatch):
    monkeypatch.setattr(delimited, "_BLOCK", 16)
    monkeypatch.setattr(delimited, "_DECODED_BLOCKS", 1)
    path = saved("n;t\n" + '1;"ş\nx;\ny"\n' * 30, encoding="cp1254")
    assert read(path, encoding="cp1254", text="t").rows() == [(1, "ş\nx;\ny")] * 30


@pytest.mark.parametrize(
    ("content", "name", "options", "error"),
    [
        (b"", "t.csv", {}, "has no rows of data"),
        (b"a,b\n", "t.csv", {}, "has no rows of data"),
        (b"a;b\nK\x94t\x81;1\n", "t.csv", {"encoding": "cp1254"}, "Name its encoding with"),
        (
            b"a,b\n" + b"x,1\n" * 9999 + b"\xfe,1\n",
            "t.csv",
            {"encoding": "utf8"},
            "Name its encoding with",
        ),
        (b"a,b\n1,2\n", "t.csv", {"encoding": "rot13"}, "There is no encoding"),
        (b"a,b\n1,2\n", "t.csv", {"sheet": "S"}, "does not apply to"),
        (b"a,b\n1,2\n", "t.csv", {"separator": "::"}, "must be one character, such as"),
        (gzip.compress(b"a,b\n1,2\n" * 99)[:-9], "t.csv.gz", {}, "If another program has the file"),
        (b"PK\x03\x04 cut short", "t.xlsx", {}, "If another program has the file"),
        (b"PAR1 cut short", "t.parquet", {}, "If another program has the file"),
        (b"$FL2 cut short", "t.sav", {}, "If another program has the file"),
        (b"<html><table>", "t.xls", {}, "is not in a format that"),
        (b"a,b\n\0,;\n", "t.bin", {}, "is not in a format that"),
    ],
    ids=lambda value: getattr(value, "__name__", ""),
)
def test_bad_files_get_a_clear_error(tmp_path, content, name, options, error):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(KararError, match=error):
        read(tmp_path / name, **options)


def test_no_such_file(tmp_path):
    with pytest.raises(KararError, match="There is no file"):
        read(tmp_path / "absent*.csv")
    with pytest.raises(said.CannotRead):
        read(tmp_path)


def test_a_clean_csv_imports_no_other_reader(examples):
    script = (
        "import sys; from karar.passes.reading import read; read(sys.argv[1]);"
        "print({'python_calamine', 'pyreadstat', 'xlsxwriter'} & set(sys.modules))"
    )
    command = [sys.executable, "-c", script, examples / "penguins.csv"]
    assert subprocess.check_output(command, text=True).strip() == "set()"


def test_xls():
    """The file holds LOANS below a title, as xlwt 1.3 saves it."""
    assert_frame_equal(read(Path(__file__).with_name("loans.xls")), LOANS)


@pytest.fixture
def ordered_by_pandas(tmp_path):
    grades = pd.Categorical(["mid", "high", None], ["low", "mid", "high"], ordered=True)
    pd.DataFrame({"grade ": grades, "plain": grades.as_unordered()}).to_parquet(tmp_path / "g")
    return tmp_path / "g"


def test_a_pandas_categorical_keeps_its_order(ordered_by_pandas):
    frame = read(ordered_by_pandas)
    assert frame.schema == {"grade": pl.Enum(["low", "mid", "high"]), "plain": pl.Categorical()}
    assert frame["grade"].to_list() == ["mid", "high", None]


def test_an_order_that_cannot_be_read_is_noted(ordered_by_pandas, monkeypatch):
    monkeypatch.setattr("karar.files.formats.parquet.find_spec", lambda _: None)
    with recording() as notes:
        read(ordered_by_pandas)
    assert notes == [said.OrderLost(columns=["grade "])]


def test_a_workbooks_time_of_day_gains_no_date(workbook):
    assert read(workbook(S=[["t", "x"], [time(12, 30), 1]])).row(0) == ("12:30:00", 1)


def test_a_code_labelled_as_no_answer_is_no_number(tmp_path):
    path, labels = tmp_path / "t.sav", {"age": {-99: "Refused", 777: "Other", 18: "18 or under"}}
    ages = pd.DataFrame({"age": [-99, 777, *range(18, 60)]})
    pyreadstat.write_sav(ages, path, variable_value_labels=labels)
    with recording() as notes:
        assert read(path)["age"].to_list()[:3] == [None, 777, 18]
    assert notes == [
        said.CodeReadAsMissing(column="age", code=-99, label="Refused"),
        LabelledCode(column="age", code=777, label="Other"),
    ]
    pyreadstat.write_sav(ages[:1], path, variable_value_labels=labels)
    assert read_for_model(path, {"age": "number"}).frame.rows() == [(None,)]
