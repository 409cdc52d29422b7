"""Who is counted among the rows that a model is judged on."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from msgspec import structs

from karar.columns.codebook import Codebook, Entry
from karar.columns.labels import match_column
from karar.encoding.block import Block
from karar.encoding.roles import Subject
from karar.encoding.weights import SettledWeightKind, WeightSums
from karar.learners.learner import Learner
from karar.numerics.arrays import Floats, Ints
from karar.options.vocabulary import WeightKind
from karar.passes.cohort import Cohort
from karar.passes.dataset import Dataset
from karar.passes.subjects import Repeats, find_subject, numbered_subjects


@dataclass(frozen=True)
class NewCohort:
    cohort: Cohort
    subjects: Ints | None  # of every row
    rows_per_case: float  # for drift, since a subject's columns mostly stay as they are

    @property
    def weight_kind(self) -> SettledWeightKind:
        return self.cohort.weight_kind or "frequency"

    @classmethod
    def of(
        cls,
        model: Learner[Any],
        data: Dataset,
        labels: Ints | None,
        weights: Floats,
        proba: Floats,
        declared: WeightKind,
    ) -> "NewCohort":
        """The arrays cover every row. A row without a label has one past the last class."""
        labels = np.zeros(len(weights), int) if labels is None else labels
        present = weights > 0
        used = present & (labels < len(proba))
        if not used.any():  # Drift needs no outcome.
            labels, used = np.zeros(len(weights), int), present
        counts = (int(used.sum()), int(present.sum() - used.sum()))
        cohort = Cohort.of(data.table.notes, len(weights), *counts)
        if target := model.fitted.target:
            entry = model.fitted.blueprint.codebook[target.name or ""]
            roles = replace(data.roles, indeterminate=entry.indeterminate or ())
            cohort = cohort.with_indeterminate(data.table, roles)
        if data.weight is not None:
            # Rows with equal features have equal risks.
            places = np.flatnonzero(used)
            no_codes = np.empty((len(places), 0), int)
            rows = Block(places, proba.T[used], no_codes, labels[used], weights[used])
            cohort = structs.replace(cohort, weight_kind=_weight_kind(model, data, rows, declared))
        if (subject := _subject(model, data)) is None:
            return cls(cohort, None, 1.0)
        subjects = numbered_subjects(data.table, subject)
        cohort = cohort.with_repeats(subject, Repeats(subjects[used], labels[used], weights[used]))
        copies = Repeats(subjects[present], np.zeros(present.sum(), int), weights[present])
        return cls(cohort, subjects, copies.design_effect(cohort.weight_kind == "sampling"))


def _subject(model: Learner[Any], data: Dataset) -> Subject | None:
    """Rows that the fit took to be dependent are so here too."""
    blueprint, cluster = model.fitted.blueprint, model.recipe().cluster
    if cluster and (name := match_column(cluster, data.given_names)):
        return Subject(name, is_stated=True)
    said = {n: Entry(subject=e.subject) for n, e in blueprint.codebook.columns.items()}
    book = Codebook(said).overruled_by(data.table.codebook)
    return find_subject(data.table, book, {*blueprint.source_columns, *data.columns.values()}, ())


def _weight_kind(
    model: Learner[Any], data: Dataset, rows: Block, declared: WeightKind
) -> SettledWeightKind:
    """Weights are of the kind that the model's own were, unless they cannot be."""
    record, are_counts = model.fitted, data.test_of_counts(lambda: rows)
    if declared == "auto" and record.weight_kind == "sampling":
        return "sampling"
    if are_counts and not np.isclose(record.weight, record.rows):
        are_counts = None
    declared = model.weight_kind if declared == "auto" else declared
    return WeightSums.of_block(rows.labels.max() + 1, rows).kind(declared, are_counts)
