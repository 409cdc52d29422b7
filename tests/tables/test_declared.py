"""What SPSS, Stata and SAS files declare of their columns."""

import struct
from datetime import date, datetime, time, timedelta
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyreadstat
import pytest

from karar import KararError
from karar.columns.codebook import Entry
from karar.files.form import Overrides, Role
from karar.files.formats.labelled import with_value_labels
from karar.files.loading import load
from karar.messages import formats as said
from karar.messages import recording
from karar.messages.tables import CodeReadAsMissing
from karar.passes.reading import read

WRITERS = {"sav": pyreadstat.write_sav, "dta": pyreadstat.write_dta, "xpt": pyreadstat.write_xport}
AGREEMENT = {1: "Disagree", 2: "Neutral", 3: "Agree", 9: "Don't know"}


@pytest.fixture
def written(tmp_path):
    def write(columns, suffix="sav", **declared):
        WRITERS[suffix](pd.DataFrame(columns), tmp_path / f"t.{suffix}", **declared)
        return tmp_path / f"t.{suffix}"

    return write


@pytest.fixture
def coded(written):
    """A column `x` of SPSS codes as it is read, its codebook entry, and the notes."""

    def found(codes, labels=None, measure="nominal", role=Role.FOUND, levels=(), name="x"):
        path = written(
            {name: np.array(codes, float)},
            variable_value_labels={name: labels} if labels else None,
            variable_measure={name: measure},
        )
        with recording() as notes:
            cells = load(path, Overrides(), list)
            cells = with_value_labels(cells, lambda _: role, {name: levels})
        return cells.batches.collect()[name], cells.codebook[name], notes

    return found


@pytest.mark.parametrize("suffix", WRITERS)
def test_variable_labels(written, suffix):
    path = written({"sbp": [1.5], "age": [2.0]}, suffix, column_labels=["Blood  pressure", None])
    assert load(path, Overrides(), list).codebook.columns == {"sbp": Entry(label="Blood pressure")}


@pytest.mark.parametrize(("record", "weight"), [(0, None), (5, "age"), (6, "people")])
def test_the_weight_variable_is_found_past_long_strings(written, record, weight):
    """The header counts a record for each 8 bytes, and the string takes four."""
    columns = {"town": ["x" * 30] * 6, "age": [1.5] * 6, "people": [1.0, 2, 3] * 2}
    path = written(
        columns,
        column_labels=["Where", "Years", None],
        missing_ranges={"age": [{"lo": 98, "hi": 99}]},
        variable_measure={"people": "nominal"},
    )
    content = path.read_bytes()
    path.write_bytes(content[:76] + struct.pack("<i", record) + content[80:])
    cells = with_value_labels(load(path, Overrides(), list), lambda _: Role.FOUND)
    assert cells.codebook.weight == weight
    assert (cells.batches.blank["people"].dtype == pl.Int64) == (weight == "people")
    assert cells.renamed({"people": "n", "age": "n2"}).codebook["n2"].label == "Years"


def test_codes_that_share_a_label_stay_apart_whichever_of_them_occur(coded):
    labels = {1: "None", 2: "-", 3: "-", 4: "All"}
    assert coded([1, 2, 3, 4], labels, "ordinal")[0].dtype == pl.Enum(
        ["None", "- (2)", "- (3)", "All"]
    )
    assert coded([3], labels)[0].to_list() == ["- (3)"]


def test_nominal_is_not_ordered_and_keeps_its_non_answers(coded):
    values, _, notes = coded([3, 1, 9], AGREEMENT)
    assert (values.dtype, notes) == (pl.Categorical(), [])
    assert values.to_list() == ["Agree", "Disagree", "Don't know"]


def test_a_non_answer_is_not_the_top_of_a_scale(coded):
    values, entry, notes = coded([3, 1, 9], AGREEMENT, "ordinal")
    assert values.dtype == pl.Enum(["Disagree", "Agree"])
    assert (values[2], entry.missing) == (None, ["Don't know"])
    assert notes == [CodeReadAsMissing(column="x", code=9, label="Don't know")]
    assert coded([3, 9], AGREEMENT, "ordinal", Role.CATEGORY)[0].dtype == pl.Categorical()


