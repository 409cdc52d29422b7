"""A fitted scorecard, as plain data."""

from typing import Literal

import numpy as np
from msgspec import Struct, structs

from karar.encoding.block import Block
from karar.encoding.blueprint import Blueprint
from karar.models.base import check_array
from karar.models.ledger import Ledger, LedgerModel
from karar.models.scorecard.characteristic import Characteristic, check_characteristics
from karar.models.scorecard.grades import Grades
from karar.models.scorecard.scale import Scale
from karar.models.scorecard.screening import Screening
from karar.numerics.arrays import Flags, Floats, Ints
from karar.options.vocabulary import RejectMethod

MAX_POINTS = 1e9


class RejectInference(Struct, frozen=True):
    method: RejectMethod
    odds: float  # of the refused, over those of the accepted at the same score
    share: float  # of the refused among all
    rate: float  # of the events that were inferred for them
    # Without and with: Gini on known outcomes, and the mean risks of the accepted and the refused.
    figures: Floats
    blueprint: Blueprint
    without: "Card"


class Card(LedgerModel, frozen=True):
    """The ledger holds the rounded points as log-odds, so the printed card is the model."""

    link = "points"

    scale: Scale
    event_sign: Literal[1, -1]  # 1 if the event is the second class
    intercept: float  # the average row's log-odds against the event, before rounding
    characteristics: list[Characteristic]
    correlations: Floats | None = None  # of their weights of evidence
    screening: Screening | None = None
    grades: Grades | None = None
    # The slope and the shift of all its calibrations together, as `calibrated` takes them.
    recalibration: tuple[float, float] = (1.0, 0.0)
    training_gini: float | None = None
    first_scale: Scale | None = None  # if it has been given another
    inference: RejectInference | None = None

    @classmethod
    def issued(
        cls,
        blueprint: Blueprint,
        scale: Scale,
        event_sign: Literal[1, -1],
        intercept: float,
        characteristics: list[Characteristic],
        centres: Floats,
    ) -> "Card":
        points = np.zeros(blueprint.code_starts[-1])
        for found in characteristics:
            own = points[blueprint.code_range(found.category)]
            by_bin = scale.factor * found.coefficient * found.centred_woe
            is_worst = blueprint.unseen in ("worst", "refer")
            own += found.by_code(by_bin, len(own), by_bin.min(initial=0) if is_worst else 0)
        base = np.rint([scale.even_score + scale.factor * intercept])
        ledger = Ledger(
            base=event_sign * scale.log_odds(base),
            centres=centres,
            slopes=np.zeros((1, len(centres))),
            code_starts=blueprint.code_starts.tolist(),
            levels=-event_sign * np.rint(points)[None] / scale.factor,
            words=np.zeros((1, 0)),
            text_averages=np.zeros((1, 0)),
        )
        return cls(ledger, scale, event_sign, intercept, characteristics)

    def calibrated(self, blueprint: Blueprint, slope: float, shift: float) -> "Card":
        """New points on the same scale, for slope · log-odds + shift, of the second class."""
        scaled = [
            structs.replace(
                c, coefficient=slope * c.coefficient, std_err=c.std_err and slope * c.std_err
            )
            for c in self.characteristics
        ]
        intercept = slope * self.intercept - self.event_sign * shift
        new = self.issued(
            blueprint, self.scale, self.event_sign, intercept, scaled, self.ledger.centres
        )
        grades = self.grades and structs.replace(self.grades, development=None, counts=None)
        earlier_slope, earlier_shift = self.recalibration
        return structs.replace(
            self,
            ledger=new.ledger,
            intercept=intercept,
            characteristics=scaled,
            grades=grades,
            recalibration=(slope * earlier_slope, slope * earlier_shift + shift),
        )

    def as_developed(self, blueprint: Blueprint) -> "Card":
        """With its first points, in which drift is measured: new ones round to other ties."""
        slope, shift = self.recalibration
        if (slope, shift, self.first_scale) == (1, 0, None):
            return self
        first = structs.replace(self, scale=self.first_scale or self.scale)
        return first.calibrated(blueprint, 1 / slope, -shift / slope)

    def bare(self) -> "Card":
        return structs.replace(self, screening=None, correlations=None)

    @property
    def base_points(self) -> int:
        return int(self._points(self.ledger.base, self.scale.even_score)[0])

    @property
    def code_points(self) -> Ints:
        """Laid out by `Blueprint.code_starts`."""
        return self._points(self.ledger.levels[0])

    def total_points(self, block: Block) -> Ints:
        return self._points(self.ledger.scores(block)[0], self.scale.even_score)

    def scores(self, block: Block) -> Floats:
        """From the whole score, so that rows of one score have the very same probability."""
        return self._class_scores(self.total_points(block))

    def proba(self, block: Block) -> Floats:
        proba, event, floor = super().proba(block), max(self.event_sign, 0), self.scale.floor
        if floor:
            low = proba[event] < floor
            proba[event, low], proba[1 - event, low] = floor, 1 - floor
        return proba

    def log_proba(self, block: Block) -> Floats:
        with np.errstate(divide="ignore"):
            return np.log(self.proba(block)) if self.scale.floor else super().log_proba(block)

    def cut_off(self, threshold: float) -> int:
        """The highest score at which the event is at least so likely, for 0 < threshold < 1."""
        return self.scale.cut_off(threshold)

    def ruled_codes(self, blueprint: Blueprint) -> Flags:
        """Where `Blueprint.unseen` gives the points, laid out by `Blueprint.code_starts`."""
        # A card has one blueprint, and each scored row asks.
        return self.memo("ruled codes", lambda: self._ruled_codes(blueprint))

    def _ruled_codes(self, blueprint: Blueprint) -> Flags:
        ruled = np.zeros(blueprint.code_starts[-1], bool)
        for found in self.characteristics:
            own = ruled[blueprint.code_range(found.category)]
            own |= (found.by_code(found.known, len(own)) == 0) & (found.coefficient != 0)
        return ruled

    def level_groups(self) -> dict[int, list[list[int]]]:
        return {found.category: found.bins for found in self.characteristics}

    def check(self, blueprint: Blueprint, classes: int) -> None:
        self.ledger.check(blueprint, 1)
        if classes != 2 or blueprint.offset is not None or not self.scale.pdo > 0:
            raise ValueError("a scorecard has two classes, no offset and a positive pdo")
        if not (0 < self.recalibration[0] < np.inf and np.isfinite(self.recalibration[1])):
            raise ValueError("the calibration's slope must be positive")
        for scale in filter(None, [self.scale, self.first_scale]):
            if not (0 <= scale.floor < 1 and scale.pdo > 0 and scale.odds > 0):
                raise ValueError("the scale is out of range")
        if inference := self.inference:
            check_array("figures", inference.figures, 2, 3)
            inference.blueprint.check()
            inference.without.check(inference.blueprint, classes)
        check_characteristics(self.characteristics, blueprint)
        if self.correlations is not None:
            check_array("correlations", self.correlations, *[len(self.characteristics)] * 2)
        for part in (self.screening, self.grades):
            if part is not None:
                part.check()
        with np.errstate(over="raise", invalid="raise"):
            again = self.calibrated(blueprint, 1, 0).ledger
        same = all(
            np.allclose(getattr(again, name), getattr(self.ledger, name), rtol=1e-12, atol=1e-12)
            for name in ("base", "slopes", "levels")
        )
        largest = self.scale.factor * np.abs([*again.base, *again.levels[0]]).max()
        if (
            not same
            or self.ledger.gaussians
            or not largest + abs(self.scale.even_score) < MAX_POINTS
        ):
            raise ValueError("the points do not follow from the bins")

    def _class_scores(self, points: Ints) -> Floats:
        log_odds = self.event_sign * self.scale.log_odds(points)
        return np.array([np.zeros(len(points)), log_odds])

    def _points(self, log_odds: Floats, start: float = 0.0) -> Ints:
        return np.rint(start - self.event_sign * self.scale.factor * log_odds).astype(np.int64)
