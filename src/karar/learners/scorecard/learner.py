from collections.abc import Iterable, Mapping
from copy import copy
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self, get_args

import numpy as np
import polars as pl
from msgspec import structs
from scipy.special import expit, logit

from karar.columns.codebook import declared_for
from karar.columns.labels import find_column
from karar.disk.atomic import PathLike
from karar.encoding.target import Target
from karar.explanations.reasons import require_adverse_event
from karar.explanations.values import stacked
from karar.files.writing import write
from karar.learners.classifier import Classifier, Step
from karar.learners.cut_off import idle_cut_off
from karar.learners.scorecard import changing, diagnostics, settings
from karar.learners.scorecard.bin_stability import column_psi, screened_spread
from karar.learners.scorecard.scored import scores_by_outcome, weights_of_evidence, with_points
from karar.learners.scorecard.summary import card_sections
from karar.learners.scorecard.table import card_table, information_table, translated
from karar.learners.settings import ScorecardSettings
from karar.learners.traits import MAX_COVARIANCE_TERMS, Task, Traits
from karar.messages import KararError, Note, announce, note, recording, say
from karar.messages.document import Prose, Section
from karar.messages.encoding import UnlabelledRows
from karar.messages.evaluation import CUT_OFF_NOTES, CutOffByPoints, ScorecardLeftOut, check_share
from karar.messages.explain import EventIsMajority
from karar.messages.options import (
    NeedsOption,
    check_choice,
    check_count,
    check_positive,
    check_range,
)
from karar.messages.progress import activity
from karar.messages.scorecard import BinsChosenBeforehand, CardChanged, NotTwoClasses
from karar.messages.wording import current_language
from karar.models.inference import inference_wanted
from karar.models.scorecard.binning import Binning
from karar.models.scorecard.card import Card
from karar.models.scorecard.fit import edited_columns, fit_card, graded
from karar.models.scorecard.levels import with_listed_levels
from karar.models.scorecard.merging import CELLS
from karar.models.scorecard.rejects import fitted_with_rejects
from karar.models.scorecard.scale import Scale
from karar.models.scorecard.selection import Selection
from karar.numerics.threads import serial_blas
from karar.options.vocabulary import RejectMethod, UnseenRule
from karar.passes.dataset import Dataset
from karar.passes.training import Recipe, Training
from karar.records.baseline import ScreenedSpread
from karar.records.policy import CUT_OFF_RULES
from karar.records.record import Calibration

MAX_INFORMATION_VALUE = 100
MAX_SCALE = 1_000_000


