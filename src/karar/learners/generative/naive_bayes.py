from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np
import polars as pl

from karar.encoding.block import Block
from karar.encoding.columns import Sparse
from karar.encoding.terms import AnyTerm, TextTerm, checked_terms
from karar.frames.parts import Part
from karar.learners.generative import naive_bayes_summary as shown
from karar.learners.generative.base import Generative
from karar.learners.settings import NaiveBayesSettings
from karar.learners.traits import Task
from karar.messages import KararError, announce, recording, say
from karar.messages.document import Section
from karar.messages.encoding import NoTarget, WrongWidth
from karar.messages.options import DoesNotApply, check_count, check_range
from karar.models.generative import batches
from karar.models.generative.bayes_rule import Working
from karar.models.generative.family import given_priors, per_class
from karar.models.generative.naive_bayes import Naive, NaiveFamily
from karar.numerics.threads import serial_blas
from karar.passes.dataset import Dataset
from karar.passes.training import Recipe, Training

MAX_LAPLACE = 1e9


@dataclass(eq=False, repr=False)
class NaiveBayes(NaiveBayesSettings, Generative[Naive]):
    """Naive Bayes on a mixed table: normal numbers, counted categories and multinomial words.

    Missing cells and unseen levels are skipped. A sparse matrix is read as word counts.

    Parameters
    ----------
    terms : list of terms
        `karar.text("message")` makes a column word counts.
    laplace : float
        Added to the count of each level and word in each class.
    priors : dict of class to share
        By default, the classes' shares of the training rows.
    """

    kind = "naive-bayes"
    model_type = Naive

    terms: Sequence[AnyTerm] | None = None

    @classmethod
    def default_candidates(cls, task: Task) -> dict[str, bool]:
        return {cls.kind: True}

    def check_settings(self) -> None:
        super().check_settings()
        check_range("laplace", self.laplace, 0, MAX_LAPLACE)

    def recipe(self) -> Recipe:
        return Recipe(checked_terms(self.terms), event=self.event, counts=True)

    def family(self, training: Training) -> NaiveFamily:
        is_sparse = isinstance(training.blueprint.inputs[0], Sparse)
        if is_sparse and (negative := training.rows.total(_negative_cells)):
            row, column = negative[0]
            raise KararError(
                "Naive Bayes reads a sparse matrix as counts, but {column!r} is negative in "
                "row {row}. To treat the columns as measurements, pass X.toarray().",
                column=f"x{column}",
                row=row + 1,
            )
        priors = given_priors(self.priors, training.classes)
        case_weights = per_class(training.case_weights, len(training.classes.classes))[:, None]
        return NaiveFamily(
            training.blueprint, training.classes, float(self.laplace), priors, case_weights
        )

    def learn(self, training: Training) -> Naive:
        return self.family(training).model(training.statistics)

    def partial_fit(
        self, X: Any, y: Any, classes: Sequence[Any] | None = None, sample_weight: Any = None
    ) -> Self:
        """Learn from one more batch, and predict as one `fit` of all batches would.

        The first batch settles the features, their kinds and special codes. Classes, levels and
        words may first appear in any batch; `classes` names classes before their rows come.
        """
        if y is None:
            raise NoTarget
        self.check_settings()
        if self.weight_kind == "sampling":  # their scale is not known until the last batch
            raise DoesNotApply(option="weight_kind='sampling'", setting="partial_fit")
        recipe = replace(self.full_recipe(), weight_kind="frequency")
        for term in recipe.terms:
            if not isinstance(term, TextTerm):
                raise KararError(
                    "partial_fit cannot use {term} terms, whose centres and knots depend on all "
                    "rows. Use fit, or compute those columns beforehand.",
                    term=term.kind,
                )
        with recording() as notes, serial_blas():
            event = self.event if classes is None else None
            if "record_" in vars(self):
                given = self.dataset if self.fitted.blueprint.derivation.steps else Dataset.of
                training = self._continued(given(X, y, sample_weight))
            else:
                data = self.training_data(X, y, sample_weight)
                recipe = replace(recipe, min_classes=1, event=event)
                training = self._training(data, recipe)
            if classes is not None:
                training = batches.awaiting(training, np.asarray(classes).tolist(), self.event)
            self.record_ = self._record(training, self.learn(training), notes)
        announce(notes)
        return self

    def _continued(self, data: Dataset) -> Training:
        blueprint, sums = self.fitted.blueprint, self.fitted.model.sums
        table, roles = data.table, data.roles
        width, expected = (
            len(table.schema.keys() - {roles.target, roles.weight}),
            self.n_features_in_,
        )
        if not table.named and width != expected:
            raise WrongWidth(columns=width, expected=expected, model=type(self).__name__)
        return batches.continued(blueprint, self.target, sums, table, roles, self.event)

    def working(self, X: Any, row: int = 0) -> Working:
        """One row as a lecture would work it: prior, likelihoods, products and posterior.

        `row` counts from 0. Any calibration is applied to the decision, but not to the figures.
        """
        blocks = self.on_blocks(X, partial(_row_of, row))
        check_count("row", row, 0, sum(rows for rows, _ in blocks) - 1)
        [block] = [block for _, block in blocks if len(block)]
        [chosen] = self.fitted.decisions(self.fitted.proba(block), self.threshold)
        return shown.working(self.fitted, block, self.target.classes[chosen])

    def gaussians(self) -> pl.DataFrame:
        """The `mean` and `std_dev` of each numeric `column` in each `class`."""
        return shown.gaussians(self.fitted)

    def level_probabilities(self) -> pl.DataFrame:
        """The `probability` of each `column`'s every `level`, or word, in each `class`."""
        return shown.level_probabilities(self.fitted)

    def title(self) -> str:
        return say("Naive Bayes")

    def sections(self) -> list[Section]:
        return [self._priors_grid(), *shown.sections(self.fitted)]

    def results(self) -> dict[str, Any]:
        tables = {"gaussians": self.gaussians(), "levels": self.level_probabilities()}
        return {**super().results(), **tables}


def _negative_cells(block: Block) -> list[tuple[int, int]]:
    if block.counts.data.min(initial=0) >= 0:
        return []
    rows, columns = (block.counts < 0).nonzero()
    return [(int(block.positions[rows[0]]), int(columns[0]))]


def _row_of(row: int, block: Block, _: Part) -> tuple[int, Block]:
    return len(block), block[block.positions == row]
