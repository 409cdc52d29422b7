"""What a kind of model says of itself, so that nothing else has to ask for its type."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from karar.encoding.terms import AnyTerm
from karar.messages import recording
from karar.passes.training import Training

# Bounds that keep the default candidates of a comparison quick.
MAX_UNPENALISED_PARAMETERS = 500
MAX_COVARIANCE_TERMS = 1_000


@dataclass(frozen=True)
class Traits:
    calibrated: bool = False  # its probabilities are about right unaided, as a likelihood fit's are
    keeps_rows: bool = False  # so it cannot stream, and knows the label of each training row
    many_classes: bool = True
    ordered: bool = False  # it models the order of the classes
    sparse: bool = True  # it takes a sparse matrix
    stepped: bool = False  # a number's effect is constant between cuts
    smoothed: bool = False  # it estimates its smoothness from how noisy its rows are
    plots: tuple[str, ...] = ()  # those of `karar.plot` that are for some kinds only
    tables: tuple[str, ...] = ()  # the further tables of a regression, each named after its method


@dataclass(frozen=True)
class Task:
    """What a comparison tells a model, for it to say whether and how it takes part."""

    training: Training
    features: list[str]  # without texts
    terms: Sequence[AnyTerm]
    order: Sequence[Any] | None

    @property
    def rows(self) -> int:
        return self.training.statistics.rows

    @property
    def scores(self) -> int:
        return len(self.training.classes.classes) - 1

    @property
    def width(self) -> int:
        """How many terms the columns make."""
        categories = self.training.blueprint.input_categories
        return len(self.features) + sum(len(category.levels) - 2 for category in categories)

    @property
    def fixed_width(self) -> int:
        """The same, where columns of many thin levels get random intercepts."""
        with recording():
            random = self.training.with_thin_columns([], ())
        categories = self.training.blueprint.input_categories
        return self.width - sum(len(c.levels) - 1 for c in categories if c.name in random)
