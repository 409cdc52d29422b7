"""Monitoring by period, laid out for a committee."""

from collections.abc import Callable, Iterator
from typing import Any

import polars as pl

from karar.columns.codebook import Codebook
from karar.evaluation.metrics.decision_words import Words
from karar.evaluation.metrics.group_tables import group_name
from karar.evaluation.monitoring import lights
from karar.evaluation.monitoring.periods import Monitoring, Row
from karar.messages import say
from karar.messages.document import Grid, Picture, Plot, Section
from karar.messages.figures import figure, p_value, with_interval


def period_sections(result: Any, found: Monitoring, words: Words) -> Iterator[Section]:
    has_outcomes = "observed" in found.periods.columns
    yield _lights(found.lights, has_outcomes)
    yield _applicants(found, words)
    if has_outcomes:
        yield _outcomes(found)
    if len(found.periods) > 1:
        trends = {"approval_rate": words.rate, "score_psi": say("PSI of the score")}
        trends["predicted"] = say("Risk")
        trends |= {"gini": say("Gini")} if has_outcomes else {}
        for name, title in trends.items():
            yield Picture(say("{figure} by period", figure=title), Plot.TREND, [result, name])
    if found.grades is not None:
        yield _shares(say("Shares of the grades"), found.grades, "grade", [])
        if has_outcomes:
            yield _grade_tests(found.grades)
    bands = say("The bands are tenths of the development sample, and band 1 is the safest.")
    yield _shares(say("Shares of the score bands"), found.bands, "band", [bands])
    yield _column_drift(found.drift, result.codebook)
    if found.migration is not None:
        scale = found.bands["band"] if found.grades is None else found.grades["grade"]
        yield _migration(found.migration, scale.unique(maintain_order=True).to_list())


def period_failures(found: Monitoring) -> Iterator[str]:
    for name, title in _tests().items():
        if name in found.lights.columns:
            red = [
                group_name(p) for p, light in found.lights["period", name].rows() if light == "red"
            ]
            if red:
                yield say("{test}: red in {periods}.", test=title, periods=red)


def _tests() -> dict[str, str]:
    return {
        "score": say("PSI of the score"),
        "columns": say("Highest PSI of a column"),
        "concentration": say("Concentration"),
        "gini": say("Gini"),
        "calibration": say("Predicted against observed"),
        "grades": say("Worst grade"),
    }


def _lights(table: pl.DataFrame, has_outcomes: bool) -> Grid:
    header = [say("Period"), *(_tests()[name] for name in table.columns[1:])]
    rows = [[group_name(period), *map(lights.word, rest)] for period, *rest in table.rows()]
    footnotes = lights.limits(has_outcomes)
    if "grades" in table.columns:
        footnotes.append(say("The worst grade's p is adjusted for the number of grades (Holm)."))
    return Grid(say("Traffic lights"), header, rows, footnotes=footnotes)


def _lines(found: Monitoring) -> Iterator[tuple[Row, Row]]:
    return zip(found.periods.to_dicts(), found.lights.to_dicts(), strict=True)


def _applicants(found: Monitoring, words: Words) -> Grid:
    rows = [
        [
            group_name(row["period"]),
            figure(row["rows"], ",.0f"),
            figure(row["approval_rate"], ".1%"),
            figure(row["mean_risk"], ".2%"),
            lights.lit(figure(row["score_psi"], ".3f"), lit["score"]),
            lights.lit(figure(row["concentration"], ".3f"), lit["concentration"]),
        ]
        for row, lit in _lines(found)
    ]
    header = [say("Period"), say("Rows"), words.rate, say("Mean predicted risk")]
    header += [say("PSI of the score"), say("Concentration")]
    key = say(
        "Concentration is Herfindahl's index: the sum of the squared shares of the grades, or "
        "else of the score bands."
    )
    return Grid(say("All cases, by period"), header, rows, footnotes=[key])


def _outcomes(found: Monitoring) -> Grid:
    rows = [
        [
            group_name(row["period"]),
            figure(row["labelled"], ",.0f"),
            figure(row["predicted"], ".2%"),
            figure(row["observed"], ".2%"),
            lights.lit(p_value(row["p_value"]), lit["calibration"]),
            lights.lit(with_interval(row["gini"], row["gini_low"], row["gini_high"]), lit["gini"]),
        ]
        for row, lit in _lines(found)
        if row["labelled"]
    ]
    header = [say("Period"), say("With an outcome"), say("Predicted"), say("Observed"), "p"]
    if found.gini_before is not None:
        rows.insert(0, [say("Development"), "", "", "", "", figure(found.gini_before, ".3f")])
    return Grid(say("Known outcomes, by period"), [*header, say("Gini (95% CI)")], rows)


def _matrix(table: pl.DataFrame, down: str, cell: Callable[[Row], str]) -> list[list[str]]:
    lines: dict[Any, list[str]] = {}
    for row in table.to_dicts():
        lines.setdefault(row[down], [group_name(row[down])]).append(cell(row))
    return [*lines.values()]


def _across(table: pl.DataFrame, name: str) -> list[str]:
    return [*map(group_name, table[name].unique(maintain_order=True))]


def _shares(title: str, table: pl.DataFrame, name: str, footnotes: list[str]) -> Grid:
    names, rows = (
        _across(table, name),
        _matrix(table, "period", lambda r: figure(r["share"], ".1%")),
    )
    if not (before := table["share_before"][: len(names)]).has_nulls():
        rows.insert(0, [say("Development"), *(figure(share, ".1%") for share in before)])
    return Grid(title, [say("Period"), *names], rows, footnotes=footnotes)


def _grade_tests(table: pl.DataFrame) -> Grid:
    def cell(row: Row) -> str:
        text = f"{figure(row['observed'], '.1%')} ({p_value(row['p_value'])})"
        return lights.lit(text, lights.of_test(row["p_value"])) if row["labelled"] else ""

    rows = [row for row in _matrix(table, "period", cell) if any(row[1:])]
    return Grid(say("Each grade's event rate (p)"), [say("Period"), *_across(table, "grade")], rows)


def _column_drift(table: pl.DataFrame, codebook: Codebook) -> Grid:
    def cell(row: Row) -> str:
        return lights.lit(figure(row["psi"], ".3f"), lights.of_drift(row["drift"]))

    rows = [[codebook[name].label or name, *rest] for name, *rest in _matrix(table, "column", cell)]
    return Grid(say("PSI of each column"), [say("Column"), *_across(table, "period")], rows)


def _migration(table: pl.DataFrame, names: list[Any]) -> Grid:
    shares = {(before, after): share for before, after, _, share in table.rows()}
    totals = dict(table.group_by("before").agg(pl.sum("rows")).rows())
    rows = [
        [
            str(old),
            figure(totals[old], ",d"),
            *(figure(shares.get((old, n), 0), ".1%") for n in names),
        ]
        for old in names
        if old in totals
    ]
    key = say("Each move is from one period of a subject to the next in which it appears.")
    header = [say("From"), say("Moves"), *map(str, names)]
    return Grid(
        say("Migration"), header, rows, footnotes=[key], spans=[("", 2), (say("To"), len(names))]
    )
