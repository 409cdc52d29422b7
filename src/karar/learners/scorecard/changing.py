"""Change a fitted card's policy. Its bins and its coefficients stay as they are."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any

import numpy as np
from msgspec import structs, to_builtins

from karar.encoding.derived import Bins
from karar.messages import KararError
from karar.models.scorecard.card import Card
from karar.models.scorecard.grades import Grades
from karar.models.scorecard.scale import Scale
from karar.records.record import Record

IDENTITY_DIGITS = 16


def identity(record: Record[Card], threshold: float) -> str:
    """A digest of all that decides a row, and of nothing else."""
    blueprint, card, grades = record.blueprint, record.model, record.model.grades
    deciding = [
        [(step.name, step.formula, step.recode) for step in blueprint.derivation.steps],
        [
            (c.name, *((c.cuts, c.special) if isinstance(c, Bins) else (getattr(c, "levels", ()),)))
            for c in blueprint.categories
        ],
        [card.base_points, card.code_points.tolist(), blueprint.unseen],
        structs.astuple(card.scale),
        grades and (grades.names, grades.min_scores),
        card.cut_off(threshold) if 0 < threshold < 1 else threshold,
    ]
    return hashlib.sha256(json.dumps(to_builtins(deciding)).encode()).hexdigest()[:IDENTITY_DIGITS]


def on_scale(record: Record[Card], scale: Scale, grades: Any) -> Record[Card]:
    """Grades keep their risks. New points round otherwise, so the development counts are lost."""
    card = record.model
    moved = card.grades
    if moved and structs.replace(scale, floor=card.scale.floor) == card.scale:
        moved = moved.recounted(scale, record.counting, record.restatement)
    elif moved and isinstance(grades, Mapping):
        moved = Grades.given(grades, scale)
    elif moved:
        moved = Grades(moved.names, [scale.same_cut_off(card.scale, x) for x in moved.min_scores])
    card = structs.replace(card, scale=scale, first_scale=card.first_scale or card.scale)
    card = structs.replace(card.calibrated(record.blueprint, 1, 0), grades=moved)
    return structs.replace(record, model=card)


def regraded(record: Record[Card], wanted: int | Mapping[str, float]) -> Record[Card]:
    card = record.model
    counts = card.grades.counts if card.grades else None
    if isinstance(wanted, Mapping):
        grades = Grades.given(wanted, card.scale)
    elif counts is None:
        raise KararError(
            "This card keeps no scores to fit grades to. Give each grade's upper limit of risk, "
            "as in `grades=A=0.02,B=0.1,C=1|grades={{'A': 0.02, 'B': 0.1, 'C': 1}}`."
        )
    else:
        others, events, squares = counts[1:4].sum(axis=1)
        one_case = squares / (others + events) if record.counting.sampled else 1.0
        known = counts[:, counts[1:3].any(axis=0)]
        cases = known[1:3] / (one_case * record.counting.design_effect)
        grades = Grades.fitted(int(wanted), known[0].astype(np.int64), cases)
    grades = structs.replace(grades, counts=counts)
    grades = grades.recounted(card.scale, record.counting, record.restatement)
    return structs.replace(record, model=structs.replace(card, grades=grades))
