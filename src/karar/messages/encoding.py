"""What karar says about a table's columns, labels and weights."""

from karar.messages import KararError, Note, Question, counted, phrase
from karar.messages.choices import kinds
from karar.messages.questions import Choice


class NotATable(KararError):
    text = phrase(
        "X must be a table or a two-dimensional array, with a row for each case. "
        "To use a file, pass karar.read(path)."
    )


class WrongWidth(KararError):
    columns: int
    expected: int
    model: str
    text = phrase(
        "X has {columns:d} features, but {model} is expecting {expected:d} features as input."
    )


class AbsentColumns(KararError):
    columns: list[str]
    text = counted(
        "The table lacks the column {columns!r}, which the model needs.",
        "The table lacks the columns {columns!r}, which the model needs.",
        "columns",
    )


class NoFeatures(KararError):
    text = phrase(
        "The table has no column to learn from. Identifiers, dates and free text count only when "
        "a codebook gives them a kind, or when the file is read with `numeric=`, `categorical=` "
        "or `text=`."
    )


class NoUsableRows(KararError):
    text = phrase(
        "No row is left to learn from: each has no label, a weight of zero, or a missing value "
        "that "
        "missing='drop' rules out."
    )


class NotNumbers(KararError):
    column: str
    value: str
    text = phrase("{column!r} must hold numbers, but it holds {value!r}.")


class NotFinite(KararError):
    column: str
    row: int
    index: int
    value: str
    text = phrase(
        "{column!r} holds {value} in row {row:d} (index {index:d}). Infinity and numbers near it "
        "cannot be used: correct the cell, or leave it empty."
    )


class NeedsValue(KararError):
    column: str
    row: int
    text = phrase("{column!r} needs a value in every row, but row {row:d} has none.")


class ColumnHasRole(KararError):
    column: str
    text = phrase(
        "{column!r} cannot play two parts among target, weight, offset, cluster and feature."
    )


class NoTarget(KararError):
    text = phrase(
        "This model requires y to be passed, but the target y is None. "
        "Give the labels, or the name of their column."
    )


class NotALevel(KararError):
    column: str
    level: str
    text = phrase("{level!r} is not a level of {column!r}, so it cannot be the reference.")


class ThresholdNeedsTwoClasses(KararError):
    text = phrase(
        "A threshold applies to two classes only. Among more, the most probable is predicted."
    )


class NotFitted(KararError, AttributeError):
    text = phrase("This model has not been fitted yet. Call fit first.")


class IdentifiersSkipped(Note, key="identifiers-skipped"):
    columns: list[str]
    text = counted(
        "{columns!r} looks like an identifier and is not used. To use it, give it a kind in a "
        "codebook, or read it with `numeric=` or `categorical=`.",
        "{columns!r} look like identifiers and are not used. To use one, give it a kind in a "
        "codebook, or read it with `numeric=` or `categorical=`.",
        "columns",
    )


class IdentifierGuessed(Question, Note, key="identifier-guessed"):
    column: str
    distinct: int
    rows: int
    holds_numbers: bool
    text = phrase(
        "{column!r} has {distinct} different values in {rows} rows, so it looks like an identifier "
        "and is not used."
    )

    @property
    def choices(self) -> list[Choice]:
        return kinds([self.column], "unused", *["number"] * self.holds_numbers, "category")


class DatesSkipped(Note, key="dates-skipped"):
    columns: list[str]
    text = counted(
        "{columns!r} holds dates and is not used. To use it as a count of days, declare it with "
        "`numeric=`.",
        "{columns!r} hold dates and are not used. To use one as a count of days, declare it with "
        "`numeric=`.",
        "columns",
    )


class ColumnsSkipped(Note, key="columns-skipped"):
    columns: list[str]
    text = counted(
        "{columns!r} holds neither numbers nor labels and is not used.",
        "{columns!r} hold neither numbers nor labels and are not used.",
        "columns",
    )


class NumbersInText(Question, Note, key="numbers-in-text"):
    column: str
    gaps: list[str]
    text = phrase(
        "{column!r} holds numbers as text. They were read as numbers, and {gaps!r} as "
        "missing values."
    )

    @property
    def choices(self) -> list[Choice]:
        return kinds([self.column], "number", "category")


class NumbersAsLevels(Question, Note, key="numbers-as-levels"):
    column: str
    text = phrase("{column!r} holds numbers as text, so they were read as labels.")

    @property
    def choices(self) -> list[Choice]:
        return kinds([self.column], "category", "number")


class UnlabelledRows(Note, key="unlabelled-rows"):
    rows: int
    text = counted(
        "{rows} row has no label and was left out.",
        "{rows} rows have no label and were left out.",
        "rows",
    )


class IncompleteRows(Note, key="incomplete-rows"):
    rows: int
    text = counted(
        "{rows} row has a missing value and was left out.",
        "{rows} rows have missing values and were left out.",
        "rows",
    )


class FractionalWeights(Note, key="fractional-weights"):
    text = phrase(
        "The weights are not whole numbers, but are read as counts of rows. If they are survey or "
        "downsampling weights, use covariance='sampling' in a regression, and for other models "
        "scale them to average 1."
    )


class GapsWithoutEvidence(Note, key="gaps-without-evidence"):
    column: str
    rows: float
    text = counted(
        "{column!r} is missing in {rows} row, where it adds no evidence.",
        "{column!r} is missing in {rows} rows, where it adds no evidence.",
        "rows",
    )


class GapsEstimated(Note, key="gaps-estimated"):
    column: str
    rows: float
    text = counted(
        "{column!r} is missing in {rows} row, where it is estimated from the other columns.",
        "{column!r} is missing in {rows} rows, where it is estimated from the other columns.",
        "rows",
    )


class GapTerms(Note, key="gap-terms"):
    columns: list[str]
    text = counted(
        "{columns!r} has missing values, which were given a term of their own.",
        "{columns!r} have missing values, which were given terms of their own.",
        "columns",
    )


class ColumnsByPosition(Note, key="columns-by-position"):
    columns: list[str]
    text = phrase(
        "Only one of the model and X has column names, so the columns were matched by position, "
        "in the order {columns!r}."
    )


class UnseenLevels(Note, key="unseen-levels"):
    column: str
    rows: int
    levels: list[str]
    text = counted(
        "In {rows} row, {column!r} has a value not seen in training ({levels!r}), "
        "which adds no evidence.",
        "In {rows} rows, {column!r} has values not seen in training ({levels!r}), "
        "which add no evidence.",
        "rows",
    )
