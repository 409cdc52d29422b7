"""An order of the points in which each run of 64 fills a small box.

This is sort-tile-recursive packing (Leutenegger, López and Edgington, 1997): sort along one axis,
cut into slabs, and sort each slab along the next. The order only affects speed.
"""

from dataclasses import dataclass

import numpy as np

from karar.numerics.arrays import Floats, Ints
from karar.numerics.wide import WIDE

MAX_AXES = 6
MAX_DIGITS = 16


def depth(points: int) -> int:
    """How many halvings leave at most one panel in each cell."""
    return ((points - 1) // WIDE).bit_length()


def dictionary_positions(codes: Ints, levels: Ints) -> Floats:
    """Each row's place from −1 to 1 in dictionary order, with the fewest levels first."""
    columns = np.argsort(levels, kind="stable")[:MAX_DIGITS]
    place_values = 2 / np.cumprod(levels[columns], dtype=float)
    return np.minimum(codes[:, columns], levels[columns] - 1) @ place_values - 1


def halvings(spreads: Floats, points: int) -> dict[int, int]:
    """How often to halve each axis, always the widest, until a cell holds one panel."""
    spreads, counts = spreads.copy(), dict[int, int]()
    spreads[np.argsort(-spreads)[MAX_AXES:]] = 0
    for _ in range(depth(points) if spreads.any() else 0):
        axis = int(spreads.argmax())
        counts[axis] = counts.get(axis, 0) + 1
        spreads[axis] /= 2
    return counts


@dataclass(frozen=True)
class Slabs:
    """A sort key packs a point's slab, its coordinate and its number into one integer."""

    order: Ints
    cuts: list[Ints]  # for each axis, the first key of every slab but the first
    value_bits: int

    @classmethod
    def of(cls, coordinates: Floats, halved: list[int]) -> "Slabs":
        """From axes × points, with values between −1 and 1."""
        size = coordinates.shape[1]
        point_bits = size.bit_length()
        value_bits = min(63 - point_bits - sum(halved), 30)
        order, cuts, slab_size = np.arange(size), [], WIDE << sum(halved)
        for values, times in zip(coordinates, halved, strict=True):
            keys = _quantised(values.take(order), value_bits)
            keys |= np.repeat(np.arange(-(-size // slab_size)) << value_bits, slab_size)[:size]
            keys <<= point_bits
            keys |= order
            keys.sort()
            slab_size >>= times
            cuts.append(keys[slab_size::slab_size] >> point_bits)
            order = keys & ((1 << point_bits) - 1)
        return cls(order, cuts, value_bits)

    def homes(self, coordinates: Floats) -> Ints:
        """The panel that each of these points would lie in, or next to."""
        slabs = np.zeros(coordinates.shape[1], np.int64)
        for values, cuts in zip(np.nan_to_num(coordinates), self.cuts, strict=True):
            keys = slabs << self.value_bits | _quantised(values, self.value_bits)
            slabs = cuts.searchsorted(keys, side="right")
        return slabs


def _quantised(values: Floats, bits: int) -> Ints:
    half = 1 << (bits - 1)
    steps = (values.clip(-1, 1 - 2.0**-20) * half).astype(np.int64)
    steps += half
    return steps
