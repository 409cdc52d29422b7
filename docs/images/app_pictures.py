"""Remake the pictures of the first steps: `python docs/images/app_pictures.py`.

It needs Chromium on the PATH. A browser takes the steps that the pages describe, in each language.
"""

import io
import shutil
import sys
import tempfile
from pathlib import Path

import polars as pl
from PIL import Image
from playwright.sync_api import sync_playwright

import karar
from karar.messages import say

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
sys.path.insert(0, str(ROOT / "tests"))
from app_user import Server, User  # noqa: E402

LOCALES = {"en": "en-US", "tr": "tr-TR"}
HEIGHT, COLOURS = 640, 128
TURKISH = {
    "age": "Yaş",
    "bmi": "BKİ",
    "smoking": "Sigara",
    "diabetes": "Diyabet",
    "complication": "Komplikasyon",
    "patients": "hastalar",
    "yes": "var",
    "no": "yok",
    "never": "hiç içmemiş",
    "former": "bırakmış",
    "current": "içiyor",
}
ENGLISH = {"age": "Age", "bmi": "BMI", "smoking": "Smoking", "diabetes": "Diabetes"}
ENGLISH["complication"] = "Complication"


def sheet_in(folder: Path, words: dict[str, str]) -> Path:
    """The simulated patients as someone would type them, with 999 for an unknown BMI."""
    patients = karar.read(ROOT / "examples" / "simulated_cohort.sav")[[*ENGLISH]]
    labels = pl.exclude("age", "bmi").cast(pl.String).replace(words)
    patients = patients.with_columns(labels, pl.col("bmi").fill_null(999))
    path = folder / f"{words.get('patients', 'patients')}.xlsx"
    patients.rename(words, strict=False).write_excel(path)
    return path


def shoot(user: User, name: str, language: str) -> None:
    user.page.mouse.move(0, 0)
    picture = Image.open(io.BytesIO(user.page.screenshot())).convert("RGB")
    palette = picture.quantize(COLOURS, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE)
    palette.save(HERE / f"app-{name}.{language}.png", optimize=True)


def take_steps(user: User, language: str) -> None:
    words = TURKISH if language == "tr" else ENGLISH
    user.page.set_viewport_size({"width": 1366, "height": HEIGHT})
    user.give(sheet_in(user.server.home, words), say("Choose a file"))
    shoot(user, "variables", language)
    user.click(say("a missing value"), say("New analysis"))
    shoot(user, "questions", language)
    user.click(say("Find risk factors"))
    user.choose(say("Outcome"), words["complication"])
    user.tick(say("Predictors"), *(words[name] for name in ENGLISH if name != "complication"))
    user.click(say("Show the result"))
    shoot(user, "result", language)
    assert user.download(lambda: user.click(say("Export the study"), "Word")).suffix == ".docx"


def main() -> None:
    with tempfile.TemporaryDirectory() as home, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        server = Server(home)
        try:
            for language, locale in LOCALES.items():
                with karar.language(language):
                    take_steps(User(browser, server, locale), language)
        finally:
            server.stop()


if __name__ == "__main__":
    main()
