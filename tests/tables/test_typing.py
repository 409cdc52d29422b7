import math
from datetime import date, datetime

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from karar import KararError
from karar.columns.codebook import Codebook
from karar.columns.statistics import MAX_SPELLINGS, gather, merge
from karar.files.form import Form, Overrides
from karar.files.typing_plan import Request, decide
from karar.messages import recording
from karar.messages import tables as said
from karar.passes.reading import read, read_for_model


@pytest.fixture
def column(saved):
    """Read cells as one column of a file with semicolons."""

    def read_cells(cells, name="x", **options):
        lines = [f"{name};k", *(f"{cell};k{i % 2}" for i, cell in enumerate(cells))]
        return read(saved("\n".join(lines)), **options)[name].to_list()

    return read_cells


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1.169", "2,5", "1.234.567,25"], [1169.0, 2.5, 1234567.25]),
        (["1,169", "2.5", ".5", "1e3", "1.5E-3"], [1169.0, 2.5, 0.5, 1000.0, 0.0015]),
        (["1.169", "1.234.567"], [1169, 1234567]),
        (["0.125", "1.250"], [0.125, 1.25]),
        (["1 234,5", "1\u00a0234", " 7 "], [1234.5, 1234.0, 7.0]),
        (["₺5", "6 TL", "-₺7", "₺-8", "9"], [5, 6, -7, -8, 9]),
        (["$1,200.50", "($3.25)", "US$ 4", "$(5)"], [1200.5, -3.25, 4.0, -5.0]),
        (["1.234,50-", "−2", "+3"], [-1234.5, -2.0, 3.0]),
        (["%12,3", "7%", "0", "-%1"], [12.3, 7.0, 0.0, -1.0]),
        (["70 kg", "72,5kg", "68"], [70.0, 72.5, 68.0]),
        (["1", "NA", "-", "?", "#YOK", "#SAYI/0!", " ", "."], [1, *[None] * 7]),
        (["1.5", "NaN", "-inf"], [1.5, None, -math.inf]),
        (["9007199254740993", "1"], [9007199254740993, 1]),
        (["06", "34", "NA", "6"], ["06", "34", None, "06"]),
        (["12345678901234567890123", "1"], ["12345678901234567890123", "1"]),
        (["TRUE", "false", "NA", "DOĞRU"], [True, False, None, True]),
        (["Doğru", "Yanlış"], ["Doğru", "Yanlış"]),
        (["AA", "Aa", "aa", "AA"], ["AA", "Aa", "aa", "AA"]),
        (["NA", "EU", "None", "-", "#N/A", " "], ["NA", "EU", "None", "-", None, None]),
        (["0", "1", "2", "3+"] * 3, ["0", "1", "2", "3+"] * 3),
        (["6 ay", "1 yıl"], ["6 ay", "1 yıl"]),
        (["05.03.2025", "5 Mart 2025", "05-MAR-25", "Mar 5, 2025"], [date(2025, 3, 5)] * 4),
        (["3/5/2025", "12/31/2025", "-"], [date(2025, 3, 5), date(2025, 12, 31), None]),
        (["2025-03-05T12:00:00+03:00", "2025-03-05 9:00"], [datetime(2025, 3, 5, 9)] * 2),
        (["3/25/2025 9:00 PM", "3/26/2025"], [datetime(2025, 3, 25, 21), datetime(2025, 3, 26)]),
    ],
)
def test_cells_are_read_as_their_author_meant(column, cells, values):
    got = column(cells)
    assert got == values
    assert list(map(type, got)) == list(map(type, values))


