"""What karar says about scorecards."""

from karar.messages import KararError, Note, counted, phrase, say
from karar.messages.encoding import GapsWithoutEvidence, UnseenLevels
from karar.messages.questions import Choice, Question, entry


class ColumnsWithoutPoints(Note, key="columns-without-points"):
    columns: list[str]
    text = counted(
        "{columns!r} gets no points: within the settings, it has no bins that differ clearly in "
        "risk.",
        "{columns!r} get no points: within the settings, they have no bins that differ clearly in "
        "risk.",
        "columns",
    )


class ReversedColumns(Note, key="reversed-columns"):
    columns: list[str]
    text = counted(
        "{columns!r} gets no points: beside the other columns, its riskier bins would have earned "
        "more. To allow that, use `trend=COL=free|monotonic={{COL: False}}`.",
        "{columns!r} get no points: beside the other columns, their riskier bins would have "
        "earned more. To allow that, use `trend=COL=free|monotonic={{COL: False}}`.",
        "columns",
    )


class RewardsRisk(Note, key="rewards-risk", grave=True):
    columns: list[str]
    text = phrase("In {columns!r}, riskier bins earn more points, as the settings allow.")


class CutsAgainstTrend(Note, key="cuts-against-trend"):
    column: str
    cuts: list[float]
    text = counted(
        "The cut point {cuts} of {column!r} was dropped: the risk does not move across it in the "
        "direction that was asked for.",
        "The cut points {cuts} of {column!r} were dropped: the risk does not move across them in "
        "the direction that was asked for.",
        "cuts",
    )


class GroupsAgainstTrend(Note, key="groups-against-trend"):
    column: str
    text = phrase(
        "Some groups of {column!r} were joined: the risk does not move between them in the "
        "direction that was asked for."
    )


class ListedColumnAbsent(Note, key="listed-column-absent"):
    column: str
    text = phrase(
        "The workbook lists {column!r}, but it is not among the columns here, so it is not on the "
        "card. If it is computed, give its formula again."
    )


class BinsChosenBeforehand(Note, key="bins-chosen-beforehand"):
    text = phrase(
        "The workbook's bins are not chosen again in each fold or resample. If they were chosen "
        "on these rows, the card's figures are optimistic: test it on other rows."
    )


class MissingGetsWorst(GapsWithoutEvidence, key="missing-gets-worst"):
    text = counted(
        "{column!r} is missing in {rows} row, which gets the points of its worst bin: training "
        "had too few missing values to judge them.",
        "{column!r} is missing in {rows} rows, which get the points of its worst bin: training "
        "had too few missing values to judge them.",
        "rows",
    )


class UnseenGetsWorst(UnseenLevels, key="unseen-gets-worst"):
    text = counted(
        "In {rows} row, {column!r} has a value not seen in training ({levels!r}), which gets the "
        "points of its worst bin.",
        "In {rows} rows, {column!r} has values not seen in training ({levels!r}), which get the "
        "points of its worst bin.",
        "rows",
    )


def missing_note(rule: str | None) -> type[GapsWithoutEvidence]:
    return MissingGetsWorst if rule in ("worst", "refer") else GapsWithoutEvidence


def unseen_note(rule: str | None) -> type[UnseenLevels]:
    return UnseenGetsWorst if rule in ("worst", "refer") else UnseenLevels


class RatingsOrdered(Question, Note, key="ratings-ordered"):
    column: str
    levels: list[str]
    text = phrase("{column!r} was taken for a rating, so its bins keep the order {levels!r}.")

    @property
    def choices(self) -> list[Choice]:
        return [
            entry(say("a rating"), self.column, taken=True, order=self.levels),
            entry(say("its levels have no order"), self.column, levels=self.levels),
        ]


class NotTwoClasses(Question, KararError):
    column: str
    classes: list[str]
    text = phrase(
        "Only binary classification is supported by a scorecard, and the target has the "
        "classes {classes!r}. Merge them into two, or fit a logistic regression."
    )

    @property
    def choices(self) -> list[Choice]:
        return [
            entry(say("{level!r} is indeterminate", level=name), self.column, indeterminate=[name])
            for name in (self.classes if len(self.classes) == 3 and self.column else ())
        ]


class CardChanged(Note, key="card-changed"):
    source: str
    changes: str
    text = phrase("This card was made from the card {source}, without refitting: {changes}.")
