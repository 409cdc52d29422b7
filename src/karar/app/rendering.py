"""Pages from their templates, in the reader's language. Whatever is filled in is escaped."""

import re
from functools import cache
from typing import Any

import jinja2
from starlette.requests import Request
from starlette.responses import HTMLResponse

from karar.app.words import choice_word
from karar.messages import say, say_count
from karar.messages.wording import LANGUAGES, current_language, number
from karar.version import __version__

LANGUAGE_COOKIE = "karar-language"


def language_of(request: Request) -> str:
    """The one that was chosen on the page, or else the browser's first that karar speaks."""
    asked = re.findall(r"(?:^|,)\s*([a-z]+)", request.headers.get("accept-language", "").lower())
    return next((c for c in (request.cookies.get(LANGUAGE_COOKIE), *asked) if c in LANGUAGES), "en")


@cache
def environment() -> jinja2.Environment:
    made = jinja2.Environment(
        loader=jinja2.PackageLoader("karar.app", "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    made.globals.update(choice_word=choice_word)
    made.globals.update(say=say, say_count=say_count, number=number, version=__version__)
    return made


def rendered(template: str, status: int = 200, **values: Any) -> HTMLResponse:
    page = environment().get_template(template).render(lang=current_language(), **values)
    return HTMLResponse(page.encode(errors="backslashreplace"), status)
