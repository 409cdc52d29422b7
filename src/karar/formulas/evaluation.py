"""A program carried out in NumPy, where NaN is the missing value."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

import numpy as np

from karar.formulas.program import Fault, Program
from karar.numerics.arrays import Floats

_FEW_VALUES = 8  # which are compared one by one


def evaluated(program: Program, cell: Callable[[str], Floats]) -> tuple[Floats, Counter[Fault]]:
    """The result, and how many of its missing values each fault lies behind."""
    found: list[Any] = []
    with np.errstate(all="ignore"):
        for one, spent in zip(program.operations, program.last_uses, strict=True):
            operands = [found[place] for place in one.operands]
            for place in spent:  # Its memory, which is in the cache, then serves the next result.
                found[place] = None
            if one.operator == "cell":
                found.append(cell(one.name))
            elif one.operator in _WITH_VALUES:
                found.append(_WITH_VALUES[one.operator](one.values, *operands))
            else:
                found.append(_OPERATORS[one.operator](*operands))
    result, tests = found[program.result], dict[Fault, Any]()
    for fault, place in program.faults:
        if np.any(found[place]):
            tests[fault] = tests.get(fault, False) | found[place]
    counts = {
        fault: int(np.count_nonzero(test & np.isnan(result))) for fault, test in tests.items()
    }
    return result, +Counter(counts)


def _case(*operands: Any) -> Any:
    *branches, result = operands
    tests, values = branches[::2], branches[1::2]
    if len(values) < 100 and not any(map(np.ndim, (*values, result))):
        # Counting the tests that fail has no branch to mispredict, as `where` has.
        failed = ~np.asarray(tests[0])
        chosen = failed.view(np.uint8)
        for test in tests[1:]:
            failed = failed > test
            chosen = chosen + failed.view(np.uint8)
        return np.array([*values, result], float).take(chosen)
    for test, value in zip(reversed(tests), reversed(values), strict=True):
        if np.any(test) or np.ndim(test) > np.ndim(result):
            result = np.where(test, value, result)
    return result


def _power(base: Any, exponent: Any) -> Any:
    """IEEE 754 has NaN⁰ = 1 and 1^NaN = 1."""
    if np.ndim(exponent) == 0 and abs(exponent) > 0:
        return np.asarray(base) ** float(exponent)
    return np.power(base, exponent) + 0 * (base + exponent)


def _among(values: Sequence[float], x: Any) -> Any:
    if len(values) > _FEW_VALUES:
        return np.isin(x, values)
    return reduce(np.logical_or, (np.equal(x, value) for value in values))


def _outside(values: Sequence[float], x: Any) -> Any:
    known = np.equal(x, x)
    return known > _among(values, x) if values else known


def _lookup(values: Sequence[float | None], positions: Any) -> Any:
    return np.array([*values, None], float).take(np.fmin(positions, len(values)).astype(np.intp))


_OPERATORS: dict[str, Callable[..., Any]] = {
    "null": lambda: np.nan,
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "div": np.divide,
    "pow": _power,
    "min": np.minimum,
    "max": np.maximum,
    "abs": np.abs,
    "floor": np.floor,
    "sqrt": np.sqrt,
    "exp": np.exp,
    "ln": np.log,
    "case": _case,
    "lt": np.less,
    "le": np.less_equal,
    "missing": np.isnan,
    "and": lambda *tests: reduce(np.logical_and, tests),
    "or": lambda *tests: reduce(np.logical_or, tests),
}
_WITH_VALUES: dict[str, Callable[..., Any]] = {
    "constant": lambda values: values[0],
    "in": _among,
    "out": _outside,
    "lookup": _lookup,
}
