"""The training rows as arrays in memory, and as compressed bytes in a model file."""

import zlib
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from msgspec import Struct, structs

from karar.encoding.block import Block
from karar.limits import MAX_MAGNITUDE
from karar.models.base import check_array
from karar.models.neighbors.metric import Metric, Points
from karar.numerics.arrays import Floats, Ints

MAX_STORED_BYTES = 2**32  # of all arrays, once they are unpacked

_TYPES = {"numbers": "<f8", "codes": "<u2", "labels": "<i4", "weights": "<f8", "steps": "<i8"}


class StoredRows(Struct, frozen=True, dict=True):
    """Compressed arrays lie column by column, which puts like values together."""

    rows: int
    number_columns: int
    code_columns: int
    plain: dict[str, Floats] = {}  # of a model that was fitted, and never written to a file
    compressed: dict[str, bytes] = {}  # of one that is saved or was loaded

    @classmethod
    def of(cls, blocks: Sequence[Block], metric: Metric) -> "StoredRows":
        points = [metric.points(block) for block in blocks]
        pieces: dict[str, list[Any]] = {
            "numbers": [piece.numbers for piece in points],
            "codes": [piece.codes for piece in points],
            "labels": [block.labels for block in blocks],
            "weights": [block.weights for block in blocks],
            "steps": [np.diff(np.concatenate([block.positions for block in blocks]), prepend=0)],
        }
        arrays = {name: np.concatenate(pieces[name], dtype=kind) for name, kind in _TYPES.items()}
        return cls(sum(map(len, blocks)), len(metric.scales), len(metric.nominal), arrays)

    @cached_property
    def points(self) -> Points:
        return Points(self._array("numbers"), self._array("codes"))

    @cached_property
    def labels(self) -> Ints:
        return self._array("labels").ravel()

    @cached_property
    def weights(self) -> Floats:
        return self._array("weights").ravel()

    @cached_property
    def positions(self) -> Ints:
        """Each row's number in the training table."""
        return self._array("steps").cumsum()

    @property
    def unpacked_bytes(self) -> int:
        return sum(map(self._bytes, _TYPES))

    def packed(self) -> "StoredRows":
        if self.compressed:
            return self
        arrays = {name: zlib.compress(self._array(name).tobytes("F"), 3) for name in _TYPES}
        return structs.replace(self, plain={}, compressed=arrays)

    def check(self, metric: Metric, classes: int) -> None:
        widths = (self.number_columns, self.code_columns)
        if self.plain or widths != (len(metric.scales), len(metric.nominal)):
            raise ValueError("the training rows do not fit the columns")
        if self.rows < 1 or self.unpacked_bytes > MAX_STORED_BYTES:
            raise ValueError("the number of training rows is out of range")
        check_array("weights", self.weights, self.rows)
        sound = (
            (self.weights > 0).all()
            and 0 <= self.labels.min() <= self.labels.max() < classes
            and self.positions.min() >= 0
            and not (np.abs(self.points.numbers) > MAX_MAGNITUDE).any()
        )
        if not sound:
            raise ValueError("the training rows hold impossible values")

    def _width(self, name: str) -> int:
        return {"numbers": self.number_columns, "codes": self.code_columns}.get(name, 1)

    def _bytes(self, name: str) -> int:
        return self.rows * self._width(name) * np.dtype(_TYPES[name]).itemsize

    def _array(self, name: str) -> Any:
        shape = (self.rows, self._width(name))
        if self.plain:
            return self.plain[name].reshape(shape)
        stream = zlib.decompressobj()
        try:
            plain = stream.decompress(self.compressed[name], self._bytes(name) + 1)
        except zlib.error as error:
            raise ValueError(f"{name} cannot be unpacked") from error
        if not stream.eof:
            raise ValueError(f"{name} has the wrong length")
        return np.ascontiguousarray(np.frombuffer(plain, _TYPES[name]).reshape(shape, order="F"))
