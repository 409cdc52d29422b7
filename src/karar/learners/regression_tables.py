"""The tables that a regression makes from its training rows, laid out for a memo."""

from typing import Any

import polars as pl

from karar.learners.regression_summary import method_name
from karar.messages import say
from karar.messages.document import Grid
from karar.messages.figures import bracketed, figure, interval, odds_ratio, p_value
from karar.messages.wording import number
from karar.models.logistic.settings import Settings

Rows = list[dict[str, Any]]


def diagnostic_grid(name: str, table: pl.DataFrame, settings: Settings) -> Grid:
    """`name` is that of the method that made the table."""
    if name == "odds_ratio_table":
        return _odds_ratios(table, settings)
    return {"lr_tests": _tests, "vif": _inflation, "marginal_effects": _effects}[name](
        table.to_dicts()
    )


def _tests(rows: Rows) -> Grid:
    header = [say("Column"), "χ²", say("df"), say("p")]
    cells = [
        [r["column"], figure(r["statistic"], ",.2f"), number(r["df"]), p_value(r["p_value"])]
        for r in rows
    ]
    return Grid(say("Likelihood-ratio tests"), header, cells)


def _inflation(rows: Rows) -> Grid:
    header = [say("Column"), "GVIF", say("df"), say("GVIF^(1/2df)")]
    cells = [
        [r["column"], figure(r["vif"], ".2f"), number(r["df"]), figure(r["adjusted"], ".2f")]
        for r in rows
    ]
    return Grid(say("Variance inflation"), header, cells)


def _effects(rows: Rows) -> Grid:
    def line(row: dict[str, Any]) -> list[str]:
        effect, error, low, high = (
            figure(row[k]) for k in ("effect", "std_err", "ci_low", "ci_high")
        )
        return [
            row["class"],
            row["term"],
            effect,
            error,
            p_value(row["p_value"]),
            interval(low, high),
        ]

    header = [
        say("Class"),
        say("Term"),
        say("Effect"),
        say("Std. error"),
        say("p"),
        say("95% interval"),
    ]
    return Grid(
        say("Average marginal effects on the probability"), header, [*map(line, rows)], left=2
    )


def _odds_ratios(table: pl.DataFrame, settings: Settings) -> Grid:
    def ratio(row: dict[str, Any], kind: str) -> list[str]:
        if row[kind] == 1 and row[f"{kind}_low"] is None:
            return [say("1 (reference)"), ""]
        ends = odds_ratio(row[kind], row[f"{kind}_low"], row[f"{kind}_high"])
        return [bracketed(*ends), p_value(row[f"{kind}_p_value"])]

    def line(row: dict[str, Any]) -> list[str]:
        term = f"{row['class']}: {row['term']}" if "class" in row else row["term"]
        counts = "/".join(number(row[name]) for name in ("events", "rows") if name in row)
        return [term, counts, *ratio(row, "crude"), *ratio(row, "adjusted")]

    counted = say("Events/rows") if "events" in table.columns else say("Rows")
    header = [
        say("Term"),
        counted,
        say("Crude (95% interval)"),
        say("p"),
        say("Adjusted (95% interval)"),
        say("p"),
    ]
    n, method = table["n", "method"].row(0) if len(table) else (0, "likelihood")
    title = say(
        "Odds ratios, complete cases (n = {n}), by {method}",
        n=n,
        method=method_name(method, settings),
    )
    return Grid(title, header, [*map(line, table.to_dicts())])
