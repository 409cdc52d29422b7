"""A score as a base plus one contribution for each column, centred on the training average.

Predictions, explanations, reasons, points and SQL all read this one description.
"""

from dataclasses import replace
from functools import cached_property
from typing import Literal

import numpy as np
from msgspec import Struct

from karar.encoding.block import Block
from karar.encoding.blueprint import Blueprint
from karar.models.base import Model, check_array
from karar.models.slots import Slots
from karar.numerics.arrays import Floats
from karar.numerics.jit import kernel


class Bells(Struct, frozen=True):
    """Gaussian evidence, scores × numbers: peak − ½((x − mean) / deviation)², or `gaps` for NaN."""

    means: Floats
    deviations: Floats
    peaks: Floats
    gaps: Floats


class Ledger(Struct, frozen=True, dict=True):
    """Arrays have a row for each score, and follow the blueprint's features.

    A number contributes slope · (x − centre), and 0 if it is missing, plus its bell if there are
    bells. A category contributes its code's entry in `levels`. A text contributes counts · words,
    less its average. An offset contributes itself times `offset_sign`.
    """

    base: Floats
    centres: Floats
    slopes: Floats
    code_starts: list[int]
    levels: Floats
    words: Floats
    text_averages: Floats
    bells: Bells | None = None
    offset_sign: Literal[1, -1] = 1  # an offset is for the event, which may be the first class

    def scores(self, block: Block) -> Floats:
        """Scores × rows."""
        slots, coefficients = self._by_slot
        if block.offsets is not None:
            block = replace(block, offsets=self.offset_sign * block.offsets)
        scores = slots.products(block, coefficients)
        if self.bells is not None:
            _add_bells(block.numbers, self._bell_table, scores)
        return scores

    def check(self, blueprint: Blueprint, scores: int) -> None:
        """Levels and words may be −∞, which is a probability of 0."""
        numbers = len(blueprint.numbers)
        if self.code_starts != blueprint.code_starts.tolist():
            raise ValueError("the levels do not fit the columns")
        check_array("base", self.base, scores)
        check_array("centres", self.centres, numbers)
        check_array("slopes", self.slopes, scores, numbers)
        check_array("levels", np.maximum(self.levels, 0), scores, self.code_starts[-1])
        check_array("words", np.maximum(self.words, 0), scores, blueprint.word_starts[-1])
        check_array("text_averages", self.text_averages, scores, len(blueprint.texts))
        if self.bells is not None:
            for name in self.bells.__struct_fields__:
                check_array(name, getattr(self.bells, name), scores, numbers)
            if (self.bells.deviations <= 0).any():
                raise ValueError("deviations must be positive")

    @cached_property
    def _by_slot(self) -> tuple[Slots, Floats]:
        slots = Slots(self.centres, np.array(self.code_starts), self.words.shape[1])
        coefficients = np.zeros((len(self.base), slots.size))
        coefficients[:, slots.numbers] = self.slopes
        coefficients[:, slots.one] = self.base - self.text_averages.sum(axis=1)
        coefficients[:, slots.codes] = self.levels
        coefficients[:, slots.words] = self.words
        return slots, coefficients

    @cached_property
    def _bell_table(self) -> Floats:
        assert self.bells is not None
        return np.array(
            [self.bells.means, 1 / self.bells.deviations, self.bells.peaks, self.bells.gaps]
        )


class LedgerModel(Model, frozen=True):
    """The ledger has a score for each class, or for two classes the log-odds of the second."""

    ledger: Ledger

    def scores(self, block: Block) -> Floats:
        scores = self.ledger.scores(block)
        return scores if len(scores) > 1 else np.vstack([np.zeros_like(scores), scores])

    def check(self, blueprint: Blueprint, classes: int) -> None:
        self.ledger.check(blueprint, 1 if classes == 2 and self.ledger.base.size == 1 else classes)


@kernel
def _add_bells(numbers: Floats, table: Floats, scores: Floats) -> None:
    means, precisions, peaks, gaps = table[0], table[1], table[2], table[3]
    for i in range(len(numbers)):
        for k in range(len(scores)):
            total = 0.0
            for j in range(numbers.shape[1]):
                z = (numbers[i, j] - means[k, j]) * precisions[k, j]
                total += gaps[k, j] if np.isnan(z) else peaks[k, j] - 0.5 * z * z
            scores[k, i] += total
