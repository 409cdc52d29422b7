"""Reading a CSV with every check, beside Polars reading the clean file with none."""

import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from harness import Result, benchmark, described, timed
from polars.testing import assert_frame_equal
from workloads import mixed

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
