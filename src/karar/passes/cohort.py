"""Who is counted: the rows that were read, those that were left out and why, and the rest."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from msgspec import Struct, structs

from karar.encoding.roles import Roles, Subject
from karar.encoding.weights import SettledWeightKind
from karar.messages import Note, note, say, say_count
from karar.messages.codebook import NumberedWithinCentres, SubjectRepeats
from karar.messages.document import Prose, Section
from karar.messages.streaming import SampleDrawn
from karar.messages.tables import RowsFiltered
from karar.passes.source import Table
from karar.passes.subjects import Repeats


class Exclusion(Struct, frozen=True):
    condition: str
    rows: int  # that fail it, of those that met the conditions before it


class Counting(NamedTuple):
    """How many cases the rows are."""

    sampled: bool
    design_effect: float = 1.0


class Cohort(Struct, frozen=True):
    """The counts are of rows. Those that were left out and the `analysed` add up to `read`."""

    read: int
    excluded: list[Exclusion]
    undrawn: int  # left out of a random sample
    withheld: int  # dropped by the user, between the reading and the analysis
    weightless: int
    unlabelled: int
    incomplete: int
    analysed: int
    weight_kind: SettledWeightKind | None = None  # None without weights
    subject: str | None = None
    subjects: int | None = None
    design_effect: float = 1.0  # see `Repeats.design_effect`
    indeterminate: int = 0  # whose outcome is neither class; they are not among the `unlabelled`
    centre: str | None = None  # within which the subjects are numbered
    infers_outcomes: bool = False  # of the `unlabelled`, which the model was then fitted on too

    @classmethod
    def of(
        cls, notes: Sequence[Note], given: int, analysed: int, unlabelled: int, incomplete: int = 0
    ) -> "Cohort":
        """From the notes of reading a table of which `given` rows reached the analysis."""
        excluded, undrawn, passed = [], 0, given
        for message in notes:
            if isinstance(message, RowsFiltered):
                excluded = [*map(Exclusion, message.conditions, message.excluded)]
                passed = message.rows
            elif isinstance(message, SampleDrawn):
                undrawn, passed = message.table_rows - message.rows, message.rows
        if passed < given:  # These are no longer the rows that were read.
            excluded, undrawn, passed = [], 0, given
        read = passed + undrawn + sum(rule.rows for rule in excluded)
        weightless = given - analysed - unlabelled - incomplete
        left_out = (undrawn, passed - given, weightless, unlabelled, incomplete)
        return cls(read, excluded, *left_out, analysed)

    def with_indeterminate(self, table: Table, roles: Roles) -> "Cohort":
        if not (roles.indeterminate and self.unlabelled):
            return self
        count = min(table.parts.total(roles.count_indeterminate), self.unlabelled)
        return structs.replace(self, unlabelled=self.unlabelled - count, indeterminate=count)

    def with_repeats(self, subject: Subject, repeats: Repeats) -> "Cohort":
        """A subject that was guessed is asked about."""
        count, effect = repeats.count, repeats.design_effect(self.weight_kind == "sampling")
        if subject.within is not None:
            note(NumberedWithinCentres(column=subject.column, centre=subject.within))
        if not subject.is_stated:
            note(SubjectRepeats(column=subject.column, subjects=count, rows=len(repeats.subjects)))
        return structs.replace(
            self,
            subject=subject.column,
            centre=subject.within,
            subjects=count,
            design_effect=effect,
        )

    @property
    def counting(self) -> Counting:
        return Counting(self.weight_kind == "sampling", self.design_effect)

    def as_data(self) -> dict[str, Any]:
        return structs.asdict(self) | {"excluded": [*map(structs.asdict, self.excluded)]}

    def statement(self) -> list[str]:
        """The flow of rows."""
        if reasons := [*self._reasons()]:
            flow = say(
                "Of {read} rows read, {analysed} were analysed. Left out: {reasons}.",
                read=self.read,
                analysed=self.analysed,
                reasons="; ".join(reasons),
            )
        else:
            flow = say_count(
                "{count} row was read and analysed.",
                "All {count} rows read were analysed.",
                self.read,
            )
        sentences = [flow]
        if self.infers_outcomes:
            sentences.append(
                say(
                    "The card was also fitted on {count} refused applicants, whose outcomes were "
                    "inferred.",
                    count=self.unlabelled,
                )
            )
        if self.subject is not None:
            sentences.append(
                say(
                    "The {rows} rows are of {subjects} subjects ({column}), which is allowed for.",
                    rows=self.analysed,
                    subjects=self.subjects,
                    column=", ".join(filter(None, [self.centre, self.subject])),
                )
            )
        return sentences

    def sections(self) -> list[Section]:
        return [Prose("", [" ".join(self.statement())])]

    def _reasons(self) -> Iterator[str]:
        for rule in self.excluded:
            yield say_count(
                "{count} that does not meet {condition!r}",
                "{count} that do not meet {condition!r}",
                rule.rows,
                condition=rule.condition,
            )
        others = (
            (self.undrawn, say("{count} outside the random sample", count=self.undrawn)),
            (self.withheld, say("{count} after the file was read", count=self.withheld)),
            (self.weightless, say("{count} of weight 0", count=self.weightless)),
            (
                self.indeterminate,
                say("{count} with an indeterminate outcome", count=self.indeterminate),
            ),
            (
                0 if self.infers_outcomes else self.unlabelled,
                say("{count} without an outcome", count=self.unlabelled),
            ),
            (self.incomplete, say("{count} with a missing value", count=self.incomplete)),
        )
        yield from (text for count, text in others if count)
