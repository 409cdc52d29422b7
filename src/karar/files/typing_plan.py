"""Decide each column's type from the statistics of all rows, as expressions that fit any batch."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace

import polars as pl

from karar.columns import spellings
from karar.columns.clocks import is_clock, read_clocks
from karar.columns.codebook import Codebook, Entry
from karar.columns.dates import DateOrder, dates_from_numbers, days_since_1970, read_dates
from karar.columns.decimal_marks import Marks, date_order, proofs
from karar.columns.identifiers import (
    named_like_date,
    named_like_identifier,
    named_like_label,
)
from karar.columns.inferred_type import InferredType, infer_type
from karar.columns.measures import Measure, with_annotated_numbers
from karar.columns.missing_words import truth_of
from karar.columns.numerals import Digits, NumeralStyle, plain_digits
from karar.columns.statistics import ColumnStatistics
from karar.columns.tick_boxes import are_tick_boxes
from karar.columns.units import DATE, DAYS, unit_of_type
from karar.files.carried import Amounts
from karar.files.form import NUMBER_ROLES, Form, Overrides, Role
from karar.files.stored_types import as_level_text, as_number, in_role
from karar.messages import KararError, note
from karar.messages.tables import (
    AmbiguousDate,
    CodesRead,
    DayFirstAssumed,
    NumbersReadAsDates,
    StrayWords,
    UnreadDates,
    WordsForNumbers,
)
from karar.messages.units import LimitsNotLearned

_MAY_BE_MEASURED = (*NUMBER_ROLES, Role.FOUND, Role.FEATURE)


@dataclass(frozen=True)
class Request:
    """The role of each column by its exact name, and what a fitted model remembers."""

    roles: Mapping[str, Role] = field(default_factory=dict)
    others: Role = Role.FOUND
    levels: Mapping[str, Collection[str]] = field(default_factory=dict)
    trained_on: str | None = None
    learned: Codebook | None = None  # the model's codebook, if the rows are to be scored

    def role(self, name: str) -> Role:
        return self.roles.get(name, self.others)


@dataclass(frozen=True)
class TypingPlan:
    """An expression for each column, which types any batch of the file's cells."""

    columns: dict[str, pl.Expr]
    form: Form
    carried: dict[str, Amounts]  # left as text, although they look like numbers
    found: dict[str, Entry]  # what the cells show

    def apply(self, cells: pl.DataFrame | pl.LazyFrame) -> pl.LazyFrame:
        return cells.lazy().select(*self.columns.values())


def decide(
    schema: Mapping[str, pl.DataType],
    statistics: Mapping[str, ColumnStatistics],
    form: Form,
    overrides: Overrides,
    request: Request,
    stated: Codebook,
) -> TypingPlan:
    statistics = {
        name: with_annotated_numbers(name, found, stated[name])
        if request.role(name) in _MAY_BE_MEASURED
        else found
        for name, found in statistics.items()
    }
    declared = form.format not in ("csv", "excel")
    inferred_types = {
        name: infer_type(name, statistics[name], declared_text=declared, unit=stated[name].unit)
        for name in statistics
    }
    marks = _marks(statistics, inferred_types, form, overrides, request)
    columns, carried, found = {}, {}, dict[str, Entry]()
    for name, dtype in schema.items():
        role = request.role(name)
        if name in statistics:
            order = overrides.date_order or date_order(statistics[name], statistics)
            text = _TextColumn(
                name, statistics[name], inferred_types[name], marks, order, stated[name]
            )
            if role is Role.MODEL_NUMBER and request.learned is not None:
                text.check_limits_are_known()
            typed = text.in_role(role, request.levels.get(name))
            if role is Role.CARRIED and (amounts := text.amounts()):
                carried[name] = amounts
            entry = text.found(role)
        else:
            typed, entry = in_role(name, pl.col(name), dtype, role), Entry(unit=unit_of_type(dtype))
        columns[name] = typed.alias(name)
        found |= {name: entry} if entry != Entry() else {}
    return TypingPlan(columns, replace(form, decimal=marks.decimal), carried, found)


