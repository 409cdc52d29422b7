"""Rows without an outcome, such as refused applicants. No fit learns from them, but they count."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from karar.encoding.block import Block
from karar.encoding.blueprint import Blueprint
from karar.encoding.roles import Roles
from karar.frames.parts import Part
from karar.limits import MAX_MAGNITUDE
from karar.passes.source import Rows, Source


@dataclass(frozen=True)
class LeftOut:
    """The way back to the rows that a fit passed over."""

    parts: Source[Part]
    roles: Roles
    factor: float = 1.0  # by which the fit's own weights were scaled

    def unlabelled(self, blueprint: Blueprint, classes: int) -> Rows:
        """Those that the model can score, and would have used if they had a label."""
        return self.parts.map(partial(_unlabelled, self.roles, self.factor, blueprint, classes))

    def refused(self, blueprint: Blueprint, classes: int) -> Rows:
        """The unlabelled, but for those whose outcome is indeterminate."""
        step = partial(_unlabelled, self.roles, self.factor, blueprint, classes, only_refused=True)
        return self.parts.map(step)

    def incomplete_share(self) -> float | None:
        """Of the whole table's weight, if rows with a missing value were left out."""
        if self.roles.complete_in is None:
            return None
        complete, whole = self.parts.total(partial(_complete_weight, self.roles))
        return float(1 - complete / whole)


def _complete_weight(roles: Roles, part: Part) -> np.ndarray:
    whole = replace(roles, complete_in=None).all_weights(part)
    return np.array([roles.all_weights(part).sum(), whole.sum()])


def _unlabelled(
    roles: Roles,
    factor: float,
    blueprint: Blueprint,
    classes: int,
    part: Part,
    only_refused: bool = False,
) -> Block:
    weights, labels = factor * roles.all_weights(part), np.full(part.rows, classes)
    weights = weights * ~roles.are_indeterminate(part) if only_refused else weights
    block = replace(blueprint.encode(part), labels=labels, weights=weights)
    return scorable(blueprint.expand(block[(roles.labels(part).codes < 0) & (weights > 0)]))


def scorable(block: Block) -> Block:
    """A fit refuses an infinite number or a missing offset only in the rows that it uses."""
    sound = np.count_nonzero(np.abs(block.numbers) > MAX_MAGNITUDE, axis=1) == 0
    if block.offsets is not None:
        sound &= np.abs(block.offsets) <= MAX_MAGNITUDE
    return block[sound]
