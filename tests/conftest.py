import shutil
import sys
from pathlib import Path

import polars as pl
import pytest
from typer.testing import CliRunner

from karar.cli.app import build_app

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.fixture(autouse=True)
def figures_closed():
    yield
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close("all")


@pytest.fixture(scope="session")
def examples():
    return EXAMPLES


@pytest.fixture(scope="session")
def german():
    return pl.read_csv(EXAMPLES / "german_credit.csv")


@pytest.fixture(scope="session")
def penguins():
    return pl.read_csv(EXAMPLES / "penguins.csv")


@pytest.fixture(scope="session")
def house_votes():
    return pl.read_csv(EXAMPLES / "house_votes.csv")


@pytest.fixture(scope="module")
def browser():
    if (chromium := shutil.which("chromium")) is None:
        pytest.skip("chromium is not on the PATH")
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=quiet)


@pytest.fixture(scope="session")
def cli():
    """Run the command line in this process; the result has exit_code, stdout and stderr."""
    app = build_app()

    def run(*arguments, stdin=None):
        words = [str(argument) for argument in arguments]
        return CliRunner().invoke(app, words, input=stdin, catch_exceptions=False)

    return run