@pytest.mark.parametrize(
    ("name", "cells", "values"),
    [
        ("İl Kodu", ["6", "34", "35"] * 2, ["6", "34", "35"] * 2),
        ("Telefon No", ["+905321234567"], ["+905321234567"]),
        ("id", ["17.0", "", "19.0"], [17, None, 19]),
        ("id", ["aB3x", "Ab3x", "q", "r", "s", "t"], ["aB3x", "Ab3x", "q", "r", "s", "t"]),
        ("Tarih", ["45721"], [date(2025, 3, 5)]),
        ("start_date", ["20250305"], [date(2025, 3, 5)]),
        ("paid_to_date", ["45721"], [45721]),
    ],
)
def test_a_name_tells_what_digits_stand_for(column, name, cells, values):
    got = column(cells, name)
    assert (got, type(got[0])) == (values, type(values[0]))


@pytest.mark.parametrize(
    ("cells", "options", "error", "words"),
    [
        (["12.500", "950"], {}, "could be a decimal mark or", r"'x'.*'12\.500'.*decimal="),
        (["1,250", "950"], {}, "could be a decimal mark or", "'1,250'"),
        (["1,5", "2.5"], {}, "has both a decimal point, in", "'2.5'.*'1,5'"),
        (["2.5"], {"decimal": ","}, "is not a number with the", "'2.5'"),
        (["5 TL", "$6"], {}, "mixes units, as in", "5 TL"),
        (["15%", "0,12"], {}, "mixes units, as in", "15%"),
        ([*range(900), "bilinmiyor", "<5"], {}, "holds numbers, but also", "also 'bilinmiyor'"),
        ([*range(2 * MAX_SPELLINGS), "NA", "yok"], {}, "holds numbers, but also", "also 'yok'\\."),
        ([31, 45, 52, "abc"], {}, "holds numbers, but also", "abc"),
        ([*range(40), "05.03.2025"], {}, "holds numbers, but also", "05.03.2025"),
        (["a", "b"], {"numeric": "x"}, "must hold numbers, but it has", "'a' and 'b'"),
        (["01/02/2025"], {"numeric": "x"}, "do not fit just one order", "date_order="),
        (["1"], {"numeric": "x", "categorical": "X"}, "is named in both", "both"),
    ],
)
def test_doubt_is_an_error_that_names_its_cause(column, cells, options, error, words):
    with pytest.raises(KararError, match=words) as raised:
        column(cells, **options)
    assert error in str(raised.value)


def test_options_settle_doubt(column):
    assert column(["12.500", "950"], decimal=",") == [12500, 950]
    assert column(["12.500", "950"], decimal=".") == [12.5, 950]
    assert column(["01/02/1970"], numeric="x", date_order="dmy") == [31]
    assert column(["01/02/1970"], date_order="mdy") == [date(1970, 1, 2)]
    assert column(["1.1", "1.10", "NA"], categorical="x") == ["1.1", "1.10", None]
    assert column(["1.1", "1.10"], categorical="x") == ["1.1", "1.10"]
    assert column(["2,5", "3"], categorical="x") == ["2.5", "3"]
    assert column(["06", "007"], numeric="x") == [6, 7]
    assert column(["Ok ", "OK", "#N/A"], text="x") == ["Ok ", "OK", "#N/A"]


def test_the_decimal_mark_is_decided_on_the_whole_file(saved):
    assert read(saved("a;b\n" + "1.250;1\n" * 500 + "2.000;0,5\n"))["a"].max() == 2000
    assert read(saved("a\tb\n1.250\t0.5\n"))["a"][0] == 1.25
    assert read(saved("a,b\n1.250,x\n3.142,y\n"))["a"][0] == 1.25
    with pytest.raises(KararError, match="could be a decimal mark or"):
        read(saved("a,b\n12.500,x\n950,y\n"))


def test_a_late_cell_in_a_column_of_decimals(saved):
    start = "a,b\n" + "".join(f"{i}.5,x\n" for i in range(300))
    assert read(saved(start + "NA,x\n"))["a"][-1] is None
    assert read(saved(start + "nan,x\n"))["a"][-1] is None
    assert read(saved(start + '"1,250.5",x\n'))["a"][-1] == 1250.5


