"""A formula's program as SQL."""

from collections.abc import Callable
from functools import reduce

from sqlglot import exp

from karar.export.sql import arithmetic as sql
from karar.export.sql.arithmetic import Sql
from karar.export.sql.dialects import SqlDialect
from karar.formulas.program import TESTS, Operation, Program, lookup_cases

# Engines limit the depth of an expression, and SQLite's parser has a short stack.
MAX_DEPTH = 8

# Gives a value a name, so that it is written once.
Naming = Callable[[Sql], Sql]


def as_sql(
    program: Program, dialect: SqlDialect, cell: Callable[[str], Sql], named: Naming | None = None
) -> Sql:
    """A comparison with null is null, which serves for false since no test is ever negated."""
    written, depths = list[Sql](), list[int]()
    for place, one in enumerate(program.operations):
        operands = [written[k] for k in one.operands]
        x = cell(one.name) if one.operator == "cell" else _written(one, operands, dialect)
        depth = max((depths[k] + 1 for k in one.operands), default=0)
        reused = program.uses[place] > 1 or _is_read_twice(program, place)
        if named and depth and one.operator not in TESTS and (reused or depth >= MAX_DEPTH):
            x, depth = named(x), 0
        written.append(x)
        depths.append(depth)
    return written[program.result]


def _is_read_twice(program: Program, place: int) -> bool:
    readers = (one for one in program.operations[place:] if place in one.operands)
    return any(one.operator in ("min", "max", "lookup", "out") for one in readers)


def _written(one: Operation, operands: list[Sql], dialect: SqlDialect) -> Sql:
    values = [dialect.exact(value) for value in one.values if value is not None]
    match one.operator, operands:
        case "constant", _:
            return dialect.double_constant(one.values[0] or 0.0)
        case "null", _:
            return exp.Null()
        case "case", [*branches, last]:
            otherwise = None if isinstance(last, exp.Null) else last
            return sql.case(zip(branches[::2], branches[1::2], strict=True), otherwise)
        case "lookup", [x]:
            cases = lookup_cases(one.values).items()
            exact = dialect.double_constant
            return sql.case((sql.among(x, [*map(sql.short, at)]), exact(y)) for y, at in cases)
        case (("min" | "max"), [a, b]):
            low, high = (a, b) if one.operator == "min" else (b, a)
            return sql.case([(exp.LTE(this=a, expression=b), low), (sql.below(b, a), high)])
        case "in", [x]:
            return sql.among(x, values)
        case "out", [x]:
            return sql.outside(x, values)
        case (("and" | "or"), _):
            joiner = exp.And if one.operator == "and" else exp.Or

            def joined(run: list[Sql]) -> Sql:
                return exp.Paren(this=reduce(lambda a, b: joiner(this=a, expression=b), run))

            return sql.nested(operands, joined)  # type: ignore[arg-type]
    return _PLAIN[one.operator](*operands)


_PLAIN: dict[str, Callable[..., Sql]] = {
    "add": lambda a, b: sql.total([a, b]),
    "sub": sql.minus,
    "mul": lambda a, b: exp.Paren(this=sql.times(a, b)),
    "div": sql.over,
    "pow": lambda a, b: exp.Pow(this=a, expression=b),
    "abs": lambda x: exp.Abs(this=x),
    "floor": lambda x: exp.Floor(this=x),
    "sqrt": lambda x: exp.Sqrt(this=x),
    "exp": lambda x: exp.Exp(this=x),
    "ln": lambda x: exp.Ln(this=x),
    "lt": sql.below,
    "le": lambda a, b: exp.LTE(this=a, expression=b),
    "missing": sql.is_null,
}
