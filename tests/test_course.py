"""The course and the guides show what their scripts do, in both languages."""

import re
import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest
from polars.testing import assert_frame_equal

import karar
from karar.messages.wording import LANGUAGES

ROOT = Path(__file__).parents[1]
MAKER = ROOT / "examples" / "make_guide_files.py"
build = SimpleNamespace(**runpy.run_path(str(ROOT / "docs" / "course" / "build.py")))

NUMBER = re.compile(r"(\d+(?:[.,]\d+)?)")
# A comparison's timings stand before its last column, which is words.
SECONDS = re.compile(r"\d+[.,]\d\d(?=  +[^\W\d][^\d\n]*$)", re.MULTILINE)

every_page = pytest.mark.parametrize(
    ("script", "language"),
    [
        pytest.param(script, language, id=f"{script.stem}-{language}")
        for script in build.SCRIPTS
        for language in LANGUAGES
    ],
)


def value(number):
    return float(number.replace(",", "."))


def last_place(number):
    """What one unit of the last decimal is worth. Whole numbers are exact."""
    decimals = number.replace(",", ".").partition(".")[2]
    return 10.0 ** -min(len(decimals), 6) if decimals else 0


def changes(shown, fresh):
    """Where two texts differ by more than padding, timings, last decimals and a shell's quotes."""
    shown, fresh = (text.replace('"', "'") for text in (shown, fresh))
    texts = (re.sub(r"([ ─═-])\1*", r"\1", SECONDS.sub("", text)) for text in (shown, fresh))
    old, new = map(NUMBER.split, texts)
    pairs = list(zip(old, new, strict=False))
    words = [(a, b) for a, b in pairs[::2] if a != b]
    return words or [
        (a, b)
        for a, b in pairs[1::2]
        if abs(value(a) - value(b)) > 1.5 * min(last_place(a), last_place(b))
    ]


def unsupported_figures(prose, evidence):
    """Decimals and numbers above 9 that are no rounding of a figure, or of its percentage."""
    known = [value(number) for number in NUMBER.findall(evidence)]
    known += [100 * figure for figure in known if figure < 1]
    prose = re.sub(r"^#.*|`[^`]*`|\]\([^)]*\)", "", prose, flags=re.MULTILINE)
    return [
        number
        for number in NUMBER.findall(prose)
        if len(number) > 1
        and min(abs(value(number) - figure) for figure in known) > last_place(number) / 2 + 1e-9
    ]


@every_page
def test_a_page_shows_every_step_as_it_runs(script, language):
    page, steps = build.page_of(script, language).read_text("utf-8"), build.run(script, language)
    assert build.STEP.findall(page) == list(steps)
    assert changes(page, build.refreshed(page, steps)) == [], "Run docs/course/build.py"
    drawn = [build.picture_of(script, name, language).name for name in steps if steps[name].figure]
    assert re.findall(r"\]\(\.\./pictures/([^)]+)", page) == drawn


@every_page
def test_the_prose_quotes_only_figures_that_are_shown(script, language):
    page = build.page_of(script, language).read_text("utf-8")
    evidence = "".join(block[0] for block in build.STEP.finditer(page))
    if script.stem == "clinical":  # it gives the simulation's true odds ratios
        evidence += MAKER.read_text("utf-8")
    assert unsupported_figures(build.STEP.sub("", page), evidence) == []


@pytest.mark.parametrize(
    ("fresh", "stale"),
    [
        ("AUC   0.766 on 997 rows  0.52  best", False),
        ("AUC 0.765 on 997 rows  12.07  best", False),
        ("AUC 0.768 on 997 rows  0.52  best", True),
        ("AUC 0.765 on 998 rows  0.52  best", True),
        ("AUC -0.765 on 997 rows  0.52  best", True),
        ("AUC 0.765 on 997 rows  0.52  no", True),
        ("AUC 0.765 on 997 rows  0.52  best\n1", True),
    ],
)
def test_what_makes_a_page_stale(fresh, stale):
    assert bool(changes("AUC 0.765 on 997 rows  0.52  best", fresh)) == stale


def test_a_misquoted_figure_is_found():
    assert unsupported_figures("0.95, %94,7, 0.94 and 151", "0.947 of 150") == ["0.94", "151"]


def test_the_guides_files_are_what_their_script_makes(examples, tmp_path):
    maker = runpy.run_path(str(MAKER))
    maker["write_loans"](tmp_path)
    maker["write_cohort"](tmp_path)
    for name in (path.name for path in tmp_path.iterdir()):
        assert_frame_equal(karar.read(examples / name), karar.read(tmp_path / name))
