"""A card's tables as sections of a document."""

import polars as pl
from msgspec import structs

from karar.learners.scorecard.diagnostics import coefficient_table, grade_table, screening_table
from karar.learners.scorecard.reject_tables import reject_sections
from karar.learners.scorecard.table import bin_names, event_name, points_grid
from karar.messages import say, say_count
from karar.messages.document import Grid, Prose, Section
from karar.messages.figures import figure, p_value, share_text
from karar.models.scorecard.binning import MIN_SHARE, RARE_CASES
from karar.models.scorecard.card import Card
from karar.models.scorecard.joins import pooled
from karar.models.scorecard.screening import LEAK_INFORMATION_VALUE, Screening
from karar.records.record import Record

COLUMNS_LISTED = 20  # of those that were left out
SMALL_TABLE = RARE_CASES / MIN_SHARE  # up to these rows, ordinary bins may be as small


def card_sections(record: Record[Card]) -> list[Section]:
    sections: list[Section] = [points_grid(record), card_remarks(record), coefficient_grid(record)]
    if screening := record.model.screening:
        sections += [*leak_warning(screening), *_left_out(screening)]
    if (grades := record.model.grades) and grades.development:
        sections.append(grade_grid(say("Grades"), grade_table(grades, grades.development)))
    return [*sections, *reject_sections(record)]


def card_remarks(record: Record[Card]) -> Prose:
    remarks = [
        say(
            "A row's score is the base plus its points in each column, and more points mean less "
            "risk. A score of {points} means odds of {odds} to 1 against {event!r}, and every "
            "{pdo} points double those odds.",
            event=event_name(record),
            **structs.asdict(record.model.scale),
        )
    ]
    if (scale := record.model.scale).floor:
        fields = {"floor": share_text(scale.floor), "points": scale.floored_from}
        remarks.append(say("From {points:d} points, the risk is the floor of {floor}.", **fields))
    if record.blueprint.unseen == "worst":
        remarks.append(
            say(
                "A level, a code or a missing value that training had too few of gets the "
                "column's lowest points."
            )
        )
    elif record.blueprint.unseen == "refer":
        remarks.append(
            say(
                "A row with a level, a code or a missing value that training had too few of is "
                "referred. Its score counts the column's lowest points."
            )
        )
    remarks += inferred_remark(record)
    if record.weight_kind == "sampling":
        remarks.append(say("Rows and event rates are weighted, with weights that average 1."))
    elif small := _small_bins(record):
        remarks.append(
            say(
                "These bins have points of their own from fewer than {rows} rows: {bins}. Consider "
                "merging them into other bins.",
                rows=RARE_CASES,
                bins="; ".join(small),
            )
        )
    return Prose("", remarks)


def inferred_remark(record: Record[Card]) -> list[str]:
    if record.model.inference is None:
        return []
    return [say("Rows and event rates include the refused, with their inferred outcomes.")]


def _small_bins(record: Record[Card]) -> list[str]:
    """A few rows can earn the card's largest penalty, which a reviewer must not overlook."""
    blueprint, small = record.blueprint, []
    for found in record.model.characteristics:
        sizes = pooled(found.counts, found.joined).sum(axis=0) * found.known
        label = blueprint.label(blueprint.categories[found.category].name)
        named = zip(bin_names(blueprint, found), sizes, strict=True)
        small += [f"{label}: {name}" for name, size in named if 0 < size < RARE_CASES]
    return small if record.model.characteristics[0].counts.sum() > SMALL_TABLE else []


def coefficient_grid(record: Record[Card]) -> Grid:
    values = [found.information_value for found in record.model.characteristics]
    lines = sorted(
        zip(values, coefficient_table(record).rows(), strict=True), key=lambda line: -line[0]
    )
    rows = [
        [
            record.blueprint.label(name),
            *(figure(x, ".3f") for x in (iv, coef, error)),
            figure(vif, ".2f"),
        ]
        for iv, (name, coef, error, vif) in lines
    ]
    caveat = say(
        "The bins and the columns were chosen on these rows, so the errors are too small, and no "
        "p-value would be valid. Judge the card on other rows."
    )
    header = [say("Column"), say("IV"), say("Coefficient"), say("SE"), say("VIF")]
    if record.model.inference is not None:
        header, *rows = ([*row[:3], row[4]] for row in (header, *rows))
        caveat = say("Inferred outcomes are no evidence, so there are no standard errors.")
    title = say("Information value (event: {event!r})", event=event_name(record))
    return Grid(title, header, rows, footnotes=[caveat] if record.model.screening else [])


def screening_grid(screening: Screening, table: pl.DataFrame) -> Grid:
    """PSI has a column only if there were later rows to compare."""
    label, has_psi = screening.blueprint.label, table["psi"].null_count() < len(table)
    header = [
        say("Column"),
        say("Selection"),
        say("Most correlated with"),
        "r",
        say("IV"),
        say("Gini"),
    ]
    rows = [
        [
            label(line["column"]),
            line["reason"] or say("On the card"),
            label(line["closest"] or ""),
            figure(line["correlation"], ".2f"),
            *(figure(line[name], ".3f") for name in ("information_value", "gini")),
            figure(line["missing"], ".1%"),
            *[figure(line["psi"], ".3f")] * has_psi,
        ]
        for line in table.iter_rows(named=True)
    ]
    return Grid(say("Screening"), [*header, say("Missing"), *[say("PSI")] * has_psi], rows, left=3)


def leak_warning(screening: Screening) -> list[Section]:
    names = [screening.name(column) for column in screening.ranked() if column.may_leak]
    text = say_count(
        "{columns!r} has an information value over {limit}, which suggests a leak. Check that it "
        "is known at the time of the decision.",
        "{columns!r} have information values over {limit}, which suggests a leak. Check that they "
        "are known at the time of the decision.",
        len(names),
        columns=names,
        limit=LEAK_INFORMATION_VALUE,
    )
    return [Prose("", [text])] if names else []


def grade_grid(title: str, table: pl.DataFrame) -> Grid:
    header = [say("Grade"), say("Lowest score"), say("Highest score"), say("Rows")]
    if "observed" not in table.columns:
        total = table["rows"].sum()
        rows = [
            [name, *map(figure, (low, high, n, n / total, risk), ("d", "d", ",.0f", ".1%", ".2%"))]
            for name, low, high, n, risk in table.rows()
        ]
        return Grid(title, [*header, say("Share"), say("Mean predicted risk")], rows)
    labelled = [say("With an outcome")] if "labelled" in table.columns else []
    header += [*labelled, say("Events"), say("Mean predicted risk"), say("Event rate"), "p"]
    specs = ("d", "d", *[",.0f"] * (2 + len(labelled)), ".2%", ".2%")
    rows = [[name, *map(figure, figures, specs), p_value(p)] for name, *figures, p in table.rows()]
    test = say(
        "Jeffreys' one-sided test, or the exact binomial test where under five events are "
        "expected. A small p means that the grade's predicted risk is too low."
    )
    return Grid(title, header, rows, footnotes=[test])


def _left_out(screening: Screening) -> list[Section]:
    rows = [
        [line["label"] or line["column"], line["reason"], figure(line["information_value"], ".3f")]
        for line in screening_table(screening, {}).iter_rows(named=True)
        if not line["on_card"]
    ]
    more = len(rows) - COLUMNS_LISTED
    footnotes = [say("The screening table lists {count} more.", count=more)] if more > 0 else []
    header = [say("Column"), say("Reason"), say("IV")]
    grid = Grid(say("Left out of the card"), header, rows[:COLUMNS_LISTED], 2, footnotes)
    return [grid] if rows else []
