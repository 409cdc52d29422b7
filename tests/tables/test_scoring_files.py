"""From file to model to scores, through the command line."""

import io

import numpy as np
import polars as pl
import pytest

from karar import KararError
from karar.passes.reading import read_for_model

HEADER = "Başvuru No;Tutar;Taksit;Yaş;Telefon;İl Kodu;Durum"


@pytest.fixture
def loans():
    rng = np.random.default_rng(0)
    rows = 200
    return pl.DataFrame(
        {
            "Başvuru No": [f"{7 * k:06}" for k in range(rows)],
            "Tutar": [12_500, *rng.integers(500, 20_000, rows - 1).tolist()],
            "Taksit": [584.0, *rng.uniform(100, 900, rows - 1).round(2)],
            "Yaş": [None if k % 8 == 0 else 20 + k % 47 for k in range(rows)],
            "Telefon": ["Hayır", *rng.choice(["Evet", "Hayır"], rows - 1)],
            "İl Kodu": ["06", *rng.choice(["01", "06", "34"], rows - 1)],
            "Durum": rng.choice(["İyi", "Kötü"], rows),
        }
    )


def as_turkish_excel(loans):
    lines = [
        f"{no};{amount:,}".replace(",", ".")
        + f";{instalment:.2f} TL".replace(".", ",")
        + f";{age or '#YOK'};{phone.upper() if amount % 2 else phone};{province};{outcome}"
        for no, amount, instalment, age, phone, province, outcome in loans.rows()
    ]
    return "\r\n".join(["Krediler;;;;;;", HEADER, *lines, ""])


def risks(cli, model, path):
    return pl.read_csv(io.StringIO(cli("predict", model, path).stdout))["p_Kötü"].to_numpy()


def test_each_form_gives_one_model_and_one_row_scores_as_in_training(cli, loans, saved, tmp_path):
    loans.write_excel(tmp_path / "loans.xlsx")
    forms = [
        saved(loans.write_csv(), "clean.csv"),
        tmp_path / "loans.xlsx",
        saved(as_turkish_excel(loans), "excel.csv", "cp1254"),
    ]
    model, found = tmp_path / "model.json", []
    for path in forms:
        assert cli("fit", path, "--target", "Durum", "-o", model).exit_code == 0
        found.append(risks(cli, model, path))
    np.testing.assert_allclose(found[1:], [found[0]] * 2, 0, 1e-12)
    one_row = saved(f"{HEADER}\n0;12.500;584;NA;HAYIR ;6;\n", "one.csv", "cp1254")
    np.testing.assert_allclose(risks(cli, model, one_row), found[0][:1], 0, 1e-12)


@pytest.mark.parametrize(
    ("cells", "dtype"),
    [
        (["008.40", "250.00"], pl.String),
        (["1.10", "1.1"], pl.String),
        (["12345678901234567.5", "1.25"], pl.String),
        (["532 123 456", "(5)"], pl.String),
        (["1e5", "2"], pl.String),
        (["250.00", "-401.10"], pl.Decimal(38, 2)),
        (["12345678901234567.50", "1.25"], pl.Decimal(38, 2)),
        (["0.07407407407407401", "-2.5"], pl.Float64),
        (["7", "-12"], pl.Int64),
    ],
    ids=str,
)
def test_unused_cells_reach_the_output_unchanged(cells, dtype, saved):
    text = "x,other\n" + "".join(f"1.5,{cell}\n" for cell in cells)
    frame = read_for_model(saved(text), {"x": "number"}).frame
    assert (frame.write_csv(), frame["other"].dtype) == (text, dtype)


def test_unused_amounts_take_the_outputs_decimal_mark(saved):
    path = saved("x;a;b\n1;804,00;2,50\n2;1.066,90;3,5\n3;NA;4\n")
    frame = read_for_model(path, {"x": "number"}).frame
    assert frame.write_csv() == "x,a,b\n1,804.00,2.5\n2,1066.90,3.5\n3,,4.0\n"


def test_an_unused_code_does_not_overrule_the_training_files_mark(saved):
    with pytest.raises(KararError, match="could be a decimal mark or"):
        read_for_model(saved("x;icd\n12.500;401.9\n"), {"x": "number"}, trained_on=";,")


def test_a_level_with_a_decimal_comma_keeps_it_in_the_output(cli, saved, tmp_path):
    path = saved("doz;y\n" + "2,5;a\n2,5;a\n2,5;b\n5;a\n5;b\n5;b\n5;b\n" * 5)
    cli("fit", path, "--target", "y", "--categorical", "doz", "-o", tmp_path / "m")
    cli("predict", tmp_path / "m", path, "-o", tmp_path / "o.csv")
    scored = pl.read_csv(tmp_path / "o.csv", separator=";", decimal_comma=True)
    assert scored["doz", "p_a"][2:4].to_numpy() == pytest.approx(
        np.array([[2.5, 2 / 3], [5, 1 / 4]])
    )


def test_codes_in_place_of_labels_are_refused(saved):
    path, kinds = saved("sex,x\n1,a\n0,b\n"), {"sex": "category"}
    with pytest.raises(KararError, match="Female"):
        read_for_model(path, kinds, levels={"sex": ["Female", "Male"]})
    for levels in (["false", "true"], ["01", "none"]):
        assert read_for_model(path, kinds, levels={"sex": levels}).frame.height == 2
