"""What a model asks of its rows, and the rows that it gets."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Literal

import numpy as np
from msgspec import structs

from karar.columns.codebook import (
    CodebookLike,
    Reading,
)
from karar.encoding.block import Block
from karar.encoding.blueprint import Blueprint
from karar.encoding.class_statistics import ClassStatistics
from karar.encoding.roles import Subject
from karar.encoding.target import Target
from karar.encoding.terms import (
    AnyTerm,
)
from karar.encoding.weights import SettledWeightKind
from karar.numerics.arrays import Floats
from karar.options.vocabulary import WeightKind
from karar.passes.cohort import Cohort
from karar.passes.random_columns import with_thin_columns
from karar.passes.source import Rows
from karar.passes.unlabelled import LeftOut

# Missing values get a term of their own if those rows contain at least so many cases of the rarest
# class, or would be expected to.
MISSING_TERM_CASES = 5
KNOT_SAMPLE_ROWS = 200_000


@dataclass(frozen=True)
class Recipe:
    """What a model asks of its rows."""

    terms: Sequence[AnyTerm] = ()
    missing: Literal["indicator", "drop", "skip"] = "skip"
    event: object = None
    offset: str | None = None
    cluster: str | None = None
    is_matched: bool = False  # whether the clusters are matched sets
    references: Mapping[str, Any] = field(default_factory=dict)
    counts: bool = False  # whether it can use words and sparse matrices as they are
    features: Sequence[str] | None = None  # if given, other columns are passed over
    exclude: Sequence[str] = ()
    insists: bool = False  # whether the `features` are used even as dates or identifiers
    predicts: bool = True  # false where the target only groups the rows, as in Table 1
    keep_unlabelled: bool = False  # such rows then form one more group, after the classes
    infers_rejects: bool = False  # so that a resample needs the refused rows too
    min_classes: int = 2
    sampling_weights: bool = False  # whether the model's other settings say that they are
    special_terms: bool = True  # whether special codes get a derived category
    random_intercepts: Literal["never", "asked", "thin"] = "never"  # "thin" includes "asked"
    weight_kind: WeightKind = "auto"
    subject: Subject | Literal["auto"] | None = "auto"
    codebook: CodebookLike = None


@dataclass(frozen=True)
class Training:
    """Encoded rows, with all that one look at them has shown."""

    blueprint: Blueprint
    target: Target | None
    rows: Rows
    statistics: ClassStatistics
    cohort: Cohort
    # The weight that counts as one case in each group: 1, but for sampling weights and subjects.
    case_weights: Floats | float = 1.0
    reading: Reading = Reading()  # noqa: RUF009 (it is immutable)
    left_out: LeftOut | None = None  # if the table has rows without a label, or incomplete ones

    @property
    def weight_kind(self) -> SettledWeightKind:
        """Sampling weights have been scaled to average 1."""
        return self.cohort.weight_kind or "frequency"

    @property
    def classes(self) -> Target:
        assert self.target is not None
        return self.target

    def sample(self, rows: int, seed: int = 0) -> Block:
        """About so many of the rows in use; all of them, if there are no more."""
        return self.rows.sample(-(-rows * self.rows.table_rows // self.statistics.rows), seed)

    def unlabelled(self) -> "Training | None":
        """The rows that were left out for want of a label, if there are any."""
        if self.left_out is None or self.target is None or self.left_out.roles.keep_unlabelled:
            return None
        classes = len(self.target.classes)
        rows = self.left_out.unlabelled(self.blueprint, classes)
        statistics = rows.total(partial(ClassStatistics.of, self.blueprint, classes + 1))
        found = replace(self, rows=rows, statistics=statistics, left_out=None)
        return found if statistics.rows else None

    def on(self, rows: Rows, blueprint: Blueprint | None = None) -> "Training":
        """The same training on other rows, or on other features."""
        blueprint = blueprint or self.blueprint
        statistics = rows.total(
            partial(ClassStatistics.of, blueprint, len(self.statistics.weights))
        )
        return replace(self, blueprint=blueprint, rows=rows, statistics=statistics)

    def expanded(self, blueprint: Blueprint) -> "Training":
        """With the derived features of a blueprint that has the same inputs."""
        if not blueprint.derived:
            return replace(self, blueprint=blueprint)
        return self.on(self.rows.map(blueprint.expand), blueprint)

    def complete_cases(self) -> "Training":
        return self.on(self.rows.map(partial(_complete_rows, self.blueprint)))

    def only(self, *columns: str) -> "Training":
        """With these input columns, what is derived from them alone, and any random intercepts."""
        whole = self.blueprint
        kept = {*columns, *whole.random_intercepts}
        inputs = [feature for feature in whole.inputs if feature.name in kept]
        derived = [feature for feature in whole.derived if kept.issuperset(feature.columns)]
        numbers, codes = (
            [j for j, feature in enumerate(features) if kept.issuperset(feature.columns)]
            for features in (whole.numbers, whole.categories)
        )
        rows = self.rows.map(partial(_some_features, numbers, codes))
        return self.on(rows, structs.replace(whole, inputs=inputs, derived=derived))

    def with_thin_columns(self, asked: list[str], plain: Collection[str]) -> list[str]:
        """The columns that get random intercepts by default, whose rows must be independent."""
        if self.weight_kind == "sampling" or self.cohort.subject:
            return asked
        return with_thin_columns(self.blueprint, self.statistics, asked, plain)

    def fixed_part(self) -> "Training":
        """Without the columns that have random intercepts."""
        whole, random = self.blueprint, self.blueprint.random_positions
        if not random:
            return self
        inputs = [column for column in whole.inputs if column.name not in whole.random_intercepts]
        codes = np.delete(self.statistics.codes, np.r_[*map(whole.code_range, random)], axis=1)
        return replace(
            self,
            blueprint=structs.replace(whole, inputs=inputs, random_intercepts=[]),
            rows=self.rows.map(partial(_without_codes, random)),
            statistics=replace(self.statistics, codes=codes),
        )


def _complete_rows(blueprint: Blueprint, block: Block) -> Block:
    return block[~blueprint.incomplete(block)]


def _without_codes(positions: list[int], block: Block) -> Block:
    return replace(block, codes=np.delete(block.codes, positions, axis=1))


def _some_features(numbers: list[int], codes: list[int], block: Block) -> Block:
    return replace(
        block, numbers=block.numbers[:, numbers], codes=block.codes[:, codes], counts=None
    )
