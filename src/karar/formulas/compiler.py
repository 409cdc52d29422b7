"""From a formula's text to its program, and to the meaning of its result."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from karar.formulas import arithmetic, comparisons
from karar.formulas.functions import function_of, is_function
from karar.formulas.program import Program
from karar.formulas.recodes import key_position, recoded
from karar.formulas.syntax import Branch, Syntax, parsed
from karar.formulas.tokens import Atom, Lexer, Word
from karar.formulas.values import Amount, Coding, Value, Values, Verdict
from karar.formulas.variables import TRUTHS, Meaning, Scope
from karar.messages import KararError, Question, note
from karar.messages.formulas import Misplaced, RecodeUnused, in_formula
from karar.messages.tables import UnknownColumn


def compiled_condition(text: str, scope: Scope) -> Program:
    """Its result is 1 where the condition holds."""
    values = Values(scope, None)
    with in_formula(text, None):
        compiler = _Compiler(text, values)
        with compiler.at(0):
            return values.builder.program(values.verdict(compiler.whole()).as_number)


def compiled_variable(
    name: str,
    formula: str | None,
    recode: Mapping[str, str] | None,
    scope: Scope,
    raw: Meaning | None,
) -> tuple[Program, Meaning]:
    """A recode changes the formula's result, or else the cells, whose meaning is `raw`."""
    values = Values(scope, name)
    if formula is None:
        value: Amount | Verdict | Coding = values.variable(name, raw)
    else:
        with in_formula(formula, name):
            compiler = _Compiler(formula.removeprefix("="), values)
            with compiler.at(0):
                value = values.settled(compiler.whole())
    if recode and formula is not None and not isinstance(value, Amount):
        coding = values.coding(value)
        if unused := [old for old in recode if key_position(coding, old) is None]:
            note(RecodeUnused(column=name, values=unused))
    if recode:
        value = recoded(values, value, recode, name)
    program = values.builder.program
    if isinstance(value, Verdict):
        return program(value.as_number), Meaning("truth", TRUTHS)
    if isinstance(value, Coding):
        return program(value.position), Meaning(
            "text", list(value.levels), value.ordered, is_computed=True, codes=dict(value.codes)
        )
    if value.is_date:
        return program(value.x.to("floor")), Meaning("date")
    if formula is None:  # Its codes stay codes.
        return program(value.cell or value.x), Meaning("number", special=list(value.special))
    return program(value.x), Meaning("number", is_computed=value.is_computed)


class _Compiler:
    def __init__(self, text: str, values: Values) -> None:
        self.text, self.values = text, values

    def whole(self) -> Value:
        lexer = Lexer(self.text, self.values.finder, self._kind_of, is_function)
        return self.value(parsed(self.text, lexer))

    def _kind_of(self, atom: Atom) -> str | None:
        with self.at(atom.start):
            name = self.values.column_of(atom)
            return None if name is None else self.values.scope.meaning(name).kind

    @contextmanager
    def at(self, start: int, *parts: Value) -> Iterator[None]:
        """A mistake is placed at the word that it names, or else at the start."""
        try:
            yield
        except KararError as error:
            if isinstance(error, Misplaced | Question):
                raise
            named = error.column if isinstance(error, UnknownColumn) else vars(error).get("value")
            atoms = (p for p in parts if isinstance(p, Atom) and p.text == named)
            start = next((atom.start for atom in atoms), start)
            raise Misplaced(formula=self.text, start=start, cause=error, column=None) from None

    def value(self, node: Syntax) -> Value:
        if isinstance(node, Word):
            return node.atoms[0]
        parts: list[Any] = [
            part if isinstance(part, Word) and part.type != "ATOM" else self.value(part)
            for part in node.parts
        ]
        listed = (atom for part in parts if isinstance(part, Word) for atom in part.atoms)
        with self.at(node.start, *parts, *listed):
            if node.type == "call":
                self._check_commas(node)
            return getattr(self, f"_{node.type}")(*parts)

    def _any(self, *parts: Value) -> Verdict:
        return comparisons.any_of([*map(self.values.verdict, parts)])

    def _all(self, *parts: Value) -> Verdict:
        return comparisons.all_of([*map(self.values.verdict, parts)])

    def _negation(self, *parts: Any) -> Verdict:
        verdict = self.values.verdict(next(p for p in parts if not isinstance(p, Word)))
        return verdict if len(parts) % 2 else ~verdict

    def _comparison(self, left: Value, sign: Word, right: Value) -> Verdict:
        return comparisons.compared(self.values, left, sign.text, right)

    def _membership(self, left: Value, word: Word, items: Word) -> Verdict:
        verdict = comparisons.among(self.values, left, items.atoms)
        return ~verdict if "not" in word.text else verdict

    def _absence(self, value: Value, word: Word) -> Verdict:
        verdict = comparisons.absent(self.values, value)
        return ~verdict if "not" in word.text else verdict

    def _group(self, value: Value) -> Value:
        return value

    def _sum(self, *parts: Any) -> Amount:
        """Two dates differ by a number of days, and days may be added to a date."""
        total = self.values.amount(parts[0])
        for sign, part in zip(parts[1::2], parts[2::2], strict=True):
            term, is_plus = self.values.amount(part), sign.text == "+"
            dates = total.is_date + (term.is_date if is_plus else -term.is_date)
            x = term.x if dates in (0, 1) else self.values.quantity(term)
            total = Amount(total.x + x if is_plus else total.x - x, dates == 1)
        return total

    def _product(self, *parts: Any) -> Amount:
        x = self.values.quantity(parts[0])
        for sign, part in zip(parts[1::2], parts[2::2], strict=True):
            factor = self.values.quantity(part)
            x = x * factor if sign.text in "*×" else arithmetic.quotient(x, factor)
        return Amount(x)

    def _power(self, *parts: Any) -> Amount:
        """From the right, and before the sign: −x^2 is −(x^2)."""
        last = self.values.amount(parts[-1])
        x, is_computed = self.values.quantity(last), last.is_computed
        for part in reversed(parts[:-1]):
            if not isinstance(part, Word):
                x, is_computed = arithmetic.power(self.values.quantity(part), x), True
            elif part.text in "-−":
                x = self.values.builder.of(0) - x
        return Amount(x, is_computed=is_computed)

    def _call(self, name: Word, *arguments: Value) -> Value:
        function = function_of(name.text)
        if not function.fewest <= len(arguments) <= function.most:
            raise KararError(
                "This function is written as in {example}. If your numbers have decimal commas, "
                "put semicolons between the arguments.",
                example=function.example,
            )
        return function.result(self.values, *arguments)

    def _check_commas(self, call: Branch) -> None:
        """In max(a, 0,5) one comma parts arguments, and the other may be a decimal mark."""
        before = [self.text[max(part.start - 2, 0) : part.start + 1] for part in call.parts[2:]]
        if any(re.fullmatch(r"\d,\d", b) for b in before) and any(b[:2] == ", " for b in before):
            raise KararError(
                "A comma between two digits may be a decimal mark. Put a space after it if it is "
                "not, and semicolons between the arguments if it is."
            )
