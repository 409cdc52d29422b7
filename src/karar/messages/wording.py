"""Sentences and numbers in the reader's language.

Templates use `str.format` fields. `{column!r}` quotes a user's text, or each item of a list;
lists are joined with "and"; numbers take the language's decimal and thousands marks.

An option is named once, as `max_bins=4`, and the caller's `Naming` spells it. Where Python has
another way altogether, a template gives that too, as `exclude=|DataFrame.drop`.
"""

import gettext
import io
import re
import string
from collections.abc import Callable, Mapping, Sequence, Sized
from contextlib import AbstractContextManager
from contextvars import ContextVar, Token
from dataclasses import dataclass
from functools import cache
from importlib import resources
from numbers import Integral, Real
from typing import Any, NamedTuple, TypeVar

from karar.messages.signs import FOOTNOTE_MARKS

T = TypeVar("T")
U = TypeVar("U")

LANGUAGES = ("en", "tr")
MAX_LISTED = 8

_language = ContextVar("language", default="en")
_OPTION = re.compile(r"`(\w+)=([^`|]*)(?:\|([^`]+))?`")
_COMMAND = re.compile(r"`karar (\w+)`")
_ZERO = re.compile(r"-[0.]+%?")  # a small negative number, rounded
# C0 and C1 controls drive terminals; the bidirectional overrides reorder what a reader sees.
# XML, which Word and Excel files are made of, also forbids surrogates, U+FFFE and U+FFFF.
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_ENDS_IN_DECIMAL_COMMA = re.compile(r",\d+$")


class Naming:
    """How the reader would type an option. This is Python's way."""

    knows_python = True
    lists_choices = True  # of a question, in its text

    def option(self, name: str, value: str = "") -> str:
        """Its name alone, or with a value that is given as text."""
        return f"{name}={value!r}" if value else name

    def keyword(self, name: str, value: str) -> str:
        """From a template, whose value is written as in Python."""
        return f"{name}={value}"

    def argument(self, name: str) -> str:
        """Of a library function, which an option may or may not stand for."""
        return name

    def command(self, name: str) -> str:
        return f"'karar {name}'"

    def choice(self, options: Mapping[str, Any], codebook: Mapping[str, Mapping[str, Any]]) -> str:
        keywords = {**options, **({"codebook": codebook} if codebook else {})}
        return ", ".join(f"{name}={value!r}" for name, value in keywords.items())


naming = ContextVar("naming", default=Naming())  # noqa: B039
# What a pool's threads take over from their caller.
CALLERS_CONTEXT: list[ContextVar[Any]] = [_language, naming]


class KeepsLanguage(Exception):
    """An error that stays in the language of the block it escaped from, wherever it is printed."""

    raised_in: str | None = None


def language(code: str) -> AbstractContextManager[None]:
    """Word summaries, reasons, notes and errors in English ("en") or Turkish ("tr").

    It holds from now on, or in a `with` statement until the block ends.
    """
    if code not in LANGUAGES:
        raise ValueError(f"The language must be one of {LANGUAGES}, not {code!r}.")
    return _Speaking(code, _language.set(code))


@dataclass(frozen=True)
class _Speaking:
    code: str
    token: Token[str]

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if isinstance(error, KeepsLanguage):
            error.raised_in = error.raised_in or self.code
        _language.reset(self.token)

    def __repr__(self) -> str:
        return f"language({self.code!r})"


def current_language() -> str:
    return _language.get()


def for_this_caller(work: Callable[[T], U]) -> Callable[[T], U]:
    """`work` for a pool's threads, which inherit nothing of their caller's context."""
    values = {variable: variable.get() for variable in CALLERS_CONTEXT}

    def run(item: T) -> U:
        for variable, value in values.items():
            variable.set(value)
        return work(item)

    return run


def say(template: str, /, **fields: object) -> str:
    """Translate a template and fill in its fields."""
    return _WORDING.format(translated(template), **fields)


def translated(text: str) -> str:
    return _catalogue(_language.get()).gettext(text)


def say_count(one: str, many: str, count: float, /, **fields: object) -> str:
    """Like `say`, in the singular or the plural; the count is the field `{count}`."""
    template = _catalogue(_language.get()).ngettext(one, many, 1 if count == 1 else 2)
    return _WORDING.format(template, **{"count": count, **fields})


class Phrase(NamedTuple):
    """A template that is translated when it is shown, not when it is defined."""

    one: str
    many: str = ""
    count_field: str = ""

    def filled(self, fields: Mapping[str, Any]) -> str:
        if not self.count_field:
            return say(self.one, **fields)
        count = fields[self.count_field]
        count = len(count) if isinstance(count, Sized) else count
        return say_count(self.one, self.many, count, **fields)


def phrase(template: str) -> Phrase:
    return Phrase(template)


def counted(one: str, many: str, field: str) -> Phrase:
    """A phrase whose number follows `field`, which is a count or a list."""
    return Phrase(one, many, field)


