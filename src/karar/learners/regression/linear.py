"""What `Logistic` and `Ordinal` share."""

from collections.abc import Callable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, fields, replace
from operator import attrgetter
from typing import Any, TypeVar

import numpy as np
import polars as pl
from msgspec import structs, to_builtins

from karar.columns.codebook import listed
from karar.columns.labels import find_column
from karar.encoding.columns import Sparse
from karar.encoding.references import checked_references
from karar.encoding.terms import AnyTerm, checked_terms
from karar.learners.classifier import Classifier
from karar.learners.kept_fit import keep_fit, kept_fit
from karar.learners.regression.bands import banded_effect
from karar.learners.regression.contrasts import contrast_frame
from karar.learners.regression.effects_summary import effect_results
from karar.learners.regression.finding import finding
from karar.learners.regression.imputation import (
    check_imputation,
    imputation_of,
    imputed_fit,
)
from karar.learners.regression.imputation_summary import imputation_sections
from karar.learners.regression.paper.result import OddsRatios, checked_choices
from karar.learners.regression.refitting import matched_on, narrowed
from karar.learners.regression.summary import regression_sections
from karar.learners.settings import DEFAULT_P_REMOVE, RegressionSettings
from karar.messages import KararError, Note, note, recording, say
from karar.messages.document import Section
from karar.messages.evaluation import check_share
from karar.messages.logistic import ColumnsRemoved
from karar.messages.options import DoesNotApply, NeedsOption, check_choice
from karar.messages.progress import activity
from karar.messages.wording import option
from karar.models.design import design_terms
from karar.models.inference import inference_wanted
from karar.models.logistic.effects.comparisons import spline_knots
from karar.models.logistic.effects.importances import column_importances
from karar.models.logistic.fit import Fit
from karar.models.logistic.inference.cases import note_few_events
from karar.models.logistic.kept_effects import effects_of, slopes_of
from karar.models.logistic.model import Regression
from karar.models.logistic.pooled import PooledFit
from karar.models.logistic.selection import removed_columns
from karar.models.logistic.settings import Settings
from karar.models.logistic.solvers.descent import GradientDescent
from karar.models.logistic.stand_in_fit import stand_ins_of
from karar.models.logistic.tables import diagnostics
from karar.models.logistic.tables.odds_ratio_table import reported_fit
from karar.numerics.arrays import Floats
from karar.numerics.threads import serial_blas
from karar.passes.dataset import Dataset
from karar.passes.training import Recipe, Training
from karar.records.record import Record

R = TypeVar("R", bound=Regression)

_settings_of = attrgetter(*(field.name for field in fields(Settings)))
T = TypeVar("T")


TABLES = ("odds_ratio_table", "contrast", "lr_tests", "vif", "marginal_effects")