def test_spellings_merge_with_one_note(column):
    with recording() as notes:
        got = column(["HAYIR", "HAYIR", "Hayır", "Evet ", "Evet", "EVET"])
    assert got == ["Hayır"] * 3 + ["Evet"] * 3
    assert notes == [
        said.SpellingsMerged(column="x", spellings=["EVET", "Evet", "Evet "], others=1)
    ]


def test_doubtful_dates_are_noted(column):
    with recording() as notes:
        got = column(["01/02/2025"] * 5 + ["31/02/2025"])
    assert got[-2:] == [date(2025, 2, 1), None]
    assert [type(message) for message in notes] == [said.DayFirstAssumed, said.UnreadDates]


def test_batches_give_the_plan_of_the_whole():
    cells = pl.DataFrame(
        {
            "a": ["1.250", "7", "NA", "2,5"],
            "b": ["34", "35", "6", "06"],
            "c": ["EVET", "x", "Evet", ""],
        }
    )
    batches = list(cells.iter_slices(1))
    statistics = {}
    for batch in batches:
        statistics = merge(statistics, gather(batch))
    plan = decide(
        cells.schema,
        statistics,
        Form("t", "csv", separator=";"),
        Overrides(),
        Request(),
        Codebook(),
    )
    want = {
        "a": [1250, 7, None, 2.5],
        "b": ["34", "35", "06", "06"],
        "c": ["Evet", "x", "Evet", None],
    }
    assert_frame_equal(
        pl.concat(map(plan.apply, batches)).collect(), pl.DataFrame(want, strict=False)
    )


def test_the_model_decides_kinds_and_names(saved):
    path = saved("YAŞ;il;tel;owns;note;debt;rate\nNA;6;NA;DOĞRU; Hi ;12.500;5 TL\n")
    kinds = {
        "Yaş": "number",
        "il": "category",
        "tel": "category",
        "owns": "category",
        "note": "text",
    }
    levels = {"il": ["06"], "tel": ["01", "02"], "owns": ["false", "true"]}
    frame = read_for_model(path, kinds, levels=levels).frame
    assert frame.columns[0] == "Yaş"
    assert frame.row(0) == (None, "6", None, "true", " Hi ", "12.500", "5 TL")
    assert read_for_model(path, kinds, levels={"tel": ["NA", "EU"]}).frame["tel"][0] == "NA"


def test_the_training_files_mark_settles_only_a_file_like_it(saved):
    path, kinds = saved("a;b\n12.500;x\n"), {"a": "number"}
    assert read_for_model(path, kinds, trained_on=";,").frame["a"][0] == 12500
    with pytest.raises(KararError, match="could be a decimal mark or"):
        read_for_model(path, kinds, trained_on=",.")


def test_a_models_integers_and_dates_reach_the_output_as_such(saved):
    frame = read_for_model(saved("a,b\n7,05.03.2025\n"), {"a": "number", "b": "number"}).frame
    assert frame.write_csv() == "a,b\n7,2025-03-05\n"


def test_a_short_year_falls_between_1950_and_2049(column):
    assert [day.year for day in column(["01.02.55", "01.02.49", "01.02.99"])] == [1955, 2049, 1999]


@pytest.mark.parametrize(
    ("separator", "amounts"),
    [
        (";", ["12.500", "1.251"]),
        (",", ["12.500", "950"]),
        ("\t", ["950", *(f"{k / 1000:.3f}" for k in range(1_000, 7_000))]),
    ],
    ids=["semicolons", "beside a bare number", "many amounts"],
)
def test_a_period_does_not_turn_thousands_into_fractions(saved, separator, amounts):
    path = saved(f"Dönem{separator}x\n" + "".join(f"2025.01{separator}{x}\n" for x in amounts))
    with pytest.raises(KararError, match="'x'"):
        read(path)


def test_a_branch_number_is_a_category(column):
    assert column([34, 35, 16] * 3, name="Şube No")[:3] == ["34", "35", "16"]


def test_a_models_column_is_found_without_its_accents(saved):
    assert read_for_model(saved("YAS,b\n41,x\n"), {"Yaş": "number"}).frame["Yaş"][0] == 41
