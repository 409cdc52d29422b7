"""Where engines differ: types, NaN, and how a query names a value that it will not return."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from sqlglot import exp

from karar.export.sql.arithmetic import Sql, case, nested, over, real, whole
from karar.messages.sql import NullCharacter

ROWS = "t"  # Columns are qualified, or SQLite would read a missing one as a string.

Named = dict[str, Sql]


@dataclass(frozen=True)
class Stages:
    """Helper values by name. Each stage reads the table's columns and the stages before it."""

    stages: list[Named]
    outputs: Named


def identifier(name: str) -> exp.Identifier:
    return exp.Identifier(this=_checked(name), quoted=True)


def column(name: str) -> Sql:
    return exp.Column(this=identifier(name), table=exp.to_identifier(ROWS))


def helper(name: str) -> Sql:
    return exp.Column(this=exp.to_identifier(name))


def _by_exclusion(table: exp.Table, plan: Stages) -> exp.Select:
    """Each stage adds its columns to the one before, and the last SELECT leaves them out."""
    source: Sql = table
    for stage in plan.stages:
        select = _select([exp.Star(), *_helpers(stage)], source)
        source = exp.Subquery(this=select, alias=_alias(ROWS))
    helpers = [helper(name) for stage in plan.stages for name in stage]
    return _select([exp.Star(except_=helpers), *_outputs(plan.outputs)], source)


def _by_joining(join: Callable[[exp.Select, exp.TableAlias], exp.Join]) -> "Layout":
    """Each stage is a row that is joined to the table's."""

    def layout(table: exp.Table, plan: Stages) -> exp.Select:
        select = _select([_own_columns(), *_outputs(plan.outputs)], table)
        for number, stage in enumerate(plan.stages, 1):
            select.append("joins", join(_select(_helpers(stage)), _alias(f"stage_{number}")))
        return select

    return layout


def _lateral(stage: exp.Select, alias: exp.TableAlias) -> exp.Join:
    return exp.Join(this=exp.Lateral(this=exp.Subquery(this=stage), alias=alias), kind="CROSS")


def _fenced_lateral(stage: exp.Select, alias: exp.TableAlias) -> exp.Join:
    """An OFFSET stops the planner from copying a stage's formulas into each place of use."""
    return _lateral(stage.offset(0, copy=False), alias)


def _lateral_from_dual(stage: exp.Select, alias: exp.TableAlias) -> exp.Join:
    return _lateral(stage.from_("DUAL", copy=False), alias)


def _applied(stage: exp.Select, alias: exp.TableAlias) -> exp.Join:
    return exp.Join(this=exp.Lateral(this=exp.Subquery(this=stage), alias=alias, cross_apply=True))


def _by_subqueries(table: exp.Table, plan: Stages) -> exp.Select:
    """SQLite has neither of the other ways, so each output works through the stages itself."""
    stages, last = [], None
    for number, stage in enumerate(plan.stages, 1):
        earlier: list[Sql] = [] if last is None else [exp.Star()]
        select = _select([*earlier, *_helpers(stage)], last).offset(0, copy=False)
        stages.append(exp.CTE(this=select, alias=_alias(f"karar_stage_{number}")))
        last = exp.Table(this=exp.to_identifier(f"karar_stage_{number}"))
    assert last is not None
    outputs: Named = {}
    for name, value in plan.outputs.items():
        select = _select([value], last.copy())
        select.set("with_", exp.With(expressions=[stage.copy() for stage in stages]))
        outputs[name] = exp.Subquery(this=select)
    return _select([_own_columns(), *_outputs(outputs)], table)


Layout = Callable[[exp.Table, Stages], exp.Select]


@dataclass(frozen=True)
class Dialect:
    name: str
    layout: Layout
    double: str = "DOUBLE"
    text: str = "TEXT"
    has_nan: bool = False  # and it equals itself

    def select(self, table: Sequence[str], plan: Stages) -> str:
        parts = zip(("this", "db", "catalog"), map(identifier, reversed(table)), strict=False)
        source = exp.Table(**dict(parts), alias=_alias(ROWS))
        return self.layout(source, plan).sql(self.name, pretty=True, copy=False)

    def as_double(self, x: Sql) -> Sql:
        return exp.Cast(this=x, to=exp.DataType.build(self.double, dialect=self.name))

    def number(self, name: str) -> Sql:
        """A column as a double, and null for every kind of gap."""
        x = self.as_double(column(name))
        if self.name == "sqlite":  # A column may hold '' or 'NA', which would be cast to 0.
            return case(
                [(exp.Glob(this=column(name), expression=self.string("*[0-9]*")), x)], exp.Null()
            )
        if self.name == "bigquery":
            return case([(exp.IsNan(this=x.copy()), exp.Null())], x)
        if self.has_nan:
            return exp.Nullif(this=x, expression=self.as_double(self.string("NaN")))
        return x

    def label(self, name: str) -> Sql:
        return exp.Cast(this=column(name), to=exp.DataType.build(self.text, dialect=self.name))

    def string(self, text: str) -> Sql:
        national = self.name == "tsql" and not text.isascii()
        return exp.National(this=_checked(text)) if national else exp.Literal.string(_checked(text))

    def character(self, character: str) -> Sql:
        """A control character goes by its number, since editors change tabs and line ends."""
        is_control = character < " "
        return (
            exp.Chr(expressions=[whole(ord(character))]) if is_control else self.string(character)
        )

    def cut(self, value: float) -> Sql:
        """SQLite may misread a decimal's last bit, and rows lie on cuts. A ratio is exact."""
        numerator, denominator = value.as_integer_ratio()
        if self.name == "sqlite" and 2**10 < denominator < 2**63:
            return over(self.as_double(whole(numerator)), whole(denominator))
        return real(value)

    def greatest(self, values: Sequence[Sql]) -> Sql:
        """Of values that are never null, so the engine's own treatment of nulls will do."""
        own = self.name == "duckdb"
        return nested(
            values, lambda v: exp.Greatest(this=v[0], expressions=v[1:], ignore_nulls=own)
        )


DIALECTS = {
    dialect.name: dialect
    for dialect in (
        Dialect("postgres", _by_joining(_fenced_lateral), has_nan=True),
        Dialect("duckdb", _by_exclusion, has_nan=True),
        Dialect("sqlite", _by_subqueries),
        Dialect("mysql", _by_joining(_lateral)),
        Dialect("tsql", _by_joining(_applied), text="NVARCHAR(MAX)"),
        Dialect("oracle", _by_joining(_lateral_from_dual), text="VARCHAR2(4000)"),
        Dialect("bigquery", _by_exclusion),
        Dialect("snowflake", _by_exclusion, has_nan=True),
        Dialect("databricks", _by_exclusion, has_nan=True),
    )
}


def _checked(text: str) -> str:
    if "\0" in text:
        raise NullCharacter(value=text)
    return text


def _select(values: list[Sql], source: Sql | None = None) -> exp.Select:
    return exp.Select(expressions=values, from_=None if source is None else exp.From(this=source))


def _alias(name: str) -> exp.TableAlias:
    return exp.TableAlias(this=exp.to_identifier(name))


def _own_columns() -> Sql:
    return exp.Column(this=exp.Star(), table=exp.to_identifier(ROWS))


def _helpers(stage: Named) -> list[Sql]:
    return [exp.Alias(this=value, alias=exp.to_identifier(name)) for name, value in stage.items()]


def _outputs(outputs: Named) -> list[Sql]:
    return [exp.Alias(this=value, alias=identifier(name)) for name, value in outputs.items()]
