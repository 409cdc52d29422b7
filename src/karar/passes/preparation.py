"""From a table to the rows that a model learns from."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from msgspec import structs

from karar.columns.codebook import (
    Codebook,
    Entry,
    as_codebook,
    declared_for,
    with_declared,
)
from karar.columns.identifiers import named_like_dotted_code
from karar.columns.labels import find_column, label_text, named_in
from karar.columns.matching import Matcher
from karar.encoding.block import Block
from karar.encoding.blueprint import Blueprint, InputColumn
from karar.encoding.class_statistics import ClassStatistics
from karar.encoding.classes import learn_target, missing_labels
from karar.encoding.columns import Category, Number, Sparse
from karar.encoding.derivation import Derivation
from karar.encoding.derived import MissingIndicator
from karar.encoding.inference import infer_inputs, named_codes
from karar.encoding.references import with_references
from karar.encoding.roles import Roles, Subject
from karar.encoding.survey import Survey
from karar.encoding.terms import (
    AnyTerm,
    RandomIntercept,
    TermInputs,
    TextTerm,
    derive,
    random_columns,
)
from karar.encoding.weights import WeightSums
from karar.frames.adapters import ColumnType, Kind
from karar.messages import KararError, announce, note, recording
from karar.messages import encoding as said
from karar.messages.codebook import LabelsReadAsMissing, PeriodsSkipped
from karar.messages.tables import CodesRead
from karar.passes.chosen_columns import note_follow_up, with_chosen_columns
from karar.passes.coding import find_special_codes, note_unmatched_codes, numbered_periods
from karar.passes.cohort import Cohort
from karar.passes.dataset import Dataset
from karar.passes.random_columns import asked_columns
from karar.passes.source import Table
from karar.passes.subjects import Repeats, find_subject
from karar.passes.training import KNOT_SAMPLE_ROWS, MISSING_TERM_CASES, Recipe, Training
from karar.passes.unlabelled import LeftOut

MAX_CROSS_TABLE_ROWS = 500_000
MAX_DENSIFIED_CELLS = 500_000_000


def prepare(data: Dataset, recipe: Recipe) -> Training:
    """Learn the blueprint from all rows, and encode them."""
    if not len(data):
        raise KararError("The table has no rows.")
    table, target, weight = data.table, data.target, data.weight
    offset, cluster = (
        None if name is None else find_column(name, data.given_names)
        for name in (recipe.offset, recipe.cluster)
    )
    terms = [_with_table_names(term, table) for term in recipe.terms]
    found = table.reading.codebook
    declared = table.reading.declared.overruled_by(declared_for(recipe.codebook, data.given_names))
    codebook, event = with_declared(found, declared), recipe.event
    if target and event is None and declared[target].event != found[target].event:
        event = declared[target].event
    if random := random_columns(terms):
        if recipe.random_intercepts == "never":
            raise KararError("Only logistic regression can have a random intercept.")
        codebook = codebook.overruled_by(dict.fromkeys(random, Entry(kind="category")))
    if recipe.counts:
        named = {target, weight, offset, cluster, *(c for term in terms for c in term.columns)}
        texts = [n for n in table.schema if codebook[n].kind == "text" and n not in named]
        terms += [TextTerm(tuple(texts))] if texts else []
    recipe = replace(recipe, terms=terms, offset=offset, codebook=codebook, event=event)
    recipe = with_chosen_columns(recipe, data)
    _refuse_double_roles([target, weight, offset, cluster], terms)
    asked = {*(recipe.features or ()), *(name for term in terms for name in term.columns)}
    taken = {target, weight, offset, *asked}
    subject = None if cluster else recipe.subject
    if isinstance(subject, str):
        subject = find_subject(table, codebook, taken, recipe.features)
    if subject:
        codebook = codebook.overruled_by({subject.column: Entry(kind="unused")})
        recipe = replace(recipe, codebook=codebook)
    roles = replace(
        data.roles, cluster=cluster, subject=subject, keep_unlabelled=recipe.keep_unlabelled
    )
    with recording() as notes:
        training = _encoded(table, roles, recipe)
    if periods := numbered_periods(training.blueprint, training.statistics, training.rows, asked):
        dates = dict.fromkeys(periods, Entry(kind="date"))
        recipe = replace(recipe, codebook=codebook.overruled_by(dates))
        with recording() as notes:
            training = _encoded(table, roles, recipe)
    if recipe.missing == "drop" and training.statistics.missing_by_column(training.blueprint):
        # Levels and classes are those of the complete rows, so the survey is made again.
        with recording() as notes:
            training = _encoded(table, replace(roles, complete_in=training.blueprint), recipe)
    announce([*notes, *(PeriodsSkipped(column=name, value=periods[name]) for name in periods)])
    note_unmatched_codes(table, declared)
    if weight is not None:
        training = _with_weight_kind(training, recipe, data)
    if subject:
        training = _with_subject(training, subject)
    incomplete = _missing_to_fit(training) if recipe.missing == "indicator" else []
    blueprint, coded = find_special_codes(
        training.blueprint, training.statistics, training.rows, declared
    )
    if coded:
        training = training.on(training.rows.map(blueprint.tag), blueprint)
    training = replace(training, blueprint=training.statistics.spanned(blueprint))
    blueprint = _with_missing_terms(training.blueprint, incomplete)
    if recipe.special_terms:
        blueprint = blueprint.with_derived(coded)
    if any(not isinstance(term, TextTerm | RandomIntercept) for term in terms):
        source = TermInputs(
            training.blueprint, training.statistics, training.sample(KNOT_SAMPLE_ROWS)
        )
        blueprint = blueprint.with_derived(derive(terms, source))
    if random := _random_intercepts(training, recipe):
        blueprint = structs.replace(blueprint, random_intercepts=random)
    if recipe.is_matched:
        blueprint = structs.replace(blueprint, strata=cluster)
    if recipe.predicts and training.target:
        note_follow_up(blueprint, training.target, declared)
    return training.expanded(blueprint)


def learned_columns(table: Table, entries: Mapping[str, Entry]) -> dict[str, tuple[Any, Entry]]:
    """Columns as a model would take them, with their units and codes. Whole numbers are numbers."""
    types = {name: table.schema[name] for name in entries}
    types |= {n: t._replace(kind=Kind.FLOAT) for n, t in types.items() if t.kind is Kind.INTEGER}
    alone = Table(table.parts_for(entries), types, table.named)
    recipe = Recipe(features=list(entries), insists=True, codebook=Codebook(dict(entries)))
    training = _encoded(alone, Roles(), recipe)
    statistics = training.statistics
    blueprint, _ = find_special_codes(training.blueprint, statistics, training.rows, Codebook())
    if lists := {blueprint.source(name) for name in blueprint.answers}:
        whole = {name: structs.replace(entries[name], kind="category") for name in lists}
        return learned_columns(table, {**entries, **whole})
    return {c.name: (c, blueprint.codebook[c.name]) for c in statistics.spanned(blueprint).inputs}


def _random_intercepts(training: Training, recipe: Recipe) -> list[str]:
    blueprint, statistics = training.blueprint, training.statistics
    asked = asked_columns(blueprint, statistics, random_columns(recipe.terms))
    if asked and (subject := training.cohort.subject):
        raise KararError(
            "{column!r} repeats, so its rows are not independent. Give it a random intercept too, "
            "or use `cluster=` in place of random intercepts.",
            column=subject,
        )
    if recipe.random_intercepts != "thin":
        return asked
    plain = {column for term in recipe.terms for column in term.columns}
    plain |= named_in(recipe.references, [column.name for column in blueprint.inputs])
    return training.with_thin_columns(asked, plain)


def _encoded(table: Table, roles: Roles, recipe: Recipe) -> Training:
    others = (roles.target, roles.weight, roles.cluster, *table.reading.keys)
    table_columns = [name for name in table.schema if name not in others]
    texts = [c for term in recipe.terms if isinstance(term, TextTerm) for c in term.columns]
    if texts and not recipe.counts:
        raise KararError(
            "This model cannot use the words of {column!r}. Use naive Bayes, or logistic "
            "regression with a penalty such as 'l2'.",
            column=texts[0],
        )
    asked = [column for term in recipe.terms for column in term.columns]
    if roles.complete_in is not None:
        asked = roles.complete_in.source_columns
    chosen = {*(table_columns if recipe.features is None else recipe.features), *asked}
    names = [n for n in table_columns if n in chosen and n not in (recipe.offset, *recipe.exclude)]
    book = as_codebook(recipe.codebook)
    if recipe.insists:
        idle = (name for name in names if book[name].kind in ("unused", "date"))
        book = Codebook(book.columns | {n: structs.replace(book[n], kind=None) for n in idle})
    book, roles, survey = _surveyed(table, roles, book, names, asked, texts)
    asked = [*asked, *names] if recipe.insists else asked
    for reason, message in (
        ("unlabelled", said.UnlabelledRows),
        ("incomplete", said.IncompleteRows),
    ):
        if survey.counts[reason]:
            note(message(rows=survey.counts[reason]))
    target = None
    if survey.labels is not None and roles.target is not None:
        order, entry = table.schema[roles.target].order, book[roles.target]
        labels = survey.labels.weights
        target = learn_target(
            roles.target_name,
            labels,
            order,
            recipe.event,
            recipe.min_classes,
            entry,
            recipe.predicts,
        )
    if table.sparse:
        inputs = _sparse_inputs(table, names, recipe)
    else:
        inputs, book = infer_inputs(survey, _features(table, book, names, asked), book, asked)
    if not inputs:
        raise said.NoFeatures
    inputs, target = with_references(inputs, target, recipe.references)
    described = {*(column.name for column in inputs), roles.target}
    described |= {name for name in names if book[name].kind == "answers"}
    jobs = (*described, roles.weight, roles.cluster, recipe.offset)
    derivation = (table.reading.derivation or Derivation()).only(table.reading.made.keys() & jobs)
    described |= {*derivation.step, *table.reading.made.keys() & table_columns}
    entries = {
        n: structs.replace(e, spellings=None) for n, e in book.columns.items() if n in described
    }
    for name in entries.keys() - derivation.step.keys() - table.reading.made.keys():
        entries[name] = structs.replace(entries[name], formula=None, recode=None)
    said_of = (n for n, entry in book.columns.items() if entry.subject is not None)
    book = Codebook({name: Entry(subject=book[name].subject) for name in said_of} | entries)
    blueprint = Blueprint(
        inputs, table_columns, table.named, [], recipe.offset, book, derivation=derivation
    )
    rows = table.parts.map(partial(roles.training_block, blueprint, target))
    groups = 1 if target is None else len(target.classes) + recipe.keep_unlabelled
    statistics = rows.total(partial(ClassStatistics.of, blueprint, groups))
    if not statistics.rows:
        raise said.NoUsableRows
    counts = (survey.counts["unlabelled"], survey.counts["incomplete"])
    cohort = Cohort.of(table.notes, rows.table_rows, statistics.rows, *counts)
    cohort = cohort.with_indeterminate(table, roles)
    left_out = LeftOut(table.parts, roles) if any(counts) else None
    return Training(blueprint, target, rows, statistics, cohort, 1.0, table.reading, left_out)


def _surveyed(
    table: Table,
    roles: Roles,
    book: Codebook,
    names: list[str],
    asked: Collection[str],
    texts: list[str],
) -> tuple[Codebook, Roles, Survey]:
    """Survey the rows, and again if that shows labels to be missing or numbers to be levels."""

    def survey() -> Survey:
        features = {} if table.sparse else _features(table, book, names, asked)
        # Floats need no survey, and are most of the time that it takes to read a file.
        surveyed = {name for name, column in features.items() if column.kind is not Kind.FLOAT}
        needed = {*surveyed, *texts, *filter(None, [roles.target, roles.weight, roles.cluster])}
        parts = table.parts if roles.complete_in else table.parts_for(needed)
        return parts.total(partial(Survey.of, roles, features, texts))

    # Codes such as NACE's 47.11 come as floats, which are not surveyed.
    dotted = [n for n in names if table.schema[n].kind is Kind.FLOAT and named_like_dotted_code(n)]
    for code in (n for n in dotted if book[n].kind is None and n not in asked):
        note(CodesRead(column=code))
        book = book.overruled_by({code: Entry(kind="category")})
    found, missing = survey(), []
    if found.labels is not None and roles.target is not None:
        name, entry = roles.target_name, book[roles.target]
        missing = missing_labels(
            name, found.labels.weights, table.schema[roles.target].order, entry
        )
        if missing:
            stated, undecided = Matcher(entry.missing or []), Matcher(entry.indeterminate or [])
            texts_missing = sorted(label_text(k) for k in missing if undecided.position(k) is None)
            if guessed := [label for label in texts_missing if stated.position(label) is None]:
                note(LabelsReadAsMissing(labels=guessed, column=name))
            declared = list(dict.fromkeys([*(entry.missing or ()), *texts_missing]))
            book = book.overruled_by({roles.target: Entry(missing=declared or None)})
            roles = replace(roles, missing_labels=missing, indeterminate=entry.indeterminate or ())
    coded = {name: entry for name, entry in named_codes(found, book).items() if name not in asked}
    book = book.overruled_by(coded)
    return book, roles, survey() if missing or coded else found


def _features(
    table: Table, book: Codebook, names: list[str], asked: Collection[str]
) -> dict[str, ColumnType]:
    """The types of the columns that may be features, as the codebook would have them."""
    features = {}
    for name in names:
        column, entry = table.schema[name], book[name]
        if entry.kind in ("unused", "date", "text") and name not in asked:
            continue
        if entry.kind in ("category", "answers") or (entry.order and entry.kind is None):
            column = column._replace(kind=Kind.CATEGORY)
        features[name] = column
    return features


def _sparse_inputs(table: Table, names: list[str], recipe: Recipe) -> list[InputColumn]:
    if recipe.counts and not recipe.terms and recipe.offset is None:
        return [Sparse("X", len(names))]
    if table.parts.table_rows * len(names) > MAX_DENSIFIED_CELLS:
        raise KararError(
            "This model would have to fill in a sparse matrix of {rows} rows and {columns} "
            "columns. Naive Bayes and Logistic with a penalty keep it sparse.",
            rows=table.parts.table_rows,
            columns=len(names),
        )
    return [Number(name) for name in names]


def _with_weight_kind(training: Training, recipe: Recipe, data: Dataset) -> Training:
    """Only the ratios of sampling weights matter, so they are scaled to average 1."""
    sums = training.rows.total(partial(WeightSums.of_block, len(training.statistics.weights)))
    are_counts = data.test_of_counts(lambda: training.sample(MAX_CROSS_TABLE_ROWS))
    kind = sums.kind("sampling" if recipe.sampling_weights else recipe.weight_kind, are_counts)
    training = replace(training, cohort=structs.replace(training.cohort, weight_kind=kind))
    if kind == "frequency":
        return training
    factor, target = training.statistics.rows / training.statistics.total_weight, training.target
    if target is not None:
        target = structs.replace(target, weights=[factor * weight for weight in target.weights])
    scaled = training.on(training.rows.map(partial(Block.reweighted, factors=factor)))
    case_weights = factor * sums.case_weights
    scaled = replace(scaled, left_out=scaled.left_out and replace(scaled.left_out, factor=factor))
    return replace(scaled, target=target, case_weights=case_weights)


def _with_subject(training: Training, subject: Subject) -> Training:
    cohort = training.cohort.with_repeats(subject, Repeats.of(training.rows))
    case_weights = training.case_weights * cohort.design_effect
    return replace(training, cohort=cohort, case_weights=case_weights)


def _missing_to_fit(training: Training) -> list[str]:
    cases = training.statistics.weights / training.case_weights
    class_cases = cases[: len(training.classes.classes)]
    rarest = np.flatnonzero(class_cases == class_cases.min())
    fitted = []
    for name, weights in training.statistics.missing_by_column(training.blueprint).items():
        absent = weights / training.case_weights
        held = max(absent[rarest].max(), absent.sum() * class_cases.min() / class_cases.sum())
        if held >= MISSING_TERM_CASES - 1e-9 and absent.sum() < cases.sum():
            fitted.append(name)
        elif absent.sum() < cases.sum():
            rows = max(round(absent.sum()), 1)
            note(said.GapsWithoutEvidence(column=name, rows=float(rows)))
    if fitted:
        note(said.GapTerms(columns=fitted))
    return fitted


def _with_missing_terms(blueprint: Blueprint, fitted: list[str]) -> Blueprint:
    if not fitted:
        return blueprint
    inputs = [
        structs.replace(c, missing_term=True) if isinstance(c, Category) and c.name in fitted else c
        for c in blueprint.inputs
    ]
    missing_terms = [
        MissingIndicator(number.name) for number in blueprint.input_numbers if number.name in fitted
    ]
    return structs.replace(blueprint, inputs=inputs).with_derived(missing_terms)


def _with_table_names(term: AnyTerm, table: Table) -> AnyTerm:
    return structs.replace(term, columns=tuple(find_column(c, table.schema) for c in term.columns))


def _refuse_double_roles(roles: list[str | None], terms: Sequence[AnyTerm]) -> None:
    names = [*filter(None, roles), *{column for term in terms for column in term.columns}]
    for name in names:
        if names.count(name) > 1:
            raise said.ColumnHasRole(column=name)