@dataclass(eq=False, repr=False, kw_only=True)
class LinearClassifier(RegressionSettings, Classifier[R]):
    terms: Sequence[AnyTerm] | None = None
    solver: GradientDescent | None = None

    @property
    def settings(self) -> Settings:
        return Settings(*_settings_of(self))

    def check_settings(self) -> None:
        super().check_settings()
        check_choice("missing", self.missing, ["indicator", "drop", "impute"])
        check_choice("thin_levels", self.thin_levels, ["auto", "plain"])
        check_imputation(self.missing, self.imputations, self.random_state, self.settings)
        self._check_selection()
        self.recipe()

    def _check_selection(self) -> None:
        check_choice("select", self.select, [None, "backward"])
        check_share("p_remove", self.p_remove)
        given = {"p_remove": self.p_remove != DEFAULT_P_REMOVE, "force_in": self.force_in}
        for name in (name for name in given if given[name] and not self.select):
            raise NeedsOption(option=option(name), needed=option("select", "backward"))
        if self.select and (self.settings.penalised or self.solver):
            raise DoesNotApply(
                option=option("select"), setting=option("solver" if self.solver else "penalty")
            )

    def recipe(self) -> Recipe:
        settings = self.settings
        return Recipe(
            checked_terms(self.terms),
            "skip" if self.missing == "impute" else self.missing,
            self.event,
            self.offset,
            settings.cluster,
            references=checked_references(self.reference),
            counts=settings.penalised and not settings.solver,
            sampling_weights=settings.covariance == "sampling",
        )

    def _order(self, training: Training) -> list[int] | None:
        return None

    def _fit(self, training: Training) -> Fit:
        how = (training, self.settings, self._order(training))
        if self.missing == "impute" and training.statistics.missing_by_column(training.blueprint):
            return imputed_fit(*how, self.imputations, self.random_state)
        return Fit.of(*how)

    def _chosen_training(self, data: Dataset, recipe: Recipe) -> Training:
        if not self.select:
            return self._training(data, recipe)
        with recording():
            fit = reported_fit(self._fit(self._training(data, recipe)))
        blueprint = fit.observed.blueprint
        if blueprint.answers:
            raise DoesNotApply(option=option("select"), setting=say("tick boxes"))
        forced = [
            find_column(name, blueprint.nameable_columns) for name in listed(self.force_in or ())
        ]
        if removed := removed_columns(fit, self.p_remove, forced):
            note(ColumnsRemoved(columns=[*removed], p_values=[*removed.values()]))
        kept = [name for name in blueprint.source_columns if name not in removed]
        return self._training(data, narrowed(recipe, kept, data.given_names))

    def learn(self, training: Training) -> R:
        fit = self._fit(training)
        model, settings, order = fit.model(), fit.settings, fit.order
        if isinstance(fit, PooledFit):
            model = structs.replace(model, imputation=imputation_of(fit))
        if self.missing == "impute":
            ledger = structs.replace(model.ledger, stand_ins=stand_ins_of(fit))
            model = structs.replace(model, ledger=ledger)
        if not (settings.penalised or settings.solver):
            note_few_events(training, len(fit.problem.coordinates) - 1, order)
        if inference_wanted():
            importances = column_importances(fit.problem.training, fit.problem.design, model.ledger)
            effects = effects_of(fit.complete_cases or fit)
            slopes = slopes_of(fit) if fit.complete_cases else None
            model = structs.replace(model, effects=effects, importances=importances, slopes=slopes)
        keep_fit(model, fit)
        return model  # type: ignore[return-value]

    def opening(self) -> list[Section]:
        return [*finding(self.fitted)]

    def _record(self, training: Training, model: R, notes: list[Note]) -> Record[R]:
        record = super()._record(training, model, notes)
        if model.ledger.stand_ins is None:
            return record
        blueprint = structs.replace(record.blueprint, estimates_gaps=True)
        return structs.replace(record, blueprint=blueprint)

    def sections(self) -> list[Section]:
        settings = self.settings.under(self.fitted.weight_kind, self.fitted.subject)
        return [*regression_sections(self.fitted, settings), *imputation_sections(self.fitted)]

    def coefficients(self) -> pl.DataFrame:
        """Each term's coefficient and odds ratio with 95% intervals, in its column's own units."""
        return self.fitted.model.coefficients.frame()

    def contrast(
        self,
        first: Mapping[str, Any],
        second: Mapping[str, Any],
        *,
        at: Mapping[str, Any] | None = None,
    ) -> pl.DataFrame:
        """The odds ratio of a row like `first` against one like `second`, with Wald's interval.

        `at` holds other columns. One that matters and is not given stands at its median or
        reference level. Like `odds_ratio_table`, it uses the complete or the imputed cases.
        """
        return contrast_frame(self.fitted.blueprint, self.fitted.model, first, second, at or {})

    def complete_case_coefficients(self) -> pl.DataFrame | None:
        """`coefficients` refitted on the complete rows; None if all or too few are complete.

        It is None after imputation too, which leaves no row incomplete.
        """
        complete = self.fitted.model.complete_cases
        return complete.coefficients.frame() if complete else None

    def statistics(self) -> dict[str, float]:
        """The log-likelihood, deviances, AIC, BIC and three pseudo-R²."""
        return self.fitted.model.statistics(
            self.fitted.weight, self.fitted.weight_kind == "sampling"
        )

    def results(self) -> dict[str, Any]:
        model = self.fitted.model
        fit: dict[str, Any] = {
            "method": model.method,
            "strength": model.strength,
            "statistics": self.statistics(),
        }
        if model.effects and model.effects.comparisons:
            fit |= effect_results(self.fitted)
        if model.imputation:
            fit["imputation"] = to_builtins(model.imputation)
        if model.random_intercepts:
            fit["random_intercepts"] = to_builtins(model.random_intercepts)
        return {**super().results(), **fit, "coefficients": self.coefficients()}

    def lr_tests(self, X: Any, y: Any, sample_weight: Any = None) -> pl.DataFrame:
        """A likelihood-ratio test of each column, dropping every term that uses it.

        Like the three methods below, it takes the training rows, which a model does not keep.
        """
        return self._from_rows(diagnostics.lr_tests, X, y, sample_weight)

    def vif(self, X: Any, y: Any, sample_weight: Any = None) -> pl.DataFrame:
        """Each column's generalised variance inflation factor."""
        return self._from_rows(diagnostics.vif, X, y, sample_weight)

    def marginal_effects(self, X: Any, y: Any, sample_weight: Any = None) -> pl.DataFrame:
        """The average change in probability for one unit of a number, or for a level."""
        return self._from_rows(diagnostics.marginal_effects, X, y, sample_weight)

    def odds_ratios(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        per: Mapping[str, float] | None = None,
        at: Mapping[str, Any] | None = None,
        crude: Sequence[str] = (),
    ) -> OddsRatios:
        """A paper's Table 2: crude and adjusted odds ratios, with a forest plot and the methods.

        `per={"age": 10}` states a number's effect for ten units. `at={"age": [25, 35]}` compares
        35 with 25, and gives the effects of the columns that interact with age at each of them.
        `crude` names further columns, which get a crude row from all the cases that have them. So
        does any column that selection removed.
        """
        data, own = self._own_rows(X, y, sample_weight), self.fitted.blueprint
        removed = (c for n in self.notes_ if isinstance(n, ColumnsRemoved) for c in n.columns)
        names = [find_column(name, data.given_names) for name in listed(crude)]
        names += [name for name in removed if name in data.given_names]
        others = [
            self._refit(data, [name, *own.random_intercepts], missing="drop")
            for name in dict.fromkeys(names)
            if name not in own.source_columns
        ]
        choices = checked_choices([own, *(fit.observed.blueprint for fit in others)], per, at)

        def odds_ratio_table(fit: Fit) -> OddsRatios:
            p_remove = self.p_remove if self.select else None
            return OddsRatios.of(fit, self.fitted, data, choices, others, p_remove)

        return self._from_rows(odds_ratio_table, data, None, None)

    def odds_ratio_table(
        self, X: Any, y: Any, sample_weight: Any = None, **choices: Any
    ) -> pl.DataFrame:
        """The figures of `odds_ratios` as a frame. It takes the same `per`, `at` and `crude`."""
        return self.odds_ratios(X, y, sample_weight, **choices).table

    def effect(self, column: str, values: Any = None) -> pl.DataFrame:
        """A column's own `evidence` at each `value`, with the `low` and `high` of a 95% band.

        A penalised fit or a random intercept has no band. By default a curve spans the column's
        whole range.
        """
        return banded_effect(self.fitted, super().effect, column, values)

    def knots(self, column: str) -> list[float]:
        """The knots of a column's spline; none if it has no spline."""
        blueprint = self.fitted.blueprint
        return spline_knots(blueprint, find_column(column, blueprint.nameable_columns))

    def _own_rows(self, X: Any, y: Any, weight: Any) -> Dataset:
        """A loaded model derives its variables as it did, whatever became of its codebook."""
        return (self.dataset if self.fitted.blueprint.derivation.steps else Dataset.of)(
            X, y, weight
        )

    def _recipe_among(self, columns: Sequence[str], data: Dataset) -> Recipe:
        """With the design that the fit found."""
        blueprint, recipe = self.fitted.blueprint, self.full_recipe()
        if recipe.random_intercepts == "thin" and not blueprint.random_intercepts:
            recipe = replace(recipe, random_intercepts="asked")  # as the fit had them
        recipe = matched_on(recipe, blueprint.strata)
        return narrowed(recipe, columns, data.given_names)

    def _refit(self, data: Dataset, columns: Sequence[str], **settings: Any) -> Fit:
        """The same kind of model, on other columns and with these settings changed."""
        model = copy(self)
        vars(model).update(settings)
        recipe = replace(model._recipe_among(columns, data), insists=True)
        with serial_blas(), recording():
            return model._fit(model._training(data, recipe))

    def _from_rows(self, result: Callable[[Fit], T], X: Any, y: Any, weight: Any) -> T:
        """Fit again, on the model's own columns, to have the rows and the covariance at hand."""
        record = self.fitted
        self.settings.check_gives(result.__name__)
        if fit := kept_fit(record.model):
            with serial_blas():
                return result(fit)
        blueprint, data = record.blueprint, self._own_rows(X, y, weight)
        used = blueprint.table_columns if data.table.sparse else blueprint.source_columns
        recipe = self._recipe_among(used, data)
        with serial_blas(), activity(say("Refitting")):
            with recording():
                training = self._training(data, recipe)
                fit = self._fit(training)
            same = np.isclose(fit.log_likelihood, record.model.log_likelihood, rtol=1e-4)
            if training.statistics.rows != record.rows or not same:
                raise KararError(
                    "{result} needs the rows, labels and weights that the model was fitted on, "
                    "and these give another fit. To study other rows, fit a model to them.",
                    result=result.__name__,
                )
            return result(fit)

    @property
    def log_likelihood_(self) -> float:
        return self.fitted.model.log_likelihood

    @property
    def strength_(self) -> float | None:
        """The penalty's λ, as given or as chosen."""
        return self.fitted.model.strength

    @property
    def n_iter_(self) -> int:
        return max(len(self.fitted.model.costs) - 1, 1)

    @property
    def history_(self) -> pl.DataFrame:
        """The mean `cost` at each `step`. Gradient descent adds `coef`, a struct of the terms."""
        model = self.fitted.model
        history = pl.DataFrame({"step": np.arange(len(model.costs)), "cost": model.costs})
        if model.path is None:
            return history
        names = [term if k is None else f"{k}: {term}" for k, term in model.coefficients.keys]
        return history.with_columns(pl.DataFrame(model.path, names, orient="row").to_struct("coef"))

    @property
    def term_coef_(self) -> Floats:
        raise NotImplementedError

    @property
    def coef_(self) -> Floats:
        """`term_coef_`. If y was an array, only where each column of X has one term, in order."""
        # scikit-learn's selectors pass an array, take entry j for column j unchecked, and turn to
        # `feature_importances_` only where there is no `coef_`.
        blueprint, columns = self.fitted.blueprint, self.fitted.blueprint.table_columns
        read = [term.columns for term in design_terms(blueprint)[1:]]
        is_by_column = isinstance(blueprint.inputs[0], Sparse) or read == [(n,) for n in columns]
        may_be_misread = self.target.name is None or len(read) == len(columns)
        if may_be_misread and not is_by_column:
            raise AttributeError(
                say(
                    "coef_ has one slope for each column, but this model's terms are not simply "
                    "its columns. Use term_coef_ for the slopes of terms_, or "
                    "feature_importances_ to rank the columns."
                )
            )
        return self.term_coef_

    @property
    def feature_importances_(self) -> Floats:
        """For each column of X, the standard deviation of what its terms add to the log-odds."""
        if (importances := self.fitted.model.importances) is None:
            raise AttributeError("feature_importances_ is not kept in model files of format 1")
        return importances

    @property
    def terms_(self) -> list[str]:
        """The names of the columns of `term_coef_`, dropped terms included."""
        return [term.name for term in design_terms(self.fitted.blueprint)[1:]]

    def _coefficient_row(self, label: str | None, terms: list[str]) -> np.ndarray:
        coefficients = self.fitted.model.coefficients
        values = dict(zip(coefficients.keys, coefficients.coef, strict=True))
        return np.array([values.get((label, term), 0.0) for term in terms])
