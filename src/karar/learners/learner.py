"""What every model does the same way: take a table, keep a record, score rows, save."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Self, TypeVar

import numpy as np
import polars as pl
from msgspec import structs

from karar.columns.codebook import CodebookLike, listed
from karar.disk.atomic import PathLike
from karar.encoding.block import Block
from karar.encoding.blueprint import Blueprint
from karar.encoding.weights import check_weight_kind
from karar.frames.parts import Part
from karar.learners import registry, storage
from karar.learners.settings import LearnerSettings
from karar.learners.traits import Traits
from karar.messages import KararError, Note, announce, recording, say
from karar.messages.base import plain_notes
from karar.messages.document import Document, Facts, Section, notes_section
from karar.messages.encoding import NotFitted
from karar.messages.progress import activity
from karar.messages.wording import number
from karar.models.base import Model
from karar.models.inference import inference_wanted
from karar.models.ledger import LedgerModel
from karar.numerics.arrays import Floats
from karar.numerics.threads import serial_blas
from karar.passes.dataset import Dataset
from karar.passes.deriving import derived_dataset
from karar.passes.one_row import RowEncoder, lone_row
from karar.passes.preparation import prepare
from karar.passes.scoring import score
from karar.passes.training import Recipe, Training
from karar.records.baseline import Baseline, unweighted_sample
from karar.records.record import Record

M = TypeVar("M", bound=Model)
T = TypeVar("T")


@dataclass(eq=False, repr=False, kw_only=True)
class Learner(LearnerSettings, Generic[M]):
    """A subclass is a dataclass of settings that says what rows it needs and how it learns.

    Parameters
    ----------
    codebook : Codebook, dict or path
        What the columns mean, where karar should not infer it. See `karar.codebook`.
    features, exclude : [columns]
        Use only these columns, or all but these. They may name derived variables.
    weight_kind : "auto", "frequency" or "sampling"
        Whether the weights count rows, or undo the way that the rows were sampled.
    """

    kind: ClassVar[str]
    model_type: ClassVar[type[Model]]
    traits: ClassVar[Traits] = Traits()
    class_of = staticmethod(registry.class_of)  # a public class gives public classes
    codebook: CodebookLike = None
    features: Sequence[str] | None = None
    exclude: Sequence[str] | None = None

    if TYPE_CHECKING:  # it is no setting, and so no field
        record_: Record[M] = field(init=False)

    def check_settings(self) -> None:
        """Raise a KararError for a setting that is wrong whatever the data."""

    def check_record(self) -> None:
        """Raise ValueError if a loaded record does not suit this kind of model."""

    def recipe(self) -> Recipe:
        """What it asks of its rows."""
        raise NotImplementedError

    def full_recipe(self) -> Recipe:
        """With the columns that the user chose."""
        if self.features is None and self.exclude is None:
            return self.recipe()
        features, exclude = (
            _column_names(name, getattr(self, name)) for name in ("features", "exclude")
        )
        return replace(
            self.recipe(), features=features, exclude=exclude or (), insists=features is not None
        )

    def training_data(self, X: Any, y: Any = None, sample_weight: Any = None) -> Dataset:
        """With the variables that its codebook derives."""
        return derived_dataset(X, y, sample_weight, codebook=self.codebook)

    def learn(self, training: Training) -> M:
        raise NotImplementedError

    def title(self) -> str:
        raise NotImplementedError

    def sections(self) -> list[Section]:
        """The model's own part of its summary."""
        raise NotImplementedError

    def fit_dataset(self, data: Dataset) -> Self:
        self.check_settings()
        with recording() as notes, serial_blas(), activity(say("Fitting")):
            training = self._chosen_training(data, self.full_recipe())
            self.record_ = self._record(training, self.learn(training), notes)
        announce(notes)
        return self

    def _chosen_training(self, data: Dataset, recipe: Recipe) -> Training:
        """A model that chooses its columns, or its design, does so here."""
        return self._training(data, recipe)

    def _training(self, data: Dataset, recipe: Recipe | None = None) -> Training:
        check_weight_kind(self.weight_kind)
        self._check_density(data)
        recipe, data = recipe or self.full_recipe(), self.training_data(data)
        kind = self.weight_kind if recipe.weight_kind == "auto" else recipe.weight_kind
        return prepare(data, replace(recipe, codebook=self.codebook, weight_kind=kind))

    def _record(self, training: Training, model: M, notes: list[Note]) -> Record[M]:
        unlabelled = training.unlabelled() if inference_wanted() else None  # no fold shows drift
        sample = unweighted_sample(training, unlabelled)
        baseline = Baseline.of(training, unlabelled, sample, self._baseline_proba(model, sample))
        rows, weight = training.statistics.rows, training.statistics.total_weight
        record = Record(training.blueprint, training.target, model, rows, weight, baseline, notes)
        read = [message for message in training.reading.notes if message not in notes]
        marks, kind = training.reading.marks, training.weight_kind
        return structs.replace(
            record, notes=[*read, *notes], marks=marks, weight_kind=kind, cohort=training.cohort
        )

    def _baseline_proba(self, model: M, sample: Block) -> Floats | None:
        return model.proba(sample)

    def dataset(
        self, X: Any, y: Any = None, sample_weight: Any = None, codebook: CodebookLike = None
    ) -> Dataset:
        """Rows for the fitted model to score. `codebook` describes this table."""
        data = Dataset.for_model(
            self.fitted.blueprint, type(self).__name__, X, y, sample_weight, codebook
        )
        self._check_density(data)
        return data

    def _check_density(self, data: Dataset) -> None:
        if data.table.sparse and not self.traits.sparse:
            raise KararError(
                "This model does not take a sparse matrix. Pass X.toarray(), or the categories "
                "without one-hot encoding."
            )

    def on_blocks(self, X: Any, step: Callable[[Block, Part], T]) -> list[T]:
        record = self.fitted
        row = lone_row(X) if isinstance(record.model, LedgerModel) else None
        if encoded := row and _row_encoder(record.blueprint).encoded(row):
            return [step(*encoded)]
        with activity(say("Scoring")):
            unmatched_rows = getattr(self.fitted.model, "unmatched_rows", None)
            return score(self.fitted.blueprint, self.dataset(X).table, step, unmatched_rows)

    def by_row(self, X: Any, step: Callable[[Block], Floats]) -> Floats:
        """The results of a step that gives k × rows, as rows × k."""
        return np.concatenate(self.on_blocks(X, partial(_of_block, step)), axis=1).T

    @property
    def fitted(self) -> Record[M]:
        """The fitted model as plain data."""
        if "record_" not in vars(self):
            raise self._not_fitted()
        return self.record_

    def _not_fitted(self) -> Exception:
        return NotFitted()

    @property
    def has_ledger(self) -> bool:
        """Whether its score is a sum over the columns, which reasons and SQL need."""
        return issubclass(self.model_type, LedgerModel)

    @property
    def notes_(self) -> list[Note]:
        """What karar decided on the user's behalf while fitting."""
        return self.fitted.notes

    @property
    def n_features_in_(self) -> int:
        return len(self.fitted.blueprint.own_columns)

    @property
    def feature_names_in_(self) -> np.ndarray:
        if not self.fitted.blueprint.named:
            raise AttributeError("feature_names_in_ exists only after fitting on named columns")
        return np.array(self.fitted.blueprint.own_columns, object)

    def predict_proba(self, X: Any) -> Floats:
        """The probability of each class, in the order of `classes_`."""
        return self.by_row(X, self.fitted.proba)

    def predict_log_proba(self, X: Any) -> Floats:
        """The logarithms of `predict_proba`, which stay accurate where it rounds to 0 or 1."""
        return self.by_row(X, self.fitted.log_proba)

    def summary(self) -> Document:
        """What was fitted, on what, and every note: for a memo, or for a notebook."""
        facts = Facts("", self.facts())
        flow = self.fitted.cohort.sections() if self.fitted.cohort else []
        sections = [*flow, *self.opening(), facts, *self.sections(), *notes_section(self.notes_)]
        return Document(self.title(), sections)

    def opening(self) -> list[Section]:
        """What its summary says before the facts."""
        return []

    def facts(self) -> list[tuple[str, str]]:
        record = self.fitted
        facts = [(say("Rows used"), number(record.rows))]
        if abs(record.weight - record.rows) > 1e-6:
            facts.append((say("Total weight"), number(record.weight)))
        if record.weight_kind == "sampling":
            facts.append((say("Weights"), say("sampling weights")))
        elif record.cohort and record.cohort.weight_kind:
            facts.append((say("Weights"), say("counts of cases")))
        return facts

    def results(self) -> dict[str, Any]:
        """The summary's figures as plain data, as a command gives them in JSON."""
        record = self.fitted
        return {
            "model": self.kind,
            "rows": record.rows,
            "cohort": record.cohort and record.cohort.as_data(),
            "notes": plain_notes(self.notes_),
        }

    def save(self, path: PathLike) -> None:
        """Write the model as JSON, for `karar.load` and the command line."""
        storage.save(self, path)


def decision_frame(labels: list[Any], names: list[str], proba: Floats, chosen: Any) -> pl.DataFrame:
    """`prediction`, then `p_<class>` for each class, from probabilities that are classes × rows."""
    columns = [pl.Series(f"p_{name}", column) for name, column in zip(names, proba, strict=True)]
    return picked(pl.Series("prediction", labels), chosen).to_frame().hstack(columns, in_place=True)


def picked(values: pl.Series, positions: Any) -> pl.Series:
    """`gather`, which for one row would take as long as the scoring."""
    return values.slice(int(positions[0]), 1) if len(positions) == 1 else values.gather(positions)


def _column_names(option: str, given: Any) -> list[str] | None:
    if given is None:
        return None
    if not isinstance(given, Iterable) or not all(isinstance(name, str) for name in listed(given)):
        raise KararError("{option} takes a list of columns' names.", option=option)
    return listed(given)


def _row_encoder(blueprint: Blueprint) -> RowEncoder:
    return blueprint.memo(RowEncoder, lambda: RowEncoder(blueprint))


def _of_block(step: Callable[[Block], Floats], block: Block, _: Part) -> Floats:
    return step(block)
