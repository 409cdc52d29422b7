"""How a model's rows are made from a table's. Every row, at fit and at predict, comes this way."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from msgspec import field, structs
from scipy import sparse

from karar.columns.codebook import Codebook, Entry
from karar.columns.tick_boxes import answer_column
from karar.encoding.block import Block
from karar.encoding.columns import Category, Number, Sparse, Text
from karar.encoding.derivation import Derivation
from karar.encoding.derived import (
    Bins,
    Coded,
    DerivedCategory,
    DerivedNumber,
    MissingIndicator,
    Special,
)
from karar.encoding.memo import Memoised
from karar.encoding.quantities import quantities
from karar.encoding.special import is_missing
from karar.frames.adapters import as_numbers
from karar.frames.answers import ticks
from karar.frames.parts import Part
from karar.limits import MAX_LEVELS, MAX_MAGNITUDE
from karar.messages import KararError
from karar.messages.encoding import NotFinite
from karar.numerics.arrays import Flags, Floats, Ints, constant
from karar.numerics.codes import translate
from karar.options.vocabulary import UnseenRule

InputColumn = Number | Category | Text | Sparse


class Blueprint(Memoised, frozen=True):
    """A block holds the `inputs` first and the `derived` features after them."""

    inputs: list[InputColumn]
    table_columns: list[str]  # all that X had, used or not, which names an array's at predict
    named: bool  # whether those names were the user's
    derived: list[DerivedNumber | DerivedCategory] = field(default_factory=list)
    offset: str | None = None
    codebook: Codebook = Codebook()  # of the inputs and the target
    unseen: UnseenRule | None = None  # a scorecard's, for the cells that training says nothing of
    estimates_gaps: bool = False  # whether the model scores a missing cell from the other columns
    random_intercepts: list[str] = field(default_factory=list)  # categories that have no terms
    derivation: Derivation = Derivation()  # of the inputs that a raw table lacks, and of the target
    strata: str | None = None  # the column of the matched sets that a fit conditioned on

    @cached_property
    def numbers(self) -> list[Number | DerivedNumber]:
        """The features in the columns of `Block.numbers`."""
        return [*self.input_numbers, *(d for d in self.derived if isinstance(d, DerivedNumber))]

    @cached_property
    def categories(self) -> list[Category | DerivedCategory]:
        """The features in the columns of `Block.codes`."""
        coded = (d for d in self.derived if isinstance(d, DerivedCategory))
        return [*self.input_categories, *coded]

    @cached_property
    def texts(self) -> list[Text | Sparse]:
        """The features whose words lie side by side in `Block.counts`."""
        return [column for column in self.inputs if isinstance(column, Text | Sparse)]

    @cached_property
    def input_numbers(self) -> list[Number]:
        return [column for column in self.inputs if isinstance(column, Number)]

    @cached_property
    def input_categories(self) -> list[Category]:
        return [column for column in self.inputs if isinstance(column, Category)]

    @cached_property
    def random_positions(self) -> list[int]:
        """Where the columns with random intercepts are among the categories."""
        return [j for j, c in enumerate(self.input_categories) if c.name in self.random_intercepts]

    @cached_property
    def code_starts(self) -> Ints:
        """Where each category's codes begin when all are laid end to end, and the total last."""
        sizes = [len(category.levels) + 2 for category in self.categories]
        return np.cumsum([0, *sizes], dtype=np.uint32)

    def code_weights(self, block: Block) -> Floats:
        """The weight of the rows at each of those codes."""
        slots = block.codes + self.code_starts[:-1].astype(int)
        weights = block.weights.repeat(slots.shape[1])
        return np.bincount(slots.ravel(), weights, self.code_starts[-1])

    @cached_property
    def word_starts(self) -> Ints:
        return np.cumsum([0, *(text.width for text in self.texts)])

    @cached_property
    def has_special_codes(self) -> bool:
        return any(number.special for number in self.input_numbers)

    @cached_property
    def plausible_bounds(self) -> Floats:
        """For each number, the least and the greatest value that draws no note at scoring."""
        bounds = np.tile([[-MAX_MAGNITUDE], [MAX_MAGNITUDE]], len(self.numbers))
        for j, number in enumerate(self.input_numbers if self.named else ()):
            if (span := number.span) and (width := span.high - span.low):
                low = max(span.low - width, 0 if span.low > 0 else -np.inf)
                # Years in place of months, or a share in place of a percentage, lie near 0.
                is_far_from_zero = span.low > max(span.mean / 5, 1)
                bounds[:, j] = (
                    max(low, span.low / 3) if is_far_from_zero else low,
                    span.high + width,
                )
        return np.clip(bounds, -MAX_MAGNITUDE, MAX_MAGNITUDE)

    def label(self, column: str) -> str:
        """What a reader is shown: the column's variable label, or else its name."""
        return self.codebook[column].label or self.derivation.codebook[column].label or column

    def term_label(self, term: str) -> str:
        """`smoke[yes]` as `Smoking[yes]`, where the column has such a label."""
        column = next((c for c in self.codebook.columns if term.startswith(f"{c}[")), term)
        return self.label(column) + term.removeprefix(column)

    def code_range(self, position: int) -> slice:
        return slice(int(self.code_starts[position]), int(self.code_starts[position + 1]))

    @property
    def required_columns(self) -> list[str]:
        names = [column.name for column in self.inputs if not isinstance(column, Sparse)]
        return names if self.offset is None else [*names, self.offset]

    @cached_property
    def answers(self) -> dict[str, tuple[str, str]]:
        """For each input that is one box of a list of answers, the list's column and the answer."""
        boxes = {
            answer_column(name, answer): (name, answer)
            for name, entry in self.codebook.columns.items()
            if entry.kind == "answers"
            for answer in entry.levels or ()
        }
        return {n.name: boxes[n.name] for n in self.input_numbers if n.name in boxes}

    @property
    def nameable_columns(self) -> list[str]:
        """What a setting may name."""
        return [*self.table_columns, *self.answers]

    def source(self, name: str) -> str:
        """The table's column that an input comes from."""
        return self.answers[name][0] if name in self.answers else name

    @cached_property
    def source_columns(self) -> list[str]:
        return list(dict.fromkeys(map(self.source, self.required_columns)))

    @cached_property
    def raw_columns(self) -> list[str]:
        """What a raw table needs to be scored."""
        return self.derivation.raw_columns(self.source_columns)

    @cached_property
    def raw_codebook(self) -> Codebook:
        return Codebook(self.codebook.columns | self.derivation.codebook.columns)

    @cached_property
    def own_columns(self) -> list[str]:
        """Those of X that no formula added."""
        return [name for name in self.table_columns if not self.codebook[name].formula]

    def lacking(self, names: Collection[str]) -> list[str]:
        """The columns that a table needs beside these. It may have the boxes for their list."""
        absent = (name for name in self.required_columns if name not in names)
        return [name for name in dict.fromkeys(map(self.source, absent)) if name not in names]

    @cached_property
    def missing_terms(self) -> frozenset[str]:
        """The columns whose missing values were fitted."""
        fitted = [c for c in self.categories if isinstance(c, Category | Bins) and c.missing_term]
        flags = [feature for feature in self.derived if isinstance(feature, MissingIndicator)]
        return frozenset([*(c.name for c in fitted), *(flag.column for flag in flags)])

    def with_derived(self, features: Sequence[DerivedNumber | DerivedCategory]) -> "Blueprint":
        return structs.replace(self, derived=[*self.derived, *features])

    def conformed(self, part: Part) -> Part:
        """With each numeric column as numbers in the model's unit, and without missing codes."""
        changed = {
            name: ticks(part.factor(source), answer, self.codebook[source])
            for name, (source, answer) in self.answers.items()
            if name not in part.columns
        }
        for name, number, entry in self._numbers_with_entries:
            if name in part.columns or entry.missing:
                x = quantities(part.column(name), number, entry, part.units.get(name))
                changed |= {} if x is None else {name: x}
        if not changed:
            return part
        columns = {name: part.column(name) for name in part.matrix_names} | {**part.columns}
        units = {name: unit for name in changed if (unit := self.codebook[name].unit)}
        return part.with_columns(columns | changed, {**part.units, **units})

    @cached_property
    def _numbers_with_entries(self) -> list[tuple[str, Number, Entry]]:
        return [(n.name, n, self.codebook[n.name]) for n in self.input_numbers]

    def encode(self, part: Part) -> Block:
        """The input columns alone, unlabelled and unweighted. `expand` adds the rest."""
        return self.encode_conformed(self.conformed(part))

    def encode_conformed(self, part: Part) -> Block:
        codes = np.empty((part.rows, len(self.input_categories)), np.uint16)
        for j, category in enumerate(self.input_categories):
            factor = part.factor(category.name)
            translate(factor.codes, category.lookup(factor), codes, j)
        return Block(
            positions=np.arange(part.first_row, part.first_row + part.rows),
            numbers=self._tagged(part.numbers([number.name for number in self.input_numbers])),
            codes=codes,
            labels=constant(0, np.int32, part.rows),
            weights=constant(1, float, part.rows),
            counts=self._counts(part),
            offsets=None
            if self.offset is None
            else as_numbers(part.column(self.offset), self.offset),
        )

    def tag(self, block: Block) -> Block:
        """Mark the special codes in a block that was encoded before they were known."""
        return replace(block, numbers=self._tagged(block.numbers))

    def _tagged(self, numbers: Floats) -> Floats:
        if not self.has_special_codes:
            return numbers
        return np.array([n.tagged(x) for n, x in zip(self.input_numbers, numbers.T, strict=True)]).T

    def expand(self, block: Block) -> Block:
        """Compute the derived features from the block's input columns."""
        if not self.derived:
            return block
        inputs = BlockColumns(self, block)
        numbers = [block.numbers[:, : len(self.input_numbers)]]
        codes = [block.codes[:, : len(self.input_categories)]]
        with np.errstate(over="ignore", invalid="ignore"):
            for feature in self.derived:
                if isinstance(feature, DerivedCategory):
                    codes.append(feature.codes(inputs).astype(np.uint16))
                else:
                    numbers.append(feature.values(inputs))
        return replace(block, numbers=_side_by_side(numbers), codes=_side_by_side(codes))

    def incomplete(self, block: Block) -> Flags:
        """Whether each row lacks a value in some input column."""
        missing_codes = np.array(
            [category.missing_code for category in self.input_categories], np.uint16
        )
        lacks = is_missing if self.has_special_codes else np.isnan
        lacks_number = lacks(block.numbers[:, : len(self.input_numbers)]).any(axis=1)
        return lacks_number | (block.codes[:, : len(missing_codes)] == missing_codes).any(axis=1)

    def refuse_infinity(self, block: Block) -> None:
        """Raise for the first cell that is infinite or too large, if there is one."""
        if len(cells := np.argwhere(np.abs(block.numbers) > MAX_MAGNITUDE)):
            i, j = cells[0]
            raise _not_finite(self.numbers[j].name, block.positions[i], block.numbers[i, j])

    def refuse_bad_offsets(self, block: Block) -> None:
        if self.offset is not None and block.offsets is not None:
            bad = block.positions[~(np.abs(block.offsets) <= MAX_MAGNITUDE)]
            if len(bad):
                raise KararError(
                    "{column!r} needs a finite number in every row, but row {row:d} has none.",
                    column=self.offset,
                    row=int(bad[0]) + 1,
                )

    def check(self) -> None:
        """Raise ValueError, LookupError or ArithmeticError if this came from a damaged file."""
        if any(len(category.levels) > MAX_LEVELS for category in self.categories):
            raise ValueError("too many levels")
        if len({column.name for column in self.inputs}) < len(self.inputs) or not self.inputs:
            raise ValueError("columns must be distinct")
        if self.lacking(set(self.table_columns)):
            raise ValueError("unknown columns")
        if len(self.random_positions) != len(self.random_intercepts):
            raise ValueError("random intercepts need categories")
        self.derivation.check()
        special = {number.name: number.special for number in self.input_numbers}
        for coded in self.derived:
            if isinstance(coded, Bins | Special) and coded.special != special[coded.column]:
                raise ValueError("the special codes do not fit the columns")
        numbers = np.zeros((2, len(self.input_numbers)))
        codes = np.zeros((2, len(self.input_categories)), np.uint16)
        with np.errstate(divide="raise"):
            self.expand(Block(np.arange(2), numbers, codes, np.zeros(2, int), np.ones(2)))

    def _counts(self, part: Part) -> Any:
        if not self.texts:
            return None
        if isinstance(self.texts[0], Text):
            pieces = [t.encode(part.factor(t.name)) for t in self.texts if isinstance(t, Text)]
            return sparse.hstack(pieces, "csr")
        counts = part.counts()
        if not counts.data.all():  # A stored 0 times a word's log 0 would be NaN.
            counts = counts.multiply(counts != 0)
        for at in np.flatnonzero(~(np.abs(counts.data) <= MAX_MAGNITUDE))[:1]:
            row = part.first_row + np.searchsorted(counts.indptr, at, side="right") - 1
            raise _not_finite(f"x{counts.indices[at]}", row, counts.data[at])
        return counts


class BlockColumns:
    """A block's input columns by name."""

    def __init__(self, blueprint: Blueprint, block: Block) -> None:
        self._block = block
        self._numbers = {number.name: j for j, number in enumerate(blueprint.input_numbers)}
        self._categories = {c.name: (j, c) for j, c in enumerate(blueprint.input_categories)}

    def number(self, name: str) -> Floats:
        return self._block.numbers[:, self._numbers[name]]

    def codes(self, name: str) -> Ints:
        return self._block.codes[:, self._categories[name][0]]

    def category(self, name: str) -> Category:
        return self._categories[name][1]


def known_codes(category: Category | Coded) -> int:
    """The codes that carry evidence: a category's levels, and "missing" if that has a term."""
    return len(category.levels) + (isinstance(category, Category) and category.missing_term)


def _side_by_side(arrays: list[Any]) -> Any:
    return arrays[0] if len(arrays) == 1 else np.column_stack(arrays)


def _not_finite(column: str, position: Any, value: float) -> NotFinite:
    return NotFinite(column=column, row=int(position) + 1, index=int(position), value=f"{value:g}")
