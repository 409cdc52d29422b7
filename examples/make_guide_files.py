"""Write the files that the guides in docs/guides start from."""

from datetime import datetime
from pathlib import Path

import numpy as np
import polars as pl
import pyreadstat
import xlsxwriter
from scipy.special import expit

EXAMPLES = Path(__file__).parent
APPLICANTS = 3
DEVELOPMENT = 700

NAMES = {
    "checking_account": "Vadesiz Hesap",
    "duration_months": "Vade (Ay)",
    "amount": "Tutar (DM)",
    "savings": "Birikim",
    "employed_since": "Kıdem",
    "housing": "Konut",
    "age": "Yaş",
    "risk": "Durum",
}
LEVELS = {
    "below_0": "Eksi bakiye",
    "from_0_to_200": "200 altı",
    "from_200": "200 ve üstü",
    "no_account": "Hesabı yok",
    "below_100": "100 altı",
    "from_100_to_500": "100-500",
    "from_500_to_1000": "500-1000",
    "from_1000": "1000 ve üstü",
    "unknown_or_none": "Yok ya da bilinmiyor",
    "unemployed": "İşsiz",
    "below_1_year": "1 yıldan az",
    "from_1_to_4_years": "1-4 yıl",
    "from_4_to_7_years": "4-7 yıl",
    "from_7_years": "7 yıl ve üstü",
    "own": "Ev sahibi",
    "rent": "Kiracı",
    "free": "Ücretsiz",
    "good": "İyi",
    "bad": "Kötü",
}
LABELS = {
    "age": "Age (years)",
    "bmi": "BMI (kg/m²)",
    "smoking": "Smoking",
    "diabetes": "Diabetes",
    "complication": "Complication",
    "crp": "CRP (mg/L)",
    "albumin": "Albumin (g/dL)",
}


def write_loans(folder: Path) -> None:
    """German credit as Turkish Excel saves a CSV. Its last rows become the applicants."""
    loans = pl.read_csv(EXAMPLES / "german_credit.csv", columns=list(NAMES)).select(*NAMES)
    number = pl.int_range(1, pl.len() + 1).cast(pl.String).str.zfill(5).alias("Başvuru No")
    amounts = [f"{amount:,}".replace(",", ".") + ",00" for amount in loans["amount"]]
    loans = loans.with_columns(pl.col(pl.String).replace_strict(LEVELS), amount=pl.Series(amounts))
    loans = loans.select(number, pl.all()).rename(NAMES)
    save_as_excel_does(loans[:-APPLICANTS], "Kapanmış Krediler", folder / "krediler.csv")
    save_as_excel_does(loans[:DEVELOPMENT], "Geliştirme Örneklemi", folder / "gelistirme.csv")
    save_as_excel_does(loans[DEVELOPMENT:-APPLICANTS], "Sonraki Krediler", folder / "sonraki.csv")
    applicants = loans[-APPLICANTS:].drop("Durum")
    save_as_excel_does(applicants, "Yeni Başvurular", folder / "basvurular.csv")
    quarter = next_quarter(loans[DEVELOPMENT:-APPLICANTS])
    save_as_excel_does(quarter, "Sonraki Çeyrek (benzetim)", folder / "ceyrek.csv")


def next_quarter(later: pl.DataFrame, monthly: int = 300) -> pl.DataFrame:
    """Later loans drawn again, with a made-up old score. March is younger, and too new to judge."""
    rng, months = np.random.default_rng(0), []
    for month, tilt in (("Ocak", 0), ("Şubat", 0), ("Mart", 0.07)):
        chances = np.exp(-tilt * later["Yaş"].to_numpy())
        drawn = later[rng.choice(len(later), monthly, p=chances / chances.sum())]
        months.append(drawn.with_columns(Ay=pl.lit(f"{month} 2025")))
    old = 1400 - 6 * pl.col("Vade (Ay)") + 120 * (pl.col("Vadesiz Hesap") == "Hesabı yok")
    return pl.concat(months).with_columns(
        (1001 + pl.int_range(pl.len())).cast(pl.String).str.zfill(5).alias("Başvuru No"),
        (old + rng.normal(0, 90, 3 * monthly)).round().cast(int).alias("Eski Skor"),
        Durum=pl.when(pl.col("Ay") != "Mart 2025").then("Durum"),
    )


