"""From file to model to scores, through the command line."""

import io

import numpy as np
import polars as pl
import pytest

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
