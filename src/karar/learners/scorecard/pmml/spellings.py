"""The forms of a text field under which its levels' other spellings are found."""

import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from xml.etree.ElementTree import Element

from karar.columns.labels import INVISIBLE, label_text
from karar.columns.matching import Matcher, number_in
from karar.encoding.columns import Category
from karar.export.spellings import ignores_case, trained_spellings
from karar.learners.scorecard.pmml.elements import Test, apply, element, field
from karar.messages import Note

# PyPMML takes an empty text for a missing one, and drops what comes before a sign that XML escapes.
_SPACES = "\t-\r\x1c- \x85\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000"
_TIDYING = [
    (f"[{INVISIBLE}]()", r"\1"),
    (f"[{_SPACES}]+", " "),
    ("^ ?(.*?) ?$", r"\1"),
    (r" ?([!-/:-@\[-^`{-~]) ?", r"\1"),
]
_BLANK = f"^[{_SPACES}{INVISIBLE}]*$"
_ANY_I = "I\u0307|[Iİı]"


class Spellings:
    def __init__(self, name: str, free: Callable[[str], str]) -> None:
        self.name, self.tidy, self.key = name, free(f"{name}_tidy"), free(f"{name}_key")

    def derived_fields(self) -> Iterator[Element]:
        """The cell without stray spaces, which is missing if blank, and that in small letters."""
        tidy = field(self.name)
        for pattern, new in _TIDYING:
            tidy = apply("replace", tidy, _as_pcre(pattern), new.replace("\\", "$"))
        is_filled = apply("not", apply("matches", field(self.name), _as_pcre(_BLANK)))
        # Under a Turkish locale, lowercase takes the dot off I.
        key = apply("lowercase", apply("replace", field(self.tidy), _as_pcre(_ANY_I), "i"))
        steps = (self.tidy, self.name, apply("if", is_filled, tidy)), (self.key, self.tidy, key)
        for name, source, value in steps:
            known = apply("if", apply("isNotMissing", field(source)), value)
            yield element("DerivedField", known, name=name, optype="categorical", dataType="string")

    def tick_field(self, name: str, answer: str, mark: str) -> Element:
        """1 where the cell lists the answer, and otherwise 0."""
        letters = "".join(f"\\x{{{ord(letter):X}}}" for letter in _key(answer))
        pattern = f"^(.*[{mark}])?{letters}([{mark}].*)?$"
        is_ticked = apply("if", apply("matches", field(self.key), pattern), 1.0, 0.0)
        value = apply("if", apply("isMissing", field(self.key)), 0.0, is_ticked)
        return element("DerivedField", value, name=name, optype="continuous", dataType="double")

    def tests_by_code(self, category: Category, notes: Sequence[Note]) -> list[list[Test]]:
        """For each level, and then for the missing codes, tests of which any one finds it."""
        trained, matcher = trained_spellings(category, notes), Matcher(category.levels)
        levels = enumerate(category.levels)
        return [
            *(self._tests(level, trained.get(k, []), matcher) for k, level in levels),
            [test for code in category.missing for test in self._tests(code, [], Matcher([code]))],
        ]

    def _tests(self, label: str, trained: list[str], matcher: Matcher) -> list[Test]:
        """The matcher says which other spellings count."""
        form: Callable[[str], str]
        name, form = self.name, str
        if ignores_case(label, matcher):
            name, form = self.key, _key
        elif matcher.position(label + INVISIBLE) == matcher.position(label):
            name, form = self.tidy, _tidy
        others = [unicodedata.normalize("NFD", label), label_text(number_in(label) or label)]
        texts = [
            label,
            *trained,
            *(t for t in others if matcher.position(t) == matcher.position(label)),
        ]
        tests = [Test(self.name, "equal", label), *(Test(name, "equal", form(t)) for t in texts)]
        return [*dict.fromkeys(tests)]


def _as_pcre(pattern: str) -> str:
    return re.sub("[^!-~]", lambda found: f"\\x{{{ord(found[0]):X}}}", pattern)


def _tidy(text: str) -> str:
    for pattern, new in _TIDYING:
        text = re.sub(pattern, new, text)
    return text


def _key(text: str) -> str:
    return re.sub(_ANY_I, "i", _tidy(text)).lower()
