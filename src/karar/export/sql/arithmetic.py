"""Formulas that mean the same in every engine. Each operand is a leaf or has its brackets."""

from collections.abc import Callable, Iterable, Sequence
from functools import reduce

from sqlglot import exp

Sql = exp.Expression

# PostgreSQL raises an error on underflow, where IEEE arithmetic gives 0.
LEAST_EXPONENT = -700
_RUN = 16  # engines limit the depth of an expression and the arguments of a function


def real(value: float) -> Sql:
    """With an exponent, or DuckDB would read a decimal."""
    text = repr(float(value) + 0.0).upper()
    return exp.Literal(this=text if "E" in text else f"{text}E0", is_string=False)


def whole(value: int) -> Sql:
    return exp.Literal(this=str(int(value)), is_string=False)


def short(value: float) -> Sql:
    """A number to compare a double with, without the exponent where it is whole."""
    return whole(int(value)) if value.is_integer() and abs(value) < 2**31 else real(value)


def remarked(x: Sql, remark: str) -> Sql:
    """The line of a CASE that holds `x` will end in this comment."""
    x.meta["remark"] = remark
    return x


def total(terms: Sequence[Sql]) -> Sql:
    def run(some: Sequence[Sql]) -> Sql:
        return exp.Paren(this=reduce(lambda a, b: exp.Add(this=a, expression=b), some))

    return nested(terms, run)


def nested(terms: Sequence[Sql], joined: Callable[[Sequence[Sql]], Sql]) -> Sql:
    """Join the terms in balanced groups."""
    while len(terms) > 1:
        groups = [terms[start : start + _RUN] for start in range(0, len(terms), _RUN)]
        terms = [joined(group) if len(group) > 1 else group[0] for group in groups]
    return terms[0]


def minus(a: Sql, b: Sql | float) -> Sql:
    if isinstance(b, Sql):
        return exp.Paren(this=exp.Sub(this=a, expression=b))
    return total([a, real(-b)]) if b < 0 else minus(a, real(b)) if b else a


def times(*factors: Sql) -> Sql:
    return reduce(lambda a, b: exp.Mul(this=a, expression=b), factors)


def over(a: Sql, b: Sql) -> Sql:
    return exp.Paren(this=exp.Div(this=a, expression=b, typed=True))


def standardised(x: Sql, centre: float, scale: float) -> Sql:
    return over(minus(x, centre), real(scale))


def power(x: Sql, degree: int) -> Sql:
    return x if degree == 1 else exp.Pow(this=x, expression=whole(degree))


def or_else(x: Sql, unknown: float) -> Sql:
    return exp.Coalesce(this=x, expressions=[real(unknown)])


def is_null(x: Sql) -> Sql:
    return exp.Is(this=x, expression=exp.Null())


def below(a: Sql, b: Sql) -> Sql:
    return exp.LT(this=a, expression=b)


def equal(a: Sql, b: Sql) -> Sql:
    return exp.EQ(this=a, expression=b)


def among(x: Sql, values: Sequence[Sql]) -> Sql:
    return equal(x, values[0]) if len(values) == 1 else exp.In(this=x, expressions=list(values))


def outside(x: Sql, values: Sequence[Sql]) -> Sql:
    """Known, and none of the values."""
    unequal = [exp.NEQ(this=x, expression=value) for value in values]
    known = exp.Not(this=is_null(x))
    return nested(
        unequal or [known],
        lambda run: exp.Paren(this=reduce(lambda a, b: exp.And(this=a, expression=b), run)),
    )


def either(conditions: Iterable[Sql]) -> Sql:
    return reduce(lambda a, b: exp.Or(this=a, expression=b), conditions)


def joined(*texts: Sql) -> Sql:
    """No text may be null, since engines differ on that."""
    return nested(texts, lambda run: reduce(lambda a, b: exp.DPipe(this=a, expression=b), run))


def call(function: str, *arguments: Sql) -> Sql:
    """Written as it is given, whatever the dialect."""
    return exp.Anonymous(this=function, expressions=list(arguments))


def case(branches: Iterable[tuple[Sql, Sql]], default: Sql | None = None) -> Sql:
    ifs = [exp.If(this=when, true=then) for when, then in branches]
    return exp.Case(ifs=ifs, default=default) if ifs else default or exp.Null()


def positive_part(x: Sql) -> Sql:
    return case([(below(x, real(0)), real(0))], x)


def exponential(x: Sql, least: float = LEAST_EXPONENT) -> Sql:
    """exp(x), for an x that is at most 0."""
    return case([(below(x, real(least)), real(0))], exp.Exp(this=x))


def softplus(x: Sql) -> Sql:
    """log(1 + exp x) = x₊ + log(1 + exp −|x|)"""
    tail = exponential(exp.Neg(this=exp.Abs(this=x)))
    return total([positive_part(x), exp.Ln(this=total([real(1), tail]))])


def logistic(log_odds: Sql, of_other: bool) -> Sql:
    """The probability of the class that the log-odds are for, or of the other one."""
    against = log_odds if of_other else exp.Neg(this=log_odds)
    share = over(real(1), total([real(1), exp.Exp(this=against)]))
    tails = [(against > -LEAST_EXPONENT, real(0)), (below(against, whole(LEAST_EXPONENT)), real(1))]
    return case(tails, share)
