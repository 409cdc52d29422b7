"""Odds ratios laid out as a journal prints them."""

import math
from collections.abc import Iterator
from datetime import date, timedelta
from itertools import groupby
from typing import Any

import polars as pl

from karar.columns.units import DATE
from karar.learners.regression.paper.analysis import FitAccount
from karar.learners.regression.summary import selection_caveat
from karar.messages import say
from karar.messages.document import Grid, Group, Indented
from karar.messages.figures import chi_squared, figure, p_value
from karar.messages.journal import Footnotes, p_relation, ratio_estimate
from karar.messages.wording import number
from karar.models.logistic.tables.odds_ratios import worded

Row = dict[str, Any]

_KINDS = ("crude", "adjusted")


def outline(table: pl.DataFrame, analysis: FitAccount) -> Iterator[tuple[str, Row]]:
    """Each printed line's text and figures, which the table and the forest plot share.

    A heading has its column's joint tests in place of odds ratios, and a test has only p-values.
    """
    for column, grouped in groupby(table.to_dicts(), lambda row: row["column"]):
        first, *later = rows = list(grouped)
        brant = {"brant_p_value": first.get("brant_p_value")}
        joint = {"joint": True, **_p_values(first, "column")}
        counts = {name: first.get(name) for name in ("events", "rows")}
        blueprint = analysis.blueprint_of(column)
        kind = "crude" if column in analysis.crude_only else "adjusted"
        is_number = any(number.name == column for number in blueprint.input_numbers)
        if first.get("lower") is not None:
            is_date = blueprint.codebook[column].unit == DATE
            rows, is_number = [*_value_rows(first, is_date), *later], False
        if len(rows) == 1 and "class" not in first:
            yield Group(first["label"]), first
        else:
            slopes = sum(row[f"{kind}_low"] is not None for row in rows)
            heading = brant | (joint if slopes > 1 or "class" in first else {})
            own_cases = {"rows": first["n"]} if column in analysis.crude_only else {}
            yield Group(blueprint.label(column)), heading | (counts if is_number else own_cases)
            for row in rows:
                repeated = is_number and row["rows"] == first["rows"]
                hidden = dict.fromkeys([*brant, *(counts if repeated else ())])
                yield Indented(row["level"] or say("per unit")), row | hidden
        for part, text in (
            ("nonlinear", say("Non-linearity")),
            ("interaction", say("Interaction")),
        ):
            if first[f"{part}_p_value"] is not None:
                yield Indented(text), {"test": True, **_p_values(first, part)}


def _value_rows(row: Row, is_date: bool) -> list[Row]:
    """A number's two values as levels. Unless they are a unit apart, its ratio stands below."""
    ends = row["lower"], row["higher"]
    low, high = (str(date(1970, 1, 1) + timedelta(x)) if is_date else worded(x) for x in ends)
    blank = dict.fromkeys(row)
    lower = blank | {"level": low, "rows": row["lower_rows"], "events": row.get("lower_events")}
    if row["level"] is None and math.isclose(ends[1] - ends[0], 1):
        return [lower | {"crude": 1, "adjusted": row["adjusted"] and 1}, row | {"level": high}]
    higher = blank | {"level": high, "rows": row["rows"], "events": row.get("events")}
    return [lower, higher, row | {"rows": None, "events": None}]


def _p_values(row: Row, part: str) -> Row:
    crude = row.get(f"crude_{part}_p_value")
    return {"crude_p_value": crude, "adjusted_p_value": row[f"{part}_p_value"]}


def ratio_text(row: Row, kind: str) -> str:
    if row.get(kind) == 1 and row[f"{kind}_low"] is None:
        return say("1 (reference)")
    return ratio_estimate(*(row.get(kind + end) for end in ("", "_low", "_high")))


def by_class(table: pl.DataFrame) -> dict[str, pl.DataFrame]:
    """A multinomial table's parts by their titles. Any other is one part, with no title."""
    if "class" not in table.columns:
        return {"": table}
    parts = table.partition_by("class")
    return {say("{value} vs {other}", value=p["event"][0], other=p["against"][0]): p for p in parts}


def journal_grids(table: pl.DataFrame, analysis: FitAccount, title: str) -> list[Grid]:
    parts = by_class(table).items()
    return [_grid(": ".join(filter(None, [title, own])), part, analysis) for own, part in parts]


