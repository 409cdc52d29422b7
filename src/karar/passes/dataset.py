"""The one way in: X, y and weights, in whatever form they come, as one table."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import count
from typing import Any

import numpy as np
import polars as pl

from karar.columns.codebook import CodebookLike, declared_for
from karar.columns.labels import find_column, match_column, named_in
from karar.encoding.block import Block
from karar.encoding.blueprint import Blueprint
from karar.encoding.derivation import Derivation
from karar.encoding.roles import Roles
from karar.encoding.weights import looks_aggregated, named_like_counts
from karar.frames.adapters import Factor, as_numbers, frame_of_records, is_frame, same_column
from karar.frames.parts import Part
from karar.messages import note
from karar.messages.encoding import ColumnsByPosition, NotATable, WrongWidth
from karar.numerics.arrays import Floats, Ints
from karar.passes.computing import computed, for_scoring
from karar.passes.memory import InMemory, spans, table_in_memory
from karar.passes.scan import is_large, large_table
from karar.passes.source import Table

# Fewer than a whole table has: over many small fits, the Python work for each block adds up.
TAKEN_BLOCKS = 4


@dataclass(frozen=True)
class Dataset:
    """An argument that came as an array is a further column of the table, named after it."""

    table: Table
    columns: Mapping[str, str] = field(default_factory=dict)  # by argument, such as "y"
    arrays: Mapping[str, Any] = field(default_factory=dict)  # as they were given, by column
    derivation: Derivation = Derivation()  # of the model that is to score it  # noqa: RUF009

    @classmethod
    def of(
        cls,
        X: Any,
        y: Any = None,
        sample_weight: Any = None,
        others: Mapping[str, Any] | None = None,
        names: Sequence[str] | None = None,
        reserved: Collection[str] = (),
        completed: Callable[["Dataset"], "Dataset"] = lambda data: data,
    ) -> "Dataset":
        """Each argument is a column's name or has a value for each row. `names` renames X's.

        `completed` adds derived variables, which an argument may name.
        """
        if isinstance(X, Dataset):
            return completed(X)
        if not is_large(X):
            X = frame_or_array(X)
            y = same_column(X, y) or _flat(y)
        given = {"y": y, "sample_weight": sample_weight, **(others or {})}
        columns, arrays = {}, {}
        for argument, values in given.items():
            if not isinstance(values, str | None):
                columns[argument] = cls.free_name(argument, [*(names or _names(X)), *reserved])
                arrays[columns[argument]] = values
        table = (large_table if is_large(X) else table_in_memory)(X, arrays, names)
        table = completed(cls(table, columns, arrays)).table
        for argument, name in given.items():
            if isinstance(name, str):
                columns[argument] = find_column(name, (n for n in table.schema if n not in arrays))
        return cls(table, columns, arrays)

    @classmethod
    def for_model(
        cls,
        blueprint: Blueprint,
        model: str,
        X: Any,
        y: Any = None,
        sample_weight: Any = None,
        codebook: CodebookLike = None,
    ) -> "Dataset":
        """Columns match by name; by position only where the model or X has no names."""
        expected, derivation = blueprint.own_columns, blueprint.derivation
        named_too = [name for name in (y, sample_weight) if isinstance(name, str)]

        def completed(data: Dataset) -> Dataset:
            data = data.described_by(codebook)
            if not derivation.steps or not (data.table.named or data.given_names == expected):
                return data
            wanted = [*blueprint.required_columns, *named_in(named_too, [*derivation.step])]
            return replace(data, derivation=derivation).with_variables(wanted)

        given = partial(cls.of, X, y, sample_weight, completed=completed)
        data = replace(given(reserved=blueprint.table_columns), derivation=derivation)
        found, named = data.given_names, data.table.named
        if named and (blueprint.named or set(expected) <= set(found)):
            return data
        surplus = data.table.reading.made.keys() - expected
        found = [name for name in found if name not in surplus]
        if len(found) != len(expected):
            raise WrongWidth(columns=len(found), expected=len(expected), model=model)
        if named != blueprint.named:
            note(ColumnsByPosition(columns=list(found if named else expected)))
        return data if found == expected else given(names=expected)

    def with_variables(self, wanted: Iterable[str], optional: Iterable[str] = ()) -> "Dataset":
        """With these of the model's derived variables; the `optional` ones if it can have them."""
        if not self.derivation.steps:
            return self
        computation = for_scoring(self.table, self.derivation, [*wanted], [*optional])
        return replace(self, table=computed(self.table, computation))

    @staticmethod
    def free_name(name: str, taken: Sequence[str]) -> str:
        """One that no column has, in any spelling."""
        names = (f"{name} {k}" if k > 1 else name for k in count(1))
        # No spelling of a plain name lacks one of its letters, unless it has others than ASCII's.
        letters = set(name.lower()) - {" ", "_"}
        alike = [n for n in taken if not (n + name).isascii() or letters <= set(n.lower())]
        return next(free for free in names if match_column(free, alike) is None)

    @property
    def target(self) -> str | None:
        return self.columns.get("y")

    @property
    def weight(self) -> str | None:
        return self.columns.get("sample_weight")

    @property
    def roles(self) -> Roles:
        return Roles(self.target, self.weight, target_is_array=self.target in self.arrays)

    @property
    def given_names(self) -> list[str]:
        """The columns of X."""
        return [name for name in self.table.schema if name not in self.arrays]

    def __len__(self) -> int:
        return self.table.parts.table_rows

    def test_of_counts(self, rows: Callable[[], Block]) -> Callable[[], bool] | None:
        """Whether whole weights count rows, by the file's word or the table's look.

        None if the weights came as an array.
        """
        if (name := self.weight) is None or name in self.arrays:
            return None
        is_said = name == self.table.codebook.weight or named_like_counts(name)
        return lambda: is_said or looks_aggregated(rows())

    def or_target(self, name: str | None) -> "Dataset":
        """Without a `y`, the column of this name is the target, if there is one."""
        if not name or self.target:
            return self
        data = self.with_variables((), [name])
        found = match_column(name, data.given_names)
        return replace(data, columns={**self.columns, "y": found}) if found else self

    def described_by(self, codebook: CodebookLike) -> "Dataset":
        """With what the user says of the columns over what their file said."""
        if codebook is None:
            return self
        table = self.table
        declared = table.reading.declared.overruled_by(declared_for(codebook, self.given_names))
        reading, parts = table.reading._replace(declared=declared), table.parts
        if reading.units != table.reading.units:
            parts = parts.map(partial(replace, units=reading.units))
        return replace(self, table=Table(parts, table.schema, table.named, table.sparse, reading))

    def drop(self, names: Iterable[str]) -> "Dataset":
        """Without these columns."""
        dropped = set(names)
        schema = {name: kind for name, kind in self.table.schema.items() if name not in dropped}
        columns = {argument: name for argument, name in self.columns.items() if name in schema}
        table = Table(self.table.parts, schema, self.table.named, self.table.sparse)
        return Dataset(replace(table, reading=self.table.reading), columns, self.arrays)

    def take(self, rows: Ints, weights: Floats | None = None) -> "Dataset":
        """These rows, which must be in order, in memory. `weights` replace their own."""
        names, parts = set(self.table.schema), []
        for part in self.table.parts.total(partial(_rows_at, names, rows)):
            if weights is not None:
                assert self.weight is not None
                own = weights[part.first_row : part.first_row + part.rows]
                part = replace(part, columns={**part.columns, self.weight: own})
            parts += [part.between(*span) for span in spans(part.rows, TAKEN_BLOCKS)]
        table, source = self.table, InMemory(parts, len(rows))
        return replace(
            self, table=Table(source, table.schema, table.named, table.sparse, table.reading)
        )

    @cached_property
    def parts(self) -> list[Part]:
        """Like the three methods below, it brings all rows into memory."""
        return self.table.parts.total(lambda part: [part])

    def weights(self) -> Floats:
        return np.concatenate([self.roles.all_weights(part) for part in self.parts])

    def numbers(self, name: str) -> Floats:
        return np.concatenate([as_numbers(part.column(name), name) for part in self.parts])

    def factor(self, name: str) -> Factor:
        """Each part lists its values in an order of its own."""
        positions: dict[Any, int] = {}
        codes = []
        for part in self.parts:
            factor = self.roles.labels(part) if name == self.target else part.factor(name)
            lookup = [positions.setdefault(value, len(positions)) for value in factor.values]
            codes.append(np.array([*lookup, -1], np.int32)[factor.codes])
        return Factor(list(positions), np.concatenate(codes))


