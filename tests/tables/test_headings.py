"""Second header rows, survey questions, row names, remarks and merged cells."""

import zipfile
from datetime import timedelta

import polars as pl
import pytest
import xlsxwriter

from karar import KararError
from karar.files.form import Overrides
from karar.files.loading import load
from karar.messages import formats as said
from karar.messages import recording
from karar.messages.tables import StrayWords
from karar.passes.reading import read

ANSWERS = "Often,Yes\nRarely,No\nOften,No\n" * 8
FIGURES = "".join(f"{k},{100 + k},{60 + k},{k % 2}\n" for k in range(1, 9))


def labels(path):
    entries = load(path, Overrides(), list).codebook.columns
    return {name: entry.label for name, entry in entries.items()}


@pytest.fixture(params=["csv", "xlsx"])
def table(request, saved, workbook):
    """Rows between commas, as a CSV and as a workbook."""

    def save(text):
        if request.param == "csv":
            return saved(text)
        rows = [line.split(",") for line in text.splitlines()]
        return workbook(S=[[int(c) if c.isdecimal() else c for c in row] for row in rows])

    return save


def test_a_row_of_questions_gives_labels(table):
    path = table("Q1,Q2\nHow often do you cycle?,Do you own a helmet?\n" + ANSWERS)
    with recording() as notes:
        assert read(path).shape == (24, 2)
        assert labels(path) == {"Q1": "How often do you cycle?", "Q2": "Do you own a helmet?"}
    assert notes == [said.SecondHeaderSkipped(row=2, value="How often do you cycle?", header_row=1)]
    assert read(path, header_row=1).height == 25


def test_statements_above_a_likert_scale(table):
    rows = "Evet,Hayır,Evet\nHayır,Evet,Evet\n" * 8
    path = table("S1,S2,S3\n1. İşimi severim,2. Erken kalkarım,3. Spor yaparım\n" + rows)
    with recording():
        assert read(path).height == 16


def test_questions_beside_a_column_that_was_added_later(saved):
    rows = "".join(f"{20 + k},{line},new\n" for k, line in enumerate(ANSWERS.splitlines()))
    with recording():
        assert read(saved("Q1,Q2,Q3,wave\nAge?,How often?,Helmet?,new\n" + rows)).height == 24


def test_qualtrics(saved):
    ids = '"{""ImportId"":""QID1""}","{""ImportId"":""QID2""}"\n'
    path = saved("Q1,Q2\nYour age,Your town\n" + ids + "34,Bursa\n")
    assert read(path).rows() == read(path, header_row=2).rows() == [(34, "Bursa")]
    assert labels(path) == {"Q1": "Your age", "Q2": "Your town"}


def test_survey_monkey(table):
    header = "Respondent ID,Do you cycle?,Which do you own?,,\n,Response,Bell,Lock,Lamp\n"
    with recording():
        frame = read(table(header + "11,Yes,Bell,,Lamp\n12,No,,Lock,\n"))
    assert frame.columns[:3] == ["Respondent ID", "Do you cycle?", "Which do you own? - Bell"]
    assert frame.row(1) == (12, "No", None, "Lock", None)


@pytest.mark.parametrize(
    ("header", "names"),
    [
        (",X1,X2,Y\nID,limit,age,late", "ID,limit,age,late"),
        ("Who,Lab,Lab,End\nid,sys,dia,ill", "id,sys,dia,ill"),
        (",Pressure,,\nid,sys,dia,ill", "id,sys,dia,ill"),
        ("id,BP,,ill\n,sys,dia,", "id,BP - sys,BP - dia,ill"),
        ("Ward 3\n\nid,Sales,,ill\n,2023,2024,", "id,Sales - 2023,Sales - 2024,ill"),
        ("id,sbp,dbp,ill\nPatient,Systolic pressure,Diastolic pressure,Outcome", "id,sbp,dbp,ill"),
    ],
)
def test_two_header_rows(table, header, names):
    with recording():
        frame = read(table(f"{header}\n{FIGURES}"))
    assert (frame.columns, frame.row(0), frame.height) == (names.split(","), (1, 101, 61, 1), 8)


@pytest.mark.parametrize(
    "text",
    [
        "a,b\nNever,Maybe\n" + ANSWERS,
        "a,b\nAre you sure?,Yes\n" + ANSWERS,
        "text,kind\nAre you there?,rare\n" + "".join(f"Call me {k},ham\n" for k in range(20)),
        "a,b,c\nEVET,HAYIR,BAZEN\n" + "Evet,Hayır,Bazen\n" * 20,
        "name,town,job\nAli,Van,cook\nEce,Muş,nurse\nCan,Rize,judge\n",
        "name,x,y\nAli,NA,n/a\n" + "Ece,1,2\nCan,3,4\n",
        "name,x,y\nAli,70 kg,180 cm\n" + "Ece,61,172\nCan,83,184\n",
        "x,y\n<5,>100\n" + "7,20\n8,30\n",
        "id,tumour\n,Response\n" + "1,Response\n2,Progression\n",
        "a,b,,d\n,x,y,\n" + "1,x,y,2\n3,z,y,4\n",
    ],
)
def test_an_unusual_first_row_is_still_data(saved, text):
    with recording():
        assert read(saved(text)).height == text.count("\n") - 1


@pytest.mark.parametrize("first", ["1,absent,2,0", "unknown,refused,,"])
def test_stray_words_in_the_first_row_are_still_refused(saved, first):
    with pytest.raises(StrayWords):
        read(saved(f"a,b,c,d\n{first}\n{FIGURES * 3}"))


