"""`karar.describe`: a paper's Table 1."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np
import polars as pl

from karar.columns.codebook import CodebookLike
from karar.columns.labels import label_text
from karar.evaluation.descriptive.group_tests import can_be_tested, count_test, mean_test, rank_test
from karar.evaluation.descriptive.samples import Sample, standardised_difference
from karar.evaluation.descriptive.summary import JournalForm, description_sections
from karar.limits import MAX_DESCRIBED_CELLS
from karar.messages import KararError, Note, announce, recording, say
from karar.messages.base import plain_notes
from karar.messages.codebook import EventGuessed
from karar.messages.document import Document, Summarised, notes_section
from karar.messages.encoding import UnlabelledRows
from karar.numerics.arrays import Ints
from karar.options.vocabulary import WeightKind
from karar.passes.cohort import Cohort
from karar.passes.deriving import derived_dataset
from karar.passes.variables import Variable, Variables, named_columns, names_in_order

Row = dict[str, Any]

_FIGURES = ("n", "percent", "median", "q1", "q3", "mean", "sd", "missing")


@dataclass(frozen=True, repr=False)
class Description(Summarised):
    """`table` has a row for each number and for each level. `summary()` is its journal form."""

    table: pl.DataFrame
    layout: JournalForm
    notes: list[Note]
    cohort: Cohort

    def summary(self) -> Document:
        sections = description_sections(self.table, self.layout)
        title = say("Characteristics of the sample")
        return Document(title, [*self.cohort.sections(), *sections, *notes_section(self.notes)])

    def results(self) -> dict[str, Any]:
        sizes = {
            "rows": self.layout.cases,
            "groups": self.layout.groups,
            "cohort": self.cohort.as_data(),
        }
        return {**sizes, "table": self.table, "notes": plain_notes(self.notes)}


def describe(
    data: Any,
    by: Any = None,
    *,
    columns: Sequence[str] | None = None,
    mean: bool | Sequence[str] = False,
    sample_weight: Any = None,
    weight_kind: WeightKind = "auto",
    codebook: CodebookLike = None,
) -> Description:
    """Describe each column, overall and in each group of `by`, and test whether the groups differ.

    Numbers get their median and quartiles. `mean` names those that get their mean and standard
    deviation instead, or is True for all.
    """
    with recording() as heard:
        dataset = derived_dataset(data, by, sample_weight, codebook=codebook)
        names = None if columns is None else named_columns(dataset, columns)
        found = Variables.of(dataset, names, None, weight_kind, codebook, predicts=False)
    notes = [message for message in heard if not isinstance(message, EventGuessed)]
    announce(notes)
    variables = [*map(_two_values_as_levels, found.columns)]
    numbers = [variable.name for variable in variables if variable.levels is None]
    means = numbers * mean if isinstance(mean, bool) else named_columns(dataset, mean)
    if others := [name for name in means if name not in numbers]:
        raise KararError(
            "`mean=` names {columns!r}, but only the table's numeric variables have a mean.",
            columns=others,
        )
    training, target = found.training, found.training.target
    sampled = training.weight_kind == "sampling"
    everyone = Sample(found.labels * 1.0, found.labels, found.weights, sampled, found.subjects)
    firsts = everyone.subject_rows()
    cases = everyone if firsts is None else everyone.of_subjects(firsts)
    groups = {name: target.names.index(name) for name in names_in_order(training)} if target else {}
    _refuse_too_large(variables, len(groups))
    rows, by_row = [], []
    for variable in variables:
        sample, coded = _counted(variable, everyone)
        by_row += [variable.label] if sample.subjects is not None else []
        own = _rows(variable, sample, coded, groups, variable.name in means)
        if variable.answer:
            column, answer = variable.answer
            names_of = {
                "column": column,
                "label": training.blueprint.label(column),
                "level": answer,
            }
            own = [own[0] | names_of | {"statistic": "answer"}]
        rows += own
    layout = JournalForm(
        by=training.blueprint.label(target.name) if target and target.name else None,
        cases=cases.cases,
        groups={name: cases[cases.groups == k].cases for name, k in groups.items()},
        weight_kind=training.weight_kind if dataset.weight else None,
        ungrouped=sum(message.rows for message in notes if isinstance(message, UnlabelledRows)),
        by_row=None if firsts is None else by_row,
    )
    return Description(_frame(rows, list(groups)), layout, notes, training.cohort)


def _refuse_too_large(variables: list[Variable], groups: int) -> None:
    lines = {v.name: len(v.levels or [None]) + len(v.special) for v in variables}
    if (cells := sum(lines.values()) * max(groups, 1)) > MAX_DESCRIBED_CELLS:
        raise KararError(
            "The table would have {cells} cells, and the limit is {limit}. Compare fewer groups, "
            "or leave out columns: {column!r} takes the most lines.",
            cells=cells,
            limit=MAX_DESCRIBED_CELLS,
            column=max(lines, key=lines.__getitem__),
        )


def _two_values_as_levels(variable: Variable) -> Variable:
    """A median says nothing of a column that is coded 0/1 or 1/2."""
    distinct = np.unique(variable.values[~np.isnan(variable.values)]).tolist()
    pair = next((pair for pair in ([0, 1], [1, 2]) if {*distinct} <= {*pair}), None)
    if variable.levels is not None or pair is None or not distinct:
        return variable
    return replace(variable, values=variable.values - pair[0], levels=[*map(label_text, pair)])


def _counted(variable: Variable, everyone: Sample) -> tuple[Sample, Ints]:
    """Its cases, and the special code of each. What is fixed for a subject counts it once."""
    whole = replace(everyone, values=variable.values)
    coded = np.full(len(whole.values), -1)
    for k, (_, rows) in enumerate(variable.special):
        coded[rows] = k
    firsts = whole.subject_rows(coded)
    return (whole, coded) if firsts is None else (whole.of_subjects(firsts), coded[firsts])


def _rows(
    variable: Variable, whole: Sample, coded: Ints, groups: dict[str, int], mean: bool
) -> list[Row]:
    own = "count" if variable.levels is not None else "mean" if mean else "median"
    kinds = [(level, own) for level in variable.levels or [None]]  # type: ignore[list-item]
    kinds += [(meaning, "special") for meaning, _ in variable.special]
    names = {"column": variable.name, "label": variable.label}
    found: list[Row] = [names | {"level": level, "statistic": kind} for level, kind in kinds]
    members = ((f"_{name}", whole.groups == k) for name, k in groups.items())
    for suffix, chosen in chain([("", np.full(len(coded), True))], members):
        figures = _figures(variable, whole[chosen], coded[chosen])
        for row, some in zip(found, figures, strict=True):
            row |= {name + suffix: value for name, value in some.items()}
    if variable.levels == ["0", "1"]:
        found = [found[0] | found[1], *found[2:]]
    known = whole[~np.isnan(whole.values)]
    found[0]["smd"] = standardised_difference(
        known, (variable.levels and len(variable.levels)) or None
    )
    if can_be_tested(known):
        test = {"count": count_test, "mean": mean_test, "median": rank_test}[own](known)
        if not np.isnan(test.p_value):
            found[0] |= {"test": test.name, "p_value": test.p_value}
    return found


def _figures(variable: Variable, group: Sample, coded: Any) -> Iterator[Row]:
    """For each of the variable's rows. Percentages leave out the missing values."""
    unknown = np.isnan(group.values)
    known, missing = group[~unknown], {"missing": group[unknown & (coded < 0)].cases}

    if not variable.levels:
        quartiles = dict(zip(("q1", "median", "q3"), known.quartiles().tolist(), strict=True))
        moments = {"n": known.cases, "mean": known.mean, "sd": known.variance**0.5}
        yield quartiles | moments | missing
    else:
        first, *others = _counts(known, known.values.astype(int), len(variable.levels))
        yield from (first | missing, *others)
    if variable.special:  # The quantities come first, as one level.
        answered = ~unknown | (coded >= 0)
        yield from _counts(group[answered], coded[answered] + 1, len(variable.special) + 1)[1:]


def _counts(sample: Sample, codes: Ints, levels: int) -> list[Row]:
    weights, total = np.bincount(codes, sample.weights, levels), sample.weights.sum()
    cases = np.bincount(codes, minlength=levels) if sample.sampled else weights
    return [
        {"n": n, "percent": 100 * weight / total if total else None}
        for n, weight in zip(cases.tolist(), weights.tolist(), strict=True)
    ]


def _frame(rows: list[Row], groups: list[str]) -> pl.DataFrame:
    figures = [name + end for end in ["", *(f"_{group}" for group in groups)] for name in _FIGURES]
    schema: dict[str, Any] = dict.fromkeys(["column", "level", "label", "statistic"], pl.String)
    schema |= dict.fromkeys(figures, pl.Float64)
    if groups:
        schema |= {"smd": pl.Float64, "test": pl.String, "p_value": pl.Float64}
    cells = [[row.get(name) for name in schema] for row in rows]
    return pl.DataFrame(cells, schema, orient="row").fill_nan(None)
