"""What karar says about the meaning of columns."""

from karar.messages import KararError, Note, Question, counted, phrase, say
from karar.messages.choices import classes, kinds, readings
from karar.messages.questions import Choice, entry, setting


class BadCodebook(KararError):
    text = phrase(
        "codebook must come from karar.codebook, or be the path of a codebook file, or a dict "
        "that holds a dict for each column."
    )


class SpecialCodes(Question, Note, key="special-codes"):
    columns: list[str]
    codes: list[float]
    text = counted(
        "In {columns!r}, {codes} lies apart from the other values and was read as a special "
        "code, not as a quantity.",
        "In {columns!r}, {codes} lie apart from the other values and were read as special "
        "codes, not as quantities.",
        "codes",
    )

    @property
    def choices(self) -> list[Choice]:
        each = (readings(name, self.codes, "special", "real", "missing") for name in self.columns)
        return [choice for choices in each for choice in choices]


class PossibleCodes(Question, Note, key="possible-codes"):
    column: str
    codes: list[float]
    text = counted(
        "In {column!r}, {codes} could be a code for an unknown value. It was used as a quantity.",
        "In {column!r}, {codes} could be codes for unknown values. They were used as quantities.",
        "codes",
    )

    @property
    def choices(self) -> list[Choice]:
        return readings(self.column, self.codes, "real", "special", "missing")


class FollowUpTime(Question, Note, key="follow-up-time", grave=True):
    column: str
    target: str
    text = phrase(
        "{column!r} looks like the follow-up time of {target!r}, and was used as a predictor. An "
        "event ends its own follow-up, so the time is not known beforehand. Time to an event calls "
        "for survival analysis, which karar does not do."
    )

    @property
    def choices(self) -> list[Choice]:
        return kinds([self.column], "number", "unused")


class CodesInName(Question, Note, key="codes-in-name"):
    column: str
    label: str
    levels: dict[str, str]
    text = phrase("The name of {column!r} lists codes, but its numbers were used as quantities.")

    @property
    def choices(self) -> list[Choice]:
        return [
            entry(say("label them so"), self.column, recode=self.levels, label=self.label),
            entry(say("number"), self.column, taken=True, kind="number"),
        ]


class PossibleSlips(Question, Note, key="possible-slips"):
    column: str
    values: list[float]
    low: float
    high: float
    text = counted(
        "In {column!r}, {values:,.12g} lies far from all other values, which run from {low} to "
        "{high}, and can change the result. It was used as it stands. If it is a typing slip, "
        "recode it.",
        "In {column!r}, {values:,.12g} lie far from all other values, which run from {low} to "
        "{high}, and can change the result. They were used as they stand. If they are typing "
        "slips, recode them.",
        "values",
    )

    @property
    def choices(self) -> list[Choice]:
        """A lost decimal mark is offered if it alone would bring each value among the others."""
        choices, mended = readings(self.column, self.values, "real", "missing"), {}
        for value in self.values:
            moved = (float(f"{value * 10.0**k:.12g}") for k in range(-6, 7))
            if len(fits := [x for x in moved if self.low <= x <= self.high]) != 1 or not value:
                return choices
            mended[f"{value:.15g}"] = f"{fits[0]:.15g}"
        meant = say("{values:,.12g} was meant", values=[*map(float, mended.values())])
        return [*choices, entry(meant, self.column, recode=mended)]


class CodesNotFound(Note, key="codes-not-found"):
    columns: list[str]
    codes: list[str]
    text = counted(
        "The declared code {codes!r} matches no cell of {columns!r}. Check how it is written.",
        "The declared codes {codes!r} match no cell of {columns!r}. Check how they are written.",
        "codes",
    )


class SamplingWeights(Question, Note, key="sampling-weights"):
    fractional: bool

    def worded(self) -> str:
        if self.fractional:
            return say("The weights are not whole numbers, so they were read as sampling weights.")
        return say(
            "The weights differ only between the classes, so they were read as sampling weights."
        )

    @property
    def choices(self) -> list[Choice]:
        return [
            setting(say("they are sampling weights"), taken=True, weight_kind="sampling"),
            setting(say("they count rows"), weight_kind="frequency"),
        ]


class WholeWeights(Question, Note, key="whole-weights"):
    counted: bool

    def worded(self) -> str:
        if self.counted:
            return say("The weights were read as counts: a row of weight 3 is three cases.")
        return say(
            "The table is not one of counts, so its weights were read as sampling weights: each "
            "row is one case."
        )

    @property
    def choices(self) -> list[Choice]:
        counted = self.counted
        return [
            setting(say("they are sampling weights"), taken=not counted, weight_kind="sampling"),
            setting(say("they count rows"), taken=counted, weight_kind="frequency"),
        ]


class NumberedWithinCentres(Note, key="numbered-within-centres"):
    column: str
    centre: str
    text = phrase(
        "The numbers in {column!r} start again in each {centre!r}, so one number in two of those "
        "was taken for two subjects."
    )


class SubjectRepeats(Question, Note, key="subject-repeats"):
    column: str
    subjects: int
    rows: int
    text = phrase(
        "{column!r} repeats ({subjects} values in {rows} rows), so rows with one value were taken "
        "to be of one subject, and not as independent cases."
    )

    @property
    def choices(self) -> list[Choice]:
        return [
            entry(say("they are of one subject"), self.column, taken=True, subject=True),
            entry(say("they are unrelated"), self.column, subject=False),
        ]


