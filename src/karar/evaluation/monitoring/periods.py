"""A model's figures in each period, before the outcomes are known and after."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from karar.encoding.block import Block
from karar.evaluation.metrics.auc import area_of
from karar.evaluation.metrics.groups import Scored
from karar.evaluation.metrics.rates import share_of
from karar.evaluation.monitoring import lights
from karar.evaluation.monitoring.drift import (
    Spread,
    column_drift,
    incomplete_share,
    sampled_rows,
    score_drift,
)
from karar.models.scorecard.card import Card
from karar.models.scorecard.grades import GradeOutcomes
from karar.numerics.arrays import Floats, Ints, ratio
from karar.records.baseline import Deciles
from karar.records.record import Record
from karar.records.stability import stability

Row = dict[str, Any]


@dataclass(frozen=True)
class Monitoring:
    periods: pl.DataFrame  # period, rows, approval_rate, score_psi, predicted, observed, gini, ...
    lights: pl.DataFrame  # period, and a light for each kind of test
    drift: pl.DataFrame  # period, column, psi, drift
    bands: pl.DataFrame  # period, band, share, share_before; the bands are development's deciles
    grades: pl.DataFrame | None  # period, grade, share, share_before, predicted, observed, p_value
    migration: pl.DataFrame | None  # before, after, rows, share: of a grade, or else of a band
    gini_before: float | None = None  # in development

    def results(self) -> dict[str, Any]:
        return {
            "periods": self.periods,
            "lights": self.lights,
            "period_drift": self.drift,
            "period_bands": self.bands,
            "period_grades": self.grades,
            "migration": self.migration,
        }


@dataclass(frozen=True)
class Watched:
    """The rows of all periods, of two classes."""

    record: Record[Any]
    bins: Deciles  # of the development rows' probabilities
    block: Block
    first_proba: Floats  # as the model was developed, before any calibration
    scored: Scored
    rows_per_case: float
    gini_before: float | None

    def monitoring(self, codes: Ints, names: Sequence[Any]) -> Monitoring:
        """The last of the `names` is that of the rows without a period."""
        scales = {"band": self._bands(), **self._grades()}
        order = codes.argsort(kind="stable")
        present, starts = np.unique(codes[order], return_index=True)
        tables: dict[str, list[Row]] = {
            name: [] for name in ("periods", "lights", "drift", *scales)
        }
        for k, rows in zip(present, np.split(order, starts[1:]), strict=True):
            for name, found in self._period(rows, scales).items():
                tables[name] += [{"period": names[k]} | row for row in found]
        frames = {
            name: pl.DataFrame(rows, infer_schema_length=None, strict=False).fill_nan(None)
            for name, rows in tables.items()
        }
        if not frames["periods"]["labelled"].sum():
            needing = "^(labelled|events|observed.*|gini.*|p_value|calibration|grades)$"
            frames = {name: frame.select(pl.exclude(needing)) for name, frame in frames.items()}
        subjects, dated = self.scored.outcomes.groups, codes < len(names) - 1
        migration = None
        if subjects is not None:
            classes = [*scales.values()][-1]
            migration = _migration(
                subjects[dated], codes[dated], classes.codes[dated], classes.names
            )
        return Monitoring(
            periods=frames["periods"],
            lights=frames["lights"],
            drift=frames["drift"],
            bands=frames["band"],
            grades=frames.get("grade"),
            migration=migration,
            gini_before=self.gini_before,
        )

    def _bands(self) -> "_Classes":
        event = self.scored.outcomes.event
        codes = self.bins.edges[event].searchsorted(self.first_proba[event])
        before = self.bins.shares[event, :-1]
        used = np.flatnonzero((before > 0) | (np.bincount(codes, minlength=len(before)) > 0))
        return _Classes(used.searchsorted(codes), [*range(1, len(used) + 1)], before[used])

    def _grades(self) -> "dict[str, _Classes]":
        card = self.record.model
        if not isinstance(card, Card) or (grades := card.grades) is None:
            return {}
        before = None
        if own := grades.development:
            rows = own.rows + (0 if own.unlabelled is None else own.unlabelled)
            before = rows / rows.sum()
        return {"grade": _Classes(grades.of(card.total_points(self.block)), grades.names, before)}

    def _period(self, rows: Ints, scales: "dict[str, _Classes]") -> dict[str, list[Row]]:
        record, scored, block = self.record, self.scored[rows], self.block[rows]
        outcomes, proba = scored.outcomes, self.first_proba[:, rows]
        weights, is_sampled = outcomes.weights, outcomes.weight_kind == "sampling"
        size = weights.sum() ** 2 / (weights @ weights) if is_sampled else weights.sum()
        # A subject's repeats are mostly in other periods.
        if outcomes.groups is not None:
            size /= min(self.rows_per_case, len(rows) / len(np.unique(outcomes.groups)))
        spread, complete = Spread.of(record, self.bins, block, proba), None
        if incomplete_share(record) and (whole := ~record.blueprint.incomplete(block)).any():
            complete = Spread.of(record, self.bins, block.reweighted(whole), proba)
        drift = column_drift(record, spread, complete, size)["column", "psi", "drift"]
        psi, _, verdict = score_drift(record, self.bins, complete or spread, size)
        found = {name: one.table(name, rows, scored) for name, one in scales.items()}
        # Herfindahl's index, of the grades if there are any.
        shares = np.array([row["share"] for row in [*found.values()][-1]])
        before, crowded = [*scales.values()][-1].before, None
        if before is not None:
            p_value = stability(before, shares, sampled_rows(record), size)[1]
            crowded = lights.of_concentration(
                float(shares @ shares), float(before @ before), p_value
            )
        figures = {
            "rows": outcomes.count(),
            "approval_rate": outcomes.mean(~scored.flagged),
            "score_psi": psi,
            "concentration": float(shares @ shares),
            "mean_risk": outcomes.mean(scored.proba[outcomes.event]),
            **_against_outcomes(scored, np.zeros(len(rows), int), 1)[0],
            **_ranking(scored.labelled),
        }
        lit = {
            "score": lights.of_drift(verdict),
            "columns": lights.worst([*map(lights.of_drift, drift["drift"])]),
            "concentration": crowded,
            "gini": lights.of_gini(figures["gini"], figures["gini_high"], self.gini_before),
            "calibration": lights.of_test(figures["p_value"]),
        }
        if "grade" in found:
            lit["grades"] = lights.of_least([row["p_value"] for row in found["grade"]])
        return {"periods": [figures], "lights": [lit], "drift": drift.to_dicts(), **found}


@dataclass(frozen=True)
class _Classes:
    """Grades, or bands of the score, with the safest first."""

    codes: Ints  # of every row
    names: Sequence[Any]
    before: Floats | None  # their shares in development

    def table(self, name: str, rows: Ints, scored: Scored) -> list[Row]:
        codes, count = self.codes[rows], len(self.names)
        totals = np.bincount(codes, scored.outcomes.population_weights, count)
        before = [None] * count if self.before is None else self.before.tolist()
        return [
            {name: self.names[k], "share": totals[k] / totals.sum(), "share_before": before[k]}
            | row
            for k, row in enumerate(_against_outcomes(scored, codes, count))
        ]


def _against_outcomes(scored: Scored, codes: Ints, count: int) -> list[Row]:
    """`predicted` is of the rows with an outcome, like `observed`; or if there are none, of all."""
    outcomes, risks = scored.outcomes, scored.proba[scored.outcomes.event]
    known = outcomes.weights * (outcomes.labels < 2)
    rows, events, expected, squares, everyone, all_expected = (
        np.bincount(codes, x, count)
        for x in (
            *(known * x for x in (1, outcomes.is_event, risks, known)),
            *(outcomes.weights * x for x in (1, risks)),
        )
    )
    is_sampled = outcomes.weight_kind == "sampling"
    cases = ratio(rows**2, squares) if is_sampled else rows
    effect = scored.labelled.outcomes.design_effect if rows.any() else 1.0
    with np.errstate(invalid="ignore"):
        figures = {
            "predicted": np.where(rows > 0, expected / rows, all_expected / everyone),
            "labelled": np.bincount(codes, known > 0, count) if is_sampled else rows,
            "observed": events / rows,
            "p_value": GradeOutcomes(rows, events, expected, cases / effect).p_values,
        }
    return [{name: float(x[k]) for name, x in figures.items()} for k in range(count)]


def _ranking(known: Scored) -> Row:
    outcomes, aucs = known.outcomes, np.full(3, np.nan)
    if np.count_nonzero(outcomes.class_weights) > 1:
        area = area_of(outcomes, known.proba)
        aucs = np.array([area.auc, *area.interval(outcomes)])
    observed = share_of(outcomes, outcomes.is_event).named("observed")
    return observed | dict(zip(("gini", "gini_low", "gini_high"), 2 * aucs - 1, strict=True))


def _migration(
    subjects: Ints, periods: Ints, classes: Ints, names: Sequence[Any]
) -> pl.DataFrame | None:
    """From each period of a subject to its next one. Of several rows, the riskiest counts."""
    moves = (
        pl.DataFrame({"subject": subjects, "period": periods, "after": classes})
        .group_by("subject", "period")
        .agg(pl.max("after"))
        .sort("subject", "period")
        .with_columns(before=pl.col("after").shift())
        .filter(pl.col("subject") == pl.col("subject").shift())
        .group_by("before", "after")
        .len("rows")
        .sort("before", "after")
        .with_columns(share=pl.col("rows") / pl.sum("rows").over("before"))
    )
    named = (pl.Series(end, names).gather(moves[end]) for end in ("before", "after"))
    return moves.with_columns(*named) if len(moves) else None
