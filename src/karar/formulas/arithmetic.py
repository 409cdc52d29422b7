"""Arithmetic that gives a missing value where it has no answer."""

from functools import reduce
from operator import mul

from karar.formulas.comparisons import ROUNDING
from karar.formulas.program import FAINTEST, Expression, Fault

_MULTIPLIED = 4  # Up to this power a product serves, which every engine rounds alike.


def quotient(a: Expression, b: Expression) -> Expression:
    if b.constant:
        return a / b if a.constant is None else a.builder.of(a.constant / b.constant)
    return a / a.builder.unless(b.among([0]), b, Fault("division"))


def logarithm(x: Expression) -> Expression:
    if (x.constant or 0) > 0:
        return x.to("ln")
    return x.builder.unless(x <= 0, x, Fault("logarithm")).to("ln")


def root(x: Expression) -> Expression:
    return x.builder.unless(x < 0, x, Fault("root")).to("sqrt")


def exponential(x: Expression) -> Expression:
    return x.builder.unless(x > -FAINTEST, x, Fault("power")).exponential()


def power(base: Expression, exponent: Expression) -> Expression:
    build, k = base.builder, exponent.constant
    if k is not None and k.is_integer() and abs(k) <= _MULTIPLIED:
        product = reduce(mul, [base] * int(abs(k))) if k else 0 * base + 1
        return quotient(build.of(1), product) if k < 0 else product
    is_zero = base.among([0])
    if k is None or k < 0:
        base = build.unless(is_zero & (exponent < 0), base, Fault("division"))
    if k is None or not k.is_integer():
        is_odd = base < 0 if k else (base < 0) & (exponent.to("floor") < exponent)
        base = build.unless(is_odd, base, Fault("root"))
    if k is not None and abs(k) <= 2:
        return base**exponent
    size = exponent * build.case((is_zero, 1), otherwise=abs(base)).to("ln")
    base = build.unless(size > -FAINTEST, base, Fault("power"))
    return build.case(
        (size < FAINTEST, 0 * base), otherwise=build.case((size >= FAINTEST, base)) ** exponent
    )


def rounded(x: Expression, digits: int) -> Expression:
    """A half goes away from zero, as in Excel and SPSS, and 1.005 counts as it is written."""
    scale = 10.0 ** abs(digits)
    size = abs(x) * scale if digits >= 0 else abs(x) / scale
    whole = (size + (ROUNDING * size).to("min", 1e-3) + 0.5).to("floor")
    size = whole / scale if digits >= 0 else whole * scale
    return x.builder.case((x < 0, x.builder.of(0) - size), otherwise=size)
