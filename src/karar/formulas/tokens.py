"""A formula cut into words. Names and values may hold spaces and signs, so the columns help."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from karar.columns.labels import fold_case, match_column, unaccented_key
from karar.limits import MAX_FORMULA_CHARACTERS, MAX_FORMULA_DEPTH, MAX_FORMULA_WORDS
from karar.messages import KararError
from karar.messages.formulas import Misplaced

_QUOTED = r"""(?:"[^"]*"|'[^']*'|`[^`]*`|“[^”]*”|‘[^’]*’)"""
_NOT = "de[gğ][iıİ]l"
_SIGN = "[=!<>~]=|<>|[=<>≤≥≠]"
_JOINTS = r"(?:and|or|ve|veya)\b"
_TESTS = rf"(?:not\s+)?in\s*[(\[]|is\s+(?:not\s+)?missing\b|eks[iıİ]k\b|{_NOT}\b"
_FLAGS = re.IGNORECASE | re.DOTALL

_OPERATOR = re.compile(
    rf"""(?P<SIGN>{_SIGN}) | (?P<POWER>\^|\*\*) | (?P<TIMES>[*/×÷]) | (?P<PLUS>[-+−])
    | (?P<_AND>&&?|(?:and|ve)\b) | (?P<_OR>\|\|?|(?:or|veya)\b) | (?P<IN>(?:not\s+)?in(?=\s*[(\[]))
    | (?P<MISSING>(?:is\s+(?:not\s+)?missing|eks[iıİ]k)\b) | (?P<DENIAL>{_NOT}\b)
    | (?P<_CLOSE>\)) | (?P<_COMMA>[,;])""",
    _FLAGS | re.VERBOSE,
)
_PREFIX = re.compile(rf"(?P<_OPEN>\()|(?P<PLUS>[-+−])|(?P<NOT>(?:not|{_NOT})\b|[!~])", _FLAGS)
_CALL = re.compile(r"([^\W\d]\w*)\s*(?=\()")
_DATE = re.compile(r"\d{4}-\d\d-\d\d\b|\d\d?([./])\d\d?\1\d{4}\b")
_WORDS = re.compile(rf"[\w.]+(?:\s+(?!{_JOINTS}|{_TESTS})[\w.]+)*(?:\s+\([^()]*\))?", _FLAGS)
_LIST = re.compile(rf"[(\[]((?:{_QUOTED}|\([^()]*\)|[^)\]])++)[)\]]")
_NAME_END = re.compile(r"\w+|\S")
_VALUE_END = re.compile(r"[(),;]|\s+(?P<joint>(?:and|or|ve|veya|&&?|\|\|?))\s+(?=\S)", _FLAGS)
_CONDITION_SIGN = re.compile(rf"{_SIGN}|\s(?:{_TESTS})", _FLAGS)
_SPACE = re.compile(r"\s*")


@dataclass(frozen=True)
class Atom:
    """A number, a name or a value. Which of the last two depends on where it stands."""

    text: str
    form: Literal["number", "bare", "quoted", "backticked"]
    start: int

    @classmethod
    def of(cls, text: str, start: int) -> "Atom":
        start, text = start + len(text) - len(text.lstrip()), text.strip()
        if not re.fullmatch(_QUOTED, text):
            return cls(text, "bare", start)
        return cls(text[1:-1], "backticked" if text[0] == "`" else "quoted", start)


@dataclass(frozen=True)
class Word:
    type: str  # a terminal of the grammar
    text: str
    start: int
    end: int
    atoms: Sequence[Atom] = ()


class ColumnFinder:
    def __init__(self, names: Sequence[str]) -> None:
        self.names, self._keys = names, {*map(unaccented_key, names)}
        self.longest = max(map(len, names), default=0)

    def __call__(self, text: str) -> str | None:
        return match_column(text, self.names) if unaccented_key(text) in self._keys else None