@pytest.mark.parametrize(("levels", "cell"), [(["Agree"], None), (["Don't know"], "Don't know")])
def test_a_non_answer_is_scored_as_it_was_trained(coded, levels, cell):
    assert coded([9], AGREEMENT, "ordinal", Role.MODEL_LEVELS, levels)[0].to_list() == [cell]


def test_no_opinion_may_be_the_middle_of_a_scale(coded):
    labels = {1: "Katılmıyorum", 2: "Fikrim yok", 3: "Katılıyorum"}
    assert coded([1, 2, 3], labels, "ordinal")[0].dtype == pl.Enum(list(labels.values()))


def test_the_code_1_is_the_event(coded):
    values, entry, _ = coded([1, 1, 0], {0: "Went home", 1: "Transferred", 9: "Refused"})
    assert values.dtype == pl.Enum(["Went home", "Transferred"])
    assert entry == Entry(event="Transferred", reference="Went home")
    assert coded([1, 2], {1: "Yes", 2: "No"})[1].event is None


@pytest.mark.parametrize("codes", [[1, 2, 3], [1, 2, 4], [1, 2, 3, 99], range(1, 41)])
def test_nominal_codes_from_1_are_categories(coded, codes):
    values, _, notes = coded([*codes] * 12)
    assert values.dtype == pl.Categorical()
    assert values.head(len(codes)).to_list() == [*map(str, codes)]
    assert notes == [said.NominalAsCategories(columns=["x"])]


@pytest.mark.parametrize("codes", [[0, 1, 2, 3], [2, 3, 4], [1, 6, 12, 24]])
def test_other_short_nominal_runs_stay_numbers_with_a_note(coded, codes):
    values, _, notes = coded(codes * 5)
    assert (values.dtype, notes) == (pl.Int64, [said.NominalAsNumbers(columns=["x"])])


@pytest.mark.parametrize(
    ("codes", "how"),
    [
        ([1, 2, 3] * 5, {"measure": "scale"}),
        ([1, 2, 3] * 5, {"measure": "ordinal"}),
        ([1, 2, 3] * 5, {"role": Role.NUMBER}),
        ([0, 1] * 5, {}),
        ([1, 1.5, 2] * 5, {}),
        (range(1, 60), {}),
        ([*range(18, 70)] * 3, {}),
        ([*range(1, 21)] * 3, {"name": "patient_id"}),
    ],
)
def test_ordinary_numbers_are_left_alone(coded, codes, how):
    values, _, notes = coded(codes, **how)
    assert (values.to_list(), notes) == ([*codes], [])


def test_a_labelled_code_among_amounts_is_special(coded):
    labels = {-1: "Never called", 40: "40 or more", 999: "Moved away"}
    values, entry, _ = coded([-1, 999, *range(41)], labels, "scale")
    assert entry.special == {-1: "Never called", 999: "Moved away"}
    assert values.to_list()[:2] == [-1, 999]


SPSS_2024 = (date(2024, 12, 31) - date(1582, 10, 14)).days * 86_400
DAYS_2024 = (date(2024, 12, 31) - date(1960, 1, 1)).days
LONG = timedelta(hours=26, minutes=30)


