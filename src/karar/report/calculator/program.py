"""The formulas of the SQL export as JSON, which the page's script evaluates.

A formula is a number, the name of an earlier step, or [operator, operands...]. So a model that SQL
covers needs no code here, and the page holds users' text only as data.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from sqlglot import exp

from karar.columns.labels import label_text
from karar.columns.matching import number_in
from karar.encoding.columns import Category, Number
from karar.encoding.target import Label
from karar.explanations.explainer import Explainer
from karar.explanations.formulas import contributions, score_sides
from karar.export.sql.arithmetic import Sql, call, equal, is_null, real
from karar.export.sql.card import ruled_names
from karar.export.sql.dialects import SqlDialect
from karar.export.sql.features import Features
from karar.export.sql.query import Export
from karar.export.sql.scores import scored
from karar.export.sql.variables import InputCells


class _Script(SqlDialect):
    """Every number is a double, and text needs no quoting."""

    def as_double(self, x: Sql) -> Sql:
        return x

    def string(self, text: str, *, in_ascii: bool = False) -> Sql:
        return exp.Literal.string(text)

    def label(self, label: Label) -> Sql:
        return self.string(str(label) if isinstance(label, bool) else label_text(label))

    def exact(self, value: float) -> Sql:
        return real(value)


SCRIPT = _Script(
    name="script",
    layout="joins",
    spelling=lambda text, _: text,
    text="",
    spelled_number="",
    number="",
    days="",
)


@dataclass(frozen=True)
class PageProgram:
    columns: list[str]  # those that it reads
    formulas: dict[str, Any]


def program(export: Export) -> PageProgram:
    blueprint, explainer = export.record.blueprint, Explainer(export.record)
    features = Features(export.dialect, blueprint, [], _Fields)
    scores = scored(features, export.record, export.target)
    sides = score_sides(features, explainer, scores)
    bars = scores.points
    if bars is None:
        bars = contributions(features, explainer, sides)
    results = export.decisions(features, scores)
    ruled = ruled_names(features, export.record.model) if "unseen" in results else {}
    steps = [step for helpers in features.plan.stages.values() for step in helpers.items()]
    formulas = {
        "steps": [[name, _as_data(x)] for name, x in steps],
        "results": [[name, _as_data(x)] for name, x in results.items()],
        "bars": [[name, _as_data(x)] for name, x in bars.items()],
        "ruled": [[name, _as_data(x)] for name, x in ruled.items()],
        "sides": [side if isinstance(side, int) else _as_data(side) for side in sides],
    }
    assert isinstance(features.cells, _Fields)
    names = blueprint.derivation.raw_columns(blueprint.required_columns)
    return PageProgram([name for name in names if name in features.cells.read], formulas)


class _Fields(InputCells):
    """A cell comes from a field of the page: a number, or the position of a level."""

    @cached_property
    def read(self) -> set[str]:
        return set()

    def number(self, name: str) -> Sql:
        return super().number(name) if name in self.derivation.step else self.raw_number(name)

    def raw_number(self, name: str) -> Sql:
        self.read.add(name)
        return call("FIELD", self.dialect.string(name))

    def raw_levels(self, category: Category) -> "_Menu":
        return _Menu(self, category, self.derivation.source.get(category.name, category))


@dataclass(frozen=True)
class _Menu:
    fields: _Fields
    category: Category
    shown: Number | Category  # the field, which lists every level that a formula knows

    def is_level(self, position: int) -> Sql:
        level, shown = self.category.levels[position], self.shown
        value = shown.code(level) if isinstance(shown, Category) else number_in(level)
        return equal(self.text(), real(value or 0))

    def is_missing(self) -> Sql:
        return is_null(self.text())

    def text(self) -> Sql:
        return self.fields.raw_number(self.category.name)


def _as_data(x: Any) -> Any:
    match x:
        case None | exp.Null():
            return None
        case exp.Paren():
            return _as_data(x.this)
        case exp.Literal():
            return ["text", x.this] if x.is_string else float(x.this)
        case exp.Column():
            return x.name
        case exp.Case():
            pairs = [
                side for branch in x.args["ifs"] for side in (branch.this, branch.args["true"])
            ]
            return _applied("case", [*pairs, x.args.get("default")])
        case exp.Substring():
            return _applied(x.key, [x.this, x.args["start"]])
        case exp.Nullif():
            return _applied(x.key, [x.this, x.expression])
        case exp.Anonymous():
            return _applied(x.name.lower(), x.expressions)
        case exp.Binary():
            return _applied(x.key, [x.left, x.right])
    return _applied(x.key, [x.this, *x.expressions])


def _applied(operator: str, operands: Sequence[Any]) -> list[Any]:
    return [operator, *map(_as_data, operands)]
