"""One table, read once, from which every resample and candidate takes its rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from msgspec import structs
from scipy import sparse

from karar.columns.codebook import Codebook, CodebookLike, Entry, Reading
from karar.columns.identifiers import may_name_subjects
from karar.columns.labels import find_column
from karar.encoding.columns import Number
from karar.encoding.target import Target
from karar.encoding.terms import TextTerm, random_columns, text
from karar.evaluation.metrics.outcomes import Outcomes, least_probability
from karar.frames.adapters import Column, ColumnType, Factor, Kind
from karar.frames.parts import Part
from karar.messages import KararError
from karar.messages.encoding import ColumnHasRole, NoTarget
from karar.numerics.arrays import Flags, Floats, Ints
from karar.options.vocabulary import WeightKind
from karar.passes.dataset import Dataset
from karar.passes.deriving import derived_dataset
from karar.passes.fold_columns import group_codes, time_order
from karar.passes.memory import InMemory
from karar.passes.preparation import prepare
from karar.passes.scan import is_large
from karar.passes.source import Table
from karar.passes.subjects import find_subject, numbered_subjects
from karar.passes.training import Recipe, Training


@dataclass(frozen=True)
class ResampledTable:
    """The arrays cover every row of the table, even those with no label or no weight."""

    data: Dataset
    recipes: Sequence[Recipe]
    training: Training  # of all rows: it settles the classes and the columns, and feeds no fold
    labels: Ints
    weights: Floats
    groups: Ints | None
    times: Floats | None
    subjects: Ints | None  # which are the `groups`, unless the user has shaped the folds
    codebook: CodebookLike  # this and the kind of the weights are as the user gave them
    weight_kind: WeightKind

    @classmethod
    def of(
        cls,
        given: tuple[Any, Any, Any],
        recipes: Sequence[Recipe],
        groups: Any = None,
        order_by: Any = None,
        *,
        event: Any = None,
        codebook: CodebookLike = None,
        weight_kind: WeightKind = "auto",
    ) -> "ResampledTable":
        """`given` is X, y and the weights, for models with these recipes."""
        if given[1] is None:
            raise NoTarget
        if is_large(given[0]):
            raise KararError(
                "Cross-validation holds its rows in memory, and this table is streamed. Draw some "
                "of its rows with `sample=N|karar.scan(...).sample(n)`."
            )
        if groups is None:  # rows that one model takes to be dependent are so for all
            groups = next((recipe.cluster for recipe in recipes if recipe.cluster), None)
        folding = {"groups": groups, "order_by": order_by}
        data = derived_dataset(*given, folding, codebook=codebook).described_by(codebook)
        if shared := {data.target, data.weight} & _fold_columns(data):
            raise ColumnHasRole(column=str(shared.pop()))
        terms = [term for recipe in recipes for term in recipe.terms if isinstance(term, TextTerm)]
        texts = sorted({find_column(c, data.given_names) for term in terms for c in term.columns})
        recipe = Recipe(
            [text(*texts)] if texts else [],
            event=event,
            exclude=_used_by_none(recipes, data),
            counts=True,
            weight_kind=weight_kind,
            sampling_weights=any(recipe.sampling_weights for recipe in recipes),
        )
        asked = {find_column(n, data.table.schema) for r in recipes for n in _named_by(r)}
        # A model is for new subjects, even if it gives those that it knows an intercept.
        asked -= {
            find_column(n, data.table.schema) for r in recipes for n in random_columns(r.terms)
        }
        subject = find_subject(data.table, data.table.codebook, {*asked, data.target}, None)
        others = _fold_columns(data) - {*(subject.columns if subject else ())}
        training = prepare(data.drop(others), replace(recipe, subject=subject))
        weights = data.weights()
        labels = np.concatenate([training.classes.encode(data.roles.labels(p)) for p in data.parts])
        codes = None if groups is None else group_codes(data, data.columns["groups"], weights)
        times = None if order_by is None else time_order(data, data.columns["order_by"], weights)
        subjects = numbered_subjects(data.table, subject) if subject else None
        if codes is None and times is None:
            codes = subjects
        shaping = (codes, times, subjects)
        return cls(data, recipes, training, labels, weights, *shaping, codebook, weight_kind)

    @property
    def table(self) -> Table:
        return self.data.table

    @property
    def target(self) -> Target:
        return self.training.classes

    @cached_property
    def labelled(self) -> Flags:
        return self.labels < len(self.target.classes)

    @cached_property
    def features(self) -> list[str]:
        """The columns that a model uses unasked, in every fold alike."""
        blueprint = self.training.blueprint
        if self.table.sparse:
            return blueprint.table_columns
        texts = {column.name for column in blueprint.texts}
        return [name for name in blueprint.source_columns if name not in texts]

    @property
    def floor(self) -> float:
        statistics = self.training.statistics
        return least_probability(statistics.rows, statistics.total_weight)

    def outcomes(self, rows: Ints, weights: Floats, prevalence: float | None = None) -> Outcomes:
        units = self.subjects if self.groups is None else self.groups
        groups = None if units is None else units[rows]
        return Outcomes(
            self.target, self.labels[rows], weights, groups, prevalence, self.training.weight_kind
        )

    def subset(self, weights: Floats) -> "Subset":
        """The rows of positive weight."""
        rows = np.flatnonzero(weights)
        return Subset(self, rows, weights[rows], weights)

    def with_refused(self, rows: "Subset") -> "Subset":
        """All of them, since they have no outcome to leak, at their share of the weight."""
        left_out, known = self.training.left_out, rows.all_weights * self.labelled
        if left_out is None:
            return rows
        undecided = np.concatenate([*map(left_out.roles.are_indeterminate, self.data.parts)])
        refused = self.weights * ~(self.labelled | undecided)
        return self.subset(known + refused * known.sum() / (self.weights @ self.labelled))

    def seen_by(self, recipe: Recipe, data: Dataset) -> Dataset:
        """The data without fold columns, and without texts that this model does not name."""
        texts = [] if self.table.sparse else [t.name for t in self.training.blueprint.texts]
        others, subject = {*_fold_columns(self.data), *texts}, self.training.cohort.subject
        if data is self.data and subject in others:
            others.remove(subject)
            reading = data.table.reading._replace(keys=[*data.table.reading.keys, subject])
            data = replace(data, table=replace(data.table, reading=reading))
        elif data is not self.data:
            others |= {name for other in self.recipes for name in self._asked(other)}
        return data.drop(others - self._asked(recipe) - {*self.features})

    @cached_property
    def settled(self) -> Dataset:
        """All rows as numbers and codes, so that no resample reads a string or guesses a meaning.

        Numbers are in the model's units, and without their missing codes.
        """
        blueprint, data, target = self.training.blueprint, self.data, str(self.data.target)
        conformed = InMemory([*map(blueprint.conformed, data.parts)], len(data))
        data = replace(data, table=replace(data.table, parts=conformed))
        wanted = {*self.features, *(name for r in self.recipes for name in self._asked(r))}
        inputs = {column.name: isinstance(column, Number) for column in blueprint.inputs}
        schema, columns = {}, dict[str, Column]()
        for name, column in self.table.schema.items():
            if name in wanted:  # In these two kinds, no column is taken for an identifier or date.
                numeric = inputs.get(name, column.kind in (Kind.FLOAT, Kind.INTEGER, Kind.DATE))
                schema[name] = ColumnType(Kind.FLOAT if numeric else Kind.CATEGORY, column.order)
                if name in data.parts[0].columns:
                    columns[name] = data.numbers(name) if numeric else data.factor(name)
        codes = np.where(self.labelled, self.labels, -1).astype(np.int32)
        columns[target] = Factor(list(self.target.classes), codes)
        weight = data.weight or Dataset.free_name("sample_weight", list(self.table.schema))
        schema |= {target: self.table.schema[target], weight: ColumnType(Kind.FLOAT)}
        book = self.table.codebook.overruled_by(blueprint.codebook)
        numbers = [name for name in self.features if schema[name].kind is Kind.FLOAT]
        entries = {name: structs.replace(book[name], kind="number", real="all") for name in numbers}
        alone = dict.fromkeys(filter(may_name_subjects, schema), Entry(subject=False))
        reading = Reading(declared=Codebook(book.columns | entries).overruled_by(alone))
        reading = reading._replace(
            derivation=self.table.reading.derivation, made=self.table.reading.made
        )
        matrix_names = data.parts[0].matrix_names
        whole = Part(0, len(data), columns, _matrix(data), matrix_names, reading.units)
        table = Table(InMemory([whole], len(data)), schema, True, self.table.sparse, reading)
        return Dataset(table, {"y": target, "sample_weight": weight}, data.arrays)

    def _asked(self, recipe: Recipe) -> set[str]:
        return {find_column(name, self.table.schema) for name in _named_by(recipe)}


@dataclass(frozen=True)
class Subset:
    """Some rows of a study, which all candidates share."""

    study: ResampledTable
    rows: Ints
    weights: Floats
    all_weights: Floats  # of the study's rows

    @cached_property
    def data(self) -> Dataset:
        return self.study.settled.take(self.rows, self.weights)

    @cached_property
    def target(self) -> Target:
        """With the classes' weights among these rows."""
        target = self.study.target
        totals = np.bincount(self.study.labels, self.all_weights)[: len(target.classes)]
        return structs.replace(target, weights=totals.tolist())


def _named_by(recipe: Recipe) -> list[str]:
    names = [recipe.offset, recipe.cluster, *(c for term in recipe.terms for c in term.columns)]
    names += recipe.features or ()
    return [name for name in names if name is not None]


def _used_by_none(recipes: Sequence[Recipe], data: Dataset) -> list[str]:
    names = [name for name in data.given_names if name not in data.columns.values()]

    def passed_over(recipe: Recipe) -> set[str]:
        if recipe.features is None:
            return {find_column(name, data.given_names) for name in recipe.exclude}
        return {*names} - {find_column(name, data.given_names) for name in _named_by(recipe)}

    unused = set.intersection(*map(passed_over, recipes))
    return [name for name in names if name in unused]


def _fold_columns(data: Dataset) -> set[str]:
    return {data.columns[name] for name in ("groups", "order_by") if name in data.columns}


def _matrix(data: Dataset) -> Any:
    pieces = [part.matrix for part in data.parts]
    if pieces[0] is None:
        return None
    return sparse.vstack(pieces, "csr") if data.table.sparse else np.concatenate(pieces)
