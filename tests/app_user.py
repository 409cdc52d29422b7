"""The real server in a process of its own, and a person who uses it in a browser."""

import json
import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path
from urllib.parse import unquote, urlsplit

import psutil

# The policy forbids the eval that would run a bare expression.
SETTLED = """() => !document.documentElement.matches('.saving, .loading, .typing')
    && !('pending' in document.body.dataset)"""
PATIENCE = 120_000  # milliseconds: kernels may have to be compiled


class Server:
    def __init__(self, home, *arguments):
        self.home, self.shelf = Path(home), Path(home, "studies")
        self.environment = os.environ | {
            "KARAR_STUDIES": str(self.shelf),
            "XDG_STATE_HOME": str(self.home / "state"),
        }
        self.command = [sys.executable, "-m", "karar", "app", "--no-browser"]
        self.start(*map(str, arguments or ("--port", 0)))

    def start(self, *arguments):
        self.process = subprocess.Popen(
            [*self.command, *arguments], env=self.environment, stdout=subprocess.PIPE, text=True
        )
        self.address = re.search(r"http\S+", self.process.stdout.readline())[0]
        self.port, self.token = urlsplit(self.address).port, self.address.partition("token=")[2]

    def workers(self):
        children = psutil.Process(self.process.pid).children(recursive=True)
        return [child for child in children if "spawn_main" in " ".join(child.cmdline())]

    def stop(self):
        self.process.kill()
        self.process.wait()
        self.process.stdout.close()


class User:
    def __init__(self, browser, server, locale="en-US"):
        self.server, self.faults = server, []
        self.context = browser.new_context(
            viewport={"width": 1366, "height": 700},
            locale=locale,
            permissions=["clipboard-read", "clipboard-write"],
        )
        self.open(server.address)

    def open(self, address):
        """In a new tab."""
        self.page = self.context.new_page()
        self.page.set_default_timeout(PATIENCE / 12)
        self.page.on("pageerror", lambda error: self.faults.append(str(error)))
        self.page.on("console", self._hear)
        self.page.goto(address)
        self.wait()

    def _hear(self, message):
        if "Content Security Policy" in message.text or "status of 500" in message.text:
            self.faults.append(message.text)

    def wait(self):
        self.page.wait_for_function(SETTLED, timeout=PATIENCE, polling=5)

    def control(self, name, within="body"):
        words = re.compile(rf"^\W*{re.escape(name)}", re.IGNORECASE)
        found = self.page.locator(within).locator("a, button, summary").filter(has_text=words)
        return found.filter(visible=True).first

    def example(self, title, *then):
        self.click(title, within="[aria-labelledby=examples]")
        self.click(*then)

    def click(self, *names, within="body"):
        for name in names:
            self.control(name, within).click()
            self.wait()

    def field(self, label):
        return self.page.get_by_label(label, exact=True).filter(visible=True).first

    def choose(self, label, option):
        self.field(label).select_option(label=option)
        self.wait()

    def type(self, label, text):
        self.field(label).fill(text)
        self.field(label).blur()
        self.wait()

    def tick(self, group, *values):
        for value in values:
            box = self.page.get_by_role("group", name=group, exact=True)
            box.locator(f"input[value={json.dumps(value, ensure_ascii=False)}]").click()
            self.wait()

    def give(self, file, label="Choose a file"):
        self.page.locator("label", has_text=label).locator("input").first.set_input_files(file)
        self.wait()

    def download(self, act):
        with self.page.expect_download(timeout=PATIENCE) as started:
            act()
        started.value.save_as(path := self.server.home / started.value.suggested_filename)
        self.wait()
        return path

    def text(self, selector="main"):
        return self.page.locator(selector).first.inner_text()

    def line(self, name):
        """The cells of the first line of a result's table that begins so."""
        rows = self.page.locator("[data-result] tbody tr")
        cells = rows.evaluate_all("rows => rows.map(r => [...r.cells].map(c => c.textContent))")
        return next([c.strip() for c in row] for row in cells if row[0].strip().startswith(name))

    @property
    def study_file(self):
        return (
            self.server.shelf / unquote(urlsplit(self.page.url).path.split("/")[2]) / "study.toml"
        )

    @property
    def study(self):
        return tomllib.loads(self.study_file.read_text("utf-8"))