class NotACodebookFile(KararError):
    path: str
    text = phrase(
        "{path!r} is not a codebook. That is an .xlsx file, as karar inspect -o writes it."
    )


class NotInOrder(KararError):
    column: str
    levels: list[str]
    text = phrase("The codebook's order for {column!r} lacks {levels!r}. List every level.")


class FarOutsideRange(Note, key="far-outside-range"):
    column: str
    rows: int
    low: float
    high: float
    text = counted(
        "In {rows} row, {column!r} lies far outside its training range, {low} to {high}. Check "
        "its unit and its codes.",
        "In {rows} rows, {column!r} lies far outside its training range, {low} to {high}. Check "
        "its unit and its codes.",
        "rows",
    )


class TextReadAsNumbers(Question, Note, key="text-read-as-numbers"):
    columns: list[str]
    text = counted(
        "{columns!r} holds numbers as text, and was read as numbers.",
        "{columns!r} hold numbers as text, and were read as numbers.",
        "columns",
    )

    @property
    def choices(self) -> list[Choice]:
        return kinds(self.columns, "number", "category")


class PeriodsSkipped(Question, Note, key="periods-skipped"):
    column: str
    value: str
    text = phrase(
        "{column!r} holds dates or periods, such as {value}, and is not used, since later rows "
        "would lie beyond all of them."
    )

    @property
    def choices(self) -> list[Choice]:
        numbers = ["number"] * self.value.isdecimal()
        return kinds([self.column], "date", *numbers, "category")


class TickBoxesRead(Question, Note, key="tick-boxes-read"):
    column: str
    value: str
    text = phrase(
        "{column!r} lists several answers in a cell, as in {value!r}, so each answer was counted "
        "on its own. An empty cell has none of them."
    )

    @property
    def choices(self) -> list[Choice]:
        return kinds([self.column], "answers", "category")


class LabelsReadAsMissing(Question, Note, key="labels-read-as-missing"):
    labels: list[str]
    column: str | None = None
    text = counted(
        "In the target, {labels!r} was read as a missing label, not as a class.",
        "In the target, {labels!r} were read as missing labels, not as classes.",
        "labels",
    )

    @property
    def choices(self) -> list[Choice]:
        return classes(self.column, self.labels, are_kept=False)


class PossibleNonAnswers(Question, Note, key="possible-non-answers"):
    column: str | None
    labels: list[str]
    text = counted(
        "In {column!r}, {labels!r} may mean that the answer is not known. It was kept as an "
        "answer.",
        "In {column!r}, {labels!r} may mean that the answer is not known. They were kept as "
        "answers.",
        "labels",
    )

    def worded(self) -> str:
        return self.text.filled(vars(self) | {"column": self.column or "y"})

    @property
    def choices(self) -> list[Choice]:
        return classes(self.column, self.labels, are_kept=True)


class LabelsMerged(Question, Note, key="labels-merged"):
    label: str
    into: str
    column: str | None = None
    text = phrase(
        "In the target, {label!r} differs from {into!r} only in punctuation or accents, and was "
        "read as that class."
    )

    @property
    def choices(self) -> list[Choice]:
        if self.column is None:
            return []
        return [
            entry(say("they are the same"), self.column, taken=True, levels=[self.into]),
            entry(say("they differ"), self.column, levels=[self.into, self.label]),
        ]


class MistypedLabel(Question, KararError):
    column: str | None
    label: str
    meant: str
    rows: float
    text = counted(
        "In {column!r}, {rows} row has the label {label!r}, which looks like a slip for {meant!r}. "
        "If it is one, mend the cell.",
        "In {column!r}, {rows} rows have the label {label!r}, which looks like a slip for "
        "{meant!r}. If it is one, mend the cells.",
        "rows",
    )

    def worded(self) -> str:
        return self.text.filled(vars(self) | {"column": self.column or "y"})

    @property
    def choices(self) -> list[Choice]:
        found = classes(self.column, [self.label], are_kept=False)
        return [Choice(choice.label, choice.codebook) for choice in found]


class EventGuessed(Question, Note, key="event-guessed"):
    event: str
    other: str | None = None
    text = phrase(
        "The event was taken to be {event!r}, only because it is the rarer class, which can differ "
        "between subgroups."
    )

    @property
    def choices(self) -> list[Choice]:
        return [
            setting(say("the event is {label!r}", label=label), taken=is_taken, event=label)
            for label, is_taken in ((self.event, True), (self.other, False))
            if label is not None
        ]


class EventNotNegated(EventGuessed, key="event-not-negated"):
    text = phrase("The event was taken to be {event!r}, only because {other!r} is its negation.")


class FileIsWeighted(Note, key="file-is-weighted"):
    column: str
    text = phrase(
        "The file is weighted by {column!r}, which is no feature. To weight a fit as the commands "
        "do, pass that column as sample_weight."
    )


class FileWeightsUsed(Note, key="file-weights-used"):
    column: str
    text = phrase(
        "The file is weighted by {column!r}, so those weights were used. For an unweighted result, "
        "name that column in `exclude=`."
    )
