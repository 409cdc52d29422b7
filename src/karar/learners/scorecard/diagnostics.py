"""The tables that a validator asks for: screening, coefficients, grades and shifts."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from karar.encoding.block import Block
from karar.encoding.blueprint import Blueprint
from karar.encoding.roles import Roles
from karar.frames.parts import Part
from karar.learners.scorecard.table import bin_names
from karar.messages import KararError, say
from karar.models.scorecard.card import Card
from karar.models.scorecard.characteristic import Characteristic
from karar.models.scorecard.grades import GradeOutcomes, Grades
from karar.models.scorecard.screening import Dropped, Screening
from karar.numerics.arrays import Floats, ratio
from karar.passes.dataset import Dataset
from karar.passes.scoring import score
from karar.records.record import Record

_SCREENING: dict[str, Any] = {
    "column": str,
    "information_value": float,
    "gini": float,
    "missing": float,
    "psi": float,
    "closest": str,
    "correlation": float,
    "possible_leak": bool,
    "on_card": bool,
    "cause": str,
    "reason": str,
    "label": str,
}


def screening_of(record: Record[Card]) -> Screening:
    if record.model.screening is None:
        raise KararError(
            "This card was saved by an earlier karar, which kept no record of how its columns "
            "were chosen. Fit it again."
        )
    return record.model.screening


def screening_table(screening: Screening, psi: Mapping[str, float]) -> pl.DataFrame:
    blueprint, lines = screening.blueprint, []
    for column in screening.ranked():
        name, found, dropped = screening.name(column), column.bins, column.dropped
        has_missing = found.bins[-1:] == [[blueprint.categories[found.category].missing_code]]
        missing = found.counts[:, -1].sum() / found.counts.sum() if has_missing else 0.0
        figures = (found.information_value, found.gini, missing, psi.get(name))
        closest = (column.closest, column.correlation)
        why = (dropped.cause, _reason(dropped, blueprint)) if dropped else (None, None)
        verdict = (column.may_leak, not dropped, *why)
        lines.append((name, *figures, *closest, *verdict, blueprint.codebook[name].label))
    return pl.DataFrame(lines, _SCREENING, orient="row")


def _reason(dropped: Dropped, blueprint: Blueprint) -> str:
    match dropped.cause:
        case "excluded":
            return say("Excluded by the modeller")
        case "flat":
            return say("No bins that differ in risk")
        case "min_iv":
            return say("Information value under {limit}", limit=dropped.figure)
        case "correlated":
            other = blueprint.label(dropped.other)
            return say("Correlated with {other!r} ({r:.2f})", other=other, r=dropped.figure)
        case "reversed":
            return say("Would reward risk, beside the others")
        case "weak":
            return say("Adds little to the others (χ² = {wald:.1f})", wald=dropped.figure)
    return say("Over the limit on columns (χ² = {wald:.1f})", wald=dropped.figure)


def card_columns(record: Record[Card]) -> list[str]:
    return [record.blueprint.categories[c.category].name for c in record.model.characteristics]


def coefficient_table(record: Record[Card]) -> pl.DataFrame:
    """A column's VIF is its entry on the diagonal of the correlations' inverse."""
    card, names = record.model, card_columns(record)
    coef = np.array([c.coefficient for c in card.characteristics])
    errors = np.array([c.std_err for c in card.characteristics], float)
    vif = np.full(len(names), np.nan)
    if card.correlations is not None and coef.any():
        vif = np.linalg.inv(card.correlations).diagonal().copy()
    figures = {"coef": coef, "std_err": errors}
    return pl.DataFrame({"column": names, **figures, "vif": vif}, nan_to_null=True)


def correlation_table(record: Record[Card]) -> pl.DataFrame:
    screening_of(record)
    names, matrix = card_columns(record), record.model.correlations
    assert matrix is not None
    heading = Dataset.free_name("column", names)
    return pl.DataFrame({heading: names, **dict(zip(names, matrix, strict=True))})


def grade_table(grades: Grades, outcomes: GradeOutcomes) -> pl.DataFrame:
    rows = np.where(outcomes.rows > 0, outcomes.rows, np.nan)
    counts = {"rows": outcomes.rows}
    if outcomes.unlabelled is not None:
        counts = {"rows": outcomes.rows + outcomes.unlabelled, "labelled": outcomes.rows}
    table = {
        "grade": grades.names,
        "min_score": [*grades.min_scores, None],
        "max_score": [None, *(least - 1 for least in grades.min_scores)],
        **counts,
        "events": outcomes.events,
        "predicted": outcomes.expected / rows,
        "observed": outcomes.events / rows,
        "p_value": outcomes.p_values,
    }
    return pl.DataFrame(
        table,
        schema_overrides=dict.fromkeys(["min_score", "max_score"], pl.Int64),
        nan_to_null=True,
    )


def code_weights(blueprint: Blueprint, data: Dataset) -> Floats:
    """Laid out by `Blueprint.code_starts`."""
    return np.sum(
        score(blueprint, data.table, partial(_code_weights, blueprint, data.roles)), axis=0
    )


def _code_weights(blueprint: Blueprint, roles: Roles, block: Block, part: Part) -> Floats:
    return blueprint.code_weights(replace(block, weights=roles.all_weights(part)))


def bin_shares(blueprint: Blueprint, found: Characteristic, weights: Floats | None) -> Floats:
    """Of `code_weights`, or else of the development rows. The last is of cells in no bin."""
    if weights is None:
        return np.append(found.counts.sum(axis=0), 0) / found.counts.sum()
    own = weights[blueprint.code_range(found.category)]
    by_bin = [own[codes].sum() for codes in found.bins]
    return ratio(np.append(by_bin, np.delete(own, np.hstack(found.bins)).sum()), own.sum())


def shift_table(
    record: Record[Card], weights: Floats, by_class: Floats | None = None
) -> pl.DataFrame:
    """Each bin's part in the change of the mean score: its points times the change in its share.

    `by_class` has the codes' weights in each class, and adds each bin's event rates.
    """
    blueprint, card, tables = record.blueprint, record.model, []
    sides = (record.baseline.all_codes, weights)
    for name, found in zip(card_columns(record), card.characteristics, strict=True):
        by_code = card.code_points[blueprint.code_range(found.category)]
        points = by_code[[*(codes[0] for codes in found.bins), -1]]
        before, now = (bin_shares(blueprint, found, side) for side in sides)
        table = {
            "column": name,
            "bin": [*bin_names(blueprint, found), say("(not listed)")],
            "points": points,
            "share_before": before,
            "share_now": now,
            "points_shift": points * (now - before) + 0.0,
        }
        if by_class is not None:
            others, events = (
                bin_shares(blueprint, found, side)
                * side[blueprint.code_range(found.category)].sum()
                for side in by_class[:: card.event_sign]
            )
            with np.errstate(invalid="ignore"):
                developed = np.append(found.counts[1] / found.counts.sum(axis=0), np.nan)
                table["observed_before"] = np.where(card.inference is None, developed, np.nan)
                table["observed_now"] = events / (others + events)
        tables.append(pl.DataFrame(table, nan_to_null=True).filter(before + now > 0))
    return pl.concat(tables)
