import pytest

from karar import KararError
from karar.messages import recording
from karar.messages import tables as said
from karar.passes.reading import read

BODY = "a,b,c\n1,x,2\n3,y,4\n"


@pytest.mark.parametrize(
    "text",
    [
        "Report\n\n" + BODY,
        "Report, 2025, all branches\n\n" + BODY,
        "Date:,05.03.2025,\nBranch:,Ankara,\n" + BODY,
        "sep=,\n" + BODY,
        ",Title,,,\n,,,,\n,a,b,c,\n,1,x,2,\n,,,,\n,3,y,4,\n",
        "a, b, c\n1, x, 2\n3, y, 4\n",
        "# Made on Monday\n# by hand, in Ankara, Turkey\n" + BODY,
        "a,b,c\n1,x,2,\n3,y,4,\n",
        "a,b,c\n1,x,2\na,b,c\n3,y,4\n",
        "a,b,c\n$,,(cm)\n1,x,2\n3,y,4\n",
        BODY + "TOPLAM,,6\n",
        BODY + "\nSource: the ledger\nPrinted on Monday\n",
        BODY.replace("\n", "\r\r\n"),
    ],
)
def test_the_table_is_found_on_the_page(saved, text):
    frame = read(saved(text))
    assert (frame.columns, frame.rows()) == (["a", "b", "c"], [(1, "x", 2), (3, "y", 4)])


def test_a_footer_is_noted_and_a_sparse_last_row_is_kept(saved):
    with recording() as notes:
        read(saved(BODY + "Total,,6\n"))
    assert notes == [said.FooterSkipped(rows=["Total"])]
    assert read(saved("a,b,c\nu,x,2\nv,y,4\nw,,\n")).row(-1) == ("w", None, None)


@pytest.mark.parametrize(
    ("header", "names"),
    [
        (",a,b,c", ["Unnamed: 0", "a", "b", "c"]),
        ("a,,,d", ["a", "Unnamed: 1", "Unnamed: 2", "d"]),
        ("a,a ,a_2,a", ["a", "a_3", "a_2", "a_4"]),
        ('*,^a$,"two\nlines",2024', ["*_", "^a$_", "two lines", "2024"]),
        ("0,1,2,3", ["0", "1", "2", "3"]),
    ],
)
def test_names(saved, header, names):
    frame = read(saved(header + "\n5,6,7,8\n9,10,11,12\n13,14,15,16\n"))
    assert (frame.columns, frame.row(0)) == (names, (5, 6, 7, 8))


def test_a_file_without_a_header_is_not_read_one_row_short(saved):
    path = saved("5.1,3.5,setosa\n4.9,3.0,setosa\n")
    with pytest.raises(KararError, match="header_row=0"):
        read(path)
    assert read(path, header_row=0)["column_1"].to_list() == [5.1, 4.9]


@pytest.mark.parametrize("rows", [2, 500])
def test_a_broken_line_is_named(saved, rows):
    start = "a,b\n" + "1,x\n" * rows
    with pytest.raises(KararError, match=f"Line {rows + 2} "):
        read(saved(start + "1,5,x\n2,y\n"))


@pytest.mark.parametrize("rows", [2, 500])
@pytest.mark.parametrize("rest", ['"x\n2,y', '"x\n2,y\n3,"z"', '"x" y', '5" disk\n2,3" disk'])
def test_a_stray_quote_is_named_and_swallows_no_row(saved, rows, rest):
    with pytest.raises(said.StrayQuote, match=f"line {rows + 2} "):
        read(saved("a,b\n" + "1,x\n" * rows + f"1,{rest}\n"))


def test_a_quote_after_a_space_does_not_make_a_number_a_label(saved):
    with pytest.raises(said.StrayQuote, match="line 2 "):
        read(saved('a, b\n1, "2"\n'))


def test_a_level_called_total_is_no_footer(saved):
    assert read(saved("resection,age\nTotal,61\npartial,40\ntotal,55\n")).height == 3


def test_words_without_a_header_are_not_read_one_row_short(saved):
    with pytest.raises(KararError, match="looks like data, not column names"):
        read(saved("red,small,yes\nblue,big,no\nred,big,yes\nred,small,no\n"))


def test_whole_numbers_are_names_only_if_they_count_up_or_are_years(saved):
    rows = "41,900,3\n22,100,4\n"
    with pytest.raises(KararError, match="looks like data, not column names"):
        read(saved("35,1200,7\n" + rows))
    assert read(saved("35,1200,7\n" + rows), header_row=1).columns == ["35", "1200", "7"]
    for names in ("0,1,2", "2010,2015,2020"):
        assert read(saved(f"{names}\n{rows}")).columns == names.split(",")


def test_a_very_long_cell(saved):
    assert len(read(saved("a,b\n1," + "x" * 200_000 + "\n"))["b"][0]) == 200_000


def test_an_empty_row_is_data_where_any_cell_may_be_missing(saved):
    assert read(saved("a,b\ny,\n,\n,n\n,\n")).rows() == [("y", None), (None, None), (None, "n")]
    assert read(saved("a\n1\n\n3\n\n"))["a"].to_list() == [1, None, 3]
    with recording() as notes:
        assert read(saved("a,b\n1,\n,\n2,n\n")).height == 2
    assert notes == [said.EmptyRowsSkipped(rows=1)]


@pytest.mark.parametrize("rule", ["-,-,-", "-,,-", "---,--,-----", "==,==,=="])
def test_a_rule_below_the_header_is_no_row(rule, saved):
    with recording() as notes:
        assert read(saved(BODY.replace("c\n", f"c\n{rule}\n"))).rows() == [(1, "x", 2), (3, "y", 4)]
    assert notes == [said.DashesSkipped()]


def test_negative_results_are_no_rule(saved):
    assert read(saved("pcr,culture\n-,-\n+,-\n")).rows() == [("-", "-"), ("+", "-")]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-16-be", "cp1254"])
@pytest.mark.parametrize("stub", ["5", "5,ş"])
def test_a_file_cut_in_mid_row(stub, encoding, saved):
    mark = "\ufeff" if encoding == "utf-16-be" else ""
    with pytest.raises(KararError, match=r"table\.csv"):
        read(saved(mark + BODY + "1,ğ,2\n" * 20_000 + stub, encoding=encoding))


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        (BODY + "5,x\n", 3),
        (BODY + "5,x,", 3),
        (BODY + '5,"x\ny",', 3),
        (BODY + "\nSource: our own books", 2),
        ("a,b,c\n1,x\n3,y,4\n5,x", 3),
    ],
)
def test_other_last_rows_are_not_taken_for_cut(text, rows, saved):
    assert read(saved(text)).height == rows
