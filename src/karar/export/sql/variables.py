"""A model's input columns from the table's cells, by way of any formulas and recodes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from sqlglot import exp

from karar.encoding.blueprint import Blueprint
from karar.encoding.columns import Category
from karar.encoding.derivation import NOT_LISTED, Step
from karar.export.sql.arithmetic import Sql, among, case, is_null, real, short
from karar.export.sql.cells import as_number
from karar.export.sql.dialects import SqlDialect
from karar.export.sql.levels import Levels
from karar.export.sql.plan import Plan, Stage
from karar.export.sql.programs import as_sql
from karar.messages import Note


class LevelTests(Protocol):
    @property
    def category(self) -> Category: ...
    def is_level(self, position: int) -> Sql: ...
    def is_missing(self) -> Sql: ...
    def text(self) -> Sql: ...


class InputCells:
    def __init__(
        self, dialect: SqlDialect, plan: Plan, blueprint: Blueprint, notes: Sequence[Note]
    ) -> None:
        self.dialect, self.plan, self.blueprint, self.notes = dialect, plan, blueprint, notes
        self.derivation, self._written = blueprint.derivation, dict[str, Sql]()

    def number(self, name: str) -> Sql:
        """With its special codes, and null only where it is missing."""
        if name in self.derivation.step:
            return self._variable(name)
        if name in self.blueprint.answers:
            return self.plan.helper(Stage.BOXES, name, "", lambda: self._tick(name))
        return self.raw_number(name)

    def levels(self, category: Category) -> LevelTests:
        step = self.derivation.step.get(category.name)
        return _DerivedLevels(self, step, category) if step else self.raw_levels(category)

    def raw_number(self, name: str) -> Sql:
        entry = self.blueprint.raw_codebook[name]
        return self.plan.helper(
            Stage.CELLS, (name,), "", lambda: as_number(self.dialect, name, entry)
        )

    def raw_levels(self, category: Category) -> LevelTests:
        return Levels(self.dialect, self.plan, category, self.notes)

    def _tick(self, name: str) -> Sql:
        column, answer = self.blueprint.answers[name]
        entry = self.blueprint.codebook[column]
        answers, mark = entry.levels or [], entry.answer_mark
        enclosed = Category(column, [f"{mark}{one}{mark}" for one in answers])
        is_ticked = Levels(self.dialect, self.plan, enclosed, []).lists(answers.index(answer), mark)
        return case([(is_ticked, real(1))], real(0))

    def _variable(self, name: str) -> Sql:
        """Its steps are written in their order, so that a long chain of them needs no recursion."""
        needed = self.derivation.behind([name]) - self._written.keys()
        for step in (step for step in self.derivation.steps if step.name in needed):
            self._written[step.name] = self._step(step)
        return self._written[name]

    def _step(self, step: Step) -> Sql:
        def cell(name: str) -> Sql:
            return self._written[name] if name in self._written else self._source(name)

        def named(x: Sql) -> Sql:
            return self.plan.formula_value(step.name, "part", x)

        x = as_sql(step.program, self.dialect, cell, named)
        x = self.dialect.as_double(x) if isinstance(x, exp.Null) else x
        return self.plan.formula_value(step.name, "value", x)

    def _source(self, name: str) -> Sql:
        column = self.derivation.source[name]
        if not isinstance(column, Category):
            return self.raw_number(name)

        def position() -> Sql:
            levels, count = self.raw_levels(column), len(column.levels)
            branches = ((levels.is_level(k), real(k)) for k in range(count))
            return case([(levels.is_missing(), exp.Null()), *branches], real(count))

        return self.plan.helper(Stage.POSITIONS, name, "position", position)


@dataclass(frozen=True)
class _DerivedLevels:
    cells: InputCells
    step: Step
    category: Category

    def is_level(self, position: int) -> Sql:
        return among(self.cells.number(self.step.name), self._positions(position) or [short(-1.0)])

    def is_missing(self) -> Sql:
        x, codes = self.cells.number(self.step.name), self._positions(self.category.missing_code)
        return exp.Or(this=is_null(x), expression=among(x, codes)) if codes else is_null(x)

    def text(self) -> Sql:
        x, label = self.cells.number(self.step.name), self.cells.dialect.label
        source = self.cells.derivation.source.get(self.step.name)
        is_recoded = isinstance(source, Category)
        new = self.cells.raw_levels(source).text() if is_recoded else label(NOT_LISTED)  # type: ignore[arg-type]
        levels = enumerate(self.step.meaning.levels)
        return case([(among(x, [short(float(k))]), label(level)) for k, level in levels], new)

    def _positions(self, code: int) -> list[Sql]:
        levels = enumerate(self.step.meaning.levels)
        return [short(float(k)) for k, level in levels if self.category.code(level) == code]
