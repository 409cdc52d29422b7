"""What models with a target add: classes, an event, and a decision for each row."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import Any, ClassVar, Self

import numpy as np
import polars as pl
from msgspec import structs

from karar.columns.codebook import Entry
from karar.encoding.block import Block
from karar.encoding.classes import event_question
from karar.encoding.roles import Roles
from karar.encoding.target import Target
from karar.encoding.terms import RandomIntercept, TextTerm
from karar.explanations.explainer import Explainer
from karar.explanations.frames import (
    by_column,
    by_distance,
    effect_curve,
    evidence_sizes,
    ranking,
)
from karar.explanations.lone_row import LoneRowReasons
from karar.explanations.reasons import MAX_REASONS, Reasons
from karar.explanations.values import stacked
from karar.frames.parts import Part
from karar.learners.cut_off import idle_cut_off
from karar.learners.learner import Learner, M, decision_frame
from karar.learners.settings import DEFAULT_THRESHOLD, ClassifierSettings
from karar.learners.stated_spread import stated_spread
from karar.learners.traits import Task
from karar.messages import KararError, Note, announce, note, recording, say
from karar.messages.encoding import NoTarget, NoUsableRows, ThresholdNeedsTwoClasses
from karar.messages.options import check_count, check_range
from karar.messages.wording import current_language, number
from karar.numerics.arrays import Floats, Ints
from karar.passes.dataset import Dataset
from karar.passes.training import Recipe, Training
from karar.records.policy import Policy
from karar.records.record import Calibration, Record

Step = Callable[[Block, Part], pl.DataFrame]


@dataclass(eq=False, repr=False, kw_only=True)
class Classifier(ClassifierSettings, Learner[M]):
    """A model with a target.

    Parameters
    ----------
    event : label
        The class of interest, whose odds are reported.
    threshold : float
        Of two classes, the event is predicted when it is at least this likely.
    """

    variants: ClassVar[tuple[str, ...]] = ()  # its other names in a comparison

    @classmethod
    def default_candidates(cls, task: Task) -> dict[str, bool]:
        """The names under which it enters a comparison unasked, each with whether it is quick."""
        return {cls.kind: True} if task.features else {}

    @classmethod
    def candidate(cls, name: str, task: Task) -> Self:
        """The unfitted model that enters under this name, with any of the task's terms."""
        model = cls()
        terms = [t for t in task.terms if model.recipe().counts or not isinstance(t, TextTerm)]
        if model.recipe().random_intercepts == "never":
            terms = [term for term in terms if not isinstance(term, RandomIntercept)]
        if terms and hasattr(model, "terms"):
            model.terms = terms
        return model

    def check_settings(self) -> None:
        check_range("threshold", self.threshold, 0, 1)

    def resampling_notes(self) -> list[Note]:
        """What folds and resamples cannot repeat of the way in which this model was made."""
        return []

    def check_record(self) -> None:
        if self.fitted.target is None:
            raise ValueError("the classes are missing")

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn from a table or array. `y` and `sample_weight` are arrays or column names.

        A row of weight 3 counts as three rows, unless `weight_kind` makes them sampling weights.
        """
        if y is None:
            raise NoTarget
        return self.fit_dataset(self.training_data(X, y, sample_weight))

    def fit_for_event(self, data: Dataset, settled: Target) -> Self:
        """Fit with the event of a target that was settled beforehand, keeping its reason."""
        self.event = settled.event_label
        self.fit_dataset(data)
        if settled.event_reason != "given":  # reasons and points must know that it was a guess
            target = structs.replace(self.target, event_reason=settled.event_reason)
            self.event, self.record_ = None, structs.replace(self.fitted, target=target)
            if guessed := event_question(target):
                self.notes_.append(guessed)
                note(guessed)
        return self

    def decide_by(
        self,
        policy: Policy,
        calibration: Calibration | None,
        threshold: float,
        notes: list[Note],
        data: Dataset,
    ) -> Self:
        """Make the rule that was learned for a policy part of the model, and so of its file.

        `data` is what the model was fitted on.
        """
        self.threshold = threshold
        self.record_ = structs.replace(self.fitted, policy=policy, notes=[*self.notes_, *notes])
        if stated := self.fitted.restatement:
            spread = stated_spread(self.fitted, data, stated)
            baseline = structs.replace(self.fitted.baseline, stated=spread)
            self.record_ = structs.replace(self.fitted, baseline=baseline)
        if calibration:
            self.calibrate(calibration, stated=True)
        if policy.prevalence is not None and (idle := idle_cut_off(self.fitted, threshold)):
            self.notes_.append(idle)
        return self

    def _training(self, data: Dataset, recipe: Recipe | None = None) -> Training:
        training = super()._training(data, recipe)
        self._threshold_for(training.classes)
        return training

    def _threshold_for(self, target: Target) -> float:
        check_range("threshold", self.threshold, 0, 1)
        if len(target.classes) > 2 and self.threshold != DEFAULT_THRESHOLD:
            raise ThresholdNeedsTwoClasses
        return self.threshold

    @property
    def target(self) -> Target:
        target = self.fitted.target
        assert target is not None
        return target

    @property
    def classes_(self) -> np.ndarray:
        return np.array(self.target.classes)

    @property
    def event_(self) -> Any:
        """The class whose odds are reported. None among many classes, unless it was given."""
        return self.target.event_label

    @property
    def has_given_priors(self) -> bool:
        return False

    def predict(self, X: Any) -> np.ndarray:
        """Of two classes, the event if it is at least `threshold` likely; else the most likely."""
        step = partial(_decisions, self.fitted, self._threshold_for(self.target))
        return self.classes_[np.concatenate(self.on_blocks(X, step))]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of labelled rows that are predicted rightly. Labels match in any spelling."""
        data = self.dataset(X, y, sample_weight)
        entry = self.fitted.blueprint.codebook[self.target.name or ""]
        roles = replace(data.roles, keep_unlabelled=True)
        outcomes = data.table.parts.total(partial(_outcomes, roles, self.target, entry))
        labels, weights = map(np.concatenate, zip(*outcomes, strict=True))
        step = partial(_decisions, self.fitted, self._threshold_for(self.target))
        is_right = np.concatenate(self.on_blocks(data, step)) == labels
        if not weights.any():
            raise NoUsableRows
        return float(np.average(is_right, weights=weights))

    def decision_function(self, X: Any) -> Floats:
        """The log-odds of `classes_[1]`, whatever the event; or a score for each of many."""
        scores = self.by_row(X, self.fitted.scores)
        return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores

    def decide(self, X: Any, reasons: int = 0, reasons_against: str = "average") -> pl.DataFrame:
        """A frame with each row's `prediction`, and `p_<class>` for each class.

        `reasons` adds `reason_1`, ...: the columns that push the row hardest toward the event.
        Where fewer push that way, the rest are null. If the codebook has reason codes,
        `reason_code_1`, ... follow. With `reasons_against="best"`, a scorecard's columns are ranked
        by their points below the column's best.
        """
        return stacked(self.on_blocks(X, self.decider(reasons, reasons_against)))

    def decider(self, reasons: int = 0, reasons_against: str = "average") -> Step:
        """The step that makes one block's rows of `decide`."""
        check_count("reasons", reasons, 0, MAX_REASONS)
        steps = self._decision_steps()
        if reasons:
            steps.append(self._reasons(reasons, reasons_against))
        return partial(_side_by_side, steps)

    def _reasons(self, count: int, against: str) -> Reasons:
        """The last one made is kept, for a service that asks of one row after another."""
        record, asked = self.fitted, (count, against, current_language())
        kept: list[Any] = record.model.memo(LoneRowReasons, lambda: [None])
        last = kept[0]
        if last is None or last[0] is not record or last[1] != asked:
            with recording() as notes:
                step = LoneRowReasons(self._explainer("reasons"), count, against)
            last = kept[0] = record, asked, step, notes
        announce(last[3])
        return last[2]

    def _decision_steps(self) -> list[Step]:
        return [partial(_decided, self.fitted, self.target, self._threshold_for(self.target))]

    def explain(self, X: Any) -> pl.DataFrame:
        """Each column's `evidence` for each `row`, in log-odds against the average row.

        A row's lines, the first of which is the base, add up to its log-odds of the event. Among
        many classes, that is of the predicted `class` `against` the runner-up; in an ordinal
        model it is the latent score. QDA gives each class's distance and prior instead.
        """
        if self.has_ledger:
            step: Step = partial(by_column, Explainer(self.fitted))
        else:
            step = partial(by_distance, self.fitted, "class", self.target.classes)
        return stacked(self.on_blocks(X, step))

    def importance(self, X: Any) -> pl.DataFrame:
        """The columns ranked by the mean size of their evidence in these rows."""
        explainer = self._explainer("importance")
        return ranking(explainer, self.on_blocks(X, partial(evidence_sizes, explainer)))

    def effect(self, column: str, values: Any = None) -> pl.DataFrame:
        """A column's own `evidence` at each `value`: its levels, or its usual range by default."""
        return effect_curve(self._explainer("effect"), column, values)

    def _explainer(self, wanted: str) -> Explainer:
        if not self.has_ledger:
            raise KararError(
                "{wanted!r} needs a score that is a sum over the columns, and this model has none "
                "({model}). Use 'explain' to see how it decides, or fit a logistic regression, "
                "naive Bayes, LDA or a scorecard. To compare only those, name them in "
                "`model=|models=`.",
                wanted=wanted,
                model=self.title(),
            )
        return Explainer(self.fitted)

    def calibrate(self, calibration: Calibration, *, stated: bool = False) -> None:
        """Pass the scores through this map, in predictions, explanations and SQL alike.

        `stated` says that the map is part of development, and not learned from later outcomes.
        """
        if earlier := self.fitted.calibration:
            shifts = calibration.slope * earlier.shifts + calibration.shifts
            calibration = Calibration(calibration.slope * earlier.slope, shifts)
        self.record_ = structs.replace(self.fitted, calibration=calibration)

    def facts(self) -> list[tuple[str, str]]:
        target = self.target
        facts = [(say("Target"), self.fitted.blueprint.label(target.name))] if target.name else []
        facts.append((say("Classes"), target.shares_statement()))
        if target.event is not None:
            facts.append((say("Event"), target.event_statement()))
        if len(target.classes) == 2:
            facts.append((say("Threshold"), number(self.threshold)))
        return [*facts, *super().facts()]

    def results(self) -> dict[str, Any]:
        decision = {
            "classes": self.target.classes,
            "event": self.event_,
            "threshold": self.threshold,
        }
        return {"target": self.target.name, **decision, **super().results()}


def _outcomes(roles: Roles, target: Target, entry: Entry, part: Part) -> list[tuple[Ints, Floats]]:
    """A class that the model does not know counts as wrong, as in a fold that lacks it."""
    labels, (weights, _) = roles.labels(part), roles.weights(part)
    is_missing = np.array([*target.are_missing(labels.values, entry), True])[labels.codes]
    return [(target.encode(labels), np.where(is_missing, 0.0, 1.0 if weights is None else weights))]


def _decisions(record: Record[Any], threshold: float, block: Block, _: Part) -> Ints:
    return record.decisions(record.proba(block), threshold)


def _decided(
    record: Record[Any], target: Target, threshold: float, block: Block, _: Part
) -> pl.DataFrame:
    proba = record.proba(block)
    return decision_frame(target.classes, target.names, proba, record.decisions(proba, threshold))


def _side_by_side(steps: list[Step], block: Block, part: Part) -> pl.DataFrame:
    return reduce(pl.DataFrame.hstack, (step(block, part) for step in steps))
