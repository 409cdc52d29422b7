"""From features to scores, and from scores to the columns of `decide`."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from msgspec import structs
from sqlglot import exp

from karar.encoding.target import Label, Target
from karar.export.record import Calibration, Record
from karar.export.sql.arithmetic import (
    Sql,
    below,
    case,
    exponential,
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
from karar.export.sql.dialects import Dialect, Named, Stages, helper
from karar.export.sql.features import Features
from karar.models.ledger import Bells, Ledger
from karar.models.logistic.model import OrdinalRegression
from karar.models.scorecard.card import Card
from karar.numerics.arrays import Floats

IMPOSSIBLE = -1e120  # stands for log 0, since not every engine has infinity
_POINTS, _TOP, _TOTAL = "karar_points", "karar_top", "karar_total"


def query(record: Record[Any], threshold: float, dialect: Dialect, table: Sequence[str]) -> str:
    model, target = record.model, record.target
    assert target is not None
    features = Features(dialect, record.blueprint, record.notes)
    if isinstance(model, Card):
        sums, scores = {_POINTS: _points(features, model)}, [real(0), _card_log_odds(model)]
    else:
        count = len(model.ledger.base)
        sums = {f"karar_sum{k}": _sum(features, model.ledger, k) for k in range(count)}
        scores = _class_scores(model, [*map(helper, sums)])
        if np.isneginf(model.ledger.levels).any():
            scores = _or_priors(dialect, list(sums), model.priors)
    named = {
        f"karar_score{k}": dialect.as_double(_calibrated(score, k, record.calibration))
        for k, score in enumerate(scores)
    }
    stages, proba = _softmax(dialect, list(named))
    outputs = {"prediction": _prediction(dialect, target, threshold, proba)}
    outputs |= {f"p_{name}": p for name, p in zip(target.names, proba, strict=True)}
    if isinstance(model, Card):
        outputs["score"] = helper(_POINTS)
    return dialect.select(table, Stages([*features.stages, sums, named, *stages], outputs))


def _sum(features: Features, ledger: Ledger, k: int) -> Sql:
    blueprint, dialect = features.blueprint, features.dialect
    terms = [dialect.as_double(real(ledger.base[k])), *_number_terms(features, ledger, k)]
    for j in range(len(blueprint.categories)):
        effects = np.maximum(ledger.levels[k, blueprint.code_range(j)], IMPOSSIBLE)
        if effects.any():
            terms.append(features.lookup(j, [real(e) if e else None for e in effects], real(0)))
    if blueprint.offset is not None:
        terms.append(times(real(ledger.offset_sign), features.offset()))
    return total(terms)


def _number_terms(features: Features, ledger: Ledger, k: int) -> Iterator[Sql]:
    for j, (slope, centre) in enumerate(zip(ledger.slopes[k], ledger.centres, strict=True)):
        if slope:
            yield or_else(times(real(slope), minus(features.number(j), centre)), 0)
        if (bells := ledger.bells) and _tells_apart(bells, j):
            z = standardised(features.number(j), bells.means[k, j], bells.deviations[k, j])
            bell = minus(real(bells.peaks[k, j]), times(real(0.5), power(z, 2)))
            yield or_else(bell, bells.gaps[k, j])


def _tells_apart(bells: Bells, j: int) -> bool:
    """A constant has one bell for all classes, so flat that its square would underflow."""
    return any(np.ptp(figures[:, j]) for figures in structs.astuple(bells))


def _or_priors(dialect: Dialect, sums: list[str], priors: Floats) -> list[Sql]:
    """Unsmoothed naive Bayes gives the priors to a row that every class rules out."""
    impossible = below(dialect.greatest([*map(helper, sums)]), real(IMPOSSIBLE / 2))
    return [
        case([(impossible.copy(), real(math.log(prior)))], helper(name))
        for name, prior in zip(sums, priors, strict=True)
    ]


def _points(features: Features, card: Card) -> Sql:
    terms, code_points = [whole(card.base_points)], card.code_points
    for j in (found.category for found in card.characteristics):
        points = code_points[features.blueprint.code_range(j)]
        if points.any():
            terms.append(features.lookup(j, [whole(p) if p else None for p in points], whole(0)))
    return total(terms)


def _card_log_odds(card: Card) -> Sql:
    return standardised(
        helper(_POINTS), card.scale.even_score, -card.event_sign * card.scale.factor
    )


def _class_scores(model: Any, sums: list[Sql]) -> list[Sql]:
    if not isinstance(model, OrdinalRegression):
        return sums if len(sums) > 1 else [real(0), *sums]
    # σ(u − η) − σ(l − η) = σ(u − η) σ(η − l) (1 − exp(l − u)), in which nothing cancels.
    [eta], edges, scores = sums, [-math.inf, *model.thresholds, math.inf], []
    for rank in np.argsort(model.order):
        low, high = edges[rank : rank + 2]
        losses = [softplus(minus(eta.copy(), high))] if high < math.inf else []
        losses += [softplus(minus(real(low), eta.copy()))] if low > -math.inf else []
        scores.append(minus(real(math.log(-math.expm1(low - high))), total(losses)))
    return scores


def _calibrated(score: Sql, k: int, calibration: Calibration | None) -> Sql:
    if calibration is None:
        return score
    return total([times(real(calibration.slope), score), real(calibration.shifts[k])])


def _softmax(dialect: Dialect, scores: list[str]) -> tuple[list[Named], list[Sql]]:
    """The greatest score is taken off first, so nothing overflows."""
    top = {_TOP: dialect.greatest([*map(helper, scores)])}
    shares = {
        f"karar_share{k}": exponential(minus(helper(score), helper(_TOP)))
        for k, score in enumerate(scores)
    }
    stages = [top, shares, {_TOTAL: total([*map(helper, shares)])}]
    return stages, [over(helper(share), helper(_TOTAL)) for share in shares]


def _prediction(dialect: Dialect, target: Target, threshold: float, proba: list[Sql]) -> Sql:
    labels = [_label(dialect, label) for label in target.classes]
    if len(labels) == 2 and (event := target.event) is not None:
        # With no ELSE, a row that lacks its offset gets no prediction.
        p, cut = proba[event], real(threshold)
        return case([(p >= cut, labels[event]), (p < cut, labels[1 - event])], exp.Null())
    likeliest = (helper(f"karar_score{k}").eq(helper(_TOP)) for k in range(len(labels)))
    return case(zip(likeliest, labels, strict=True), exp.Null())


def _label(dialect: Dialect, label: Label) -> Sql:
    if isinstance(label, str):
        return dialect.string(label)
    if isinstance(label, bool):
        return exp.Boolean(this=label)
    return whole(label) if isinstance(label, int) else dialect.as_double(real(label))