def _marks(
    statistics: Mapping[str, ColumnStatistics],
    inferred_types: Mapping[str, InferredType],
    form: Form,
    overrides: Overrides,
    request: Request,
) -> Marks:
    witnesses = {
        name: proofs(statistics[name]).keys()
        for name, inferred in inferred_types.items()
        if inferred is InferredType.NUMBERS
        and request.role(name) not in (Role.CATEGORY, Role.MODEL_LEVELS, Role.TEXT)
        and not named_like_label(name)
    }
    marks = Marks(overrides.decimal, frozenset(), form.separator, request.trained_on)
    proven = frozenset(form.decimal or ()).union(*witnesses.values())
    used = (shown for name, shown in witnesses.items() if request.role(name) is not Role.CARRIED)
    if marks.remembered and not (form.decimal or any(used)):
        proven |= {marks.remembered}  # An unused `1.10` may be a code, so it overrules no model.
    return replace(marks, proven=proven)


def _is_value(level: str) -> bool:
    return NumeralStyle.of(level) is not None or truth_of(level) is not None


@dataclass(frozen=True)
class _TextColumn:
    name: str
    statistics: ColumnStatistics
    inferred: InferredType
    marks: Marks
    order: DateOrder | None
    stated: Entry
    respelled: list[str] = field(default_factory=list)

    @property
    def cells(self) -> pl.Expr:
        return pl.col(self.name)

    def in_role(self, role: Role, levels: Collection[str] | None) -> pl.Expr:
        match role:
            case Role.NUMBER:
                return self._floats()
            case Role.MODEL_NUMBER:
                return self._quantities()
            case Role.CATEGORY:
                return self._category().cast(pl.Categorical)
            case Role.MODEL_LEVELS:
                return self._model_levels(levels)
            case Role.TEXT:
                return spellings.as_typed(self.cells, self.statistics)
            case Role.CARRIED:
                return self._carried()
        if role is Role.FOUND:
            return self._found() if (dates := self._numbered_dates()) is None else dates
        if self.inferred in (InferredType.DATES, InferredType.TIMES):
            return self._floats()
        found = self._found()
        if self.inferred is InferredType.WORDS and are_tick_boxes(self.statistics.spellings or {}):
            return found
        dtype = pl.LazyFrame(schema={self.name: pl.String}).select(found).collect_schema().dtypes()
        return in_role(self.name, found, dtype[0], role)

    def amounts(self) -> Amounts | None:
        """None unless the cells are bare numbers whose marks are not in doubt."""
        numerals = self.statistics.numerals
        layouts = {numeral.digits for numeral in numerals}
        named = named_like_label(self.name)
        if (
            not self._has_numbers
            or (named and not self._is_plain_integers())
            or Digits.SPACED in layouts
            or any(numeral.before.strip() or numeral.after.strip() for numeral in numerals)
        ):
            return None
        try:
            decimal = self.marks.decimal_of(self.name, self.statistics)
        except KararError:
            return None  # Nothing depends on what an unused column means, so it stays as typed.
        marked = Digits.POINT_GROUPED in layouts or decimal == ","
        return Amounts(self._numbers(), plain_digits(self.cells, numerals, decimal), marked)

    def _found(self) -> pl.Expr:
        match self.inferred:
            case InferredType.SPOILED_NUMBERS:
                raise StrayWords(column=self.name, words=self._strays())
            case InferredType.NAMED_CODES:
                if not self.stated.recode:  # Whoever labels codes knows them for codes.
                    note(CodesRead(column=self.name))
                return self._labels(words_missing=True)
            case InferredType.NUMBERS if self._is_identifier_in_floats():
                return self._numbers().cast(pl.Int64)
            case InferredType.NUMBERS:
                return self._numbers()
            case InferredType.DATES:
                return self._noted_dates()
            case InferredType.TIMES | InferredType.DURATIONS:
                return read_clocks(self.cells, as_durations=self.inferred is InferredType.DURATIONS)
            case InferredType.TRUTHS:
                return self._truths()
        return self._labels(words_missing=self.inferred is InferredType.CODES)

    def _floats(self) -> pl.Expr:
        values = self._quantities()
        if self._has_clocks:
            return as_number(values, pl.Duration())
        return (
            days_since_1970(values)
            if self.inferred is InferredType.DATES
            else values.cast(pl.Float64)
        )

    @property
    def _has_clocks(self) -> bool:
        """Whether the column holds clock times. A few are enough where numbers are wanted."""
        words = self.statistics.words
        return bool(words) and not self.statistics.styles and all(map(is_clock, words))

    @property
    def _has_numbers(self) -> bool:
        return self.inferred in (InferredType.NUMBERS, InferredType.NAMED_CODES)

    def found(self, role: Role) -> Entry:
        """What the cells show, once they have been typed in this role."""
        if self.respelled or role not in _MAY_BE_MEASURED:
            return Entry(spellings=self.respelled or None)
        if self.inferred is InferredType.DATES:
            return Entry(unit=DATE)
        if self.inferred in (InferredType.TIMES, InferredType.DURATIONS) or (
            role in NUMBER_ROLES and self._has_clocks
        ):
            return Entry(unit=DAYS)
        is_measured = role in NUMBER_ROLES or self.inferred is InferredType.NUMBERS
        return self._measure().found() if is_measured else Entry()

    def check_limits_are_known(self) -> None:
        for numeral in self.statistics.numerals:
            if numeral.is_limit and not self.stated.below_limit:
                raise LimitsNotLearned(column=self.name, value=self.statistics.examples[numeral])

    def _quantities(self) -> pl.Expr:
        """Numbers or dates, with no cell in doubt."""
        if self.inferred is InferredType.TRUTHS:
            return self._truths().cast(pl.Float64)
        if self.inferred is InferredType.DATES:
            if self.order is None or self.order in self.statistics.ruled_out:
                raise AmbiguousDate(column=self.name, value=self._open_date())
            if strays := self._strays():
                raise KararError(
                    "{column!r} must hold dates, but it has {words!r}. Mend or empty those cells.",
                    column=self.name,
                    words=strays,
                )
            return read_dates(self.cells, self.statistics.date_styles, self.order)
        if self._has_clocks:
            return read_clocks(self.cells, as_durations=self.statistics.past_midnight)
        if strays := self._strays():
            raise WordsForNumbers(column=self.name, words=strays)
        return self._numbers()

    def _category(self) -> pl.Expr:
        if self.inferred is InferredType.TRUTHS:
            return self._truths().cast(pl.String)
        if (numbers := self._numbers_as_levels()) is not None:
            return numbers
        return self._labels(words_missing=self._has_numbers or self.inferred is InferredType.CODES)

    def _model_levels(self, levels: Collection[str] | None) -> pl.Expr:
        changes = spellings.blanks(self.statistics)
        cells = list(self.statistics.spellings or ())
        if levels and self._has_numbers and not any(map(_is_value, levels)):
            value = self.statistics.examples[self.statistics.numerals[0]]
            raise KararError(
                "{column!r} holds only numbers, such as {value!r}, but the model knows it by the "
                "labels {levels!r}. Save the file with labels in place of codes.",
                column=self.name,
                value=value,
                levels=list(levels),
            )
        if levels is not None:
            changes |= spellings.toward_levels(cells, levels)
        known = levels is not None and any(cell in levels for cell in cells if "," in cell)
        if not known and self._numbers_as_levels() is not None:
            return self._numbers()  # As text, 2.5 would reach a Turkish Excel as the 2nd of May.
        return spellings.as_typed(spellings.respelled(self.cells, changes), self.statistics)

    def _carried(self) -> pl.Expr:
        statistics = self.statistics
        only_dates = (
            self.inferred is InferredType.DATES
            and not self._strays()
            and not statistics.missing_words
        )
        if only_dates and [style[:] for style in statistics.date_styles] == [("%Y-%m-%d", "")]:
            return read_dates(self.cells, statistics.date_styles, "dmy")
        return spellings.as_typed(self.cells, statistics)

    def _numbers(self) -> pl.Expr:
        return self._measure().numbers(self.cells)

    def _measure(self) -> Measure:
        decimal = self.marks.decimal_of(self.name, self.statistics)
        return Measure(self.name, self.statistics, decimal, self.stated)

    def _truths(self) -> pl.Expr:
        truths = {word: truth_of(word) for word in self.statistics.words}
        return self.cells.replace_strict(truths, default=None, return_dtype=pl.Boolean)

    def _noted_dates(self) -> pl.Expr:
        if self.order is None:
            note(DayFirstAssumed(column=self.name, value=self._open_date()))
        elif self.order in self.statistics.ruled_out:
            raise AmbiguousDate(column=self.name, value=self._open_date())
        if strays := self._strays():
            note(UnreadDates(column=self.name, words=strays))
        return read_dates(self.cells, self.statistics.date_styles, self.order or "dmy")

    def _numbered_dates(self) -> pl.Expr | None:
        span = self.statistics.integer_range
        if not (span and self._is_plain_integers() and named_like_date(self.name)):
            return None
        dates = dates_from_numbers(self._numbers(), *span)
        if dates is not None and self.stated.kind != "date":
            note(NumbersReadAsDates(column=self.name))
        return dates

    def _labels(self, *, words_missing: bool) -> pl.Expr:
        statistics = self.statistics
        changes = (
            dict.fromkeys(statistics.missing_words)
            if words_missing
            else spellings.blanks(statistics)
        )
        if statistics.spellings is not None:
            filled = {cell: n for cell, n in statistics.spellings.items() if cell not in changes}
            changes |= spellings.merged_spellings(self.name, filled, self.stated.listed)
            if self.inferred is InferredType.CODES and not named_like_identifier(self.name):
                changes |= spellings.restored_zeros(filled)
            self.respelled.extend(old for old, new in changes.items() if new not in (None, old))
        return spellings.as_typed(spellings.respelled(self.cells, changes), statistics)

    def _numbers_as_levels(self) -> pl.Expr | None:
        """A dose of `2,5` is the level `2.5`, as in any other file; but 1.1 and 1.10 stay two."""
        commas = {Digits.COMMA, Digits.COMMA_GROUPED, Digits.AMBIGUOUS_COMMA}
        if self.inferred is not InferredType.NUMBERS or not any(
            numeral.digits in commas and numeral.bare for numeral in self.statistics.numerals
        ):
            return None
        try:
            levels = as_level_text(self._numbers(), pl.Float64())
        except KararError:
            return None
        cells = [
            cell
            for cell in self.statistics.spellings or ()
            if cell not in self.statistics.missing_words
        ]
        distinct = pl.DataFrame({self.name: cells}, {self.name: pl.String}).select(
            levels.n_unique()
        )
        return levels if distinct.item() == len(cells) else None

    def _strays(self) -> list[str]:
        statistics = self.statistics
        odd = statistics.numerals if self.inferred is InferredType.DATES else statistics.date_styles
        words = sorted(statistics.words, key=lambda word: (-statistics.words[word], word))
        return words + [statistics.examples[style] for style in odd]

    def _open_date(self) -> str:
        style = next(style for style in self.statistics.date_styles if style.order_is_open)
        return self.statistics.examples[style]

    def _is_plain_integers(self) -> bool:
        plain = self.statistics.numerals == [NumeralStyle(Digits.INTEGER)]
        return plain and self._has_numbers

    def _is_identifier_in_floats(self) -> bool:
        """pandas writes 17.0 for an id once one cell of its column is empty."""
        return named_like_identifier(self.name) and self.statistics.only_whole
