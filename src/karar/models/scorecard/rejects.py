"""Reject inference: outcomes for the refused applicants, from a card of the accepted ones."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from msgspec import structs
from scipy.special import expit, logit

from karar.encoding.block import Block
from karar.encoding.blueprint import Blueprint
from karar.messages import KararError, recording
from karar.models.scorecard.binning import by_event, cases_of
from karar.models.scorecard.card import Card, RejectInference
from karar.models.scorecard.fit import card_columns_of, on_known_outcomes, score_counts
from karar.models.scorecard.grades import Grades, ScoreCounts
from karar.numerics.arrays import Floats, Ints
from karar.options.vocabulary import RejectMethod
from karar.passes.source import Chained, Rows
from karar.passes.training import Training

PARCELS = 10
_GOLDEN = (5**0.5 - 1) / 2  # Its multiples spread evenly over 0 to 1, so a parcel gets its share.


def fitted_with_rejects(
    training: Training,
    fit: Callable[[Training], tuple[Training, Card]],
    method: RejectMethod,
    odds: float,
) -> tuple[Training, Card]:
    """A card of all applicants, beside the rows that have outcomes."""
    refused = training.left_out.refused(training.blueprint, 2) if training.left_out else None
    if refused is None or not refused.total(len):
        raise KararError(
            "Reject inference needs the refused applicants, as rows whose outcome is empty."
        )
    with recording():
        first = fit(training)
    everyone = _augmented(training, refused, *first, method, odds)
    narrowed, card = fit(everyone)
    known, card = on_known_outcomes(training, narrowed.blueprint, card)
    inference = _with_and_without(method, odds, everyone, refused, [first, (known, card)])
    return known, structs.replace(card, inference=inference)


def _augmented(
    training: Training,
    refused: Rows,
    known: Training,
    card: Card,
    method: RejectMethod,
    odds: float,
) -> Training:
    """`card` was fitted on `known`. The refused have `odds` times the odds of the accepted.

    Fuzzy augmentation counts an applicant as an event and as none, weighted by the risk at its
    score. Parcelling gives it one outcome, at the observed rate of its band of scores.
    """
    assert card.screening is not None
    scored = partial(_scores, card, card.screening.blueprint, known.blueprint)
    event = training.classes.event or 0
    if method == "fuzzy":
        copies = [refused.map(partial(_copy, card, scored, odds, event, k)) for k in (0, 1)]
    else:
        counts = known.rows.total(partial(score_counts, card))
        bands = Grades.fitted(
            PARCELS, counts.scores, cases_of(known, by_event(known, counts.sums[:2]))
        )
        others, events = (np.bincount(bands.of(counts.scores), side) for side in counts.sums[:2])
        risks = expit(logit(events / (others + events)) + np.log(odds))
        copies = [refused.map(partial(_parcelled, bands, risks, scored, event))]
    return training.on(Chained([training.rows, *copies]))


def _with_and_without(
    method: RejectMethod,
    odds: float,
    augmented: Training,
    refused: Rows,
    cards: list[tuple[Training, Card]],
) -> RejectInference:
    """The cards are without inference and with it, each beside its rows that have outcomes."""
    figures = []
    for known, card in cards:
        assert card.screening is not None
        scored = partial(_scores, card, card.screening.blueprint, known.blueprint)
        accepted = known.rows.total(partial(score_counts, card))
        others = refused.total(partial(_counts, scored))
        risks = (
            np.average(card.scale.risks(found.scores), weights=weights)
            for found, weights in (
                (accepted, accepted.sums[:2].sum(axis=0)),
                (others, others.sums[3]),
            )
        )
        figures.append([accepted.gini, *risks])
    event = known.classes.event or 0
    inferred = augmented.statistics.weights - known.statistics.weights
    share, rate = (
        inferred.sum() / augmented.statistics.total_weight,
        inferred[event] / inferred.sum(),
    )
    (known, card), _ = cards
    return RejectInference(
        method, odds, float(share), float(rate), np.array(figures), known.blueprint, card.bare()
    )


def _scores(card: Card, binned: Blueprint, own: Blueprint, block: Block) -> Ints:
    return card.total_points(card_columns_of(binned, own)(binned.expand(block)))


def _counts(scored: "partial[Ints]", block: Block) -> ScoreCounts:
    return ScoreCounts.of(scored(block), np.full(len(block), np.nan), block.weights)


def _copy(
    card: Card, scored: "partial[Ints]", odds: float, event: int, label: int, block: Block
) -> Block:
    log_odds = card.scale.log_odds(scored(block)) + np.log(odds)
    weights = block.weights * expit(log_odds if label == event else -log_odds)
    return _labelled(replace(block, weights=weights), np.full(len(block), label))


def _parcelled(
    bands: Grades, risks: Floats, scored: "partial[Ints]", event: int, block: Block
) -> Block:
    is_event = (block.positions + 1) * _GOLDEN % 1 < risks[bands.of(scored(block))]
    return _labelled(block, np.where(is_event, event, 1 - event))


def _labelled(block: Block, labels: Ints) -> Block:
    return replace(block, labels=labels, clusters=block.positions)
