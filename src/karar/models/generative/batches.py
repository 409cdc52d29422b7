"""Naive Bayes a batch at a time. A batch may bring new classes, levels and words."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import fields, replace
from functools import partial
from typing import Any

import numpy as np
from msgspec import structs

from karar.columns.codebook import Entry
from karar.encoding.blueprint import Blueprint
from karar.encoding.class_statistics import ClassStatistics
from karar.encoding.classes import learn_target
from karar.encoding.columns import Category, Text
from karar.encoding.inference import infer_inputs
from karar.encoding.roles import Roles
from karar.encoding.survey import Survey, Tally
from karar.encoding.target import Target
from karar.encoding.words import WordWeights, word_list
from karar.frames.adapters import ColumnType, Kind
from karar.messages import note, recording
from karar.messages.encoding import AbsentColumns, UnlabelledRows
from karar.numerics.arrays import Floats
from karar.passes.cohort import Cohort
from karar.passes.source import Table
from karar.passes.training import Training

_ALL_CLASSES = Entry(missing=[])


def continued(
    blueprint: Blueprint,
    target: Target,
    sums: ClassStatistics,
    table: Table,
    roles: Roles,
    event: Any,
) -> Training:
    """The batch's rows, with the blueprint, classes and profile of all rows so far."""
    assert roles.target is not None
    if absent := blueprint.lacking(table.schema):
        raise AbsentColumns(columns=absent)
    # The first batch settled what kind each column is, whatever this one's cells look like.
    schema = {
        c.name: ColumnType(Kind.CATEGORY, _order(c, table.schema[c.name]))
        for c in blueprint.input_categories
    }
    texts = [text.name for text in blueprint.texts if isinstance(text, Text)]
    schema |= dict.fromkeys(texts, ColumnType(Kind.STRING))
    survey = table.parts.total(partial(Survey.of, roles, schema, texts))
    if survey.counts["unlabelled"]:
        note(UnlabelledRows(rows=survey.counts["unlabelled"]))
    assert survey.labels is not None
    weights = Counter(dict(zip(target.classes, target.weights, strict=True)))
    weights.update(survey.labels.weights)
    order, entry = table.schema[roles.target].order, blueprint.codebook[roles.target]
    wider_target = learn_target(target.name, weights, order, event, 1, entry)
    merged = Survey(None, _tallies(blueprint, sums)) + survey
    inputs, _ = infer_inputs(merged, schema, blueprint.codebook, schema)
    renewed = {column.name: column for column in inputs}
    wider = structs.replace(blueprint, inputs=[renewed.get(c.name, c) for c in blueprint.inputs])
    rows = table.parts.map(partial(roles.training_block, wider, wider_target))
    rows = rows.map(wider.expand) if wider.derived else rows
    batch = rows.total(partial(ClassStatistics.of, wider, len(wider_target.classes)))
    earlier = _with_classes(_with_columns(sums, blueprint, wider), target, wider_target)
    statistics = earlier + batch
    cohort = Cohort.of((), statistics.rows, statistics.rows, 0)
    return Training(statistics.spanned(wider), wider_target, rows, statistics, cohort)


def awaiting(training: Training, classes: Sequence[Any], event: Any) -> Training:
    """With these classes, of which some may have no rows yet. Other labels are an error."""
    seen = training.classes
    with recording():  # no event is guessed from these weights
        declared = learn_target(
            seen.name, dict.fromkeys(classes, np.inf), None, None, 1, _ALL_CLASSES
        )
    weights = dict.fromkeys(declared.classes, 0.0)
    for label, weight in zip(seen.classes, seen.weights, strict=True):
        weights[declared.classes[declared.position(label)]] = weight
    order = [seen.classes[k] for k in seen.order or ()] if len(weights) == len(seen.classes) else []
    target = learn_target(seen.name, weights, order, event, 1, _ALL_CLASSES)
    return replace(
        training, target=target, statistics=_with_classes(training.statistics, seen, target)
    )


def _order(category: Category, found: ColumnType) -> Any:
    if not category.ordered or found.order is None:
        return None
    return list(dict.fromkeys([*found.order, *category.levels]))


def _tallies(blueprint: Blueprint, sums: ClassStatistics) -> dict[str, Any]:
    """What a survey of the earlier rows would have found."""
    codes, words, found = sums.codes.sum(axis=0), sums.words.sum(axis=0), dict[str, Any]()
    for j, category in enumerate(blueprint.input_categories):
        weights = dict(zip(category.levels, codes[blueprint.code_range(j)].tolist(), strict=False))
        found[category.name] = Tally(sums.rows, Counter(weights), len(weights))
    for text, start in zip(blueprint.texts, blueprint.word_starts, strict=False):
        if isinstance(text, Text):
            counts = words[start : start + text.width]
            found[text.name] = WordWeights(word_list(text.vocabulary), counts)
    return found


def _with_columns(sums: ClassStatistics, old: Blueprint, new: Blueprint) -> ClassStatistics:
    codes = np.zeros((len(sums.weights), new.code_starts[-1]))
    for j, (before, after) in enumerate(
        zip(old.input_categories, new.input_categories, strict=True)
    ):
        moved = [*map(after.code, before.levels), after.missing_code, after.unseen_code]
        np.add.at(codes[:, new.code_range(j)].T, moved, sums.codes[:, old.code_range(j)].T)
    if derived := old.code_starts[-1] - old.code_starts[len(old.input_categories)]:
        codes[:, -int(derived) :] = sums.codes[:, -int(derived) :]
    places = {term: j for j, term in enumerate(t for text in old.texts for t in text.terms)}
    sources = [places.get(term, -1) for text in new.texts for term in text.terms]
    words, word_squares = (
        np.pad(counts, ((0, 0), (0, 1)))[:, sources] for counts in (sums.words, sums.word_squares)
    )
    return replace(sums, codes=codes, words=words, word_squares=word_squares)


def _with_classes(sums: ClassStatistics, old: Target, new: Target) -> ClassStatistics:
    moved = [new.position(label) for label in old.classes]

    def widened(name: str) -> Floats:
        array = getattr(sums, name)
        empty = {"lows": np.inf, "highs": -np.inf}.get(name, 0.0)
        wider = np.full((len(new.classes), *array.shape[1:]), empty)
        wider[moved] = array
        return wider

    return ClassStatistics(
        sums.rows, *(widened(field.name) for field in fields(ClassStatistics)[1:])
    )
