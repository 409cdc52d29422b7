"""Tables on disk and on a cluster, beside karar's own fit in memory. Needs 6 GB of free disk."""

import multiprocessing
import os
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import polars as pl
from harness import Result, Timing, agree, benchmark, described, timed
from workloads import mixed

import karar

SHORT, LONG = 2_000_000, 20_000_000
CHECKED_ROWS = 10_000


def in_fresh_process(work, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(work, *arguments).result()


def save_mixed(rows: int, path: Path) -> None:
    table, y = mixed(rows)
    table.with_columns(y=y).write_parquet(path)


def fitted_proba(table, path: Path):
    model = karar.Logistic().fit(table, "y")
    return model.predict_proba(pl.read_parquet(path, n_rows=CHECKED_ROWS))


def streamed_fit(path: Path) -> Timing:
    """The time includes reading, and the memory is the whole process's, libraries and all."""
    timing = timed("streamed", lambda: fitted_proba(karar.scan(path), path), repeats=3)
    status = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    timing.peak_megabytes = int(status["VmHWM"].split()[0]) * 1024 / 1e6
    return timing


def cluster_fit(path: Path, workers: int) -> Timing:
    from distributed import Client, LocalCluster

    # Polars sizes its pool on import, which is before a worker gets LocalCluster's `env`.
    os.environ["POLARS_MAX_THREADS"] = "1"
    options = {"host": "127.0.0.1", "dashboard_address": None}
    options["scheduler_kwargs"] = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=workers, threads_per_worker=1, **options) as cluster,
        Client(cluster) as client,
    ):
        assert set(client.run(pl.thread_pool_size).values()) == {1}
        return timed(
            f"{workers} × 1 thread", lambda: fitted_proba(karar.scan(path, client=client), path)
        )


@benchmark
def streaming():
    with tempfile.TemporaryDirectory() as folder:
        paths = {rows: Path(folder, f"{rows}.parquet") for rows in (SHORT, LONG)}
        for rows, path in paths.items():
            in_fresh_process(save_mixed, rows, path)
        short, long = (in_fresh_process(streamed_fit, path) for path in paths.values())
        one, two = (in_fresh_process(cluster_fit, paths[LONG], workers) for workers in (1, 2))
        table = pl.read_parquet(paths[SHORT])
        held = timed("in memory", lambda: fitted_proba(table, paths[SHORT]), repeats=3)
    agree("The streamed fit", short.answer, held.answer, 1e-7)
    short.name, long.name, held.name = "2 million", "20 million", "2 million in memory"
    for work, figure, limit in (
        ("peak memory in GB", long.peak_megabytes / 1e3, 1.2),
        ("peak memory over that of 2 million", long.peak_megabytes / short.peak_megabytes, 1.25),
        ("time per row over that in memory", long.seconds / LONG / (held.seconds / SHORT), 3),
    ):
        yield Result(
            f"Logistic on 20 million rows of mixed() in Parquet: {work}",
            figure,
            must=limit,
            at_most=True,
            detail=described(long, short, held),
        )
    agree("The fit on two workers", two.answer, one.answer, 1e-7)
    work = "Logistic on 20 million rows of mixed(): two Dask workers over one"
    yield Result(work, one.seconds / two.seconds, must=1.6, detail=described(two, one))
