"""From binned rows to a card: weights of evidence, the choice of columns, points and grades."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from functools import partial
from typing import Literal

import numpy as np
from msgspec import structs

from karar.columns.labels import label_text
from karar.encoding.block import Block
from karar.encoding.blueprint import Blueprint
from karar.encoding.columns import Category
from karar.encoding.derived import Bins
from karar.messages import announce, note, recording
from karar.messages.scorecard import (
    ColumnsWithoutPoints,
    ReversedColumns,
    RewardsRisk,
    missing_note,
)
from karar.models.inference import inference_wanted
from karar.models.scorecard.binning import Binning, by_event, cases_of, class_cases, is_thin
from karar.models.scorecard.card import Card
from karar.models.scorecard.characteristic import Characteristic
from karar.models.scorecard.grades import Grades, ScoreCounts
from karar.models.scorecard.joins import pooled
from karar.models.scorecard.merging import weight_of_evidence
from karar.models.scorecard.regression import Columns, WoeRegression, correlations, regression
from karar.models.scorecard.scale import Scale
from karar.models.scorecard.screening import Dropped, Screened, Screening
from karar.models.scorecard.selection import Selection
from karar.numerics.arrays import Floats
from karar.options.vocabulary import Trend
from karar.passes.training import Training


def fit_card(
    training: Training,
    binning: Binning,
    selection: Selection,
    scale: Scale,
    edited: Collection[str] = (),
) -> tuple[Training, Card]:
    """The card, and the training of its columns alone."""
    training = binning.binned(training)
    positions, trends = _positions(training), binning.trends(training.blueprint)
    found = {
        c.name: _characteristic(training, binning, positions[c.name], trends[c.name])
        for c in training.blueprint.inputs
    }
    matrix = correlations(training, found)
    dropped = selection.screened_out(found, matrix)
    candidates = {name: column for name, column in found.items() if name not in dropped}
    fit, eliminated = selection.eliminated(candidates, partial(regression, training), scale.factor)
    dropped |= eliminated
    screened = [
        Screened(
            column,
            _by_level(training, column.category),
            *_closest([*found], matrix, name),
            dropped.get(name),
            trends[name],
            name in selection.forced,
            _merges(training, binning, column.category),
            name in edited,
        )
        for name, column in found.items()
    ]
    screening = Screening(training.blueprint, screened)
    _note_choices(training, found, fit, dropped)

    names = fit.names or [next(iter(found))]  # A blueprint needs a column, if only of 0 points.
    training = _narrowed(training, names)
    kept = [structs.replace(found[name], category=_positions(training)[name]) for name in names]
    errors = np.sqrt(fit.covariance.diagonal()).tolist()
    for j, coefficient in enumerate(fit.coefficients.tolist()):
        kept[j] = structs.replace(kept[j], coefficient=coefficient, std_err=errors[j])
    sign: Literal[1, -1] = 1 if training.classes.event else -1
    card = Card.issued(
        training.blueprint, scale, sign, fit.intercept, kept, training.statistics.mean
    )
    at = [[*found].index(name) for name in names]
    gini = training.rows.total(partial(score_counts, card)).gini if inference_wanted() else None
    return training, structs.replace(
        card, correlations=matrix[np.ix_(at, at)], screening=screening, training_gini=gini
    )


def edited_columns(training: Training, binning: Binning) -> set[str]:
    """Those whose given bins are not the ones that karar finds."""

    def bins_of(binning: Binning) -> dict[str, object]:
        binned, trends = binning.binned(training), binning.trends(training.blueprint)
        return {
            feature.name: feature.cuts
            if isinstance(feature, Bins)
            else sorted(map(sorted, _characteristic(binned, binning, j, trends[feature.name]).bins))
            for j, feature in enumerate(binned.blueprint.categories)
        }

    with recording():
        given, found = bins_of(binning), bins_of(replace(binning, cuts={}, groups={}))
    return {name for name in given if given[name] != found[name]}


def on_known_outcomes(training: Training, own: Blueprint, card: Card) -> tuple[Training, Card]:
    """Of a card that was fitted on inferred outcomes too, which add nothing to its precision."""
    assert card.screening is not None
    known = _narrowed(training.expanded(card.screening.blueprint), [c.name for c in own.inputs])
    columns = [structs.replace(found, std_err=None) for found in card.characteristics]
    gini = known.rows.total(partial(score_counts, card)).gini
    return known, structs.replace(card, characteristics=columns, training_gini=gini)


def graded(training: Training, card: Card, wanted: int | Mapping[str, float]) -> Card:
    """With a master scale of so many grades, or of these upper limits of risk."""
    counts = training.rows.total(partial(score_counts, card))
    if isinstance(wanted, Mapping):
        grades = Grades.given(wanted, card.scale)
    else:
        cases = cases_of(training, by_event(training, counts.sums[:2]))
        grades = Grades.fitted(int(wanted), counts.scores, cases)
    if unlabelled := training.unlabelled():
        counts += unlabelled.rows.total(partial(score_counts, card))
    counting = training.cohort.counting
    return structs.replace(card, grades=grades.counting(counts, card.scale, counting))


def score_counts(card: Card, block: Block) -> ScoreCounts:
    is_event = np.where(block.labels < 2, block.labels == max(card.event_sign, 0), np.nan)
    return ScoreCounts.of(card.total_points(block), is_event, block.weights)


def _positions(training: Training) -> dict[str, int]:
    return {category.name: j for j, category in enumerate(training.blueprint.categories)}


def _characteristic(
    training: Training, binning: Binning, position: int, trend: Trend
) -> Characteristic:
    feature = training.blueprint.categories[position]
    weights = training.statistics.codes[:, training.blueprint.code_range(position)]
    assert isinstance(feature, Bins | Category)
    into = binning.joined(training.blueprint, feature)
    levels = cases_of(training, pooled(weights, into.items())[:, : feature.missing_code])
    if isinstance(feature, Bins):
        bins = [[code] for code in range(len(feature.cuts) + 1)]
    else:
        bins = binning.level_bins(training, feature, levels, trend)
    merged = len(bins)  # each special code follows in a bin of its own, and then missing values
    missing = feature.missing_code
    has_missing = weights[:, missing].any() or missing in (*into, *into.values())
    bins += [[code] for code in range(sum(map(len, bins)), missing + has_missing)]
    bin_of = {code: b for b, codes in enumerate(bins) for code in codes}
    joined = [(bin_of[own], bin_of[other]) for own, other in into.items()]
    by_bin = np.column_stack([weights[:, codes].sum(axis=1) for codes in bins])
    cases = cases_of(training, pooled(by_bin, joined))
    judged = [dict(joined).get(b, b) for b in range(len(bins))]
    thin = [b for b, j in enumerate(judged) if j >= merged and is_thin(training, cases[:, j])]
    woe = weight_of_evidence(cases, class_cases(training))[judged]
    woe[thin] = 0
    counts = by_event(training, by_bin)
    return Characteristic(position, bins, counts, woe, 0.0, thin, joined=joined)


def _merges(
    training: Training, binning: Binning, position: int
) -> list[tuple[float | None, float | str | None]]:
    feature = training.blueprint.categories[position]
    plain = float if isinstance(feature, Bins) else label_text
    return [
        (None if own is None else float(own), None if into is None else plain(into))
        for own, into in binning.merges(training.blueprint, feature.name).items()
    ]


def _by_level(training: Training, position: int) -> Floats | None:
    blueprint = training.blueprint
    if position >= len(blueprint.input_categories):
        return None
    return by_event(training, training.statistics.codes[:, blueprint.code_range(position)])[:, :-2]


def _closest(names: list[str], matrix: Floats, name: str) -> tuple[str | None, float | None]:
    row = np.where([other == name for other in names], 0, matrix[names.index(name)])
    j = np.abs(row).argmax()
    return (names[j], float(row[j])) if row[j] else (None, None)


def _note_choices(
    training: Training, found: Columns, fit: WoeRegression, dropped: Mapping[str, Dropped]
) -> None:
    for name in fit.names:
        feature, column = training.blueprint.categories[found[name].category], found[name]
        if column.bins[-1] == [feature.missing_code] and not column.known[-1]:
            rows = max(round(cases_of(training, by_event(training, column.counts))[:, -1].sum()), 1)
            note(missing_note(training.blueprint.unseen)(column=name, rows=float(rows)))
    for cause, message in (("flat", ColumnsWithoutPoints), ("reversed", ReversedColumns)):
        if names := [name for name in found if name in dropped and dropped[name].cause == cause]:
            note(message(columns=names))
    announce(fit.notes)
    if backwards := [n for n, c in zip(fit.names, fit.coefficients, strict=True) if c < 0]:
        note(RewardsRisk(columns=sorted(backwards)))


def _narrowed(training: Training, names: Collection[str]) -> Training:
    whole = training.blueprint
    inputs = [column for column in whole.inputs if column.name in names]
    if len(inputs) == len(whole.inputs):
        return training
    derived = [bins for bins in whole.derived if bins.name in names]
    own = structs.replace(whole, inputs=inputs, derived=derived)
    return training.on(training.rows.map(card_columns_of(whole, own)), own)


def card_columns_of(whole: Blueprint, own: Blueprint) -> Callable[[Block], Block]:
    names = {column.name for column in own.inputs}
    numbers, codes = (
        [j for j, feature in enumerate(features) if feature.name in names]
        for features in (whole.numbers, whole.categories)
    )
    return partial(_some_columns, numbers, codes)


def _some_columns(numbers: list[int], codes: list[int], block: Block) -> Block:
    return replace(block, numbers=block.numbers[:, numbers], codes=block.codes[:, codes])
