"""Whether a cell of any type is a level, as `columns.matching` decides it."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

from sqlglot import exp

from karar.columns.labels import INVISIBLE, fold_case, label_text
from karar.columns.matching import Matcher, number_in
from karar.encoding.columns import Category
from karar.export.spellings import ignores_case, trained_spellings
from karar.export.sql.arithmetic import Sql, among, call, either, equal, is_null, joined
from karar.export.sql.dialects import SqlDialect
from karar.export.sql.plan import Plan, Stage
from karar.messages import Note

# Each is a nested call or two, and SQLite's parser has a short stack.
MAX_REPLACED_LETTERS, MAX_SIGNS = 12, 4
_SIGN = re.compile(r" ?([^\w\s]) ?")
_MARK = "\u200b"
_TIDYING = [
    *((character, "") for character in INVISIBLE),
    *((space, " ") for space in "\u00a0\u202f\t\r\n"),
    # Each space gets a mark, and one that follows a mark goes, so a run of any length leaves one.
    *[(" ", f" {_MARK}"), (f"{_MARK} ", ""), (_MARK, "")],
]

Replacements = Sequence[tuple[str, str]]


class Levels:
    """A level is met by the cell's text, by its key, or by the number that it spells."""

    def __init__(
        self, dialect: SqlDialect, plan: Plan, category: Category, notes: Sequence[Note]
    ) -> None:
        self.dialect, self.plan, self.category = dialect, plan, category
        levels = category.levels
        self.tidies = len(set(map(_tidy, levels))) == len(levels)
        self.matcher, self.trained = Matcher(levels), trained_spellings(category, notes)
        letters = "".join(fold_case(_tidy(level)) for level in [*levels, *category.missing])
        self.capitals = _capitals(letters)
        signs = Counter(filter(str.isprintable, _SIGN.findall(letters))).most_common(MAX_SIGNS)
        self.squeezes = [(spaced, s) for s, _ in signs for spaced in (f" {s}", f"{s} ")]

    def is_level(self, position: int) -> Sql:
        level, trained = self.category.levels[position], self.trained.get(position, [])
        return self._matches(level, trained, self.matcher)

    def is_missing(self) -> Sql:
        dialect, text, levels = self.dialect, self.text(), self.category.levels
        blank = equal(
            text if self.tidies else dialect.idiom(dialect.trim, text), dialect.string("")
        )
        conditions = [is_null(text), blank]
        if None not in map(number_in, levels):
            conditions.append(among(text, [dialect.string("NaN"), dialect.string("nan")]))
        conditions += (self._matches(c, [], Matcher([c])) for c in self.category.missing)
        return either(conditions)

    def lists(self, position: int, mark: str) -> Sql:
        """Whether the cell lists a level, which must have the mark at both its ends."""
        string, level = self.dialect.string, self.category.levels[position]
        key = _replaced_text(fold_case(_tidy(level)), self.squeezes)
        cell = joined(string(mark), self._key(), string(mark))
        return exp.NEQ(this=call("REPLACE", cell, string(key), string("x")), expression=cell)

    def _matches(self, label: str, trained: list[str], matcher: Matcher) -> Sql:
        """The matcher says which other spellings count."""
        dialect, tidy = self.dialect, _tidy if self.tidies else str

        def accepts(text: str) -> bool:
            return matcher.position(text) == matcher.position(label)

        def written(texts: Iterable[str]) -> list[Sql]:
            distinct = dict.fromkeys(texts)
            return [dialect.label(t) if t == tidy(label) else dialect.string(t) for t in distinct]

        texts, keys, number = [label], [], number_in(label)
        if not ignores_case(label, matcher):
            texts += filter(accepts, _respelled(label))
        elif number is None or label.isalpha():
            key = _replaced_text(fold_case(_tidy(label)), self.squeezes)
            keys += [key, unicodedata.normalize("NFD", key)]
        if number is not None and not accepts(f"{number:.17e}"):
            number = None
        if number in (0, 1):
            keys.append(label_text(bool(number)))
        texts += (cell for cell in trained if self._plainest_key(tidy(cell)) not in keys)
        texts = [text for text in map(tidy, texts) if text not in keys]

        conditions = [among(self.text(), written(texts))] if texts else []
        conditions += [among(self._key(), written(keys))] if keys else []
        conditions += [] if number is None else [equal(self._number(), dialect.exact(number))]
        return either(conditions)

    def text(self) -> Sql:
        def value() -> Sql:
            dialect = self.dialect
            text = dialect.idiom(dialect.text, dialect.column(self.category.name))
            return (
                dialect.idiom(dialect.trim, self._replaced(text, _TIDYING)) if self.tidies else text
            )

        return self.plan.helper(Stage.CELLS, self.category.name, "", value)

    def _key(self) -> Sql:
        """LOWER may know only ASCII, and under a Turkish locale it takes the dot off I."""

        def value() -> Sql:
            lowered = call("LOWER", self._replaced(self.text(), self.capitals))
            return self._replaced(lowered, [("ı", "i"), *self.squeezes])

        return self.plan.helper(Stage.FORMS, self.category.name, "key", value)

    def _plainest_key(self, text: str) -> str:
        """`_key` in an engine whose LOWER knows only ASCII."""
        lowered = _replaced_text(text, self.capitals).encode().lower().decode()
        return _replaced_text(lowered, [("ı", "i"), *self.squeezes])

    def _number(self) -> Sql:
        def value() -> Sql:
            return self.dialect.idiom(self.dialect.spelled_number, self.text())

        return self.plan.helper(Stage.FORMS, self.category.name, "number", value)

    def _replaced(self, text: Sql, replacements: Replacements) -> Sql:
        for old, new in replacements:
            text = call("REPLACE", text, self.dialect.string(old), self.dialect.string(new))
        return text


def _capitals(letters: str) -> Replacements:
    counts = Counter(c for c in letters if not c.isascii() and len(c.upper()) == 1)
    capitals = [(c.upper(), c) for c, _ in counts.most_common() if c.upper() != c]
    return [("İ", "i"), *capitals[:MAX_REPLACED_LETTERS]]


def _respelled(label: str) -> list[str]:
    """With spaces beside signs or without, and with letters composed or not."""
    spaced = [_SIGN.sub(form, label) for form in (r"\1", r" \1 ", r"\1 ", r" \1")]
    return [*spaced, unicodedata.normalize("NFC", label), unicodedata.normalize("NFD", label)]


def _replaced_text(text: str, replacements: Replacements) -> str:
    for old, new in replacements:
        text = text.replace(old, new)
    return text


def _tidy(text: str) -> str:
    return _replaced_text(text, _TIDYING).strip(" ")
