from collections.abc import Sequence
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from karar.columns.codebook import declared_for, listed
from karar.columns.labels import find_column
from karar.encoding.derived import Product, Radial, SplineBasis
from karar.encoding.terms import AnyTerm, checked_terms, interaction, random_columns
from karar.learners.regression.candidates import PENALTIES, default_regressions, penalised_settings
from karar.learners.regression.linear import TABLES, LinearClassifier
from karar.learners.regression.paper.risks import Risks, as_factors
from karar.learners.regression.refitting import matched_on
from karar.learners.settings import LogisticSettings
from karar.learners.traits import Task, Traits
from karar.messages import KararError, announce, note, recording, say
from karar.messages.logistic import (
    DidNotConverge,
    LargeRandomIntercept,
    MatchedSetsFound,
    NeedsPlainTerms,
    NeedsTwoClasses,
    ThinLevels,
)
from karar.messages.options import DoesNotApply
from karar.messages.progress import activity
from karar.messages.wording import option
from karar.models.design import INTERCEPT
from karar.models.inference import inference_wanted
from karar.models.logistic.effects.boundary import Boundary
from karar.models.logistic.effects.odds import logit
from karar.models.logistic.fit import Fit
from karar.models.logistic.model import Regression
from karar.numerics.arrays import Floats
from karar.passes.dataset import Dataset
from karar.passes.matched_sets import matched_column
from karar.passes.training import Recipe, Training
from karar.passes.variables import levels_in_order