def save_as_excel_does(table: pl.DataFrame, title: str, path: Path) -> None:
    body = table.write_csv(separator=";")
    path.write_text(f"{title}{';' * (table.width - 1)}\n{body}", "cp1254", newline="\r\n")


def write_cohort(folder: Path) -> None:
    """Two hospitals. The second has more complications, and measured two markers after surgery."""
    first = patients(np.random.default_rng(0), 800, -1.7)
    save_as_spss(first, folder / "simulated_cohort.sav")
    save_as_ward_sheet(first, folder / "simulated_cohort.xlsx")
    rng = np.random.default_rng(1)
    second = patients(rng, 500, -1.2)
    second["crp"] = rng.lognormal(4 + 0.7 * second["complication"], 0.55).round()
    second["albumin"] = rng.normal(3.6 - 0.3 * second["complication"], 0.45).round(1)
    save_as_spss(second, folder / "simulated_second_hospital.sav")


def patients(rng: np.random.Generator, n: int, intercept: float) -> dict[str, np.ndarray]:
    """Diabetes comes with age and weight, but has no effect of its own."""
    age, bmi = rng.normal(60, 12, n).clip(30, 90).round(), rng.normal(28, 4, n).round(1)
    smoking = rng.choice([1, 2, 3], n, p=[0.5, 0.25, 0.25])
    diabetes = rng.random(n) < expit(-1.2 + 0.09 * (age - 60) + 0.2 * (bmi - 28))
    log_odds = intercept + np.log(1.06) * (age - 60) + np.log(1.1) * (bmi - 28)
    log_odds += np.log([1, 1.5, 2.5])[smoking - 1]
    return {
        "patient_id": np.arange(1, n + 1),
        "age": age,
        "bmi": np.where(rng.random(n) < 0.08, 999, bmi),
        "smoking": smoking,
        "diabetes": diabetes,
        "complication": rng.random(n) < expit(log_odds),
    }


def save_as_ward_sheet(cohort: dict[str, np.ndarray], path: Path) -> None:
    """The same patients as a resident would type them: codes, no BMI, and one slip."""
    rng, rows = np.random.default_rng(2), len(cohort["bmi"])
    height = rng.normal(168, 9, rows).round()
    weight = np.where(cohort["bmi"] == 999, 999, (cohort["bmi"] * (height / 100) ** 2).round(1))
    height[40] *= 10
    trouble = rng.choice(["Infection", "Bleeding"], rows)
    well = rng.choice(["Uneventful", "uneventful", "Uneventful "], rows, p=[0.9, 0.05, 0.05])
    columns = {
        "Patient No": cohort["patient_id"],
        "Age": cohort["age"],
        "Weight (kg)": weight,
        "Height (cm)": height,
        "Smoking": cohort["smoking"],
        "Diabetes": 2 - cohort["diabetes"],
        "Course": np.where(cohort["complication"], trouble, well),
    }
    with xlsxwriter.Workbook(path) as book:
        book.set_properties({"created": datetime(2025, 1, 1)})
        sheet = book.add_worksheet("Patients")
        sheet.write(0, 0, "SIMULATED DATA: no real patients")
        for j, (name, cells) in enumerate(columns.items()):
            sheet.write_column(2, j, [name, *cells.tolist()])


def save_as_spss(cohort: dict[str, np.ndarray], path: Path) -> None:
    no_yes = {0: "no", 1: "yes"}
    pyreadstat.write_sav(
        pl.DataFrame(cohort).cast(pl.Float64),
        str(path),
        file_label="SIMULATED DATA: no real patients",
        row_compress=True,
        column_labels={name: LABELS[name] for name in cohort if name in LABELS},
        variable_value_labels={
            "smoking": {1: "never", 2: "former", 3: "current"},
            "diabetes": no_yes,
            "complication": no_yes,
        },
        missing_ranges={"bmi": [999]},
    )


if __name__ == "__main__":
    write_loans(EXAMPLES)
    write_cohort(EXAMPLES)
