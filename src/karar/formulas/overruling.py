"""Which conditions of a development sample hold for its test sample too."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from karar.columns.labels import label_key, match_column
from karar.formulas.comparisons import SIGNS
from karar.formulas.functions import is_function
from karar.formulas.syntax import Branch, Syntax, parsed
from karar.formulas.tokens import ColumnFinder, Lexer, Word
from karar.messages.formulas import in_formula


class Clause(NamedTuple):
    text: str
    column: str | None  # if it tests one column
    excludes: bool  # by !=, not in, or is not missing
    values: set[Any]  # none for "missing"


def overruled(where: Sequence[str], later: Sequence[str], names: Sequence[str] = ()) -> list[str]:
    """The conditions of a test sample: its own, and those of `where` that do not give way.

    A clause gives way if the later conditions choose by its column. An exclusion (!=, not in, is
    not missing) stays even then, unless they ask for its value or nothing else parts the samples.
    """
    chosen = [clause for text in later for clause in _Condition(text, names).clauses]
    conditions = [_Condition(text, names) for text in where]

    def rivals(clause: Clause) -> list[Clause]:
        own = [clause.column] if clause.column else []
        return [other for other in chosen if other.column and match_column(other.column, own)]

    def is_overruled(clause: Clause) -> bool:
        return any(
            not clause.excludes or (not other.excludes and _share_a_value(other, clause))
            for other in rivals(clause)
        )

    every = [clause for condition in conditions for clause in condition.clauses]
    gives_way = is_overruled if any(map(is_overruled, every)) else rivals
    kept = (one.without([*filter(gives_way, one.clauses)], one.tree) for one in conditions)
    return list(dict.fromkeys([*filter(None, kept), *later]))


def _share_a_value(first: Clause, second: Clause) -> bool:
    return bool(first.values & second.values) or not (first.values or second.values)


class _Condition:
    def __init__(self, text: str, names: Sequence[str]) -> None:
        lexer = Lexer(text, ColumnFinder(names), lambda _: "text", is_function)
        with in_formula(text, None):
            self.text, self.tree, self.words = text, parsed(text, lexer), lexer.words
        self.clauses = [*map(self._clause, self._tests(self.tree))]

    def without(self, dropped: list[Clause], node: Syntax) -> str:
        """Empty if it then holds for every row."""
        if not (isinstance(node, Branch) and node.type in ("any", "all", "group")):
            return "" if (clause := self._clause(node)) in dropped else clause.text
        rest = [self.without(dropped, part) for part in node.parts]
        if node.type == "all":
            return " and ".join(filter(None, rest))
        return (
            "" if not all(rest) else f"({rest[0]})" if node.type == "group" else " or ".join(rest)
        )

    def _tests(self, node: Syntax) -> Iterator[Syntax]:
        if isinstance(node, Branch) and node.type in ("any", "all", "group"):
            yield from (test for part in node.parts for test in self._tests(part))
        else:
            yield node

    def _clause(self, node: Syntax) -> Clause:
        words = self._words(node)
        text = self.text[words[0].start : words[-1].end].strip()
        atoms = [atom for word in words for atom in word.atoms]
        column = next((atom.text for atom in atoms if atom.form != "number"), None)
        denials = sum("not" in w.text for w in words if w.type in ("IN", "MISSING"))
        denials += sum(
            SIGNS.get(w.text, w.text) == "!=" or w.type in ("NOT", "DENIAL") for w in words
        )
        return Clause(text, column, denials % 2 == 1, {label_key(atom.text) for atom in atoms[1:]})

    def _words(self, node: Syntax) -> list[Word]:
        """With the parentheses that the tree leaves out."""
        first = last = node
        while isinstance(first, Branch):
            first = first.parts[0]
        while isinstance(last, Branch):
            last = last.parts[-1]
        start, end = self.words.index(first), self.words.index(last) + 1
        depth = lowest = 0
        for word in self.words[start:end]:
            depth += {"_OPEN": 1, "_CLOSE": -1}.get(word.type, 0)
            lowest = min(lowest, depth)
        return self.words[start + lowest : end + depth - lowest]
