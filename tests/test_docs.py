"""The code in the README and the docs runs, and their links lead somewhere."""

import re
import runpy
import shlex
import shutil
from pathlib import Path

import pytest

import karar

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("README*.md"), *ROOT.glob("docs/**/*.md")])
COURSE_STEP = r"<!-- step: .*?<!-- end -->"  # test_course.py runs these


def blocks(page):
    """(language, code) of the blocks that are meant to be run. Others are marked `text`."""
    text = re.sub(COURSE_STEP, "", page.read_text("utf-8"), flags=re.DOTALL)
    return re.findall(r"^```(python|sh)\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


def name_of(page):
    return page.relative_to(ROOT).as_posix()


@pytest.fixture(autouse=True)
def english():
    """An example may set the language for good."""
    with karar.language("en"):
        yield


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)], ids=name_of)
def test_examples_run(page, cli, examples, tmp_path, monkeypatch):
    shutil.copytree(examples, tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    names = {"__name__": "example"}
    for language, code in blocks(page):
        if language == "python":
            exec(compile(code, str(page), "exec"), names)
            continue
        for line in code.replace("\\\n", " ").splitlines():
            if line.startswith("karar "):
                result = cli(*shlex.split(line.split(" > ")[0], comments=True)[1:])
                assert result.exit_code == 0, f"{line}\n{result.stderr}"


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text("utf-8"), flags=re.DOTALL)
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_reference_is_what_the_code_says():
    """If this fails, run docs/reference/build.py."""
    for path, page in runpy.run_path(str(ROOT / "docs/reference/build.py"))["PAGES"].items():
        assert path.read_text("utf-8") == page()
