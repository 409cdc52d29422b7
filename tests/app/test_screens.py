"""Every screen, in both languages: no fault in axe, nothing too wide, and no option's name."""

import re

import pytest
from axe_playwright_python.sync_playwright import Axe

from karar.analyses.catalogue import ANALYSES

OPTIONS = {name for kind in ANALYSES.values() for name in kind.parameters() if "_" in name}


def check(user):
    user.wait()
    user.page.wait_for_function("() => !document.querySelector('.stale')")
    found = Axe().run(user.page).response["violations"]
    assert [(one["id"], one["nodes"][0]["html"]) for one in found] == [], user.page.url
    too_wide = "all => all.filter(e => e.scrollWidth > e.clientWidth + 1).map(e => e.className)"
    assert user.page.locator("html, .top, .pane, .form, .side").evaluate_all(too_wide) == []
    assert not OPTIONS & {*re.findall(r"\w+", user.text("body"))}


def follow(user, selector):
    user.page.locator(selector).first.click()
    check(user)


@pytest.mark.parametrize("locale", ["en-US", "tr-TR"])
def test_the_screens_of_data(visitor, examples, locale):
    check(user := visitor(locale))
    user.page.locator("[type=file]").set_input_files(examples / "simulated_cohort.xlsx")
    check(user)
    follow(user, "#reading > summary")
    follow(user, "a[href$='column=Course']")
    for way in ("formula", "bands", "recode", "filter"):
        follow(user, f"a[href*='way={way}']")
        user.page.go_back()
    for link in ("rows", "new", "purpose=risk"):
        follow(user, f"a[href$='{link}']")


@pytest.mark.parametrize("locale", ["en-US", "tr-TR"])
@pytest.mark.parametrize("example", ["clinical", "credit", "groups"])
def test_the_screens_of_analyses(visitor, example, locale):
    user = visitor(locale)
    follow(user, f"[value={example}]")
    for number in range(2, len(user.study["analysis"]) + 1):
        follow(user, f":nth-match(nav a[href*='analysis?'], {number})")
    if example == "credit":
        follow(user, "nav a[href*='analysis?']")
        for link in ("view=bins", "column=age", "view=cut-off", "view=use"):
            follow(user, f"a[href$='{link}']")
    user.page.locator(".form details").evaluate_all("all => all.forEach(e => e.open = true)")
    check(user)
