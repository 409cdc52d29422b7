"""From binned rows to a card: weights of evidence, and a logistic regression on them."""

from dataclasses import replace
from functools import partial

import numpy as np
from msgspec import structs

from karar.encoding.block import Block
from karar.encoding.blueprint import Blueprint
from karar.encoding.columns import Category, Number
from karar.messages import announce, note, recording
from karar.messages.logistic import MoreTermsThanRows, TooManyCoefficients
from karar.messages.scorecard import ColumnsWithoutPoints, ReversedColumns, TooManyColumnsForCard
from karar.models.inference import predictions_only
from karar.models.logistic.fit import Fit
from karar.models.logistic.settings import Settings
from karar.models.scorecard.binning import Binning, by_event
from karar.models.scorecard.card import Card, Characteristic, Scale
from karar.models.scorecard.merging import weight_of_evidence
from karar.numerics.arrays import Floats, Ints
from karar.numerics.jit import kernel
from karar.passes.training import Training

_ROUNDING = 1e-9


def fit_card(training: Training, binning: Binning, scale: Scale) -> Card:
    """`training` is what `binning.binned` gave."""
    blueprint = training.blueprint
    positions = {category.name: j for j, category in enumerate(blueprint.categories)}
    found = {
        c.name: _characteristic(training, binning, positions[c.name]) for c in blueprint.inputs
    }
    telling = {name: c for name, c in found.items() if np.abs(c.centred_woe).max() > _ROUNDING}
    if flat := [name for name in found if name not in telling]:
        note(ColumnsWithoutPoints(columns=flat))
    free = set(telling) if binning.monotonic is False else set(binning.fixed_cuts(blueprint))
    intercept, coefficients = _without_reversals(training, telling, free)
    weighted = [structs.replace(c, coefficient=coefficients.get(n, 0.0)) for n, c in found.items()]
    event_sign = 1 if training.classes.event else -1
    return Card.issued(blueprint, scale, event_sign, intercept, weighted, training.profile.mean)  # type: ignore[arg-type]


def _characteristic(training: Training, binning: Binning, position: int) -> Characteristic:
    feature = training.blueprint.categories[position]
    counts = by_event(training, training.profile.codes[:, training.blueprint.code_range(position)])
    if isinstance(feature, Category):
        bins = binning.groups(training, counts[:, : feature.gap_code])
    else:
        bins = [[code] for code in range(feature.gap_code)]
    if counts[:, feature.gap_code].any():
        bins.append([feature.gap_code])
    by_bin = np.column_stack([counts[:, codes].sum(axis=1) for codes in bins])
    woe = weight_of_evidence(by_bin, by_event(training, training.profile.weights))
    return Characteristic(position, bins, by_bin, woe, 0.0)


def _without_reversals(
    training: Training, columns: dict[str, Characteristic], free: set[str]
) -> tuple[float, dict[str, float]]:
    """A negative coefficient would reward risk, so such columns leave, unless they are `free`."""
    kept = columns
    while True:
        with recording() as notes:
            intercept, coefficients = _regression(training, kept)
        backwards = {name for name, c in coefficients.items() if c < -_ROUNDING} - free
        if not backwards:
            break
        kept = {name: c for name, c in kept.items() if name not in backwards}
    announce(notes)
    if dropped := [name for name in columns if name not in kept]:
        note(ReversedColumns(columns=dropped))
    return intercept, coefficients


def _regression(
    training: Training, columns: dict[str, Characteristic]
) -> tuple[float, dict[str, float]]:
    """For the log-odds against the event."""
    if not columns:
        others, events = by_event(training, training.profile.weights)
        return float(np.log(others / events)), {}
    starts, woe = training.blueprint.code_starts, np.zeros(training.blueprint.code_starts[-1])
    for found in columns.values():
        own = woe[training.blueprint.code_range(found.category)]
        own += found.by_code(found.centred_woe, len(own))
    positions = np.array([found.category for found in columns.values()])
    as_woe = partial(_as_woe, positions, starts[positions], woe)
    blueprint = Blueprint([Number(name) for name in columns], list(columns), named=True)
    weighted = training.on(training.rows.map(as_woe), blueprint)
    try:
        with predictions_only():
            ledger = Fit.of(weighted, Settings()).model().ledger
    except (MoreTermsThanRows, TooManyCoefficients):  # their remedy is a penalty, which no card has
        raise TooManyColumnsForCard(columns=len(columns), rows=training.profile.rows) from None
    sign = -1 if training.classes.event else 1
    slopes = (sign * ledger.slopes[0]).tolist()
    return sign * float(ledger.base[0]), dict(zip(columns, slopes, strict=True))


def _as_woe(positions: Ints, starts: Ints, woe: Floats, block: Block) -> Block:
    numbers = np.empty((len(block), len(positions)))
    _look_up(block.codes, positions, starts, woe, numbers)
    return replace(block, numbers=numbers, codes=block.codes[:, :0])


@kernel
def _look_up(codes: Ints, positions: Ints, starts: Ints, woe: Floats, out: Floats) -> None:
    for i in range(len(codes)):
        for j in range(len(positions)):
            out[i, j] = woe[starts[j] + codes[i, positions[j]]]
