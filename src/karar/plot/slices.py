"""Any classifier's answers on a grid through one, two or three of its columns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from karar.columns.codebook import Entry
from karar.columns.labels import find_column, label_text
from karar.encoding.classes import learn_target
from karar.learners.classifier import Classifier
from karar.learners.learner import Learner
from karar.messages import KararError, recording, say
from karar.messages.plot import NoNumbersToDraw
from karar.numerics.arrays import Floats, Ints, ratio
from karar.passes.computing import as_model_inputs
from karar.plot.rows import DrawnRows, fitted_names

MAX_GRID_CELLS = 8_000_000  # points × columns
FEW_VALUES = 10
TINY = 1e-300


@dataclass(frozen=True)
class DrawnModel:
    """What a picture needs of a model, whoever made it."""

    model: Any
    given: Any  # the user's table, whose type another library's model may insist on
    classes: list[Any]
    names: list[str]
    event: int | None  # of two classes
    threshold: float

    @classmethod
    def of(cls, model: Any, X: Any) -> "DrawnModel":
        if isinstance(model, Classifier):
            target = model.target
            event = target.event if len(target.classes) == 2 else None
            return cls(model, X, target.classes, target.names, event, model.threshold)
        if isinstance(model, Learner):
            clusters = list(range(len(model.fitted.model.priors)))
            return cls(
                model, X, clusters, [say("Cluster {number}", number=k) for k in clusters], None, 0.5
            )
        classes = np.asarray(model.classes_).tolist()
        event = None
        if len(classes) == 2:
            with recording():
                guess = learn_target(None, dict.fromkeys(classes, 1.0), entry=Entry(missing=[]))
            event = classes.index(guess.classes[guess.event or 0])
        return cls(model, X, classes, list(map(label_text, classes)), event, 0.5)

    @property
    def shades(self) -> list[int]:
        """The event has the warm colour in every picture."""
        return [1, 0] if self.event == 0 else list(range(len(self.classes)))

    def decisions(self, rows: pl.DataFrame) -> Ints:
        with recording():
            predicted = np.asarray(self.model.predict(self._as_fitted(rows)))
        return (predicted[:, None] == np.array(self.classes)).argmax(axis=1)

    def codes(self, sample: DrawnRows) -> Ints:
        """Each row's class or, if the rows have no labels, its prediction."""
        if sample.labels is None:
            return self.decisions(sample.features)
        return sample.codes(self.classes)

    def answers(self, rows: pl.DataFrame) -> tuple[Floats, Floats | None]:
        """Scores whose largest is the decision, and any probabilities: both rows × classes."""
        if isinstance(self.model, Learner):
            with recording():  # the grid's rows are not the user's
                logs = self.model.predict_log_proba(self._as_fitted(rows))
            return self._tilted(np.maximum(logs, -1e9)), np.exp(logs)
        X, decisions = self._as_fitted(rows), self.decisions(rows)
        proba = self.model.predict_proba(X) if hasattr(self.model, "predict_proba") else None
        steps = np.eye(len(self.classes))[decisions]
        scores = steps if proba is None else np.log(np.maximum(np.asarray(proba, float), TINY))
        if hasattr(self.model, "decision_function"):
            scores = self.model.decision_function(X)
            scores = np.column_stack([-scores, scores]) if scores.ndim == 1 else scores
        # Smooth scores give a smooth boundary, but not every model decides by them.
        agree = scores.shape == steps.shape and (scores.argmax(axis=1) == decisions).mean() > 0.999
        return scores + 1e-9 * steps if agree else steps, proba

    def _tilted(self, logs: Floats) -> Floats:
        if self.event is not None:
            cuts = np.log(np.maximum([1 - self.threshold, self.threshold], TINY))
            logs = logs - (cuts if self.event else cuts[::-1])
        return logs

    def _as_fitted(self, rows: pl.DataFrame) -> Any:
        if isinstance(self.model, Learner):
            return as_model_inputs(rows, self.model.fitted.blueprint.derivation)
        if fitted_names(self.model) is None:
            return rows.to_numpy()
        if not hasattr(self.given, "iloc"):
            return rows
        types = {name: kind for name, kind in self.given.dtypes.items() if kind.name == "category"}
        frame = type(self.given)(rows.to_dict(as_series=False))  # Polars' own way needs PyArrow
        return frame.astype({name: types[name] for name in frame if name in types})


