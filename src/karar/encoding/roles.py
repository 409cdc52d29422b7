"""The columns that are not features, and which rows a fit uses."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from karar.columns.matching import Matcher
from karar.encoding.block import Block
from karar.encoding.blueprint import Blueprint
from karar.encoding.digests import NO_VALUE, column_digests, each_alone, paired
from karar.encoding.target import Target
from karar.frames.adapters import Factor, as_numbers
from karar.frames.parts import Part
from karar.messages import KararError
from karar.messages.encoding import NeedsValue
from karar.numerics.arrays import Flags, Floats, Ints


@dataclass(frozen=True)
class Subject:
    column: str
    unknown: int | None = None  # the digest of a value that stands for no one
    is_stated: bool = False
    within: str | None = None  # the centres, if each numbers its own subjects

    @property
    def columns(self) -> list[str]:
        return [self.column] if self.within is None else [self.column, self.within]

    def of_rows(self, part: Part) -> Ints:
        """A row whose subject is not known is taken to be the only one of it."""
        digests = column_digests(part, self.column)
        unknown = (digests == NO_VALUE) | (digests == (self.unknown or NO_VALUE))
        if self.within is not None:
            digests = paired(digests, column_digests(part, self.within))
        return each_alone(digests, unknown, part.first_row) if unknown.any() else digests

    def listed(self, part: Part) -> list[Ints]:
        return [self.of_rows(part)]


@dataclass(frozen=True)
class Roles:
    target: str | None = None
    weight: str | None = None
    cluster: str | None = None
    keep_unlabelled: bool = False
    complete_in: Blueprint | None = None  # rows with a missing value in its inputs are left out
    missing_labels: Collection[Any] = ()
    target_is_array: bool = False
    indeterminate: Sequence[str] = ()  # labels of accepted cases that are neither class
    subject: Subject | None = None  # whose rows are the clusters, unless `cluster` names others

    @property
    def target_name(self) -> str | None:
        """As the user knows it."""
        return None if self.target_is_array else self.target

    def labels(self, part: Part) -> Factor:
        """The target, in which blank text and the missing labels are missing values."""
        assert self.target is not None
        factor = part.factor(self.target)
        blank = [
            k
            for k, v in enumerate(factor.values)
            if v in self.missing_labels or (isinstance(v, str) and not v.strip())
        ]
        if not blank:
            return factor
        return replace(factor, codes=np.where(np.isin(factor.codes, blank), -1, factor.codes))

    def are_indeterminate(self, part: Part) -> Flags:
        if self.target is None or not self.indeterminate:
            return np.zeros(part.rows, bool)
        factor, listed = part.factor(self.target), Matcher([*self.indeterminate])
        found = [listed.position(value) is not None for value in factor.values]
        return np.array([*found, False])[factor.codes]

    def count_indeterminate(self, part: Part) -> int:
        return int(np.count_nonzero(self.all_weights(part)[self.are_indeterminate(part)]))

    def weights(self, part: Part) -> tuple[Floats | None, Counter[str]]:
        """Each row's weight, 0 if it is left out, or None if all are 1.

        Also counts the rows that are "unlabelled" or "incomplete".
        """
        counts: Counter[str] = Counter()
        weights = None
        if self.weight is not None:
            weights = as_numbers(part.column(self.weight), self.weight)
            if len(bad := np.flatnonzero(~((weights >= 0) & (weights < np.inf)))):
                raise KararError(
                    "Weights must be finite and not negative, but row {row:d} has {value}.",
                    row=part.first_row + int(bad[0]) + 1,
                    value=float(weights[bad[0]]),
                )
        left_out = {}
        if self.target is not None and not self.keep_unlabelled:
            left_out["unlabelled"] = self.labels(part).codes < 0
        if self.complete_in is not None:
            left_out["incomplete"] = self.complete_in.incomplete(self.complete_in.encode(part))
        for reason, rows in left_out.items():
            if rows.any():
                weights = np.ones(part.rows) if weights is None else weights
                counts[reason] = int(np.count_nonzero(weights[rows]))
                weights = np.where(rows, 0.0, weights)
        return weights, counts

    def all_weights(self, part: Part) -> Floats:
        """Checked, and whether or not the row has a label."""
        weights, _ = replace(self, keep_unlabelled=True).weights(part)
        return np.ones(part.rows) if weights is None else weights

    def training_block(self, blueprint: Blueprint, target: Target | None, part: Part) -> Block:
        """The part's usable rows, with their labels and weights."""
        block = blueprint.encode(part)
        weights, _ = self.weights(part)
        labels = block.labels if target is None else target.encode(self.labels(part))
        if target and not self.keep_unlabelled and labels.max(initial=0) == len(target.classes):
            weights = (1.0 if weights is None else weights) * (labels < len(target.classes))
        block = replace(
            block,
            labels=labels,
            weights=block.weights if weights is None else weights,
            clusters=self._clusters(part, weights),
        )
        if weights is not None and not weights.all():
            block = block[weights > 0]
        blueprint.refuse_bad_offsets(block)
        return block

    def _clusters(self, part: Part, weights: Floats | None) -> Ints | None:
        if self.cluster is None:
            return None if self.subject is None else self.subject.of_rows(part)
        digests = column_digests(part, self.cluster)
        if (lacking := (digests == NO_VALUE) & (weights is None or weights > 0)).any():
            raise NeedsValue(column=self.cluster, row=part.first_row + int(lacking.argmax()) + 1)
        return digests
