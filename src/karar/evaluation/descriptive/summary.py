"""Table 1 as a journal prints it, and the paragraph that says how it was made."""

import math
from collections.abc import Iterator
from itertools import groupby
from typing import Any, NamedTuple

import polars as pl

from karar.messages import say, say_count
from karar.messages.document import Grid, Group, Indented, Prose, Section
from karar.messages.figures import figure, p_value
from karar.messages.journal import Footnotes, dashed, in_full, methods_section
from karar.messages.wording import number

Row = dict[str, Any]

MAX_PAIR_COLUMNS = 6


class TableStyle(NamedTuple):
    by_normality: bool = False  # whether a test chose between means and medians
    plus_minus: bool = False
    min_max: bool = False
    row_percent: bool = False


class JournalForm(NamedTuple):
    """What the journal form needs beyond the table's figures."""

    by: str | None
    cases: float
    groups: dict[str, float]  # the cases in each
    weight_kind: str | None
    ungrouped: int
    by_row: list[str] | None = None  # where the header counts subjects: what varies within them
    style: TableStyle = TableStyle()


def description_sections(
    table: pl.DataFrame, pairs: pl.DataFrame | None, layout: JournalForm
) -> list[Section]:
    footnotes, compared = Footnotes(), len(layout.groups) > 1
    ends = ["", *(f"_{name}" for name in layout.groups)]
    rows = []
    for _, lines in groupby(table.to_dicts(), lambda row: row["column"]):
        own = list(lines)
        shown = list(_variable_rows(own, ends, layout.style))
        # Each tick box is tested on its own, and any other variable as a whole.
        tested = enumerate(own, 1) if own[0]["statistic"] == "answer" else [(0, own[0])]
        for k, line in tested if compared else ():
            mark = footnotes.mark(_test_names()[line["test"]] + ".") if line["test"] else ""
            smd = figure(line["smd"], ".2f").replace("inf", "∞")
            shown[k] += [smd, p_value(line["p_value"]) + mark]
        rows += shown
    sizes = [(say("Overall"), layout.cases), *layout.groups.items()]
    header = [say("Variable"), *(f"{name} (n = {number(cases)})" for name, cases in sizes)]
    header += [say("SMD"), say("p")] * compared
    spans = [("", 2), (layout.by, len(layout.groups))] + [("", 2)] * compared if layout.by else []
    notes = [" ".join(_key(table, layout)), *footnotes.lines()]
    grids = [Grid("", header, rows, footnotes=notes, spans=spans)]
    grids += [] if pairs is None else [_pair_grid(pairs)]
    return [*grids, _methods(table, layout, pairs is not None)]


def _pair_grid(pairs: pl.DataFrame) -> Grid:
    """A column for each pair, or if they are many a line."""
    names = [f"{a} – {b}" for a, b in pairs["group", "other"].unique(maintain_order=True).rows()]
    lines, rows = pairs["label", "p_holm"].rows(), list[list[str]]()
    for k in range(0, len(lines), len(names)):
        label, cells = lines[k][0], [p_value(p) for _, p in lines[k : k + len(names)]]
        if len(names) <= MAX_PAIR_COLUMNS:
            rows.append([label, *cells])
        else:
            rows += [[Group(label)], *([Indented(n), p] for n, p in zip(names, cells, strict=True))]
    header = [say("Variable"), *(names if len(names) <= MAX_PAIR_COLUMNS else [say("p")])]
    key = say("P-values, with Holm's adjustment for the pairs of each variable.")
    return Grid(say("Pairwise comparisons"), header, rows, footnotes=[key])


def _variable_rows(lines: list[Row], ends: list[str], style: TableStyle) -> Iterator[list[str]]:
    first, *later = lines
    label, statistic = first["label"], first["statistic"]
    if statistic in ("median", "mean"):
        kinds = {"median": say("median (Q1–Q3)"), "mean": say("mean (SD)")}
        kinds |= {"mean": say("mean ± SD")} if style.plus_minus else {}
        yield [Group(f"{label}, {kinds[statistic]}"), *_number_cells(first, ends, style.plus_minus)]
        if style.min_max:
            yield [Indented(say("Min–max")), *_range_cells(first, ends)]
    elif (statistic, first["level"]) == ("count", "1") and all(
        r["statistic"] != "count" for r in later
    ):
        yield [Group(f"{label}, n (%)"), *(_count_cell(first, end) for end in ends)]
    else:
        yield [Group(f"{label}, n (%)"), *[""] * len(ends)]
        later = lines
    for row in (row for row in later if row["level"] is not None):
        yield [Indented(row["level"]), *(_count_cell(row, end) for end in ends)]
    if first["missing"]:
        yield [Indented(say("Missing")), *(number(first[f"missing{end}"]) for end in ends)]


def _count_cell(row: Row, end: str) -> str:
    percent = row[f"percent{end}"]
    return "" if percent is None else f"{number(row[f'n{end}'])} ({number(percent, '.1f')})"


