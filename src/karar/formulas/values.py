"""The kinds of value that a part of a formula can have, and what each may stand in for."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from karar.columns.conventions import yes_or_no
from karar.columns.labels import find_column, fold_case
from karar.columns.matching import Matcher, number_in
from karar.formulas.calendar import period_of
from karar.formulas.program import Builder, Expression, Fault
from karar.formulas.tokens import Atom, ColumnFinder
from karar.formulas.variables import TRUTHS, Meaning, Scope
from karar.messages import KararError
from karar.messages.formulas import NoSuchLevel, NotQuantities

_NUMBER = re.compile(r"[-+]?(?:[0-9]+[.,]?[0-9]*|[.,][0-9]+)(?:[eE][-+]?[0-9]+)?")
_MISSING = frozenset({"missing", "eksik", "sysmis"})


@dataclass(frozen=True)
class Amount:
    x: Expression
    is_date: bool = False
    is_computed: bool = True
    name: str = ""  # if it is a column
    special: Sequence[float] = ()  # the codes that `x` leaves out, and `cell` holds
    cell: Expression | None = None


@dataclass(frozen=True)
class Verdict:
    """Where neither test holds, it is not known."""

    yes: Expression
    no: Expression

    def __invert__(self) -> "Verdict":
        return Verdict(self.no, self.yes)

    @property
    def as_number(self) -> Expression:
        return self.yes.builder.case((self.yes, 1), (self.no, 0))


@dataclass(frozen=True)
class Coding:
    position: Expression
    levels: Sequence[str]
    ordered: bool = False
    name: str = ""
    codes: Mapping[str, str] = field(default_factory=dict)
    is_computed: bool = True

    @cached_property
    def matcher(self) -> Matcher:
        return Matcher(self.levels)

    @cached_property
    def numbers(self) -> list[float] | None:
        """What each level is as a number: itself, or else the code that a recode labelled."""
        coded = {label: code for code, label in self.codes.items()}
        for spelled in (self.levels, [coded.get(level, level) for level in self.levels]):
            if None not in (numbers := [*map(number_in, spelled)]):
                return numbers  # type: ignore[return-value]
        return None

    def find(self, text: str) -> int | None:
        """Of true and false, each may be written yes or no too."""
        found = self.matcher.position(text)
        if found is None and (code := Matcher([*self.codes]).position(text)) is not None:
            return self.matcher.position([*self.codes.values()][code])
        if found is None and {*self.levels} <= {*TRUTHS} and (truth := yes_or_no(text)) is not None:
            return self.matcher.position(TRUTHS[truth])
        return found

    def place(self, text: str) -> int:
        """A value that no row has is mostly a slip, which != would hide."""
        if (found := self.find(text)) is None:
            raise NoSuchLevel(value=text, column=self.name, levels=list(self.levels))
        return found

    def among(self, positions: Sequence[int]) -> Verdict:
        x, values = self.position, [*map(float, positions)]
        return Verdict(x.among(values or [-1]), x.to("out", values=values))

    def looked_up(self, values: Sequence[float | None], new: float | None = None) -> Expression:
        """A value for each level, and one for any other."""
        return self.position.to("lookup", values=[*values, new])


Value = Amount | Verdict | Coding | Atom


class Values:
    """Turns names and written values into what their place in a formula calls for."""

    def __init__(self, scope: Scope, own: str | None) -> None:
        self.scope, self.own, self.builder = scope, own, Builder()
        self.finder = ColumnFinder(scope.names)

    def column_of(self, atom: Atom) -> str | None:
        return None if atom.form == "number" else self.finder(atom.text)

    def variable(self, name: str, meaning: Meaning | None = None) -> Amount | Coding:
        meaning, cell = meaning or self.scope.meaning(name), self.builder.cell(name)
        if meaning.kind in ("text", "truth"):
            return Coding(
                cell, meaning.levels, meaning.ordered, name, meaning.codes, meaning.is_computed
            )
        x, codes = cell, meaning.special
        if codes:
            x = self.builder.unless(cell.among(codes), cell, Fault("code", name))
        return Amount(x, meaning.kind == "date", meaning.is_computed, name, codes, cell)

    def settled(self, value: Value) -> Amount | Verdict | Coding:
        """An atom is then a number, a column or a date."""
        if not isinstance(value, Atom):
            return value
        if name := self.column_of(value):
            return self.variable(name)
        if value.form == "number":
            return Amount(self.builder.of(self.number(value.text)), is_computed=False)
        if self.is_missing(value):
            return Amount(self.builder.null, is_computed=False)
        if value.text[:1].isdigit() and (period := period_of(value.text)):
            return Amount(self.builder.of(period[0]), is_date=True, is_computed=False)
        return self.variable(
            find_column(value.text, [n for n in self.scope.names if n != self.own])
        )

    def is_missing(self, atom: Atom) -> bool:
        return atom.form == "bare" and fold_case(atom.text) in _MISSING and not self.column_of(atom)

    def amount(self, value: Value) -> Amount:
        """True is 1, and a level that is a number, or labels one, is that number."""
        value = self.settled(value)
        if isinstance(value, Verdict):
            return Amount(value.as_number, is_computed=False)
        if isinstance(value, Amount):
            return value
        if value.numbers is None:
            raise NotQuantities(
                column=value.name, levels=list(value.levels), is_computed=value.is_computed
            )
        return Amount(value.looked_up(value.numbers), is_computed=False, name=value.name)

    def quantity(self, value: Value) -> Expression:
        if (found := self.amount(value)).is_date:
            raise KararError(
                "A date cannot be computed with in this way. Use days, months or years between "
                "two dates, such as years(birth, visit)."
            )
        return found.x

    def verdict(self, value: Value) -> Verdict:
        value = self.settled(value)
        if isinstance(value, Verdict):
            return value
        if isinstance(value, Coding) and None not in map(yes_or_no, value.levels):
            yes, no = (
                value.among(
                    [k for k, level in enumerate(value.levels) if yes_or_no(level) is side]
                ).yes
                for side in (True, False)
            )
            return Verdict(yes, no)
        raise KararError(
            "A condition is needed here, such as 'age >= 65', 'region in (North, South)' or "
            "'income is missing'."
        )

    def coding(self, value: Verdict | Coding) -> Coding:
        return Coding(value.as_number, TRUTHS) if isinstance(value, Verdict) else value

    def number(self, text: str, column: str = "") -> float:
        marks = ",." if self.scope.decimal == "," else ","
        if re.fullmatch(rf"[-+]?[1-9][0-9]?[0-9]?[{marks}][0-9]{{3}}", text):
            raise KararError(
                "{value!r} may have a thousands mark. Write {whole} for the large number, or "
                "{value}0 for the small one.",
                value=text,
                whole=re.sub("[.,]", "", text),
            )
        if not _NUMBER.fullmatch(text):
            raise KararError(
                "{column!r} holds numbers, so it needs a plain one, such as 1500 or 0.25, not "
                "{value!r}.",
                column=column,
                value=text,
            )
        return float(text.replace(",", "."))
