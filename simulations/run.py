"""Measure the size of karar's tests and the coverage of its intervals.

Unless its trials are given, a run writes its rows in results.csv, and their worst figures in
docs/guarantees.md. The exit status is 1 if a figure fails.
"""

import argparse
import csv
import math
import os
import re
import sys
import time
import warnings
import zlib
from collections import Counter, defaultdict
from concurrent.futures import ProcessPoolExecutor
from itertools import chain
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple

import clinical  # noqa: F401
import numpy as np
import regressions  # noqa: F401
import scores  # noqa: F401
from trial import SETTINGS

import karar

PAGE = Path(__file__).parents[1] / "docs" / "guarantees.md"
RESULTS = Path(__file__).with_name("results.csv")
HEADER = ["Family", "Setting", "Figure", "Size", "Coverage", "Withheld", "Trials"]
MARK = "<!-- simulations/run.py writes all that follows. -->"
MOST_WRONG = {"size": 0.075, "coverage": 0.08}
SEED, BATCH = 1, 25
# A figure near its limit gets more trials, so that chance seldom decides: up to so many times more.
MOST_ROUNDS = 8


class Tally(NamedTuple):
    kind: str
    trials: int
    given: int
    hits: int

    @property
    def judged(self):
        """A test that is withheld rejects nothing, but an interval that is withheld is no hit."""
        return self.trials if self.kind == "size" else max(self.given, 1)

    @property
    def wrong(self):
        return (self.hits if self.kind == "size" else self.given - self.hits) / self.judged

    @property
    def error(self):
        return math.sqrt(self.wrong * (1 - self.wrong) / self.judged)

    @property
    def fails(self):
        return self.wrong > MOST_WRONG[self.kind]

    @property
    def may_fail_by_chance(self):
        return -0.5 * self.error < self.wrong - MOST_WRONG[self.kind] < 3 * self.error

    def cells(self):
        share = self.wrong if self.kind == "size" else 1 - self.wrong
        shown = f"{share:.1%} ± {100 * self.error:.1f}" if self.given else "no figure"
        shown = f"{shown}, fails" if self.fails else shown
        withheld = f"{1 - self.given / self.trials:.1%}" if self.given < self.trials else ""
        pair = [shown, ""] if self.kind == "size" else ["", shown]
        return [*pair, withheld, f"{self.trials:,}"]


def batch(position, numbers):
    """A trial's seed follows from its setting and number, so no filter or core count moves it."""
    warnings.simplefilter("ignore")
    setting, counts = SETTINGS[position], defaultdict(Counter)
    key = zlib.crc32(f"{setting.family}: {setting.name}".encode())
    for number in numbers:
        try:
            verdicts = setting.trial(np.random.default_rng([SEED, key, number]))
        except karar.KararError:  # a refusal gives no figure
            continue
        for figure, (kind, hit) in verdicts.items():
            counts[figure, kind].update(given=hit is not None, hits=bool(hit))
    return counts


def measured(pool, position, trials, rounds):
    counts = defaultdict(Counter)
    for done in range(trials, rounds * trials + 1, trials):
        starts = range(done - trials, done, BATCH)
        batches = [range(start, min(start + BATCH, done)) for start in starts]
        for found in pool.map(batch, [position] * len(batches), batches):
            for key, count in found.items():
                counts[key].update(count)
        tallies = {f: Tally(kind, done, c["given"], c["hits"]) for (f, kind), c in counts.items()}
        if not any(tally.may_fail_by_chance for tally in tallies.values()):
            break
    return tallies


def published():
    """The rows of results.csv, by family and setting."""
    rows = defaultdict(list)
    with RESULTS.open(encoding="utf-8", newline="") as file:
        for row in [*csv.reader(file)][1:]:
            rows[row[0], row[1]].append(row)
    return rows


def publish(rows):
    families = defaultdict(list)
    for setting in SETTINGS:
        families[setting.family] += rows[setting.family, setting.name]
    with RESULTS.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([HEADER, *chain(*families.values())])
    lines = ["| Family | Figures | Greatest size | Least coverage |", "|---" * 4 + "|"]
    for family, own in families.items():
        sizes, coverages = (
            [float(row[k].partition("%")[0]) for row in own if "%" in row[k]] for k in (3, 4)
        )
        worst = (f"{pick(x)}%" if x else "" for pick, x in ((max, sizes), (min, coverages)))
        lines.append(f"| {family} | {len(own)} | {' | '.join(worst)} |")
    opening = PAGE.read_text("utf-8").partition(MARK)[0]
    PAGE.write_text(opening + "\n".join([MARK, "", *lines, ""]), "utf-8")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="?", default="", help="a pattern for 'family: setting'")
    parser.add_argument("--trials", type=int, help="exactly so many for each setting")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    arguments = parser.parse_args()
    names = [f"{setting.family}: {setting.name}" for setting in SETTINGS]
    chosen = [k for k, name in enumerate(names) if re.search(arguments.only, name, re.IGNORECASE)]
    if not chosen:
        parser.error("no setting matches. They are:\n" + "\n".join(names))
    os.environ |= dict.fromkeys(["POLARS_MAX_THREADS", "OPENBLAS_NUM_THREADS"], "1")
    rows, failures = defaultdict(list), 0
    with ProcessPoolExecutor(arguments.jobs, get_context("spawn")) as pool:
        for position in chosen:
            setting, start = SETTINGS[position], time.perf_counter()
            plan = (arguments.trials, 1) if arguments.trials else (setting.trials, MOST_ROUNDS)
            tallies = measured(pool, position, *plan)
            print(f"{names[position]} ({time.perf_counter() - start:.1f} s)", flush=True)
            if not tallies:
                print("  every trial was refused, which fails")
            failures += sum(tally.fails for tally in tallies.values()) + (not tallies)
            for figure, tally in tallies.items():
                print(f"  {figure}: {'  '.join(filter(None, tally.cells()))}", flush=True)
                key = (setting.family, setting.name)
                rows[key].append([*key, figure, *tally.cells()])
    if not arguments.trials:
        publish(published() | rows)
    print(f"Figures that fail: {failures}")
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
