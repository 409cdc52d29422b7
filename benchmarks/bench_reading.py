"""Reading a CSV with every check, beside Polars reading the clean file with none."""

import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from harness import Result, benchmark, described, timed
from polars.testing import assert_frame_equal
from workloads import mixed

import karar
from karar.passes.reading import read


def save_as_turkish_excel(table: pl.DataFrame, path: Path) -> None:
    """Windows-1254, semicolons, decimal commas, thousands dots, CRLF and a title."""
    numbers = pl.col(pl.Float64).cast(pl.String).str.replace(".", ",", literal=True)
    grouped = numbers.str.replace(r"^(-?[0-9]{1,3})([0-9]{3},)", "$1.$2")
    rows = table.with_columns(grouped).write_csv(separator=";", line_terminator="\r\n")
    padding = ";" * (table.width - 1) + "\r\n"
    path.write_bytes(f"Kredi Başvuruları{padding}{padding}{rows}".encode("cp1254"))


@benchmark
def reading():
    table, _ = mixed()
    table = table.with_columns(pl.col(pl.Enum).cast(pl.String))
    turkish = table.with_columns(pl.col(pl.String).str.replace("level", "düzey"))
    with tempfile.TemporaryDirectory() as folder:
        clean, excel = Path(folder, "clean.csv"), Path(folder, "excel.csv")
        table.write_csv(clean)
        save_as_turkish_excel(turkish, excel)
        peer = timed("polars.read_csv", lambda: pl.read_csv(clean).height, repeats=3)
        for work, path, want, limit in (
            ("clean CSV", clean, table, 2),
            ("Turkish Excel CSV", excel, turkish, 5),
        ):
            ours = timed("karar", lambda path=path: read(path), repeats=3)
            assert_frame_equal(ours.answer, want, check_exact=True)
            ours.answer = None
            yield Result(
                f"Read mixed() as a {work}: time over Polars' on the clean file",
                ours.seconds / peer.seconds,
                must=limit,
                at_most=True,
                detail=described(ours, peer),
            )


@benchmark
def reading_wide():
    table = pl.DataFrame(np.random.default_rng(0).normal(size=(100, 20_000)).round(4))
    with tempfile.TemporaryDirectory() as folder:
        table.write_csv(path := Path(folder, "wide.csv"))
        ours = timed("karar", lambda: read(path), repeats=2)
    assert_frame_equal(ours.answer, table, check_exact=True)
    yield Result("Read a CSV of 100 × 20,000 (seconds)", ours.seconds, must=None, at_most=True)


@benchmark
def formulas():
    rng, rows, c = np.random.default_rng(0), 1_000_000, pl.col
    table = pl.DataFrame(
        {
            "kilo": rng.normal(78, 14, rows).round(1),
            "boy": rng.normal(168, 9, rows).round(),
            "age": rng.integers(20, 90, rows),
            "crp": rng.lognormal(size=rows),
            "smoking": rng.choice(["never", "former", "current"], rows),
        }
    ).with_columns(pl.when(pl.int_range(rows) % 11 > 0).then(c("kilo", "age", "smoking")))
    risky = (c("age") >= 65) | c("smoking").is_in(["former", "current"])
    both = {
        "bmi": ("kilo / (boy / 100)^2", c("kilo") / (c("boy") / 100) ** 2),
        "band": ("cut(age, 40, 65)", c("age").bin_intervals([40, 65], labels=False)),
        "risky": (
            "if(age >= 65 or smoking in (former, current), yes, no)",
            pl.when(risky).then(pl.lit("yes")).when(~risky).then(pl.lit("no")),
        ),
        "log_crp": ("log(crp)", c("crp").log()),
        "ratio": ("round(crp / kilo, 2)", (c("crp") / c("kilo")).round(2)),
    }
    book = {name: {"formula": text} for name, (text, _) in both.items()}
    peer = timed("polars", lambda: table.with_columns(**{n: x for n, (_, x) in both.items()}))
    model = karar.Logistic(codebook=book, features=list(book))
    model.fit(table[:5_000], rng.random(5_000) < 0.3)
    for work, derive, must in (
        ("to score", model.dataset, 2),
        ("to fit, with the search for codes and slips", model.training_data, None),
    ):
        ours = timed("karar", lambda derive=derive: derive(table))
        np.testing.assert_allclose(ours.answer.numbers("bmi"), peer.answer["bmi"].to_numpy())
        yield Result(
            f"Five formulas on a million rows, {work}: time over Polars'",
            ours.seconds / peer.seconds,
            must=must,
            aim=2,
            at_most=True,
            detail=described(ours, peer),
        )
