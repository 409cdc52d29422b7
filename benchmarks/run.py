"""Time karar beside its peers in one run: python benchmarks/run.py [PREFIX...]"""

import importlib
import multiprocessing
import sys
import warnings
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from harness import BENCHMARKS, Result

for path in sorted(Path(__file__).parent.glob("bench_*.py")):
    importlib.import_module(path.stem)


def results_of(name: str) -> list[Result]:
    warnings.simplefilter("ignore")
    return list(BENCHMARKS[name]())


def main(prefixes: list[str]) -> int:
    names = [name for name in BENCHMARKS if name.startswith(tuple(prefixes) or "")]
    print("| Work | Figure | Goal | Aim | Times and peak memory beyond the input |")
    print("|---|---|---|---|---|")
    missed = 0
    for name in names:
        # A fresh process for each, so that no benchmark inherits another's threads or heap.
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            results = process.submit(results_of, name).result()
        for result in results:
            sign = "≤" if result.at_most else "≥"
            goal = "" if result.must is None else f"{sign} {result.must:g}"
            aim = "" if result.aim is None else f"{result.aim:g}"
            figure = f"{result.figure:.3g}" + ("" if result.met else " (missed)")
            print(f"| {result.work} | {figure} | {goal} | {aim} | {result.detail} |", flush=True)
            missed += not result.met
    return int(missed > 0 or not names)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