@pytest.mark.parametrize(
    ("suffix", "display", "number", "value"),
    [
        *(
            ("sav", display, SPSS_2024, date(2024, 12, 31))
            for display in ("DATE9", "EDATE10", "MOYR8", "QYR8", "WKYR10")
        ),
        ("sav", "DATETIME22.1", SPSS_2024 + 61.5, datetime(2024, 12, 31, 0, 1, 1, 500_000)),
        ("sav", "TIME8", 52_200, time(14, 30)),
        ("sav", "TIME8", 95_400, LONG),
        ("sav", "TIME8", -60, timedelta(minutes=-1)),
        ("sav", "DTIME11", 60, timedelta(minutes=1)),
        ("sav", "MONTH3", 12, 12),
        ("sav", "DOLLAR8.2", 12.5, 12.5),
        ("dta", "%tdnn/dd/CCYY", DAYS_2024, date(2024, 12, 31)),
        ("dta", "%-dD_m_Y", -1, date(1959, 12, 31)),
        ("dta", "%tcDDmonCCYY_HH:MM", DAYS_2024 * 86_400e3 + 60e3, datetime(2024, 12, 31, 0, 1)),
        ("dta", "%tcHH:MM", 52_200e3, time(14, 30)),
        ("dta", "%tw", 64 * 52 + 1, date(2024, 1, 8)),
        ("dta", "%tmMon_CCYY", -1, date(1959, 12, 1)),
        ("dta", "%tq", 64 * 4 + 3, date(2024, 10, 1)),
        ("dta", "%th", 1, date(1960, 7, 1)),
        ("dta", "%ty", 2024, 2024),
        ("dta", "%9.0g", 2024, 2024),
        ("xpt", "DATE9.", DAYS_2024, date(2024, 12, 31)),
        ("xpt", "MONYY7.", DAYS_2024, date(2024, 12, 31)),
        ("xpt", "DTDATE9.", DAYS_2024 * 86_400, datetime(2024, 12, 31)),
        ("xpt", "TIME8.", 95_400, LONG),
        ("xpt", "BEST12.", 0.1, 0.1),
    ],
)
def test_display_formats(written, suffix, display, number, value):
    path = written({"x": [number, np.nan], "y": [1.0, 2.0]}, suffix, variable_format={"x": display})
    assert read(path)["x"].to_list() == [value, None]


def test_numbers_too_large_for_their_date_format_stay_numbers(written):
    with recording() as notes:
        assert read(written({"x": [2e12]}, "dta", variable_format={"x": "%td"})).item() == 2e12
    assert notes == [said.NotDates(column="x", format="%td")]


def test_single_precision_is_read_as_it_was_typed(tmp_path):
    singles = np.array([0.1, 72.35, 123_456_792, np.nan], np.float32)
    frame = pd.DataFrame({"single": singles, "exact": singles.astype(float), "id": 1})
    frame.to_stata(tmp_path / "t.dta", write_index=False)
    found = read(tmp_path / "t.dta")
    assert found["single"].to_list() == [0.1, 72.35, 123_456_792, None]
    assert found["exact"][0] == float(singles[0])


@pytest.mark.parametrize("version", [114, 117])
@pytest.mark.parametrize("encoding", ["cp1254", "utf-8"])
def test_old_stata_files_declare_no_encoding(tmp_path, version, encoding):
    words = ["Kiracı", "Diğer", "Şirket"]
    stored = [word.encode(encoding).decode("latin-1") for word in words]
    frame = pd.DataFrame({"text": stored, "labelled": pd.Categorical(stored)})
    frame.to_stata(tmp_path / "t.dta", write_index=False, version=version)
    assert read(tmp_path / "t.dta").rows() == list(zip(words, words, strict=True))


@pytest.mark.parametrize(
    ("text", "encoding", "noted"),
    [("Kiracı Diğer Şirket", "cp1254", 1), ("SAĞ", "cp1254", 1), ("élève", "cp1252", 0)],
)
def test_an_spss_file_that_says_cp1252_may_be_turkish(written, text, encoding, noted):
    path = written({"x": ["#" * len(text)]})
    content = path.read_bytes().replace(b"#" * len(text), text.encode(encoding))
    path.write_bytes(content.replace(b"\x05\0\0\0UTF-8", b"\x0c\0\0\0windows-1252"))
    with recording() as notes:
        assert read(path).item() == text
    assert [note.encoding for note in notes] == [encoding] * noted


def test_sas7bdat():
    """ReadStat 1.1.8 made the file from a Stata file of these rows."""
    path = Path(__file__).with_name("visits.sas7bdat")
    assert read(path).rows() == [(0.5, "İzmir"), (None, "Muş")]
    assert load(path, Overrides(), list).codebook["dose"].label == "Daily dose"


def test_a_transport_file_of_two_data_sets_is_refused(written):
    path = written({"x": [1.0, 2.0]}, "xpt")
    path.write_bytes(path.read_bytes() + path.read_bytes()[240:])
    with pytest.raises(KararError, match="holds more than one SAS data"):
        read(path)
