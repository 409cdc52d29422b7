"""The chapters of a pack that say which card it is, who shaped it, and who signs for it."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from karar.messages import say
from karar.messages.document import Chapter, Facts, Grid, Section
from karar.messages.scorecard import CardChanged
from karar.messages.wording import number
from karar.models.scorecard.screening import Screened
from karar.report.case import Case


def record_chapters(case: Case) -> list[Chapter]:
    roles = [say("Developed by"), say("Validated by"), say("Approved by")]
    line = "_" * 18
    header = ["", say("Name"), say("Date"), say("Signature")]
    scope = say("For the card {identity}.", identity=case.model.identity_)
    signatures = Grid("", header, [[role, line, line, line] for role in roles], 4, [scope])
    return [
        Chapter(
            say("The card's record"),
            [_identity(case), *_exclusions(case), *_choices(case)],
            after="data",
        ),
        Chapter(say("Signatures"), [signatures], after="origin"),
    ]


def _identity(case: Case) -> Facts:
    """The chapter on the report's origin has the hashes of the files."""
    card = case.model
    items = [(say("Identity"), card.identity_)]
    changes = [note for note in card.notes_ if isinstance(note, CardChanged)]
    items += [(say("Changed from"), note.source) for note in changes[-1:]]
    if card.bins is not None:
        items.append((say("Workbook of bins"), Path(card.bins).name))
    return Facts("", items)


def _exclusions(case: Case) -> Iterator[Section]:
    if (cohort := case.model.fitted.cohort) is None:
        return
    left_out = [
        *(
            (say("Do not meet {condition!r}", condition=e.condition), e.rows)
            for e in cohort.excluded
        ),
        (say("Outside the random sample"), cohort.undrawn),
        (say("Dropped after the file was read"), cohort.withheld),
        (say("Of weight 0"), cohort.weightless),
        (say("Indeterminate outcome"), cohort.indeterminate),
        (
            say("Refused, and fitted with inferred outcomes")
            if cohort.infers_outcomes
            else say("No outcome"),
            cohort.unlabelled,
        ),
    ]
    lines = [(say("Read"), cohort.read), *(line for line in left_out if line[1])]
    rows = [
        [name, number(rows), number(rows / cohort.read, ".1%")]
        for name, rows in (*lines, (say("Analysed"), cohort.analysed))
    ]
    yield Grid(say("Exclusions from the development sample"), ["", say("Rows"), say("Share")], rows)


def _choices(case: Case) -> Iterator[Section]:
    card, title = case.model, say("What the modeller forced or edited")
    if (screening := card.fitted.model.screening) is None:
        return
    named = card.bins is not None or isinstance(card.monotonic, Mapping)
    chosen = {screening.name(c): "; ".join(_chosen(c, named)) for c in screening.ranked()}
    asked = card.fitted.origin.options.get("exclude", []) if card.fitted.origin else []
    for name in [asked] if isinstance(asked, str) else asked:
        chosen.setdefault(name, say("Excluded by the modeller"))
    rows = [[screening.blueprint.label(name), text] for name, text in chosen.items() if text]
    changes = (note.changes for note in card.notes_ if isinstance(note, CardChanged))
    rows += [[say("(the card)"), say("Changed later: {changes}", changes=c)] for c in changes]
    yield Grid(title, [say("Column"), say("Choice")], rows or [[say("(none)"), ""]], left=2)


def _chosen(column: Screened, names_trends: bool) -> Iterator[str]:
    if column.dropped and column.dropped.cause == "excluded":
        yield say("Excluded by the modeller")
    if column.forced:
        yield say("Forced onto the card")
    if column.is_edited:
        yield say("Bins fixed by the modeller")
    if column.merges:
        yield say("Missing values or codes merged into another bin")
    trends: dict[bool | str, str] = {
        "up": say("Risk must rise"),
        "down": say("Risk must fall"),
        False: say("Risk may have any shape"),
        True: say("Risk must be monotonic"),
    }
    if names_trends and column.trend in trends:
        yield trends[column.trend]
