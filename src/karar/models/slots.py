"""A block as a design matrix, with a column (a *slot*) for each number, code and word."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from karar.encoding.block import Block
from karar.numerics import tiles
from karar.numerics.arrays import Flags, Floats, Ints
from karar.numerics.simd import MAX_LANES, padded

_DENSE_CELLS = 2**20


class Slots:
    """In order: centred numbers, the constant 1, padding, codes, words. See `numerics.tiles`.

    Results with a value for each row are k × rows. Second-order methods do not cover words.
    """

    def __init__(self, centres: Floats, code_starts: Ints, words: int = 0) -> None:
        self.one = len(centres)
        width = padded(self.one + 1, MAX_LANES)  # the same on every machine of a cluster
        self.numbers = slice(0, self.one)
        self.codes = slice(width, width + int(code_starts[-1]))
        self.words = slice(self.codes.stop, self.codes.stop + words)
        self.size = self.words.stop
        self.first_slots = (width + code_starts[:-1]).astype(np.uint32)
        self.centres = np.zeros((1, width))
        self.centres[0, self.numbers], self.centres[0, self.one] = centres, -1

    @property
    def unpadded(self) -> Ints:
        """The slot of each number, then of each code."""
        return np.r_[self.numbers, self.codes]

    def tiled(self, block: Block) -> tiles.Tiled:
        assert (block.numbers.shape[1], block.codes.shape[1]) == (self.one, len(self.first_slots))
        return tiles.tiled(block.numbers, block.codes, self.centres, self.first_slots)

    def untiled_products(self, block: Block, coefficients: Floats) -> Floats:
        """What words and offsets add to the products. It has no rows if there are neither."""
        if block.counts is None and block.offsets is None:
            return np.zeros((0, len(block)))
        products = np.zeros((len(coefficients), len(block)))
        if block.counts is not None:
            products += (block.counts @ coefficients[:, self.words].T).T
        return products if block.offsets is None else products + block.offsets

    def products(self, block: Block, coefficients: Floats) -> Floats:
        """coefficients · Xᵀ, plus the block's offsets."""
        out = self.untiled_products(block, coefficients)
        out = out if len(out) else np.zeros((len(coefficients), len(block)))
        if self.one or len(self.first_slots):
            tiles.products(self.tiled(block), _writable(coefficients), _scratch(out), out)
        else:
            out += coefficients[:, :1]
        return out

    def sums(self, block: Block, weights: Floats) -> Floats:
        """weights · X"""
        out = np.zeros((len(weights), self.size))
        tiles.sums(self.tiled(block), _writable(weights), _scratch(weights), out)
        self.add_word_sums(block, weights, out)
        return out

    def add_word_sums(self, block: Block, weights: Floats, out: Floats) -> None:
        if block.counts is not None:
            out[:, self.words] += (block.counts.T @ weights.T).T

    def grams(self, block: Block, weights: Floats) -> Floats:
        """Xᵀ · diag(w) · X for each row w of weights. Add these up, then call `mirrored`."""
        out = np.zeros((len(weights), self.size, self.size))
        tiles.grams(self.tiled(block), _writable(weights), _scratch(weights), out)
        return out

    def quadratic_forms(self, block: Block, lowers: Floats) -> Floats:
        """xᵀ · V · x for each row, and for each matrix V as `folded` gives it."""
        out = np.zeros((len(lowers), len(block)))
        tiles.quadratic_forms(self.tiled(block), _writable(lowers), _scratch(out), out)
        return out

    def dense(self, block: Block) -> Floats:
        """X itself, for a few rows."""
        matrix = np.zeros((len(block), self.size))
        matrix[:, self.numbers] = np.nan_to_num(block.numbers - self.centres[0, self.numbers])
        matrix[:, self.one] = 1
        np.put_along_axis(matrix, block.codes + self.first_slots.astype(int), 1, axis=1)
        return matrix

    def chunks(self, block: Block, copies: int = 1) -> Iterator[Block]:
        """Pieces so small that `copies` of their dense form take a few megabytes."""
        rows = max(_DENSE_CELLS // (self.size * copies), 64)
        return (block[start : start + rows] for start in range(0, max(len(block), 1), rows))


def mirrored(lower: Floats) -> Floats:
    """The symmetric matrices that have these lower triangles."""
    return np.where(_lower_triangle(lower.shape[-1]), lower, lower.swapaxes(-1, -2))


def folded(matrices: Floats) -> Floats:
    """The lower-triangular matrices with the same quadratic forms."""
    return np.tril(matrices) + np.tril(matrices.swapaxes(-1, -2), -1)


@lru_cache(maxsize=4)
def _lower_triangle(size: int) -> Flags:
    return np.tri(size, dtype=bool)


def _writable(array: Floats) -> Floats:
    return array if array.flags.carray else np.array(array, order="C")


def _scratch(rows: Floats) -> Floats:
    return np.empty((len(rows), tiles.TILE))