def _number_cells(row: Row, ends: list[str], plus_minus: bool) -> Iterator[str]:
    is_mean = row["statistic"] == "mean"
    names = ("mean", "sd") if is_mean else ("median", "q1", "q3")
    spec = _spec(row, [row[name + end] for end in ends for name in names], not is_mean)
    for end in ends:
        centre, *others = (figure(row[name + end], spec) for name in names)
        scatter = others[0] if is_mean else dashed(*others)
        if scatter and is_mean and plus_minus:
            yield f"{centre} ± {scatter}"
        else:
            yield f"{centre} ({scatter})" if scatter else centre


def _range_cells(row: Row, ends: list[str]) -> Iterator[str]:
    spec = _spec(row, [row[name + end] for end in ends for name in ("min", "max")], True)
    return (dashed(figure(row[f"min{end}"], spec), figure(row[f"max{end}"], spec)) for end in ends)


def _spec(row: Row, figures: list[float | None], are_values: bool) -> str:
    """With two digits of the spread, and a decimal for small numbers unless they are all whole."""
    shown = [x for x in figures if x is not None]
    spread = (are_values and shown and row["q3"] - row["q1"]) or row["sd"] or 1
    decimals = min(max(int(spread < 100), 1 - math.floor(math.log10(spread))), 8)
    while are_values and decimals and all(abs(x - round(x, decimals - 1)) < 1e-12 for x in shown):
        decimals -= 1
    return f",.{decimals}f"


def _test_names() -> dict[str, str]:
    return {
        "wilcoxon": say("Wilcoxon rank-sum (Mann–Whitney) test"),
        "kruskal_wallis": say("Kruskal–Wallis test"),
        "welch_t": say("Welch's t-test"),
        "welch_anova": say("Welch's analysis of variance"),
        "chi_squared": say("Pearson's χ² test"),
        "fisher": say("Fisher's exact test"),
        "fisher_simulated": say("Fisher's test with a Monte Carlo p-value"),
        "design_wilcoxon": say("Wilcoxon rank-sum test for survey samples"),
        "design_kruskal_wallis": say("Kruskal–Wallis test for survey samples"),
        "design_t": say("Student's t-test for survey samples"),
        "design_anova": say("Wald's F-test for survey samples"),
        "clustered_ranks": say("Wald's F-test of ranks, clustered by subject"),
        "clustered_means": say("Wald's F-test, clustered by subject"),
        "rao_scott": say("Pearson's χ² test with the Rao–Scott correction"),
    }


def _key(table: pl.DataFrame, layout: JournalForm) -> Iterator[str]:
    statistics = set(table["statistic"])
    if "median" in statistics:
        yield say("Q1–Q3: lower and upper quartiles.")
    if "mean" in statistics:
        yield say("SD: standard deviation.")
    if layout.style.row_percent:
        yield say("A group's percentages are of the row, and the overall ones of the column.")
    if "answer" in statistics:
        yield say("Where several answers can be given, percentages may add up to more than 100.")
    if len(layout.groups) == 2:
        yield say("SMD: absolute standardised mean difference.")
    elif len(layout.groups) > 2:
        yield say("SMD: absolute standardised mean difference, averaged over pairs of groups.")
    if layout.by_row is not None:
        yield say("n counts subjects.")
    if layout.by_row:
        yield say(
            "These vary within a subject, so their figures are of all rows: {variables}.",
            variables=in_full(layout.by_row),
        )
    if layout.weight_kind == "sampling":
        yield say("Counts are unweighted, and all other figures use the sampling weights.")


def _methods(table: pl.DataFrame, layout: JournalForm, has_pairs: bool) -> Prose:
    statistics, sentences = set(table["statistic"]), []
    if layout.style.by_normality and statistics & {"mean", "median"}:
        sentences.append(
            say(
                "A continuous variable is given as mean and standard deviation if the Shapiro–Wilk "
                "test gave p ≥ 0.05 in every group, and otherwise as median and quartiles."
            )
        )
        statistics -= {"mean", "median"}
    if "mean" in statistics:
        means = table.filter(statistic="mean")["label"].to_list()
        sentences.append(
            say(
                "Means and standard deviations are given for {variables}.", variables=in_full(means)
            )
        )
    if "median" in statistics:
        sentences.append(
            say("Other continuous variables are given as medians and quartiles.")
            if sentences
            else say("Continuous variables are given as medians and quartiles.")
        )
    if statistics & {"count", "answer"}:
        sentences.append(say("Categorical variables are given as counts and percentages."))
    used = set(table["test"]) if layout.groups else set()
    if tests := [text for name, text in _test_names().items() if name in used]:
        sentences.append(
            say_count(
                "Groups were compared by one test: {tests}.",
                "Groups were compared by these tests: {tests}.",
                len(tests),
                tests=tests,
            )
        )
    if used & {"fisher", "fisher_simulated"}:
        sentences.append(say("Fisher's test was used where an expected count was under 5."))
    if has_pairs:
        sentences.append(
            say("Each pair of groups was compared by the two-group test, with Holm's adjustment.")
        )
    if table["missing"].sum():
        sentences.append(say("Missing values were left out of percentages and tests."))
    if layout.ungrouped:
        sentences.append(
            say_count(
                "{count} case whose group was unknown was left out.",
                "{count} cases whose group was unknown were left out.",
                layout.ungrouped,
            )
        )
    return methods_section(sentences, layout.weight_kind)
