"""Refresh the code, output and pictures of the course and the guides from their scripts.

    python docs/course/build.py [--pictures] [NAME...]

A script is cut into steps by lines `# %% step`. A page has its script's name, and shows a step
between `<!-- step: name -->` and `<!-- end -->`. Numbers after a step's name in the script choose
which paragraphs of a long output are shown, from 1. A step of a `.study` script names analyses of
the study of that name in `examples`, a line each.
"""

import argparse
import io
import re
import shutil
import warnings
from collections.abc import Iterator
from contextlib import chdir, contextmanager, redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory
from textwrap import fill
from typing import NamedTuple
from unittest.mock import patch

from matplotlib import pyplot
from matplotlib.figure import Figure
from PIL import Image

import karar
from karar.messages.wording import LANGUAGES

ROOT = Path(__file__).resolve().parents[2]
SCRIPTS = sorted([*ROOT.glob("docs/*/scripts/*.py"), *ROOT.glob("docs/*/scripts/*.study")])
STEP = re.compile(r"<!-- step: (\w+) -->\n.*?<!-- end -->", re.DOTALL)
WIDTH, DPI, COLOURS = 100, 100, 256


class Step(NamedTuple):
    block: str
    figure: Figure | None


def page_of(script: Path, language: str) -> Path:
    return script.parents[1] / language / f"{script.stem}.md"


def picture_of(script: Path, step: str, language: str) -> Path:
    return script.parents[1] / "pictures" / f"{script.stem}-{step}.{language}.png"


def run(script: Path, language: str) -> dict[str, Step]:
    """Each step's code and output as Markdown, and the figure that it shows."""
    _, *parts = re.split(r"^# %% (.+)\n", script.read_text("utf-8"), flags=re.MULTILINE)
    steps, names = {}, {"__name__": "lesson"}
    with scratch_folder(), karar.language(language):
        for heading, source in zip(parts[::2], parts[1::2], strict=True):
            name, *shown = heading.split()
            code, figure = source.strip(), None
            if script.suffix == ".py":
                kind, (output, figure) = "python", run_python(code, names)
            else:
                kind, (code, output) = "toml", run_analyses(script.stem, code, names)
                output = output if shown else ""
            block = f"```{kind}\n{code}\n```\n"
            if output := excerpt(output, shown):
                block += f"\n```text\n{output}\n```\n"
            steps[name] = Step(block, figure)
    return steps


@contextmanager
def scratch_folder() -> Iterator[None]:
    with TemporaryDirectory() as folder, chdir(folder):
        shutil.copytree(ROOT / "examples", "examples")  # A link needs a privilege on Windows.
        yield


def run_python(code: str, names: dict) -> tuple[str, Figure | None]:
    """Notes go to standard error, and are no part of the output."""
    pyplot.switch_backend("agg")
    with (
        redirect_stdout(io.StringIO()) as output,
        patch.object(pyplot, "show") as show,
        warnings.catch_warnings(action="ignore", category=karar.Note),
    ):
        exec(code, names)
    figure = pyplot.gcf() if show.called else None
    pyplot.close("all")
    lines = output.getvalue().splitlines()
    return "\n".join(fill(line, WIDTH) if len(line) > WIDTH else line for line in lines), figure


def run_analyses(study: str, asked: str, names: dict) -> tuple[str, str]:
    """Their lines in the study's file, and the first one's summary. `study` names its opening."""
    path = Path("examples", f"{study}.toml")
    if "results" not in names:
        with warnings.catch_warnings(action="ignore", category=karar.Note):
            names["results"] = karar.run(path)
    text = re.sub(r"^#.*\n", "", path.read_text("utf-8"), flags=re.MULTILINE)
    tables = re.split(r"\n(?=\[\[analysis)", text)
    lines = dict(zip(["study", *names["results"]], tables, strict=True))
    first, *_ = chosen = asked.splitlines()
    summary = "" if first == "study" else str(names["results"][first].summary())
    return "\n".join(lines[name] for name in chosen).strip(), summary


def excerpt(output: str, shown: list[str]) -> str:
    paragraphs = output.rstrip().split("\n\n")
    return "\n\n".join([paragraphs[int(n) - 1] for n in shown] or paragraphs)


def refreshed(page: str, steps: dict[str, Step]) -> str:
    return STEP.sub(lambda m: f"<!-- step: {m[1]} -->\n{steps[m[1]].block}<!-- end -->", page)


def save_picture(figure: Figure, path: Path) -> None:
    """With a palette, which takes a third of the bytes."""
    drawn = io.BytesIO()
    figure.savefig(drawn, dpi=DPI)
    picture = Image.open(drawn).convert("RGB")
    picture.quantize(COLOURS, Image.Quantize.MAXCOVERAGE).save(path, optimize=True)


def main() -> None:
    parser = argparse.ArgumentParser(description="Refresh the course and the guides.")
    parser.add_argument("names", nargs="*", help="scripts, such as 02_odds; by default all")
    parser.add_argument("--pictures", action="store_true", help="redraw the pictures too")
    options = parser.parse_args()
    for script in SCRIPTS:
        if options.names and script.stem not in options.names:
            continue
        for language in LANGUAGES:
            steps, page = run(script, language), page_of(script, language)
            page.write_text(refreshed(page.read_text("utf-8"), steps), "utf-8")
            for name, step in steps.items():
                if options.pictures and step.figure:
                    save_picture(step.figure, picture_of(script, name, language))


if __name__ == "__main__":
    main()
