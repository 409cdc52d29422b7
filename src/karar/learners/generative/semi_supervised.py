import copy
import math
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from karar.learners.classifier import Classifier
from karar.learners.generative.base import Generative, history
from karar.learners.traits import Traits
from karar.messages import KararError, say
from karar.messages.document import Section
from karar.messages.wording import number
from karar.models.base import Model
from karar.models.generative.semi_supervised import fit_semi_supervised
from karar.passes.training import Recipe, Training


@dataclass(eq=False, repr=False)
class SemiSupervised(Classifier[Any]):
    """A generative classifier that also learns, by EM, from the rows whose label is null.

    Parameters
    ----------
    estimator : NaiveBayes, LDA or QDA
        `NaiveBayes()` if not given. It is left as it is; `estimator_` is its fitted copy.
    """

    kind = "semi-supervised"
    traits = Traits(plots=("history",))

    estimator: Generative[Any] | None = None

    @property
    def _inner(self) -> Generative[Any]:
        return self.class_of("naive-bayes")() if self.estimator is None else self.estimator

    @property
    def model_type(self) -> type[Model]:  # type: ignore[override]
        return self._inner.model_type

    @property
    def has_given_priors(self) -> bool:
        return self._inner.has_given_priors

    def check_settings(self) -> None:
        super().check_settings()
        inner = self._inner
        if not isinstance(inner, Generative):
            raise KararError(
                "Semi-supervised learning needs naive Bayes, LDA or QDA, not {model}.",
                model=type(inner).__name__,
            )
        for option in ("event", "threshold", "codebook", "weight_kind", "features", "exclude"):
            if getattr(inner, option) != getattr(SemiSupervised, option):
                raise KararError(
                    "Give {option} to SemiSupervised itself, not to the model inside it.",
                    option=option,
                )
        inner.check_settings()

    def check_record(self) -> None:
        super().check_record()
        if self.fitted.model.log_likelihoods is None:
            raise ValueError("the history is missing")

    def recipe(self) -> Recipe:
        return replace(self._inner.recipe(), event=self.event, keep_unlabelled=True)

    def learn(self, training: Training) -> Model:
        target = training.classes
        all_labelled = math.isclose(sum(target.weights), training.statistics.total_weight)
        if all_labelled and len(target.classes) > 2 and target.classes[0] == -1:
            raise KararError(
                "Every row has a label, and -1 would be learned as a class. If -1 marks the rows "
                "without a label, make those labels empty. If it is a class, fit without "
                "semi-supervision."
            )  # it is scikit-learn's mark for a row without a label
        return fit_semi_supervised(self._inner.family(training), training)

    @property
    def estimator_(self) -> Generative[Any]:
        """The fitted model inside, for methods of its own such as `transform` and `working`."""
        inner = copy.copy(self._inner)
        inner.record_, inner.event, inner.threshold = self.fitted, self.event, self.threshold
        return inner

    @property
    def log_likelihood_(self) -> float:
        """Of the labelled rows with their labels, and of the others without."""
        return float(self.fitted.model.log_likelihoods[-1])

    @property
    def n_iter_(self) -> int:
        return len(self.fitted.model.log_likelihoods)

    @property
    def history_(self) -> pl.DataFrame:
        """The `log_likelihood` after each `step`, and its negative mean as `cost`."""
        steps = history(self.fitted.model.log_likelihoods, self.fitted.weight)
        return steps.with_columns(pl.col("step") + 1)

    def title(self) -> str:
        return say("{model}, semi-supervised", model=self.estimator_.title())

    def facts(self) -> list[tuple[str, str]]:
        return [
            *super().facts(),
            (say("Labelled rows"), number(sum(self.target.weights))),
            (say("EM steps"), number(self.n_iter_)),
        ]

    def sections(self) -> list[Section]:
        return self.estimator_.sections()

    def results(self) -> dict[str, Any]:
        fit = {"estimator": self._inner.kind, "log_likelihood": self.log_likelihood_}
        return self.estimator_.results() | super().results() | fit