class Lexer:
    """`kind_of` says whether an atom names text, dates or neither: a value beside the first two is
    taken as it is typed."""

    def __init__(
        self,
        text: str,
        column: ColumnFinder,
        kind_of: Callable[[Atom], str | None],
        is_function: Callable[[str], bool],
    ) -> None:
        if len(text) > MAX_FORMULA_CHARACTERS:
            raise _too_long()
        self.text, self.column, self.kind_of, self.is_function = text, column, kind_of, is_function
        self.has_semicolons = ";" in re.sub(rf"{_QUOTED}|\bin\s*{_LIST.pattern}", "", text)
        self.words: list[Word] = []
        self.calls: list[bool] = []  # for each open parenthesis, whether it is a function's

    def __iter__(self) -> Iterator[Word]:
        while (at := self._skipped(self.words[-1].end if self.words else 0)) < len(self.text):
            last = self.words[-1].type if self.words else ""
            if last == "IN":
                word = self._list(at)
            elif last in ("ATOM", "_CLOSE", "LIST", "MISSING", "DENIAL"):
                word = self._matched(_OPERATOR, at)
            else:
                word = self._matched(_PREFIX, at) if last == "FUNCTION" else self._operand(at)
            if word is None:
                raise Misplaced.unreadable(self.text, at)
            if word.type == "_OPEN":
                self.calls.append(last == "FUNCTION")
            elif word.type == "_CLOSE":
                del self.calls[-1:]
            self.words.append(word)
            if len(self.calls) > MAX_FORMULA_DEPTH or len(self.words) > MAX_FORMULA_WORDS:
                raise _too_long()
            yield word

    @property
    def _separator(self) -> str:
        """Where commas part no arguments, they are decimal marks."""
        return "" if not any(self.calls) else ";" if self.has_semicolons else ","

    def _skipped(self, at: int) -> int:
        return _SPACE.match(self.text, at).end()  # type: ignore[union-attr]

    def _matched(self, pattern: re.Pattern[str], at: int) -> Word | None:
        found = pattern.match(self.text, at)
        return found and Word(str(found.lastgroup), fold_case(found[0]), at, found.end())

    def _atom(self, start: int, end: int) -> Word:
        text = self.text[start:end]
        return Word("ATOM", text, start, end, [Atom.of(text, start)])

    def _operand(self, at: int) -> Word | None:
        text, call = self.text, _CALL.match(self.text, at)
        if quoted := re.compile(_QUOTED).match(text, at):
            return self._atom(at, quoted.end())
        is_call = call is not None and self.is_function(call[1])
        if not is_call and (end := self._value_end(at)):
            return self._atom(at, end)
        number = self._number(at)
        end = self._name_end(at)
        # A column may be called 2024, but only a comparison that it begins can mean it.
        if end and not (number and end <= number.end and not self._begins_comparison(end)):
            return self._atom(at, end)
        if prefix := self._matched(_PREFIX, at):
            return prefix
        if call and (is_call or call.end() == call.end(1)):
            return Word("FUNCTION", call[1], at, call.end(1))
        date, words = _DATE.match(text, at), _WORDS.match(text, at)
        if date:
            return self._atom(at, date.end())
        if number and not (words and words.end() > number.end):
            return number
        return words and self._atom(at, words.end())

    def _number(self, at: int) -> Word | None:
        mark = r"\." if self._separator == "," else "[.,]"
        digits = rf"(?:[0-9]+(?:{mark}[0-9]+|\.)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
        found = re.compile(digits).match(self.text, at)
        return found and Word("ATOM", found[0], at, found.end(), [Atom(found[0], "number", at)])

    def _begins_comparison(self, end: int) -> bool:
        is_first = not self.words or self.words[-1].type in ("_AND", "_OR")
        return is_first and re.compile(_SIGN).match(self.text, self._skipped(end)) is not None

    def _name_end(self, at: int) -> int | None:
        """Of the longest column's name that an operator follows."""
        reach = self.text[at : at + self.column.longest + 20]
        for end in reversed([at + found.end() for found in _NAME_END.finditer(reach)]):
            after = self._skipped(end)
            is_whole = after == len(self.text) or _OPERATOR.match(self.text, after)
            if is_whole and self.column(self.text[at:end]):
                return end
        return None

    def _value_end(self, at: int) -> int | None:
        """Of a value that text or dates are compared with."""
        before = ["", *(word.type for word in self.words[-3:])][-3:]
        if before[1:] != ["ATOM", "SIGN"] or before[0] in ("PLUS", "TIMES", "POWER"):
            return None
        kind, depth = self.kind_of(self.words[-2].atoms[0]), 0
        if kind not in ("text", "truth") and not (kind == "date" and self.text[at].isdigit()):
            return None
        for found in _VALUE_END.finditer(self.text, at):
            depth += {"(": 1, ")": -1}.get(found[0], 0)
            is_joint = found["joint"] and self._joins_conditions(found)
            if depth < 0 or (not depth and (is_joint or found[0] == self._separator)):
                return found.start() if found.start() > at else None
        return len(self.text)

    def _joins_conditions(self, joint: re.Match[str]) -> bool:
        """`7 yıl ve üstü` is one value."""
        if joint["joint"].lower() in ("and", "or"):
            return True
        later = (m for m in _VALUE_END.finditer(self.text, joint.end()) if m[0] not in "()")
        ending = next(later, None)
        rest = self.text[joint.end() : ending.start() if ending else None]
        is_condition = _CONDITION_SIGN.search(rest) or _PREFIX.match(rest) or _CALL.match(rest)
        return bool(is_condition or self._name_end(joint.end()))

    def _list(self, at: int) -> Word | None:
        if (found := _LIST.match(self.text, at)) is None:
            return None
        mark = ";" if ";" in re.sub(_QUOTED, "", found[1]) else ","  # 1,5; 2,5 has decimal commas
        item = rf"\s*(?:{_QUOTED}(?=\s*(?:{mark}|$))|(?:\([^()]*\)|[^{mark}])+)"
        items = (m for m in re.finditer(item, found[1]) if m[0].strip())
        atoms = [Atom.of(m[0], found.start(1) + m.start()) for m in items]
        return Word("LIST", found[0], at, found.end(), atoms) if atoms else None


def _too_long() -> KararError:
    return KararError(
        "A formula or condition may have {characters} characters, {words} words and signs, and "
        "{depth} parentheses within each other. Compute a part of it as a variable of its own.",
        characters=MAX_FORMULA_CHARACTERS,
        words=MAX_FORMULA_WORDS,
        depth=MAX_FORMULA_DEPTH,
    )