def varying_columns(sample: DrawnRows, numeric: Sequence[str]) -> list[str]:
    quantities = {name: sample.numbers([name]) for name in numeric}
    return [name for name, x in quantities.items() if len(np.unique(x[~np.isnan(x)])) > 1]


def chosen_axes(
    plot: str,
    sample: DrawnRows,
    codes: Ints,
    columns: str | Sequence[str] | None,
    numeric: Sequence[str],
    counts: range,
) -> list[str]:
    """The given columns; or all, if they are few; or the two that best part the classes."""
    varying = varying_columns(sample, numeric)
    if columns is not None:
        given = [columns] if isinstance(columns, str) else columns
        names = [find_column(name, sample.features.columns) for name in given]
        if len(names) not in counts or len(set(names)) < len(names):
            raise KararError(
                "Give columns= from {low} to {high} different columns.",
                low=counts[0],
                high=counts[-1],
            )
        if flat := set(names) - set(varying):
            raise KararError(
                "{column!r} cannot be an axis, since it is not a numeric column that varies.",
                column=min(flat),
            )
        return names
    if len(varying) < counts[0]:
        raise NoNumbersToDraw(plot=plot, count=counts[0])
    if len(varying) == sample.features.width and len(varying) in counts:
        return varying

    def merit(name: str) -> tuple[bool, float]:
        x = sample.numbers([name])[:, 0]
        return len(np.unique(x)) > FEW_VALUES, _share_between_classes(x, codes)

    best = sorted(varying, key=merit)[-2:]
    return [name for name in varying if name in best]


def _share_between_classes(x: Floats, codes: Ints) -> float:
    """The correlation ratio η²."""
    known = np.isfinite(x)
    x, codes = x[known] - x[known].mean(), codes[known] + 1
    return float(ratio(ratio(np.bincount(codes, x) ** 2, np.bincount(codes)).sum(), x @ x))


def numeric_columns(model: Any, sample: DrawnRows) -> list[str]:
    names = [name for name, dtype in sample.features.schema.items() if dtype.is_numeric()]
    if not isinstance(model, Learner):
        return names
    return [number.name for number in model.fitted.blueprint.input_numbers if number.name in names]


def typical_values(model: Any, sample: DrawnRows, names: Sequence[str]) -> dict[str, Any]:
    """A number's median, no words for free text, and any other column's commonest value."""
    numeric = set(numeric_columns(model, sample))

    texts = model.fitted.blueprint.texts if isinstance(model, Learner) else []

    def typical(cells: pl.Series) -> Any:
        if any(text.name == cells.name for text in texts):
            return ""
        if cells.name in numeric:
            codes = list(sample.codebook[cells.name].special or ())
            cells = cells.filter(~np.isin(cells, codes)).drop_nans().sort()
            return cells[(len(cells) - 1) // 2] if len(cells) else None
        return min(cells.mode().to_list(), default=None)

    return {name: typical(sample.features[name].drop_nulls()) for name in names}


def grid_through(
    sample: DrawnRows, names: list[str], held: Mapping[str, Any], points: int
) -> tuple[list[Floats], pl.DataFrame]:
    """The marks along each axis, a little past the rows, and a row for each point of the grid."""
    affordable = (MAX_GRID_CELLS / sample.features.width) ** (1 / len(names))
    values = sample.numbers(names)
    values[~np.isfinite(values)] = np.nan
    low, high = np.nanmin(values, axis=0), np.nanmax(values, axis=0)
    margin = (high - low) / 25
    marks = list(np.linspace(low - margin, high + margin, int(min(points, affordable)), axis=1))
    mesh = dict(zip(names, (m.ravel() for m in np.meshgrid(*marks, indexing="ij")), strict=True))
    same = np.zeros(len(mesh[names[0]]), int)
    cells = mesh | {name: pl.Series([value]).gather(same) for name, value in held.items()}
    return marks, pl.DataFrame({name: cells[name] for name in sample.features.columns})
