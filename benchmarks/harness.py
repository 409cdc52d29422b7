"""What every benchmark shares: timing, peak memory, the agreement check and the result row."""

import ctypes
import gc
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

BENCHMARKS: dict[str, Callable[[], Any]] = {}


def benchmark(function: Callable[[], Any]) -> Callable[[], Any]:
    """Register a generator of `Result` rows under its name."""
    BENCHMARKS[function.__name__] = function
    return function


@dataclass
class Timing:
    name: str
    seconds: float
    peak_megabytes: float
    answer: Any


@dataclass
class Result:
    """One figure beside its goal. Goals are floors, unless `at_most` makes them ceilings."""

    work: str
    figure: float
    must: float | None
    aim: float | None = None
    at_most: bool = False
    detail: str = ""

    @property
    def met(self) -> bool:
        if self.must is None:
            return True
        return self.figure <= self.must if self.at_most else self.figure >= self.must


def timed(name: str, work: Callable[[], Any], repeats: int = 5, patience: float = 6.0) -> Timing:
    """The best of several runs, stopping early once they have taken `patience` seconds.

    The first run pays for imports and caches and the second is measured for memory, so there are
    always at least two.
    """
    times: list[float] = []
    peak = 0.0
    while len(times) < 2 or (len(times) < repeats and sum(times) < patience):
        answer = None
        before = _reset_peak() if len(times) == 1 else None
        began = time.perf_counter()
        answer = work()
        times.append(time.perf_counter() - began)
        if before is not None:
            peak = _megabytes("VmHWM") - before
    return Timing(name, min(times), peak, answer)


def speedup(
    work: str, ours: Timing, *peers: Timing, must: float | None, aim: float | None
) -> Result:
    """How many times faster karar is than the fastest peer."""
    fastest = min(peer.seconds for peer in peers)
    return Result(work, fastest / ours.seconds, must, aim, detail=described(ours, *peers))


def described(*timings: Timing) -> str:
    return "; ".join(f"{t.name} {t.seconds:.3g} s, {t.peak_megabytes:.0f} MB" for t in timings)


def agree(name: str, got: Any, want: Any, tolerance: float) -> None:
    gap = float(np.abs(np.asarray(got) - np.asarray(want)).max())
    if not gap <= tolerance:
        raise AssertionError(f"{name} is off by {gap:.2g}; the tolerance is {tolerance:.2g}")


def _reset_peak() -> float:
    """Return freed memory to Linux and restart its high-water mark; give the resident size."""
    gc.collect()
    ctypes.CDLL("libc.so.6").malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")
    return _megabytes("VmRSS")


def _megabytes(field: str) -> float:
    status = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    return int(status[field].split()[0]) * 1024 / 1e6