@pytest.mark.parametrize(("separator", "quote"), [("\t", '"'), ("\t", ""), (",", '"'), (" ", '"')])
def test_row_names_written_by_r(saved, separator, quote):
    text = "'age'|'ill'\n'Ali'|31|1\n'Ece'|32|0\n".replace("|", separator).replace("'", quote)
    with recording() as notes:
        frame = read(saved(text))
    assert frame.row(0, named=True) == {"Unnamed: 0": "Ali", "age": 31, "ill": 1}
    assert notes == [said.RowNamesRead(column="Unnamed: 0")]


def test_decimal_commas_are_not_row_names(saved):
    with pytest.raises(KararError, match="cells, but its header has"):
        read(saved("id,dose\n1,2,5\n2,3,5\n"))


@pytest.mark.parametrize("remark", ["Measured in May\n", "Iris,,\n", "# Iris, by hand, 1936\n\n"])
def test_a_remark_above_a_table_with_no_header(table, remark):
    path = table(remark + "51,35,14\n49,30,13\n47,32,13\n")
    with pytest.raises(KararError, match="header_row=0"):
        read(path)
    with recording() as notes:
        assert read(path, header_row=0)["column_1"].to_list() == [51, 49, 47]
    assert [type(note) for note in notes] == [said.RemarkSkipped]


@pytest.mark.parametrize("first", ["Ali,,", "New York,,3", "7,,"])
def test_a_sparse_first_row_is_no_remark(table, first):
    assert read(table(first + "\nEce,1,2\nCan,3,4\n"), header_row=0).height == 3


@pytest.mark.parametrize("encoding", ["utf-8", "cp1254"])
def test_a_csv_may_begin_like_a_zlib_stream(saved, encoding):
    assert read(saved("x^2,ş\n4,2\n9,3\n", encoding=encoding))["x^2"].to_list() == [4, 9]
    assert read(saved("f,ş\nx^2,2\nx^3,3\n", encoding=encoding))["f"].to_list() == ["x^2", "x^3"]


def test_merged_cells_are_filled_but_titles_and_remarks_are_not(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        sheet = book.add_worksheet()
        merged = {"B1:E2": "Trial 7", "B3:B4": "group", "C3:D3": "BP", "E3:E4": "age"}
        merged |= {"B5:B6": "treated", "B7:B8": "control", "C8:D8": 0, "B10:E11": "Source: ward"}
        for cells, value in merged.items():
            sheet.merge_range(cells, value)
        sheet.write_column("C4", ["sys", 120, 130, None])
        sheet.write_column("D4", ["dia", 80, 85, 90])
        sheet.write_column("E5", [30, 31, 32, 33])
    with recording() as notes:
        frame = read(tmp_path / "t.xlsx")
    assert frame.to_dict(as_series=False) == {
        "group": ["treated", "treated", "control", "control"],
        "BP - sys": [120, 130, None, 0],
        "BP - dia": [80, 85, 90, 0],
        "age": [30, 31, 32, 33],
    }
    assert said.MergedCellsFilled(columns=["group", "BP - dia"]) in notes


def test_cells_merged_only_for_looks_add_no_row_or_column(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        sheet = book.add_worksheet()
        for i, (name, age) in enumerate([("name", "age"), ("Ali", 30), ("Ece", 40)]):
            sheet.merge_range(2 * i, 0, 2 * i + 1, 1, name)
            sheet.merge_range(2 * i, 2, 2 * i + 1, 2, age)
    with recording():
        assert read(tmp_path / "t.xlsx").rows() == [("Ali", 30), ("Ece", 40)]


def cell_texts(path):
    return load(path, Overrides(), list).batches.collect()["stay"].cast(pl.String).to_list()


@pytest.mark.parametrize("display", ["[h]:mm:ss", "hh:mm"])
def test_durations_past_a_day_in_xlsx(tmp_path, display):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        spans = [timedelta(hours=hours) / timedelta(days=1) for hours in (26.5, 14.5, 48, 0)]
        book.add_worksheet().write_column(
            0, 0, ["stay", *spans], book.add_format({"num_format": display})
        )
    assert cell_texts(tmp_path / "t.xlsx") == ["26:30:00", "14:30:00", "48:00:00", "00:00:00"]


def test_durations_past_a_day_in_ods(tmp_path):
    cells = ['"string"><text:p>stay</text:p>']
    cells += [f'"time" office:time-value="PT{hours}H30M00S">' for hours in (26, 14)]
    row = "<table:table-row><table:table-cell office:value-type={}</table:table-cell>"
    row += "</table:table-row>"
    with zipfile.ZipFile(tmp_path / "t.ods", "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        rows = "".join(map(row.format, cells))
        book.writestr("content.xml", f'<table:table table:name="S">{rows}</table:table>')
    assert cell_texts(tmp_path / "t.ods") == ["26:30:00", "14:30:00"]


def test_merged_cells_in_ods(tmp_path):
    def cell(text, more=""):
        return f'<table:table-cell office:value-type="string" {more}><text:p>{text}</text:p></table:table-cell>'  # noqa: E501

    rows = [
        cell("id") + cell("group"),
        cell("a") + cell("treated", 'table:number-rows-spanned="2"'),
        cell("b") + "<table:covered-table-cell/>",
        cell("c") + "<table:table-cell/>",
    ]
    with zipfile.ZipFile(tmp_path / "t.ods", "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        body = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
        book.writestr("content.xml", f'<table:table table:name="S">{body}</table:table>')
    assert read(tmp_path / "t.ods")["group"].to_list() == ["treated", "treated", None]
