"""A bounded sample of any table, so that a picture's size does not grow with the rows."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from karar.columns.codebook import Codebook
from karar.columns.labels import find_column, label_text
from karar.columns.matching import Matcher
from karar.encoding.blueprint import Blueprint
from karar.encoding.quantities import quantities
from karar.encoding.special import tagged
from karar.frames.adapters import Column, ColumnType, Factor, Kind, as_column, as_numbers
from karar.frames.parts import Part
from karar.learners.learner import Learner
from karar.messages import KararError
from karar.messages.options import check_count
from karar.numerics.arrays import Floats, Ints, systematic_sample
from karar.passes.computing import as_model_inputs
from karar.passes.dataset import Dataset
from karar.passes.scoring import in_model_terms, renames
from karar.passes.source import Table

MAX_POINTS, MAX_CELLS = 2_000, 2_000_000


@dataclass(frozen=True)
class DrawnRows:
    features: pl.DataFrame  # the columns that the model uses, and no others
    labels: list[Any] | None
    weights: Floats
    table_rows: int
    codebook: Codebook

    def numbers(self, names: list[str]) -> Floats:
        """A special code has no place on an axis, so it is NaN."""
        columns = {name: as_numbers(as_column(self.features[name]), name) for name in names}
        codes = {name: list(self.codebook[name].special or ()) for name in names}
        return np.column_stack([tagged(columns[name], codes[name]) for name in names])

    def label(self, column: str) -> str:
        return self.codebook[column].label or column

    def codes(self, classes: list[Any]) -> Ints:
        """Each label's position among the classes, or −1."""
        matcher = Matcher(classes)
        found = [None if label is None else matcher.position(label) for label in self.labels or ()]
        return np.array([-1 if k is None else k for k in found], int)

    def thinned(self) -> "DrawnRows":
        """Few enough rows to draw, each as common among them as its weight is here."""
        if len(self.weights) <= MAX_POINTS and not np.ptp(self.weights):
            return self
        order = np.random.default_rng(0).permutation(len(self.weights))
        kept = np.sort(order[systematic_sample(self.weights[order], MAX_POINTS)])
        labels = self.labels and [self.labels[i] for i in kept]
        return replace(
            self, features=self.features[kept], labels=labels, weights=np.ones(MAX_POINTS)
        )


def sample_of(
    model: Any,
    X: Any,
    y: Any = None,
    sample_weight: Any = None,
    at_most: int = MAX_POINTS,
    target: str | None = None,
) -> DrawnRows:
    """Rows drawn evenly; past `MAX_POINTS`, fewer of a wider table. `target` stands in for `y`."""
    data = _dataset(model, X, y, sample_weight).or_target(target)
    used, rows, table = _used_columns(model, data), len(data), data.table
    size = min(rows, at_most, max(MAX_CELLS // max(len(used), 1), MAX_POINTS))
    positions = np.sort(np.random.default_rng(0).choice(rows, size, replace=False))
    data = data.drop(table.schema.keys() - {*used.values(), data.target, data.weight})
    data = data.take(positions)
    features, weights, codebook = _frame(data, used), data.weights(), Codebook()
    labels = None if data.target is None else _frame(data, {"y": data.target})["y"].to_list()
    if isinstance(model, Learner):
        units = {name: table.reading.units.get(spelled) for name, spelled in used.items()}
        features = _as_learned(model.fitted.blueprint, features, units)
        features = as_model_inputs(features, model.fitted.blueprint.derivation)
        codebook = model.fitted.blueprint.codebook
    return DrawnRows(features, labels, weights, rows, codebook)


def _as_learned(
    blueprint: Blueprint, features: pl.DataFrame, units: dict[str, str | None]
) -> pl.DataFrame:
    """In the model's units and without its missing codes, since a sample has left its file."""
    for number in blueprint.input_numbers:
        name, entry = number.name, blueprint.codebook[number.name]
        if entry.missing or units[name] not in (None, entry.unit):
            x = quantities(as_column(features[name]), number, entry, units[name])
            if x is not None:
                features = features.with_columns(pl.Series(name, x, nan_to_null=True))
    return features


def fitted_names(model: Any) -> list[str] | None:
    """The columns that another library's model was fitted on, if they had names."""
    from karar.evaluation.resampling.foreign import Ruled  # brings in scikit-learn

    inner = model.estimator if isinstance(model, Ruled) else model
    return list(inner.feature_names_in_) if hasattr(inner, "feature_names_in_") else None


def row_of(model: Learner[Any], X: Any, row: int) -> Any:
    """One row, as a table that the model can score."""
    if sparse.issparse(X):
        check_count("row", row, 0, X.shape[0] - 1)
        return sparse.csr_array(X)[[row]]
    data = _dataset(model, X, None, None)
    check_count("row", row, 0, len(data) - 1)
    cells = _frame(data.take(np.array([row])), _used_columns(model, data))
    return as_model_inputs(cells, model.fitted.blueprint.derivation)


def _dataset(model: Any, X: Any, y: Any, weight: Any) -> Dataset:
    if sparse.issparse(X):
        raise KararError("A sparse matrix cannot be drawn. Give a table or a dense array.")
    data = (model.dataset if isinstance(model, Learner) else Dataset.of)(X, y, weight)
    if not len(data):
        raise KararError("The table has no rows to draw.")
    if not (isinstance(model, Learner) and (blueprint := model.fitted.blueprint).answers):
        return data
    parts = data.table.parts.map(
        partial(in_model_terms, blueprint, renames(blueprint, data.table.schema))
    )
    boxes = dict.fromkeys(blueprint.answers, ColumnType(Kind.FLOAT))
    return replace(data, table=Table(parts, {**data.table.schema, **boxes}))


def _used_columns(model: Any, data: Dataset) -> dict[str, str]:
    """The table's spelling of each of the model's columns."""
    table, others = data.table, (data.target, data.weight)
    if isinstance(model, Learner):
        blueprint = model.fitted.blueprint
        spelled = renames(blueprint, table.schema)
        names = blueprint.required_columns if blueprint.named else blueprint.table_columns
        return {name: spelled.get(name, name) for name in names}
    present = [name for name in table.schema if name not in others]
    if (wanted := fitted_names(model)) is None:
        return {name: name for name in present}
    if not table.named and len(present) == len(wanted):
        return dict(zip(wanted, present, strict=True))
    return {name: find_column(name, table.schema) for name in wanted}


def _frame(data: Dataset, names: dict[str, str]) -> pl.DataFrame:
    frames = [
        pl.DataFrame({name: _series(columns[spelled]) for name, spelled in names.items()})
        for columns in map(_columns, data.parts)
    ]
    return pl.concat(frames, how="vertical_relaxed")


def _columns(part: Part) -> dict[str, Column]:
    matrix = {} if part.matrix is None else dict(zip(part.matrix_names, part.matrix.T, strict=True))
    return {**matrix, **part.columns}


def _series(column: Column) -> pl.Series:
    if isinstance(column, pl.Series):
        return column
    if not isinstance(column, Factor):
        return pl.Series(column, nan_to_null=True)
    cells = [None if code < 0 else column.values[code] for code in column.codes]
    if any(isinstance(cell, str) for cell in cells):
        cells = [None if cell is None else label_text(cell) for cell in cells]
    return pl.Series(cells, strict=False)