def _grid(title: str, table: pl.DataFrame, analysis: FitAccount) -> Grid:
    footnotes, rows, is_pooled = Footnotes(), [], "fmi" in table.columns
    has_brant = "brant_p_value" in table.columns and table["brant_p_value"].count() > 0
    joint = (
        say("Joint test of the variable, across all classes of the outcome.")
        if "class" in table.columns
        else say("Joint test of all the variable's terms.")
    )
    for text, row in outline(table, analysis):
        counts = [number(row[name]) for name in ("events", "rows") if row.get(name) is not None]
        cells = [text, "/".join(counts)]
        for kind in _KINDS:
            p = p_value(row.get(f"{kind}_p_value"))
            cells += [
                ratio_text(row, kind),
                p + footnotes.mark(joint) if p and "joint" in row else p,
            ]
        cells += [figure(row.get("fmi"), ".2f")] * is_pooled
        rows.append(cells + [p_value(row.get("brant_p_value"))] * has_brant)
    counted = say("Events/n") if "events" in table.columns else "n"
    header = [say("Variable"), counted, *[say("OR (95% CI)"), say("p")] * 2]
    header += [say("FMI")] * is_pooled
    spans = [("", 2), (say("Crude"), 2), (say("Adjusted"), 2 + is_pooled)]
    if has_brant:
        header, spans = [*header, say("p")], [*spans, ("Brant", 1)]
    key = " ".join(_key(table, analysis, has_brant))
    return Grid(
        title,
        header,
        rows,
        footnotes=[_fit_line(analysis), key, *footnotes.lines(), *analysis.cautions],
        spans=spans,
    )


def _fit_line(analysis: FitAccount) -> str:
    (r2, test), parts = analysis.goodness, [say("n = {n}", n=sum(analysis.counts))]
    if analysis.is_binary:
        parts.append(say("events: {count}", count=analysis.counts[analysis.target.event or 0]))
    if analysis.matched_sets:
        parts.append(say("sets with both outcomes: {count}", count=analysis.matched_sets))
    if test:
        parts.append(f"Hosmer–Lemeshow {chi_squared(test.statistic, test.df, test.p_value)}")
    if r2 is not None:
        parts.append(say("Nagelkerke's R² = {value:.3f}", value=r2))
    return say("Adjusted model: {figures}.", figures="; ".join(parts))


def _key(table: pl.DataFrame, analysis: FitAccount, has_brant: bool) -> Iterator[str]:
    yield say("OR: odds ratio. CI: confidence interval.")
    if analysis.crude_only:
        yield say(
            "Adjusted ratios come from one model with the variables that have one. Each other "
            "variable uses all the cases in which it is known."
        )
    else:
        yield say("Adjusted ratios come from one model with all the variables shown.")
    yield sample_statement(analysis)
    if analysis.incomplete and not analysis.record.model.imputation:
        yield say("The crude ratios of the adjusted model's variables are of the same cases.")
    if analysis.p_remove is not None:
        yield selection_caveat()
    if analysis.matched_sets:
        yield say("Ratios are conditional on the matched sets.")
    if "fmi" in table.columns:
        yield say("Counts are of observed values. FMI: fraction of missing information.")
    if "class" in table.columns:
        yield say("Events/n counts only the two classes that are compared.")
    if analysis.order:
        yield say("A ratio above 1 favours the higher classes.")
    if table["level"].null_count():
        yield say("For a number, the ratio is for one more unit unless stated.")
    if analysis.blueprint.has_special_codes:
        yield say("A special code is compared with its variable's average ordinary value.")
    if random := [analysis.blueprint.label(spread.column) for spread in analysis.spreads]:
        yield say("Ratios are conditional on the random intercept of {columns}.", columns=random)
    if analysis.method == "firth":
        yield say("Estimates are by Firth's penalised likelihood.")
    if analysis.weight_kind == "sampling":
        yield say("Counts are unweighted, and all other figures use the sampling weights.")
    if has_brant:
        yield say("In Brant's test, a small p is evidence against proportional odds.")
        if (overall := table["brant_overall_p_value"][0]) is not None:
            yield say("For all variables together, p {p}.", p=p_relation(overall))
        tested = set(table.drop_nulls("brant_p_value")["column"])
        if untested := [c for c in dict.fromkeys(table["column"]) if c not in tested]:
            yield say(
                "It cannot be computed for {columns}, because of separation at a threshold.",
                columns=[*map(analysis.blueprint.label, untested)],
            )
    if columns := [*map(analysis.blueprint.label, analysis.extrapolated)]:
        yield say("The chosen values of {columns} go beyond the data.", columns=columns)


def sample_statement(analysis: FitAccount) -> str:
    cases = sum(analysis.counts)
    if imputation := analysis.record.model.imputation:
        return say(
            "Pooled over {count} imputations (n = {n}).", count=imputation.imputations, n=cases
        )
    if analysis.incomplete:
        return say("Complete cases (n = {n}).", n=cases)
    return say("All cases (n = {n}).", n=cases)
