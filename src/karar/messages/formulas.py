"""What is said of formulas, conditions and recodes."""

import difflib
from collections.abc import Iterator
from contextlib import contextmanager

from karar.messages.base import KararError, Note
from karar.messages.choices import kinds
from karar.messages.questions import Choice, Question
from karar.messages.wording import counted, phrase, say, say_count

_SHOWN = 60  # characters on each side of a mistake


class Misplaced(KararError):
    """A mistake, with its place in a column's formula or in a condition."""

    formula: str
    start: int
    cause: KararError
    column: str | None

    @classmethod
    def unreadable(cls, formula: str, start: int) -> "Misplaced":
        if start < len(formula):
            cause = KararError(
                "karar cannot read this. Put backticks around a name, and quotes around a value, "
                "that holds a sign or a word such as 'and'."
            )
        else:
            cause = KararError("It ends too soon: a value or a closing parenthesis is missing.")
        return cls(formula=formula, start=start, cause=cause, column=None)

    def worded(self) -> str:
        before, after = self.formula[: self.start], self.formula[self.start :]
        marked = f"{before[-_SHOWN:]}►{after[:_SHOWN]}"
        marked = "…" * (len(before) > _SHOWN) + marked + "…" * (len(after) > _SHOWN)
        fields = {"marked": marked, "place": self.start + 1}
        if self.column is None:
            place = say("In the condition {marked!r}, at character {place:d}:", **fields)
        else:
            place = say(
                "In the formula for {column!r}, {marked!r}, at character {place:d}:",
                column=self.column,
                **fields,
            )
        return f"{place} {self.cause.in_full()}"


@contextmanager
def in_formula(formula: str, column: str | None) -> Iterator[None]:
    try:
        yield
    except Misplaced as error:
        error.start += len(formula) - len(error.formula)
        error.formula, error.column = formula, column
        raise


class NoSuchLevel(KararError):
    value: str
    column: str
    levels: list[str]

    def worded(self) -> str:
        if nearest := difflib.get_close_matches(self.value, self.levels[:10_000], n=1):
            return say(
                "No row has {value!r} in {column!r}. Did you mean {nearest!r}?",
                **vars(self),
                nearest=nearest[0],
            )
        return say("No row has {value!r} in {column!r}, whose values are {levels!r}.", **vars(self))


class NotQuantities(Question, KararError):
    column: str
    levels: list[str]
    is_computed: bool
    text = phrase(
        "{column!r} holds labels, such as {levels!r}, which cannot be computed with. Recode them "
        "to numbers, or use an SPSS or Stata variable's own codes."
    )

    @property
    def choices(self) -> list[Choice]:
        return [] if self.is_computed else kinds([self.column], None, "number")


class NotComputed(Note, key="not-computed"):
    column: str  # or a condition
    cause: str
    source: str
    rows: int

    def worded(self) -> str:
        causes = {
            "division": say("a division by zero"),
            "logarithm": say("the logarithm of zero or of a negative number"),
            "root": say("the root of a negative number"),
            "power": say("a result too large to hold"),
            "code": say("a special code in {source!r}", source=self.source),
        }
        return say_count(
            "{column!r} has no value in {count} row, because of {cause}.",
            "{column!r} has no value in {count} rows, because of {cause}.",
            self.rows,
            column=self.column,
            cause=causes.get(self.cause, self.cause),
        )


class NewLevelsInFormula(Note, key="new-levels-in-formula"):
    column: str
    rows: int
    text = counted(
        "In {rows} row, {column!r} has a level that training did not have. Formulas take it to "
        "equal none of the levels that they name.",
        "In {rows} rows, {column!r} has a level that training did not have. Formulas take it to "
        "equal none of the levels that they name.",
        "rows",
    )


class RecodeUnused(Note, key="recode-unused"):
    column: str
    values: list[str]
    text = phrase("The recode of {column!r} names {values!r}, which no row has.")


class RecodeIncomplete(Note, key="recode-incomplete"):
    column: str
    values: list[str]
    text = phrase(
        "The recode of {column!r} gives no label to {values!r}, so that is its own level."
    )


class ColumnReplaced(Note, key="column-replaced"):
    column: str
    text = phrase("The formula for {column!r} takes the place of the table's column of that name.")


class FormulaPassedOver(Note, key="formula-passed-over"):
    column: str
    lacking: str
    text = phrase("The formula for {column!r} was not used, since there is no column {lacking!r}.")


class TargetSourcesLeftOut(Note, key="target-sources-left-out"):
    target: str
    columns: list[str]
    text = phrase(
        "Left out: {columns!r}, which would give the target {target!r} away through a formula."
    )