def frame_or_array(X: Any) -> Any:
    if is_frame(X) or (type(X) is np.ndarray and X.ndim == 2 and X.dtype == float and X.size):
        return X
    if type(X) is dict or (isinstance(X, list) and X and isinstance(X[0], dict)):
        return frame_of_records(X)
    if isinstance(X, str) or hasattr(X, "__fspath__"):
        raise NotATable
    from sklearn.utils import check_array  # slow to import, and no command needs it

    if isinstance(X, list) and np.asarray(X).dtype.kind == "U":
        X = np.array(X, object)  # else the numbers beside the text would become text
    return check_array(X, accept_sparse="csr", dtype=None, ensure_all_finite=False)


def _flat(y: Any) -> Any:
    if not (isinstance(y, np.ndarray | list) and np.ndim(y) == 2):
        return y
    from sklearn.utils import column_or_1d

    return column_or_1d(y, warn=True)


def _names(X: Any) -> Iterable[str]:
    if isinstance(X, pl.LazyFrame):
        return ()
    return map(str, getattr(X, "column_names", getattr(X, "columns", ())))


def _rows_at(names: Collection[str], rows: Ints, part: Part) -> list[Part]:
    first, last = rows.searchsorted([part.first_row, part.first_row + part.rows])
    return [part.taken(rows[first:last] - part.first_row, names, first)] if last > first else []
