"""64-bit digests of values and rows, which agree across parts with no table of all of them."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from karar.columns.labels import label_text
from karar.encoding.block import Block
from karar.frames.parts import Part
from karar.numerics.arrays import Ints

NO_VALUE = 0
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


def _mixed(bits: Any) -> Any:
    """SplitMix64, which maps no two numbers to one."""
    bits = bits + _GOLDEN
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


def column_digests(part: Part, name: str) -> Ints:
    """Spellings that differ only in case or in outer spaces have one digest."""
    factor = part.factor(name)
    return np.append(_of_values(factor.values), NO_VALUE)[factor.codes]


def _of_values(values: Sequence[Any]) -> Ints:
    cells = np.array(values)
    if cells.dtype.kind in "iu":
        return _mixed(cells.astype(np.uint64)).view(np.int64)
    if cells.dtype.kind == "f" and (np.abs(cells) < 2**62).all() and (cells % 1 == 0).all():
        return _of_values(cells.astype(np.int64))  # type: ignore[arg-type]
    if cells.dtype.kind != "U":
        cells = np.array([*map(label_text, values)], str)
    cells = np.char.strip(cells)
    letters = cells.view(np.uint32).reshape(len(cells), cells.itemsize // 4).astype(np.uint64)
    letters[(letters >= ord("A")) & (letters <= ord("Z"))] += ord("a") - ord("A")
    sums = letters @ _mixed(np.arange(letters.shape[1], dtype=np.uint64))
    return np.where(cells == "", NO_VALUE, _mixed(sums).view(np.int64))


def paired(first: Ints, second: Ints) -> Ints:
    return _mixed(_mixed(first.view(np.uint64)) ^ second.view(np.uint64)).view(np.int64)


def each_alone(digests: Ints, alone: Any, first_row: int) -> Ints:
    """The rows that are marked `alone` get a digest of their own, from their place in the table."""
    places = np.arange(first_row, first_row + len(digests), dtype=np.uint64)
    return np.where(alone, _mixed(_mixed(~places)).view(np.int64), digests)


def row_digests(block: Block, labels: Ints | None = None) -> Ints:
    """Equal for rows with equal features, and equal labels if those are given."""
    cells = [*np.nan_to_num(block.numbers.T, nan=np.pi), *block.codes.T]
    if block.counts is not None:
        cells.append(block.counts @ np.sqrt(np.arange(block.counts.shape[1]) + np.pi))
    digests = np.zeros(len(block), np.uint64)
    for column in cells if labels is None else [*cells, labels]:
        digests = _mixed(digests ^ (column + 0.0).view(np.uint64))
    return digests.view(np.int64)
