"""Install the built file into a fresh Wine, use it as a person would, and uninstall it."""

import shutil
import sys
import tempfile
import time
import zipfile
from pathlib import Path
from types import SimpleNamespace

import docx
import psutil
from build import DIST, INSTALLER
from playwright.sync_api import sync_playwright
from wine import ROOT, Wine, windows_path

from karar.version import __version__

sys.path.append(str(ROOT / "tests"))
from app_user import User

# What another Python on the machine may have set.
FOREIGN = dict.fromkeys(
    ["PYTHONHOME", "PYTHONPATH", "NUMBA_CACHE_DIR", "MPLCONFIGDIR"], "C:\\another"
) | {"NUMBA_DISABLE_JIT": "1", "MPLBACKEND": "nonsense"}


def until(what, found, seconds=120):
    deadline = time.monotonic() + seconds
    while not (value := found()):
        assert time.monotonic() < deadline, f"Waited in vain for {what}."
        time.sleep(0.1)
    return value


def passed(text, began=None):
    print(f"ok: {text}" + (f" ({time.monotonic() - began:.1f} s)" if began else ""), flush=True)


class Computer:
    def __init__(self):
        self.wine = wine = Wine("wine-check")
        self.local = wine.home / "AppData" / "Local"
        self.program, self.log = (
            self.local / "Programs" / "karar",
            self.local / "karar" / "karar.log",
        )
        # Wine hands a page to the desktop's browser, which here only notes it down.
        wine.run("reg", "add", "HKCR\\.html", "/ve", "/d", "htmlfile")
        self.opened, opener = wine.prefix / "opened", wine.prefix / "bin" / "xdg-open"
        opener.parent.mkdir()
        opener.write_text(f'#!/bin/sh\necho "$1" >"{self.opened}"\n')
        opener.chmod(0o755)
        wine.environment |= FOREIGN | {"PATH": f"{opener.parent}:{wine.environment['PATH']}"}
        for folder in (
            "drive_c/another",
            f"{wine.home}/AppData/Roaming/Python/Python312/site-packages",
        ):
            (wine.prefix / folder).mkdir(parents=True)
            (wine.prefix / folder / "numpy.py").write_text("raise SystemExit('another numpy')")

    def shortcuts(self):
        return list(self.wine.home.rglob("karar.lnk"))

    def files(self):
        found = (file for file in self.program.rglob("*") if file.is_file())
        return {file: file.stat().st_mtime_ns for file in found}

    def processes(self):
        def is_ours(process):
            is_here = (process.info["environ"] or {}).get("WINEPREFIX") == str(self.wine.prefix)
            return is_here and process.info["name"].startswith(("python", "karar"))

        return [*filter(is_ours, psutil.process_iter(["name", "environ"]))]

    def launch(self):
        """From the Start menu. It gives the page that Windows was asked to open."""
        self.opened.unlink(missing_ok=True)
        self.wine.start("start", "/unix", *self.shortcuts())
        return until(
            "the browser", lambda: self.opened.exists() and self.opened.read_text().strip()
        )

    def user_path(self):
        return self.wine.start("reg", "query", "HKCU\\Environment").communicate()[0]


def write_a_table(user):
    user.give(ROOT / "examples" / "simulated_cohort.sav", "Dosya seç")
    user.click("Analiz et", "Risk faktörlerini bul")
    user.page.select_option("#field-target", "complication")
    user.wait()
    user.tick("Bağımsız değişkenler", "age", "smoking")
    user.click("Sonucu göster")
    shown = user.line("Age")[4]
    word = docx.Document(user.download(lambda: user.click("Dışa aktar", "Word")))
    assert shown in [cell.text for table in word.tables for row in table.rows for cell in row.cells]
    assert word.inline_shapes and user.faults == []


def check(computer, browser, downloads):
    wine, began = computer.wine, time.monotonic()
    wine.run(INSTALLER, "/S")
    installed = computer.files()
    assert any(computer.program.glob("licences/numpy-*/*")) and "karar\\bin" in computer.user_path()
    passed("installed, with licences, a shortcut and a command", began)

    began = time.monotonic()
    page = computer.launch()
    user = User(browser, SimpleNamespace(address=page, home=downloads), "tr-TR")
    user.page.wait_for_url("http://127.0.0.1:*/")
    passed("the shortcut opens the app", began)
    began = time.monotonic()
    write_a_table(user)
    passed("from an SPSS file to a Word table, in Turkish", began)
    running = len(computer.processes())
    computer.launch()
    until("the second launch to end", lambda: len(computer.processes()) == running)
    assert len({*computer.log.read_text("utf-8").splitlines()}) == 1
    passed("a second launch opens the running app")
    user.click("Çık")
    until("every process to end", lambda: not computer.processes(), 30)
    passed("quitting leaves no process")

    examples = shutil.copytree(ROOT / "examples", wine.home / "Örnekler")
    for study in ("clinical", "credit"):
        command = (computer.program / "bin" / "karar.exe", "run", f"{study}.toml", "--lang", "tr")
        wine.run(*command, "--report", f"{study}.docx", cwd=examples)
    wine.run(*command[:1], "compare", "penguins.csv", "--target", "sex", cwd=examples)
    assert computer.files() == installed and len([*wine.prefix.glob("drive_c/another/*")]) == 1
    assert not any(wine.home.glob("AppData/Local/numba*"))
    passed("the command works; no kernel, bytecode or list of fonts was made")

    [study] = wine.home.glob("Documents/karar/*/study.toml")
    saved = study.read_bytes()
    computer.launch()
    wine.run(INSTALLER, "/S")
    assert not computer.processes() and computer.files().keys() == installed.keys()
    passed("an upgrade closes the running app")

    shutil.rmtree(computer.program / "python" / "packages" / "starlette")
    failing = wine.start(computer.program / "karar-app.exe")
    until("the log", lambda: "başlayamadı" in computer.log.read_text("utf-8"))
    assert "starlette" in computer.log.read_text("utf-8") and failing.poll() != 0
    passed("a failure to start leaves a log, with the text of its message")

    wine.run(computer.program / "uninstall.exe", "/S")
    until("the program to go", lambda: not computer.program.exists())
    assert study.read_bytes() == saved
    assert not computer.shortcuts() and "karar" not in computer.user_path()
    passed("uninstalled, and the study is as it was")

    with zipfile.ZipFile(DIST / f"karar-{__version__}-windows.zip") as archive:
        archive.extractall(wine.home / "Taşınabilir")
    portable = wine.home / "Taşınabilir" / "karar" / "bin" / "karar.exe"
    output = wine.run(portable, "fit", windows_path(examples / "penguins.csv"), "--target", "sex")
    assert "Odds ratio" in output and "compiling" not in output
    passed("the zip works where it is unpacked")


if __name__ == "__main__":
    computer = Computer()
    try:
        with sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder:
            chromium = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            check(computer, chromium, Path(folder))
    finally:
        computer.wine.stop()
