"""A blueprint's features in SQL."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any

from sqlglot import exp

from karar.encoding.blueprint import Blueprint
from karar.encoding.columns import Category, Number
from karar.encoding.derived import (
    Bins,
    Cross,
    DerivedCategory,
    MissingIndicator,
    Product,
    Special,
)
from karar.export.sql.arithmetic import (
    Sql,
    among,
    below,
    case,
    either,
    equal,
    is_null,
    real,
    remarked,
)
from karar.export.sql.dialects import SqlDialect
from karar.export.sql.plan import Plan, Stage
from karar.export.sql.programs import as_sql
from karar.export.sql.variables import InputCells
from karar.messages import Note

# When a category has each code, in the order of testing. The last condition is None, for ELSE.
Branches = Iterator[tuple[Sql | None, int]]


class Features:
    """Writes into the plan only what is asked for, so a column without effect is not read."""

    def __init__(
        self,
        dialect: SqlDialect,
        blueprint: Blueprint,
        notes: Sequence[Note],
        reader: type[InputCells] = InputCells,
    ) -> None:
        self.dialect, self.blueprint, self.plan = dialect, blueprint, Plan()
        self.cells = reader(dialect, self.plan, blueprint, notes)
        self._special = {number.name: number.special for number in blueprint.input_numbers}
        self._levels = {c.name: self.cells.levels(c) for c in blueprint.input_categories}

    def number(self, position: int) -> Sql:
        """Null where Python has NaN."""
        feature = self.blueprint.numbers[position]
        if isinstance(feature, Number):
            return self._quantity(feature.name)
        return self.plan.helper(Stage.TERMS, feature.name, "", lambda: self._formula(feature))

    def cell(self, name: str) -> Sql:
        """A number with its special codes, and null only where it is missing."""
        return self.cells.number(name)

    def lookup(self, position: int, by_code: Sequence[Sql]) -> Sql:
        """One CASE that gives the value for a category's code."""
        return case(*self._cases(self.blueprint.categories[position], by_code))

    def short_lookup(self, feature: Category | DerivedCategory, by_code: Sequence[Sql]) -> Sql:
        """Like `lookup`, without the last branches where they give the same as ELSE."""
        branches, otherwise = self._cases(feature, by_code)
        while branches and branches[-1][1] == otherwise:
            branches.pop()
        return case(branches, otherwise)

    def text(self, name: str) -> Sql:
        """A category's cell, without stray spaces."""
        return self._levels[name].text()

    def _cases(
        self, feature: Category | DerivedCategory, by_code: Sequence[Sql]
    ) -> tuple[list[tuple[Sql, Sql]], Sql]:
        *branches, (_, otherwise) = self._branches(feature)
        return [(when, by_code[k]) for when, k in branches if when], by_code[otherwise]

    def _branches(self, feature: Category | Bins | Special | Cross) -> Branches:
        missing = feature.missing_code
        if isinstance(feature, Category):
            levels = self._levels[feature.name]
            yield levels.is_missing(), missing
            yield from ((levels.is_level(k), k) for k in range(missing))
            yield None, feature.unseen_code
        elif isinstance(feature, Cross):
            yield either(is_null(self._level(name)) for name in feature.columns), missing
            pairs = product(feature.first_levels[1:], feature.second_levels[1:])
            for k, pair in enumerate(pairs, 1):
                first, second = map(self._is_level, feature.columns, pair)
                yield exp.And(this=first, expression=second), k
            yield None, 0
        elif isinstance(feature, Special):
            yield is_null(self.cell(feature.column)), missing
            fitted = {code: k for k, code in enumerate(feature.fitted, 1)}
            for code in feature.special:
                yield self._is_code(feature.column, code), fitted.get(code, missing + 1)
            yield None, 0
        else:
            x, last = self.cell(feature.column), len(feature.cuts)
            yield is_null(x), missing
            for k, code in enumerate(feature.special, last + 1):
                yield self._is_code(feature.column, code), k
            yield from ((below(x, self.dialect.exact(c)), k) for k, c in enumerate(feature.cuts))
            yield None, last

    def _is_code(self, name: str, code: float) -> Sql:
        meaning = (self.blueprint.codebook[name].special or {}).get(code)
        condition = equal(self.cell(name), self.dialect.exact(code))
        return remarked(
            condition, self.dialect.in_comment(meaning) if meaning else "a special code"
        )

    def _quantity(self, name: str) -> Sql:
        x, codes = self.cell(name), [*map(self.dialect.exact, self._special[name])]
        if not codes:
            return x
        return self.plan.helper(
            Stage.QUANTITIES, name, "quantity", lambda: case([(among(x, codes), exp.Null())], x)
        )

    def _level(self, name: str) -> Sql:
        """The level as training spelled it, and null if the cell is missing or new."""

        def value() -> Sql:
            levels, dialect = self._levels[name], self.dialect
            labels = enumerate(map(dialect.string, levels.category.levels))
            return case((levels.is_level(k), label) for k, label in labels)

        return self.plan.helper(Stage.LEVELS, name, "level", value)

    def _is_level(self, name: str, level: str) -> Sql:
        text = self._level(name)
        if self.dialect.collates_literals:
            text = self.dialect.idiom(self.dialect.text, text)
        return equal(text, self.dialect.label(level))

    def _formula(self, feature: Any) -> Sql:
        if isinstance(feature, MissingIndicator):
            return case([(is_null(self.cell(feature.column)), real(1))], real(0))
        value = as_sql(feature.program, self.dialect, self._quantity)
        if not (isinstance(feature, Product) and feature.within):
            return value
        name, level = feature.within.column, feature.within.level
        unknown = [self._level(name), *(self._quantity(f.column) for f in feature.factors)]
        inside = self._is_level(name, level), value
        return case([(either(map(is_null, unknown)), exp.Null()), inside], real(0))
