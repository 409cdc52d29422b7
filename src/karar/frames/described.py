"""A Polars frame together with its codebook, since Polars has no place for one."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import polars as pl

from karar.columns.codebook import Reading


class DescribedFrame(pl.DataFrame):
    """Choosing rows or columns keeps their meaning. A column that is computed anew loses it."""

    reading: Reading = Reading()

    @classmethod
    def of(cls, frame: pl.DataFrame, reading: Reading) -> "DescribedFrame":
        described = cls(frame)
        described.reading = reading
        return described

    def __reduce__(self) -> tuple[Any, ...]:
        return self.of, (pl.DataFrame(self), self.reading)


def reading_of(table: object) -> Reading:
    return table.reading if isinstance(table, DescribedFrame) else Reading()


def _keeping_meaning(method: Callable[..., Any], *, computes: bool) -> Callable[..., Any]:
    @wraps(method)
    def described(self: DescribedFrame, *arguments: Any, **options: Any) -> Any:
        result = method(self, *arguments, **options)
        if not isinstance(result, pl.DataFrame):
            return result
        reading = self.reading
        if computes:
            known = {*reading.codebook.columns, *reading.declared.columns}.union(
                *reading.made.values()
            )
            shared = known.intersection(self.columns, result.columns)
            same = {name for name in shared if result[name].equals(self[name])}
            reading = reading.of_columns(same, shared - same)
        return DescribedFrame.of(result, reading)

    return described


_CHOOSING = (
    "__getitem__ clone drop drop_nans drop_nulls filter head limit remove sample slice sort tail "
    "unique"
)
for _name in [*_CHOOSING.split(), "select", "with_columns"]:
    _method = _keeping_meaning(
        getattr(pl.DataFrame, _name), computes=_name not in _CHOOSING.split()
    )
    setattr(DescribedFrame, _name, _method)
