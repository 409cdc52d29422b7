"""The app in a real browser, from a click until the page shows its answer."""

import shutil
import statistics
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from harness import Result, benchmark
from workloads import mixed

sys.path.append(str(Path(__file__).parents[1] / "tests"))

GERMAN = Path(__file__).parents[1] / "examples" / "german_credit.csv"
PICKING_A_FILE = 8  # seconds, during which the worker warms up
READING = 1  # seconds between changes, in which pictures below the screen are drawn
DRAWN = """() => [...document.querySelectorAll('figure img')].every(image => {
    const { top, height } = image.getBoundingClientRect();
    return image.complete || !image.checkVisibility() || top > innerHeight || top + height < 0;
})"""


@contextmanager
def at_the_start():
    from app_user import Server, User
    from playwright.sync_api import sync_playwright

    with tempfile.TemporaryDirectory() as home, sync_playwright() as playwright:
        server = Server(home)
        try:
            user = User(
                playwright.chromium.launch(executable_path=shutil.which("chromium")), server
            )
            time.sleep(PICKING_A_FILE)
            yield user
        finally:
            server.stop()


def seconds(user, act):
    began = time.perf_counter()
    act()
    user.wait()
    return time.perf_counter() - began


def result(work, times, must):
    detail = f"median of {len(times)}; first {times[0]:.2f} s, slowest {max(times):.2f} s"
    return Result(f"App: {work} (seconds)", statistics.median(times), must, None, True, detail)


def loans(user, rows):
    table, is_bad = mixed(rows)
    path = user.server.home / "loans.csv"
    table.with_columns(bad=is_bad.astype(int)).write_csv(path, float_precision=3)
    return path


@benchmark
def app_changes():
    with at_the_start() as user:
        user.give(GERMAN)
        for purpose, outcome, group in (
            ("Describe the sample", "Groups", "Variables"),
            ("Find risk factors", "Outcome", "Predictors"),
            ("Build a prediction model", "Outcome", "Predictors"),
            ("Build a scorecard", "Outcome", "Predictors"),
        ):
            user.click("New analysis", purpose)
            user.choose(outcome, "risk")
            user.click("All", "Show the result")
            boxes = user.page.get_by_role("group", name=group, exact=True).get_by_role("checkbox")
            tables, pictures = [], []
            for box in boxes.all()[:7]:
                time.sleep(READING)
                tables.append(seconds(user, lambda box=box: box.evaluate("box => box.click()")))
                began = time.perf_counter()
                user.page.locator("figure img:visible").evaluate_all(
                    "all => all[0]?.scrollIntoView()"
                )
                user.page.wait_for_function(DRAWN, polling=5)
                pictures.append(time.perf_counter() - began)
            yield result(f"“{purpose}”, from a change to its table, 1,000 × 20", tables, 0.3)
            if user.page.locator("figure img:visible").count():
                yield result("the same, until a screen of pictures follows", pictures, 1)


@benchmark
def app_bins():
    with at_the_start() as user:
        user.give(loans(user, 100_000))
        user.click("Analyse", "Build a scorecard")
        user.choose("Outcome", "bad")
        user.click("Show the result", "Bins")
        for column in user.page.locator(".columns-list a").all():
            column.click()
            user.wait()
            if user.page.locator("#cut-1").count():
                break
        user.page.locator("#cut-1").focus()
        times = [seconds(user, lambda: user.page.keyboard.press("ArrowRight")) for _ in range(5)]
        yield result("a bin edit, 100,000 × 30", times, 0.5)


@benchmark
def app_large_file():
    with at_the_start() as user:
        path = loans(user, 1_000_000)
        size = f"{path.stat().st_size / 1e6:.0f} MB"
        began = time.perf_counter()
        user.page.locator("[type=file]").set_input_files(path)
        user.page.wait_for_function("() => document.querySelector('main td')", polling=5)
        shown = time.perf_counter() - began
        user.wait()
        summed_up = time.perf_counter() - began
        assert "Rows: 1,000,000" in user.text()
        work = f"App: a CSV of 1,000,000 × 31, {size}, from the drop to its rows (seconds)"
        yield Result(work, shown, 3, None, True, f"its variables and questions: {summed_up:.1f} s")
