"""`karar.describe`: a paper's Table 1."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any, Literal, NamedTuple

import numpy as np
import polars as pl

from karar.columns.codebook import CodebookLike
from karar.encoding.blueprint import Blueprint
from karar.evaluation.descriptive.group_tests import (
    can_be_tested,
    count_test,
    looks_normal,
    mean_test,
    rank_test,
)
from karar.evaluation.descriptive.samples import Sample, standardised_difference
from karar.evaluation.descriptive.sampling import Sampler, samplers
from karar.evaluation.descriptive.summary import JournalForm, TableStyle, description_sections
from karar.evaluation.metrics.multiplicity import holm
from karar.limits import MAX_DESCRIBED_CELLS
from karar.messages import KararError, Note, announce, recording, say
from karar.messages.base import plain_notes
from karar.messages.codebook import EventGuessed
from karar.messages.document import Document, Summarised, notes_section
from karar.messages.encoding import UnlabelledRows
from karar.messages.options import NeedsOption
from karar.messages.wording import option
from karar.numerics.arrays import Ints
from karar.numerics.threads import in_order, serial_blas
from karar.options.vocabulary import WeightKind
from karar.passes.cohort import Cohort
from karar.passes.deriving import derived_dataset
from karar.passes.variables import Variable, named_columns, names_in_order, prepared

Row = dict[str, Any]

_FIGURES = ("n", "percent", "median", "q1", "q3", "mean", "sd", "missing")
_PAIRS = dict.fromkeys(["column", "level", "label", "group", "other", "test"], pl.String)
_TESTS = {"count": count_test, "mean": mean_test, "median": rank_test}
MAX_PAIRED_GROUPS = 10


@dataclass(frozen=True, repr=False)
class Description(Summarised):
    """`table` has a row for each number and for each level. `summary()` is its journal form."""

    table: pl.DataFrame
    layout: JournalForm
    notes: list[Note]
    cohort: Cohort
    pairs: pl.DataFrame | None = None  # column, group, other, test, p_value and p_holm

    def summary(self) -> Document:
        sections = description_sections(self.table, self.pairs, self.layout)
        title = say("Characteristics of the sample")
        return Document(title, [*self.cohort.sections(), *sections, *notes_section(self.notes)])

    def results(self) -> dict[str, Any]:
        sizes = {
            "rows": self.layout.cases,
            "groups": self.layout.groups,
            "cohort": self.cohort.as_data(),
        }
        pairs = {} if self.pairs is None else {"pairs": self.pairs}
        return {**sizes, "table": self.table, **pairs, "notes": plain_notes(self.notes)}


def describe(
    data: Any,
    by: Any = None,
    *,
    columns: Sequence[str] | None = None,
    mean: bool | Literal["auto"] | Sequence[str] = False,
    plus_minus: bool = False,
    min_max: bool = False,
    row_percent: bool = False,
    pairwise: bool = False,
    sample_weight: Any = None,
    weight_kind: WeightKind = "auto",
    codebook: CodebookLike = None,
) -> Description:
    """Describe each column, overall and in each group of `by`, and test whether the groups differ.

    Parameters
    ----------
    mean : [columns], True or "auto"
        Numbers get their median and quartiles. These get their mean and standard deviation
        instead: those named, all, or those that pass Shapiro and Wilk's test in every group.
    plus_minus, min_max : bool
        Write mean ± SD in place of mean (SD); add each number's least and greatest value.
    row_percent : bool
        A level's percentages add up across the groups, and not a group's down the levels.
    pairwise : bool
        Of three or more groups, test each pair too, with Holm's adjustment.
    """
    with recording() as heard:
        dataset = derived_dataset(data, by, sample_weight, codebook=codebook)
        names = None if columns is None else named_columns(dataset, columns)
        training = prepared(dataset, names, None, weight_kind, codebook, predicts=False)
    notes = [message for message in heard if not isinstance(message, EventGuessed)]
    announce(notes)
    target, (everyone, each) = training.target, samplers(training, dataset, names)
    groups = {name: target.names.index(name) for name in names_in_order(training)} if target else {}
    _refuse_too_large(training.blueprint, len(groups))
    if (row_percent or pairwise) and not groups:
        raise NeedsOption(
            option=option("pairwise" if pairwise else "row_percent"), needed=option("by")
        )
    if pairwise and len(groups) > MAX_PAIRED_GROUPS:
        raise KararError(
            "Pairs can be tested among {limit} groups at most.", limit=MAX_PAIRED_GROUPS
        )
    is_auto = isinstance(mean, str) and mean == "auto" and mean not in dataset.given_names
    named = [] if isinstance(mean, bool) or is_auto else named_columns(dataset, mean)
    asked = _Asked(groups, "auto" if is_auto else mean is True, named, row_percent, pairwise)
    with serial_blas():
        described = list(
            (in_order if training.statistics.rows > 20_000 else map)(asked.described, each)
        )
    rows = [row for one in described for row in one.rows]
    if others := [
        n for n in named if not any(r["column"] == n and r["statistic"] == "mean" for r in rows)
    ]:
        raise KararError(
            "`mean=` names {columns!r}, but only the table's numeric variables have a mean.",
            columns=others,
        )
    firsts = everyone.subject_rows()
    cases = everyone if firsts is None else everyone.of_subjects(firsts)
    layout = JournalForm(
        by=training.blueprint.label(target.name) if target and target.name else None,
        cases=cases.cases,
        groups={name: cases[cases.groups == k].cases for name, k in groups.items()},
        weight_kind=training.weight_kind if dataset.weight else None,
        ungrouped=sum(message.rows for message in notes if isinstance(message, UnlabelledRows)),
        by_row=None if firsts is None else [one.label for one in described if one.is_by_row],
        style=TableStyle(is_auto, plus_minus, min_max, row_percent),
    )
    schema: dict[str, Any] = _PAIRS | dict.fromkeys(["p_value", "p_holm"], pl.Float64)
    pairs = _table([pair for one in described for pair in one.pairs], schema)
    table = _frame(rows, list(groups), min_max)
    return Description(table, layout, notes, training.cohort, pairs if asked.has_pairs else None)


def _refuse_too_large(blueprint: Blueprint, groups: int) -> None:
    lines = {number.name: 1 + len(number.special) for number in blueprint.input_numbers}
    lines |= {category.name: len(category.levels) for category in blueprint.input_categories}
    if (cells := sum(lines.values()) * max(groups, 1)) > MAX_DESCRIBED_CELLS:
        raise KararError(
            "The table would have {cells} cells, and the limit is {limit}. Compare fewer groups, "
            "or leave out columns: {column!r} takes the most lines.",
            cells=cells,
            limit=MAX_DESCRIBED_CELLS,
            column=max(lines, key=lines.__getitem__),
        )


class _Described(NamedTuple):
    label: str
    rows: list[Row]
    pairs: list[Row]
    is_by_row: bool  # whether it varies within a subject


@dataclass(frozen=True)
class _Asked:
    groups: dict[str, int]
    mean: bool | Literal["auto"]
    means: list[str]
    row_percent: bool
    pairwise: bool

    @property
    def has_pairs(self) -> bool:
        return self.pairwise and len(self.groups) > 2

    def described(self, sampler: Sampler) -> _Described:
        variable, whole = sampler()
        known, unknown, coded = _counted(variable, whole)
        statistic = "count" if variable.levels is not None else "median"
        if statistic == "median" and (variable.name in self.means or self.mean):
            statistic = "mean" if self.mean != "auto" or looks_normal(known) else "median"
        rows = self._rows(variable, statistic, known, unknown, coded)
        rows[0]["smd"] = standardised_difference(known, len(variable.levels or ()) or None)
        rows[0] |= _tested(statistic, known)
        if variable.answer:
            column, answer = variable.answer
            names: Row = {"column": column, "label": variable.list_label, "level": answer}
            rows = [rows[0] | names | {"statistic": "answer"}]
        names = {"column": rows[0]["column"], "label": variable.label}
        names |= {"level": variable.answer and variable.answer[1]}
        pairs = [names | pair for pair in self._pairs(statistic, known)] if self.has_pairs else []
        return _Described(variable.label, rows, pairs, known.subjects is not None)

    def _rows(
        self, variable: Variable, statistic: str, known: Sample, unknown: Sample, coded: Ints
    ) -> list[Row]:
        kinds = [(level, statistic) for level in variable.levels or [None]]  # type: ignore[list-item]
        kinds += [(meaning, "special") for meaning, _ in variable.special]
        names = {"column": variable.name, "label": variable.label}
        found: list[Row] = [names | {"level": level, "statistic": kind} for level, kind in kinds]
        parts = {"": (known, unknown, coded)}
        for name, k in self.groups.items():
            own = unknown.groups == k
            parts[f"_{name}"] = known.of_group.get(k, known[:0]), unknown[own], coded[own]
        for suffix, part in parts.items():
            for row, some in zip(found, _figures(variable, *part), strict=True):
                row |= {name + suffix: value for name, value in some.items()}
        for row in (row for row in found if self.row_percent and "weight" in row):
            total = row["weight"] or math.nan
            row |= {f"percent_{name}": 100 * row[f"weight_{name}"] / total for name in self.groups}
        if variable.levels == ["0", "1"] and not self.row_percent:
            return [found[0] | found[1], *found[2:]]
        return found

    def _pairs(self, statistic: str, known: Sample) -> list[Row]:
        pairs = [
            {"group": first, "other": second}
            | _tested(statistic, known[np.isin(known.groups, [a, b])])
            for (first, a), (second, b) in combinations(self.groups.items(), 2)
        ]
        adjusted = holm(np.array([pair.get("p_value", np.nan) for pair in pairs]))
        return [pair | {"p_holm": p} for pair, p in zip(pairs, adjusted.tolist(), strict=True)]


def _tested(statistic: str, known: Sample) -> Row:
    test = _TESTS[statistic](known) if can_be_tested(known) else None
    return (
        {}
        if test is None or np.isnan(test.p_value)
        else {"test": test.name, "p_value": test.p_value}
    )


def _counted(variable: Variable, whole: Sample) -> tuple[Sample, Sample, Ints]:
    """The cases with a value, those without, and the special code of each of those, or −1.

    What is fixed for a subject counts it once.
    """
    coded = np.full(len(whole.values), -1, np.int8 if len(variable.special) < 100 else int)
    for k, (_, rows) in enumerate(variable.special):
        coded[rows] = k
    if (firsts := whole.subject_rows(coded)) is not None:
        whole, coded = whole.of_subjects(firsts), coded[firsts]
    is_unknown = np.isnan(whole.values)
    rows = np.flatnonzero(is_unknown)
    return whole[~is_unknown] if len(rows) else whole, whole[rows], coded[rows]


def _figures(variable: Variable, known: Sample, unknown: Sample, coded: Ints) -> Iterator[Row]:
    """For each of the variable's rows. Percentages leave out the missing values."""
    missing = {"missing": unknown[coded < 0].cases}
    if not variable.levels:
        quartiles = dict(zip(("q1", "median", "q3"), known.quartiles().tolist(), strict=True))
        moments = {"n": known.cases, "mean": known.mean, "sd": known.variance**0.5}
        ends = known.values[known.order[[0, -1]]].tolist() if len(known.values) else [None, None]
        yield quartiles | moments | missing | dict(zip(("min", "max"), ends, strict=True))
    else:
        first, *others = _counts(known, known.values.astype(int), len(variable.levels))
        yield from (first | missing, *others)
    if variable.special:
        codes = unknown[coded >= 0]
        yield from _counts(codes, coded[coded >= 0], len(variable.special), known.weights.sum())


def _counts(sample: Sample, codes: Ints, levels: int, others: float = 0.0) -> list[Row]:
    weights, total = np.bincount(codes, sample.weights, levels), sample.weights.sum() + others
    cases = np.bincount(codes, minlength=levels) if sample.sampled else weights
    return [
        {"n": n, "weight": weight, "percent": 100 * weight / total if total else None}
        for n, weight in zip(cases.tolist(), weights.tolist(), strict=True)
    ]


def _frame(rows: list[Row], groups: list[str], has_ends: bool) -> pl.DataFrame:
    names = (*_FIGURES, *("min", "max") * has_ends)
    figures = [name + end for end in ["", *(f"_{group}" for group in groups)] for name in names]
    schema: dict[str, Any] = dict.fromkeys(["column", "level", "label", "statistic"], pl.String)
    schema |= dict.fromkeys(figures, pl.Float64)
    if groups:
        schema |= {"smd": pl.Float64, "test": pl.String, "p_value": pl.Float64}
    return _table(rows, schema)


def _table(rows: list[Row], schema: dict[str, Any]) -> pl.DataFrame:
    cells = [[row.get(name) for name in schema] for row in rows]
    return pl.DataFrame(cells, schema, orient="row").fill_nan(None)
