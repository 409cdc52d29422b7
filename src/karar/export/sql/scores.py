"""From features to each column's part, and from their sums to probabilities."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from msgspec import structs

from karar.encoding.target import Target
from karar.export.sql.arithmetic import (
    Sql,
    below,
    case,
    exponential,
    logistic,
    minus,
    or_else,
    over,
    power,
    real,
    softplus,
    standardised,
    times,
    total,
    whole,
)
from karar.export.sql.features import Features
from karar.export.sql.plan import Stage
from karar.export.sql.shapes import shape_parts
from karar.models.ledger import GaussianTerms, Ledger
from karar.models.logistic.model import OrdinalRegression
from karar.models.scorecard.card import Card
from karar.records.record import Record

IMPOSSIBLE = -1e120  # stands for log 0, since not every engine has infinity

Summand = tuple[tuple[str, ...], Sql]  # a term of a sum, with the columns that it reads


@dataclass(frozen=True)
class Scores:
    """Helper values that a query's results can be made of."""

    proba: list[Sql]  # of each class
    class_scores: list[Sql] | None = None  # among more than two classes, with the greatest
    top: Sql | None = None
    points: dict[str, Sql] | None = None  # a card's, for each column that has any
    total_points: Sql | None = None


def scored(features: Features, record: Record[Any], target: Target) -> Scores:
    if record.model.link == "points":
        return _card(features, record.model, target)
    plan, dialect, names = features.plan, features.dialect, target.names
    scores = _class_scores(features, record.model, target)
    if calibration := record.calibration:
        slope, shifts = real(calibration.slope), map(real, calibration.shifts)
        scores = [total([times(slope, x), shift]) for x, shift in zip(scores, shifts, strict=True)]
    if len(names) == 2:
        event, other = scores if target.event == 0 else reversed(scores)
        return Scores(
            _two_classes(features, event if other == real(0) else minus(event, other), target)
        )
    scores = [
        plan.add(Stage.SCORES, name, "score", dialect.as_double(score))
        for name, score in zip(names, scores, strict=True)
    ]
    top = plan.add(Stage.TOP, "top", "", dialect.greatest(scores))
    shares = [
        plan.add(Stage.SHARES, name, "share", exponential(minus(score, top)))
        for name, score in zip(names, scores, strict=True)
    ]
    factor = plan.add(Stage.TOTAL, "total", "", total(shares))
    return Scores([over(share, factor) for share in shares], scores, top)


def parts(features: Features, ledger: Ledger, k: int, shapes_sign: int = 1) -> Iterator[Summand]:
    """What is added to the base of the ledger's score k."""
    blueprint = features.blueprint
    for j, number in enumerate(blueprint.numbers):
        if slope := ledger.slopes[k, j]:
            linear = times(real(slope), minus(features.number(j), ledger.centres[j]))
            yield number.columns, or_else(linear, 0)
        if (gaussians := ledger.gaussians) and _tells_apart(gaussians, j):
            z = standardised(features.number(j), gaussians.means[k, j], gaussians.deviations[k, j])
            gaussian = minus(real(gaussians.peaks[k, j]), times(real(0.5), power(z, 2)))
            yield number.columns, or_else(gaussian, gaussians.missing[k, j])
    for j, category in enumerate(blueprint.categories):
        effects = np.maximum(ledger.levels[k, blueprint.code_range(j)], IMPOSSIBLE)
        if effects.any():
            yield category.columns, features.lookup(j, [*map(real, effects)])
    yield from shape_parts(features, ledger, k, shapes_sign)
    if (offset := blueprint.offset) is not None:
        yield (offset,), times(real(ledger.offset_sign), features.cell(offset))


def _card(features: Features, card: Card, target: Target) -> Scores:
    plan, blueprint, points = features.plan, features.blueprint, {}
    for j in (found.category for found in card.characteristics):
        name, by_code = blueprint.categories[j].name, card.code_points[blueprint.code_range(j)]
        if by_code.any():
            lookup = features.lookup(j, [*map(whole, by_code)])
            points[name] = plan.add(Stage.POINTS, name, "points", lookup)
    score = plan.add(Stage.SUMS, "score", "", total([whole(card.base_points), *points.values()]))
    log_odds = over(minus(real(card.scale.even_score), score), real(card.scale.factor))
    if (least := card.scale.floored_from) is not None:
        log_odds = case([(score >= least, real(card.scale.floor_log_odds))], log_odds)
    return Scores(_two_classes(features, log_odds, target), points=points, total_points=score)


def _two_classes(features: Features, log_odds: Sql, target: Target) -> list[Sql]:
    """From the log-odds of the event."""
    plan = features.plan
    x = plan.add(Stage.SCORES, "log odds", "", features.dialect.as_double(log_odds))
    return [
        plan.add(Stage.PROBABILITIES, f"p {name}", "", logistic(x, of_other=k != target.event))
        for k, name in enumerate(target.names)
    ]


def _class_scores(features: Features, model: Any, target: Target) -> list[Sql]:
    ledger, dialect, sums = model.ledger, features.dialect, []
    is_turned = len(ledger.base) == 1 and target.event == 0 and model.link != "cumulative"
    if is_turned:  # so that each sign is for the event, as in the summary
        signed = ("base", "slopes", "levels", "offset_sign")
        ledger = structs.replace(ledger, **{name: -getattr(ledger, name) for name in signed})
    for k, base in enumerate(ledger.base):
        summands = parts(features, ledger, k, -1 if is_turned else 1)
        terms = [dialect.as_double(real(base)), *(x for _, x in summands)]
        subject = target.names[k] if len(ledger.base) > 1 else ""
        sums.append(features.plan.add(Stage.SUMS, subject, "sum", total(terms)))
    if model.link == "cumulative":
        return [*_ordinal_scores(model, sums[0])]
    if np.isneginf(ledger.levels).any():
        # Unsmoothed naive Bayes gives the priors to a row that every class rules out.
        impossible = below(dialect.greatest(sums), real(IMPOSSIBLE / 2))
        priors = (real(math.log(prior)) for prior in model.priors)
        return [case([(impossible, prior)], x) for x, prior in zip(sums, priors, strict=True)]
    return sums if len(sums) > 1 else [*sums, real(0)] if is_turned else [real(0), *sums]


def _ordinal_scores(model: OrdinalRegression, eta: Sql) -> Iterator[Sql]:
    """σ(u − η) − σ(l − η) = σ(u − η) σ(η − l) (1 − exp(l − u)), in which nothing cancels."""
    edges = [-math.inf, *model.thresholds, math.inf]
    for rank in np.argsort(model.order):
        low, high = edges[rank : rank + 2]
        losses = [softplus(minus(eta, high))] if high < math.inf else []
        losses += [softplus(minus(real(low), eta))] if low > -math.inf else []
        yield minus(real(math.log(-math.expm1(low - high))), total(losses))


def _tells_apart(gaussians: GaussianTerms, j: int) -> bool:
    """A constant has one Gaussian term for all classes, so flat that its square would underflow."""
    return any(np.ptp(figures[:, j]) for figures in structs.astuple(gaussians))
