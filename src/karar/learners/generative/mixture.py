from dataclasses import dataclass, fields
from functools import partial
from typing import Any, Self

import numpy as np
import polars as pl

from karar.encoding.block import Block
from karar.explanations import frames
from karar.explanations.values import stacked
from karar.frames.parts import Part
from karar.learners.generative import mixture_summary as shown
from karar.learners.generative.base import history
from karar.learners.learner import Learner, decision_frame
from karar.learners.settings import MixtureSettings
from karar.learners.traits import Traits
from karar.limits import MAX_CLASSES
from karar.messages import KararError, say
from karar.messages.document import Section
from karar.messages.options import check_choice, check_count, check_range
from karar.messages.wording import number
from karar.models.generative.mixture import Clustering
from karar.models.generative.mixture_fit import ClusterSearch, MixtureSearch
from karar.models.generative.mixture_rows import usable
from karar.numerics.arrays import Floats, Ints
from karar.passes.dataset import Dataset
from karar.passes.training import Recipe, Training

MAX_STARTS, MAX_STEPS = 10_000, 1_000_000


@dataclass(eq=False, repr=False)
class Mixture(MixtureSettings, Learner[Clustering]):
    """Clusters by EM: a Gaussian mixture on numbers, latent classes on categories, or both.

    Missing cells are integrated out. Clusters are numbered from 0, in order of falling size.

    Parameters
    ----------
    n_components : "auto" or int
        "auto" chooses by BIC.
    covariance : "full", "tied" or "diagonal"
        Each cluster's own matrix, one for all, or each cluster's own variances.
    n_init : int
        How many starts are tried.
    max_iter : int
        The most EM steps.
    tol : float
        Stop when the log-likelihood still to be gained, for each row, is less. 0 takes every step.
    random_state : int or None
        Seeds the starts.
    """

    kind = "mixture"
    traits = Traits(sparse=False, plots=("ellipses", "history"))
    model_type = Clustering

    def check_settings(self) -> None:
        if self.n_components != "auto":
            check_count("n_components", self.n_components, 1, MAX_CLASSES)
        check_choice("covariance", self.covariance, ["full", "tied", "diagonal"])
        check_count("n_init", self.n_init, 1, MAX_STARTS)
        check_count("max_iter", self.max_iter, 1, MAX_STEPS)
        check_range("tol", self.tol, 0, 1)
        if self.random_state is not None:
            check_count("random_state", self.random_state, 0, 2**32 - 1)

    def check_record(self) -> None:
        record = self.fitted
        if record.target is not None or record.calibration is not None or not record.weight > 0:
            raise ValueError("the record is not a mixture's")

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Find the clusters. `y` is there for pipelines, and is not read."""
        if isinstance(y, str):
            raise KararError(
                "Clustering has no target. To keep {column!r} out, drop it from the table.",
                column=y,
            )
        return self.fit_dataset(self.training_data(X, None, sample_weight))

    def fit_predict(self, X: Any, y: Any = None, sample_weight: Any = None) -> Ints:
        return self.fit(X, y, sample_weight).predict(X)

    def recipe(self) -> Recipe:
        return Recipe()

    def _training(self, data: Dataset, recipe: Recipe | None = None) -> Training:
        training = super()._training(data, recipe)
        return usable(training, correlated=self.covariance != "diagonal")

    def learn(self, training: Training) -> Clustering:
        settings = MixtureSearch(*(getattr(self, field.name) for field in fields(MixtureSearch)))
        return ClusterSearch(training, settings).clustering()

    def predict(self, X: Any) -> Ints:
        """Each row's most likely cluster."""
        return np.concatenate(self.on_blocks(X, partial(_likeliest, self.fitted.model)))

    def decide(self, X: Any) -> pl.DataFrame:
        """A frame with each row's cluster as `prediction`, and `p_<cluster>` for each cluster."""
        return stacked(self.on_blocks(X, self.decider()))

    def decider(self) -> "partial[pl.DataFrame]":
        """The step that makes one block's rows of `decide`."""
        return partial(_decided, self.fitted.model)

    def explain(self, X: Any) -> pl.DataFrame:
        """Each row's distance from each cluster, with the cluster's prior and probability."""
        labels = list(range(self.n_components_))
        step = partial(frames.by_distance, self.fitted, "cluster", labels)
        return stacked(self.on_blocks(X, step))

    def score_samples(self, X: Any) -> Floats:
        """The log-density of each row. Low values mark unusual rows."""
        return np.concatenate(self.on_blocks(X, partial(_log_densities, self.fitted.model)))

    def score(self, X: Any, y: Any = None) -> float:
        """The mean log-density of the rows."""
        return float(self.score_samples(X).mean())

    def profile(self) -> pl.DataFrame:
        """Each `cluster`'s `mean` and `std_dev` of a `column`, or its `share` of a `level`."""
        return shown.profile(self.fitted)

    @property
    def n_components_(self) -> int:
        return len(self.weights_)

    @property
    def weights_(self) -> Floats:
        """Each cluster's share of the rows."""
        return self.fitted.model.priors

    @property
    def numeric_columns_(self) -> list[str]:
        return [column.name for column in self.fitted.blueprint.numbers]

    @property
    def means_(self) -> Floats:
        """Clusters × `numeric_columns_`, in their own units."""
        return self.fitted.model.normals.means

    @property
    def covariances_(self) -> Floats:
        """A full matrix for each cluster, whatever `covariance` is."""
        return self.fitted.model.normals.matrices

    @property
    def log_likelihood_(self) -> float:
        return self.fitted.model.chosen.log_likelihood

    @property
    def n_parameters_(self) -> int:
        return self.fitted.model.chosen.parameters

    @property
    def bic_(self) -> float:
        """−2 log L + parameters · log n, so that lower is better."""
        return self.fitted.model.chosen.bic(self.fitted.weight)

    @property
    def candidates_(self) -> pl.DataFrame:
        """The `log_likelihood`, `parameters` and `bic` of each number of `components` tried."""
        return shown.candidates(self.fitted)

    @property
    def converged_(self) -> bool:
        return self.fitted.model.converged

    @property
    def n_iter_(self) -> int:
        return len(self.fitted.model.log_likelihoods) - 1

    @property
    def history_(self) -> pl.DataFrame:
        """The `log_likelihood` at each `step` on all rows, and its negative mean as `cost`."""
        return history(self.fitted.model.log_likelihoods, self.fitted.weight)

    def title(self) -> str:
        return say("Clusters by EM")

    def facts(self) -> list[tuple[str, str]]:
        shapes = {"full": say("full"), "tied": say("tied"), "diagonal": say("diagonal")}
        count = number(self.n_components_)
        if self.n_components == "auto":
            count = say("{count} (chosen by BIC)", count=self.n_components_)
        return [
            *super().facts(),
            (say("Clusters"), count),
            *([(say("Covariance"), shapes[self.covariance])] if self.numeric_columns_ else []),
            (say("Log-likelihood"), number(self.log_likelihood_, ",.2f")),
            (say("Parameters"), number(self.n_parameters_)),
            (say("BIC"), number(self.bic_, ",.2f")),
            (say("EM steps"), number(self.n_iter_)),
        ]

    def sections(self) -> list[Section]:
        return shown.sections(self.fitted)

    def results(self) -> dict[str, Any]:
        return super().results() | {
            "components": self.n_components_,
            "covariance": self.covariance,
            "log_likelihood": self.log_likelihood_,
            "bic": self.bic_,
            "converged": self.converged_,
            "weights": self.weights_,
            "profile": self.profile(),
            "candidates": self.candidates_,
        }


def _likeliest(model: Clustering, block: Block, _: Part) -> Ints:
    return model.scores(block).argmax(axis=0)


def _log_densities(model: Clustering, block: Block, _: Part) -> Floats:
    return np.logaddexp.reduce(model.scores(block), axis=0)


def _decided(model: Clustering, block: Block, _: Part) -> pl.DataFrame:
    proba, labels = model.proba(block), list(range(len(model.priors)))
    return decision_frame(labels, [str(label) for label in labels], proba, proba.argmax(axis=0))