@dataclass(eq=False, repr=False, kw_only=True)
class Scorecard(ScorecardSettings, Classifier[Card]):
    """Whole points for each column's bins. They add up to a score, and more means less risk.

    The event is the adverse outcome.

    Parameters
    ----------
    points, odds, pdo : float
        A score of `points` means `odds` to 1 against the event; `pdo` more doubles those odds.
    max_bins : int
        The most bins in a column, beside those for missing values and special codes.
    monotonic : "auto", True, False or {column: one of those, "up" or "down"}
        Whether risk must only rise or only fall along a number or ordered levels. "auto" allows
        one peak or valley that the data show clearly. Only a column that is named with False may
        give its riskier bins more points.
    min_share : "auto" or float
        The least share of the rows in a bin. "auto" is 5%, but 30 rows will do for levels,
        and for a number that has two values or nearly always one.
    cuts : {column: [cut points]}
        Fixed bins. A value equal to a cut point belongs to the bin above it.
    groups : {column: [[levels], ...]}
        Fixed bins of a category.
    merge : {column: {special code or None: a value of the bin that it joins}}
        Merges a special code, or missing values (None), into another bin.
    bins : path
        A workbook from `save_bins` or `karar bins`, with the choices that you made in it.
    round_cuts : bool
        Whether karar cuts at round numbers, and not at observed values.
    min_iv, max_correlation : float
        Leave out a column of a lower information value, and the weaker of two whose weights of
        evidence are more correlated.
    stepwise : bool
        Whether to drop the columns that add little beside the others.
    max_features : int
        The most columns on the card.
    force_in, exclude : [columns]
        Columns that are on the card, or are not, whatever the figures say.
    unseen : "worst", "neutral" or "refer"
        What a level or a missing value scores if training had too few to judge it: the column's
        worst bin, or 0 points. "refer" scores it as the worst, and `decide` gives no prediction.
    grades : int or {grade: upper limit of risk}
        A master scale: fitted, with at most so many grades, or given.
    floor : float
        The least risk that the card gives. Scores do not change.
    reject_inference : "fuzzy" or "parcelling"
        Infer outcomes for the rows that have none, and fit on all applicants.
    reject_odds : float
        The odds of a refused applicant, over those of an accepted one with the same score.
    """

    kind = "scorecard"
    traits = Traits(calibrated=True, many_classes=False, stepped=True)
    model_type = Card

    @classmethod
    def default_candidates(cls, task: Task) -> dict[str, bool]:
        if task.scores > 1 or not task.features:
            return {}
        try:
            require_adverse_event(task.training.classes)
        except EventIsMajority as error:
            note(ScorecardLeftOut(event=error.event))
            return {}
        return {cls.kind: len(task.features) <= MAX_COVARIANCE_TERMS}

    def check_settings(self) -> None:
        super().check_settings()
        check_range("points", self.points, -MAX_SCALE, MAX_SCALE)
        check_positive("odds", self.odds)
        check_range("pdo", self.pdo, 1, MAX_SCALE / 100)
        check_count("max_bins", self.max_bins, 2, CELLS)
        if not (isinstance(self.min_share, str) and self.min_share == "auto"):
            check_range("min_share", self.min_share, 0, 0.5)
        settings.check_trends(self.monotonic)
        settings.check_cuts({} if self.cuts is None else self.cuts)
        settings.check_groups({} if self.groups is None else self.groups)
        settings.check_merge({} if self.merge is None else self.merge)
        for option in ("force_in", "exclude"):
            if (names := getattr(self, option)) is not None:
                settings.check_names(option, names)
        for option in ("round_cuts", "stepwise"):
            check_choice(option, getattr(self, option), [True, False])
        check_range("min_iv", self.min_iv, 0, MAX_INFORMATION_VALUE)
        check_range("max_correlation", self.max_correlation, 0, 1)
        if self.max_features is not None:
            check_count("max_features", self.max_features, 1, MAX_SCALE)
        check_choice("unseen", self.unseen, get_args(UnseenRule))
        if self.grades is not None:
            settings.check_grades(self.grades)
        if self.floor:
            check_share("floor", self.floor)
        check_choice("reject_inference", self.reject_inference, [*get_args(RejectMethod), None])
        check_range("reject_odds", self.reject_odds, 0.1, 100)
        if self.reject_odds != 1 and self.reject_inference is None:
            raise NeedsOption(option="reject_odds", needed="reject_inference")

    def _threshold_for(self, target: Target) -> float:
        threshold = super()._threshold_for(target)
        if self.floor and threshold <= self.floor:
            raise KararError("The floor must be below the cut-off's risk, or all are refused.")
        return threshold

    @property
    def scale(self) -> Scale:
        return Scale(*map(float, (self.points, self.odds, self.pdo, self.floor or 0)))

    def check_record(self) -> None:
        super().check_record()
        if self.fitted.calibration or (self.fitted.model.event_sign == 1) != self.target.event:
            raise ValueError("the points are not for the event's own odds")
        if (screened := self.fitted.baseline.screened) and self.fitted.model.screening:
            screened.check(self.fitted.model.screening.blueprint)
        if self.fitted.blueprint.unseen is None:  # Format 1 stored no rule, and had only this one.
            self.unseen = "neutral"

    def resampling_notes(self) -> list[Note]:
        return [] if self.bins is None else [BinsChosenBeforehand()]

    def recipe(self) -> Recipe:
        infers = self.reject_inference is not None
        return Recipe(event=self.event, special_terms=False, infers_rejects=infers)

    def full_recipe(self) -> Recipe:
        """A column that it excludes is still screened."""
        return replace(super().full_recipe(), exclude=())

    def fit_dataset(self, data: Dataset) -> Self:
        """Unlike other models, a card narrows its blueprint to the columns that it chooses."""
        self.check_settings()
        with recording() as notes, serial_blas(), activity(say("Fitting")):
            if self.bins is None:
                settled, training = self, self._training(data)
            else:
                settled, training = self._with_workbook(self.bins, data)
            narrowed, card, screened = settled._developed(data, training)
            record = self._record(narrowed, card, notes)
            baseline = structs.replace(record.baseline, screened=screened)
            record = structs.replace(record, baseline=baseline)
            if card.inference is not None:  # The rows without an outcome were not left out.
                notes[:] = [n for n in notes if not isinstance(n, UnlabelledRows)]
                record = structs.replace(
                    record,
                    notes=[n for n in record.notes if not isinstance(n, UnlabelledRows)],
                    cohort=structs.replace(narrowed.cohort, infers_outcomes=True),
                )
            self.record_ = record
        announce(notes)
        return self

    def _with_workbook(self, path: PathLike, data: Dataset) -> tuple[Self, Training]:
        """A copy with the workbook's choices as its settings. Those given here overrule them."""
        from karar.learners.scorecard.workbook import reading

        choices, settled = reading.read_choices(path, data.given_names), copy(self)
        declared = declared_for(self.codebook, data.given_names)
        settled.codebook = book = declared.overruled_by(
            reading.entries_of(choices, data.table.schema)
        )
        training = settled._training(data)
        if fractions := reading.in_fractions(choices, data.table, training.blueprint):
            settled.codebook = book.overruled_by(fractions)
            training = settled._training(data)
        blueprint = training.blueprint
        listed = reading.settings_of(choices, blueprint)
        names = blueprint.nameable_columns
        vars(settled).update(settings.overruled(listed, vars(self), names))
        return settled, training

    def _training(self, data: Dataset, recipe: Recipe | None = None) -> Training:
        training = super()._training(data, recipe)
        if len(training.classes.classes) != 2:
            raise NotTwoClasses(column=training.classes.name or "", classes=training.classes.names)
        return replace(training, blueprint=structs.replace(training.blueprint, unseen=self.unseen))

    def _developed(
        self, data: Dataset, training: Training
    ) -> tuple[Training, Card, ScreenedSpread | None]:
        cuts, groups, merge = self.cuts or {}, self.groups or {}, self.merge or {}
        binning = Binning(
            int(self.max_bins), self.monotonic, self.min_share, cuts, groups, self.round_cuts, merge
        )
        orders = {name: column.order for name, column in data.table.schema.items()}
        training = with_listed_levels(training, orders, binning.given_groups(training.blueprint))
        edited = {
            find_column(name, training.blueprint.nameable_columns) for name in (*cuts, *groups)
        }
        if self.bins is not None and inference_wanted():
            edited = edited_columns(training, binning)
        selection = self._selection(training, binning)
        fit = partial(
            fit_card, binning=binning, selection=selection, scale=self.scale, edited=edited
        )
        if self.reject_inference is None:
            narrowed, card = fit(training)
        else:
            narrowed, card = fitted_with_rejects(
                training, fit, self.reject_inference, float(self.reject_odds)
            )
        card = card if self.grades is None else graded(narrowed, card, self.grades)
        if card.screening is None or not inference_wanted():
            return narrowed, card, None
        return narrowed, card, screened_spread(training, card.screening)

    def _selection(self, training: Training, binning: Binning) -> Selection:
        blueprint = training.blueprint

        def found(names: Iterable[str] | None) -> set[str]:
            return {
                find_column(name, blueprint.nameable_columns)
                for name in (() if names is None else names)
            }

        if unused := found(self.force_in) - {column.name for column in blueprint.inputs}:
            raise KararError(
                "{column!r} cannot be forced in, since it is not used as a number or a category. "
                "Give its kind in a codebook.",
                column=min(unused),
            )
        return Selection(
            float(self.min_iv),
            float(self.max_correlation),
            self.max_features,
            self.stepwise,
            forced=found(self.force_in),
            excluded=found(self.exclude),
            favoured=found([*binning.cuts, *binning.groups]) if self.bins is None else (),
            free={
                name for name, trend in binning.named_trends(blueprint).items() if trend is False
            },
        )

    def calibrate(self, calibration: Calibration, *, stated: bool = False) -> None:
        """Issue new points, so that the scale still holds and the card is still all there is."""
        record, slope = self.fitted, calibration.slope
        shift = float(calibration.shifts[1] - calibration.shifts[0])
        card, baseline = record.model.calibrated(record.blueprint, slope, shift), record.baseline
        shifts = np.array([-shift, shift])
        if baseline.high_risks is not None:
            high_risks = expit(slope * logit(baseline.high_risks) + shifts)
            baseline = structs.replace(baseline, high_risks=high_risks)
        if stated and (grades := record.model.grades):  # later outcomes move rows between grades
            bases, is_fitted = (
                (record.model.base_points, card.base_points),
                not isinstance(self.grades, Mapping),
            )
            grades = grades.moved(*bases, slope, is_fitted)
            grades = grades.recounted(card.scale, record.counting, record.restatement)
            card = structs.replace(card, grades=grades)
        self.record_ = structs.replace(record, model=card, baseline=baseline)

    def changed(
        self,
        *,
        min_points: int | None = None,
        grades: int | Mapping[str, float] | None = None,
        points: float | None = None,
        odds: float | None = None,
        pdo: float | None = None,
        floor: float | None = None,
    ) -> Self:
        """A copy with another cut-off, grades, scale or floor, whose notes name this card.

        Nothing is fitted again. On a new scale, the cut-off and the grades keep their risks, and
        `min_points` is on the new scale.
        """
        asked = {"grades": grades, "points": points, "odds": odds, "pdo": pdo, "floor": floor}
        given = {name: value for name, value in asked.items() if value is not None}
        new, record = copy(self), self.fitted
        vars(new).update(given)
        new.check_settings()
        if new.scale != record.model.scale:
            record = changing.on_scale(record, new.scale, self.grades)
        if grades is not None:
            record = changing.regraded(record, grades)
        notes, policy, least = record.notes, record.policy, min_points
        if least is None and self.min_points_ is not None:
            is_moved = structs.replace(new.scale, floor=0.0) != structs.replace(
                self.scale, floor=0.0
            )
            least = new.scale.same_cut_off(self.scale, self.min_points_) if is_moved else None
        if least is not None:
            policy = structs.replace(policy, **dict.fromkeys(CUT_OFF_RULES) | {"min_points": least})
            new.threshold = new.scale.threshold_at(least)
            notes = [message for message in notes if not isinstance(message, CUT_OFF_NOTES)]
            notes.append(CutOffByPoints(points=least, threshold=new.threshold))
        new._threshold_for(self.target)
        given |= {} if min_points is None else {"min_points": min_points}
        changes = ", ".join(f"{name} = {value}" for name, value in given.items())
        notes = [*notes, CardChanged(source=self.identity_, changes=changes)]
        new.record_ = structs.replace(record, policy=policy, notes=notes)
        return new

    def _decision_steps(self) -> list[Step]:
        require_adverse_event(self.target)
        (decided,) = super()._decision_steps()
        return [partial(with_points, self.fitted, decided)]

    def explain(self, X: Any) -> pl.DataFrame:
        """As for any model, with each line's `points`, which add up to the row's score."""
        require_adverse_event(self.target)
        lines, card = super().explain(X), self.fitted.model
        evidence = lines["evidence"].to_numpy().reshape(-1, len(card.characteristics) + 1)
        points = np.rint(-card.scale.factor * evidence).astype(np.int64)
        points[:, 0] = card.base_points
        return lines.hstack([pl.Series("points", points.ravel())])

    def woe(self, X: Any) -> pl.DataFrame:
        """Each row's weight of evidence in each of the card's columns. Higher is safer."""
        return stacked(self.on_blocks(X, partial(weights_of_evidence, self.fitted)))

    def table(self) -> pl.DataFrame:
        """The card: the base points, then each `column` and `bin` with its `points` and counts."""
        require_adverse_event(self.target)
        return card_table(self.fitted)

    def save_table(self, path: PathLike) -> None:
        """Write `table` to a .csv, .parquet or .xlsx file. The last follows `karar.language`."""
        for_reader = str(path).lower().endswith(".xlsx") and current_language() != "en"
        write([translated(self.table()) if for_reader else self.table()], path)

    def information_values(self) -> pl.DataFrame:
        """Each column's `information_value`, greatest first, and its regression `coef`."""
        return information_table(self.fitted)

    def coefficients(self) -> pl.DataFrame:
        """Each card column's `coef`, `std_err` and `vif`.

        The bins and columns were chosen on the same rows, so the errors are too small, and
        there are no p-values.
        """
        return diagnostics.coefficient_table(self.fitted)

    def correlations(self) -> pl.DataFrame:
        """Of the card columns' weights of evidence, in the training rows."""
        return diagnostics.correlation_table(self.fitted)

    def screening(
        self, X: Any = None, order_by: str | None = None, sample_weight: Any = None
    ) -> pl.DataFrame:
        """Every column's figures, whether it is `on_card`, and if not the `reason`.

        `psi` compares the rows of X with those of training; or with `order_by`, X's later half
        with its earlier.
        """
        screening, psi = diagnostics.screening_of(self.fitted), {}
        if X is not None:
            data = self.dataset(X, None, sample_weight)
            psi = column_psi(screening, self.fitted.baseline.screened, data, order_by)
        elif order_by is not None:
            raise NeedsOption(option="order_by", needed="X")
        return diagnostics.screening_table(screening, psi)

    def save_bins(
        self, path: PathLike, screening: pl.DataFrame | None = None, *, fix_columns: bool = True
    ) -> None:
        """Write the workbook that `bins` reads. Unedited, it gives this card again.

        Pass a table from `screening` to show its `psi`. Without `fix_columns`, the workbook
        leaves the choice of columns to the next fit.
        """
        from karar.learners.scorecard.workbook.writing import write_bins

        require_adverse_event(self.target)
        table = self.screening() if screening is None else screening
        write_bins(path, diagnostics.screening_of(self.fitted), table, fix_columns)

    def grade_table(self, X: Any = None, y: Any = None, sample_weight: Any = None) -> pl.DataFrame:
        """Each grade's `rows`, mean `predicted` risk, `observed` rate and Jeffreys `p_value`.

        They are those of the training rows, at any stated prevalence, unless others are given.
        If some rows have no outcome, `labelled` counts those that the risks and rates are of.
        """
        grades = self.fitted.model.grades
        if grades is None:
            raise KararError("This card has no grades. Fit it with `grades=`.")
        if X is not None:
            counts, counting = scores_by_outcome(
                self.fitted, self.dataset(X, y, sample_weight), self.weight_kind
            )
            return diagnostics.grade_table(
                grades, grades.outcomes(counts, self.fitted.model.scale, counting)
            )
        if grades.development is None:
            raise KararError(
                "Calibration or a change has moved rows between grades. Pass rows to count."
            )
        return diagnostics.grade_table(grades, grades.development)

    def shift(self, X: Any, sample_weight: Any = None) -> pl.DataFrame:
        """Each bin's share in training and in X, and what the change adds to the mean score."""
        weights = diagnostics.code_weights(
            self.fitted.blueprint, self.dataset(X, None, sample_weight)
        )
        return diagnostics.shift_table(self.fitted, weights)

    @property
    def cut_off_(self) -> int | None:
        """The event is predicted at this score or less. None if the threshold is 0 or 1."""
        return self.fitted.model.cut_off(self.threshold) if 0 < self.threshold < 1 else None

    @property
    def min_points_(self) -> int | None:
        """The least score that is approved, which every document calls the cut-off."""
        return None if self.cut_off_ is None else self.cut_off_ + 1

    @property
    def identity_(self) -> str:
        """It changes with anything that could change a row's score, risk, grade or decision."""
        return changing.identity(self.fitted, self.threshold)

    def facts(self) -> list[tuple[str, str]]:
        facts = super().facts()
        if self.min_points_ is not None:
            rule = say("approve from {points:d} points", points=self.min_points_)
            facts.append((say("Decision"), rule))
        return facts

    def title(self) -> str:
        return say("Scorecard")

    def sections(self) -> list[Section]:
        require_adverse_event(self.target)
        return [*self.cut_off_warning(), *card_sections(self.fitted)]

    def cut_off_warning(self) -> list[Section]:
        """That the cut-off declines next to nobody, unless a note says so already."""
        idle = idle_cut_off(self.fitted, self.threshold)
        return [] if idle is None or idle in self.notes_ else [Prose("", [str(idle)])]

    def results(self) -> dict[str, Any]:
        card = {"table": self.table(), "information_values": self.information_values()}
        card["coefficients"] = self.coefficients()
        if self.fitted.model.screening:
            card["screening"] = self.screening()
        if (grades := self.fitted.model.grades) and grades.development:
            card["grades"] = self.grade_table()
        scale = {**structs.asdict(self.fitted.model.scale), "cut_off": self.cut_off_}
        scale |= {"min_points": self.min_points_, "identity": self.identity_}
        return {**super().results(), **scale, **card}