@dataclass(eq=False, repr=False)
class Logistic(LogisticSettings, LinearClassifier[Regression]):
    """Logistic regression for two or more classes, by maximum likelihood unless told otherwise.

    Every fit is tested for separation, and becomes Firth's if it is found.

    Parameters
    ----------
    terms : list of `poly`, `interaction`, `spline`, `rbf`, `text` and `random_intercept` terms
        Columns that no term names enter as they are.
    penalty : None, "l2", "l1", "elasticnet" or "firth"
    strength : "auto" or float
        λ in mean loss + λ · penalty, on standardised terms.
    l1_ratio : float
        The lasso's share of an elastic net; 0.5 if not given.
    missing : "indicator", "drop" or "impute"
        Fit a term for each column's missing values, use complete rows only, or pool the fits to
        several imputed tables.
    imputations, random_state : int
        How many tables are imputed, and the seed of their draws.
    thin_levels : "auto" or "plain"
        Whether a category of many thin levels gets a random intercept, or a term for each level.
    reference : dict of column to level
        Reference levels, of features or of a target with more than two classes.
    offset : str
        A column that is added to the event's log-odds as it is.
    covariance : None, "HC0", "HC1", "HC2", "HC3" or "sampling"
    cluster : str
        A column whose equal values mark rows that are not independent.
    intervals : "auto", "wald" or "profile"
        "auto" is Wald's, but profile for a Firth fit of a small table.
    strata : str
        A column of matched sets, for a conditional regression. karar recognises most of them.
    select : None or "backward"
        Drop the column with the largest p-value, until none is above `p_remove`.
    p_remove : float
    force_in : [columns]
        Selection never drops these.
    solver : None or GradientDescent
    """

    kind = "logistic"
    traits = Traits(
        calibrated=True,
        plots=("odds_ratios", "history", "nomogram"),
        tables=(*TABLES, "boundary", "risks", "nomogram"),
    )
    variants = tuple(PENALTIES)
    model_type = Regression

    terms: Sequence[AnyTerm] | None = None

    @classmethod
    def default_candidates(cls, task: Task) -> dict[str, bool]:
        return default_regressions(task)

    @classmethod
    def candidate(cls, name: str, task: Task) -> Self:
        if name in PENALTIES:
            return cls(**penalised_settings(name, task))
        return super().candidate(name, task)

    def check_settings(self) -> None:
        super().check_settings()
        if self.strata is not None and (setting := self._bar_to_strata):
            raise DoesNotApply(option=option("strata"), setting=option(setting))

    @property
    def _bar_to_strata(self) -> str | None:
        bars = {
            name: getattr(self, name) for name in ("penalty", "covariance", "cluster", "solver")
        }
        bars["missing"] = self.missing == "impute"
        bars["random_intercept"] = random_columns(checked_terms(self.terms))
        return next((name for name, given in bars.items() if given), None)

    def recipe(self) -> Recipe:
        by_default = self.thin_levels == "auto" and not self.settings.bar_to_random_intercepts
        recipe = replace(super().recipe(), random_intercepts="thin" if by_default else "asked")
        return matched_on(recipe, self.strata)

    def fit_dataset(self, data: Dataset) -> Self:
        """Thin levels stay plain where their variance has no estimate that can be trusted.

        It is infinite if they settle the outcome, and Laplace's approximation can put it far too
        high where no quadrature checks it.
        """
        if self.recipe().random_intercepts != "thin":
            return super().fit_dataset(data)
        with suppress(DidNotConverge):
            with recording() as notes:
                super().fit_dataset(data)
            if not {ThinLevels, LargeRandomIntercept} <= {*map(type, notes)}:
                announce(notes)
                return self
        plain = copy(self)
        plain.thin_levels = "plain"
        self.record_ = plain.fit_dataset(data).fitted
        return self

    def _chosen_training(self, data: Dataset, recipe: Recipe) -> Training:
        """A term for each matched set would square the odds ratio of pairs."""
        if self.strata is not None or self._bar_to_strata or not inference_wanted():
            return super()._chosen_training(data, recipe)
        with recording() as notes:
            training = self._training(data, recipe)
        if column := matched_column(training, data.described_by(self.codebook).table):
            note(MatchedSetsFound(column=column))
            return super()._chosen_training(data, matched_on(recipe, column))
        if self.select:
            return super()._chosen_training(data, recipe)
        announce(notes)
        return training

    def title(self) -> str:
        if len(self.target.classes) > 2:
            return say("Multinomial logistic regression")
        if self.fitted.blueprint.strata:
            return say("Conditional logistic regression")
        return say("Logistic regression")

    def risks(
        self, X: Any, y: Any, arm: str, sample_weight: Any = None, *, subgroups: Sequence[str] = ()
    ) -> Risks:
        """Each arm's adjusted risk, with its ratio, its difference and the number needed to treat.

        It takes the training rows. Each level of `arm` is compared with its reference level. Each
        column of `subgroups` adds the same within its levels, and a test of the interaction.
        """
        blueprint, data = self.fitted.blueprint, self._own_rows(X, y, sample_weight)
        self.settings.check_gives("risks")
        if len(self.target.classes) != 2:
            raise NeedsTwoClasses(option=option("risk_ratio"))
        if blueprint.strata:
            raise DoesNotApply(option=option("risk_ratio"), setting=option("strata"))
        if blueprint.random_intercepts:
            raise NeedsPlainTerms(result="risks", column=blueprint.random_intercepts[0])
        arm, *groups = (find_column(name, data.given_names) for name in (arm, *listed(subgroups)))

        def fit_with(*factors: str) -> Fit:
            book = declared_for(self.codebook, data.given_names)
            book = book.overruled_by(as_factors(data.described_by(self.codebook), factors))
            terms = [*checked_terms(self.terms), *(interaction(arm, f) for f in factors[1:])]
            terms = list({(t.kind, frozenset(t.columns)): t for t in terms}.values())
            columns = list(dict.fromkeys([*blueprint.source_columns, *factors]))
            return self._refit(data, columns, codebook=book, terms=terms)

        with activity(say("Refitting")):
            fits = {name: fit_with(arm, name) for name in groups if name != arm}
            levels = {
                name: (f, levels_in_order(f.observed, data, name)) for name, f in fits.items()
            }
            return Risks.of(fit_with(arm), arm, levels)

    @property
    def term_coef_(self) -> Floats:
        """Slopes of `terms_`: for `classes_[1]` whatever the event, or a row for each of many."""
        return self._by_class(self.terms_)

    @property
    def intercept_(self) -> Floats:
        return self._by_class([INTERCEPT])[:, 0]

    def boundary(self, *classes: Any) -> Boundary:
        """Where the event's probability equals the threshold, as an equation in the user's units.

        Among more than two classes, name two: it is where they are equally likely.
        """
        target, record = self.target, self.fitted
        pair = [target.position(label) for label in classes]
        if not pair and len(target.classes) == 2 and target.event is not None:
            pair = [target.event, 1 - target.event]
        if len(set(pair)) != 2 or len(pair) != 2:
            raise KararError(
                "A boundary lies between two classes. Name two of {classes!r}.",
                classes=target.names,
            )
        terms = list(dict.fromkeys(record.model.coefficients.terms))
        by_class, log_odds = self._by_class(terms), 0.0
        if len(by_class) == 1:
            by_class = np.vstack([np.zeros_like(by_class), by_class])
            log_odds = float(logit(self.threshold)) * (1 if pair[0] == target.event else -1)
        intercept, *slopes = (by_class[pair[0]] - by_class[pair[1]]).tolist()
        coefficients = dict(zip(terms[1:], slopes, strict=True))
        if record.blueprint.offset is not None:
            slope = record.calibration.slope if record.calibration else 1.0
            coefficients[record.blueprint.offset] = slope if pair[0] == target.event else -slope
        curved = any(
            isinstance(d, Product | SplineBasis | Radial) for d in record.blueprint.derived
        )
        return Boundary(intercept, coefficients, log_odds, target.classes[pair[0]], not curved)

    def _by_class(self, terms: list[str]) -> Floats:
        """As `decision_function` applies them, which is after any calibration."""
        target, calibration = self.target, self.fitted.calibration
        if len(target.classes) > 2:
            rows = np.array([self._coefficient_row(name, terms) for name in target.names])
        else:
            rows = np.outer(np.arange(2) == target.event, self._coefficient_row(None, terms))
        if calibration:
            rows = calibration.slope * rows + np.outer(
                calibration.shifts, np.equal(terms, INTERCEPT)
            )
        return rows if len(rows) > 2 else np.diff(rows, axis=0)