def plain(text: object) -> str:
    """A user's text with its control characters spelled out, so that it cannot drive a terminal."""
    return _CONTROLS.sub(lambda match: match[0].encode("unicode_escape").decode(), str(text))


class Numeral(str):
    """A formatted number that remembers its value, so that a spreadsheet can hold the number."""

    value: float
    spec: str

    @classmethod
    def of(cls, text: str, value: float, spec: str) -> "Numeral":
        numeral = cls(text)
        numeral.value, numeral.spec = value, spec
        return numeral

    def __add__(self, other: str) -> str:
        """With a footnote's mark, it is still the number."""
        text = super().__add__(other)
        return self.of(text, self.value, self.spec) if other in ("", *FOOTNOTE_MARKS) else text


def number(value: float, spec: str = "") -> str:
    """Format a number by a Python format `spec`, then give it the language's marks."""
    if not spec:
        whole = float(value).is_integer() and abs(value) < 1e15
        spec = ",.0f" if whole else ",.1f" if 1e3 <= abs(value) < 1e15 else ".4g"
    return Numeral.of(_digits(value, spec), value, spec)


def _digits(value: float, spec: str) -> str:
    text = format(value, spec)
    text = text.removeprefix("-") if _ZERO.fullmatch(text) else text
    if _language.get() == "en":
        return text
    marks, percent = _number_forms(_language.get())
    text = text.translate(marks)
    if not spec.endswith("%"):
        return text
    sign = text[0] if text[0] in "+-" else ""
    return sign + percent.format(text.removeprefix(sign).removesuffix("%"))


def typed_number(text: str) -> float:
    """As a reader types it, with either decimal mark. Only the language's own groups thousands."""
    text, group = text.replace("−", "-").replace(" ", ""), number(1000)[1]
    if re.fullmatch(rf"[-+]?[1-9]\d{{0,2}}(?:[{group}]\d{{3}})+(?:[^\d{group}]\d+)?", text):
        text = text.replace(group, "")
    if not re.fullmatch(r"[-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][-+]?\d{1,2})?", text):
        raise ValueError(text)
    return float(text.replace(",", "."))


def with_decimal_mark(digits: str) -> str:
    """A number that is already written out with a point, in the language's mark and unrounded."""
    return digits.replace(".", number(0.5)[1])


def separator(items: Sequence[str]) -> str:
    """A comma, or a semicolon where "0,5, 1,5" could be read as four numbers."""
    ambiguous = number(0.5) == "0,5" and any(map(_ENDS_IN_DECIMAL_COMMA.search, items))
    return "; " if ambiguous else ", "


def option(name: str, value: str = "") -> str:
    """A parameter, as the reader would type it."""
    return naming.get().option(name, value)


def argument(name: str) -> str:
    return naming.get().argument(name)


def _spelled(found: re.Match[str]) -> str:
    name, value, in_python = found.groups()
    reader = naming.get()
    return in_python if in_python and reader.knows_python else reader.keyword(name, value)


class _Wording(string.Formatter):
    def format(self, template: str, /, *_: Any, **fields: Any) -> str:
        if "`" not in template:
            return super().format(template, **fields)
        template = _COMMAND.sub(lambda found: naming.get().command(found[1]), template)
        return super().format(_OPTION.sub(_spelled, template), **fields)

    def convert_field(self, value: Any, conversion: str | None) -> Any:
        if conversion != "r":
            return super().convert_field(value, conversion)
        if isinstance(value, list | tuple):
            return [f"'{item}'" for item in value]
        return f"'{value}'"

    def format_field(self, value: Any, format_spec: str) -> str:
        if isinstance(value, list | tuple):
            return _listed([self.format_field(item, format_spec) for item in value])
        if isinstance(value, Integral | Real) and not isinstance(value, bool):
            return number(value, format_spec)  # type: ignore[arg-type]
        return plain(value)


def _listed(items: list[str]) -> str:
    if len(items) > MAX_LISTED + 1:
        items = [*items[:MAX_LISTED], say("{count} more", count=len(items) - MAX_LISTED)]
    if len(items) < 2:
        return "".join(items)
    first = separator(items).join(items[:-1])
    return say("{first} and {last}", first=first, last=items[-1])


@cache
def _number_forms(code: str) -> tuple[dict[int, str], str]:
    from babel import Locale, numbers

    marks = {ord("."): numbers.get_decimal_symbol(code), ord(","): numbers.get_group_symbol(code)}
    percent = Locale(code).percent_formats[None]
    return marks, f"{percent.prefix[0]}{{}}{percent.suffix[0]}"


@cache
def _catalogue(code: str) -> gettext.NullTranslations:
    """Compiled on first use, so that no binary catalogue can fall behind its source."""
    if code == "en":
        return gettext.NullTranslations()
    from babel.messages import mofile, pofile

    compiled = io.BytesIO()
    with (resources.files("karar.messages") / "locale" / f"{code}.po").open("rb") as source:
        mofile.write_mo(compiled, pofile.read_po(source, locale=code))
    compiled.seek(0)
    return gettext.GNUTranslations(compiled)


_WORDING = _Wording()
