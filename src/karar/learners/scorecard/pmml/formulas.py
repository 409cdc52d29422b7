"""A card's derived variables as PMML's derived fields, from the raw ones that they read."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from xml.etree.ElementTree import Element

from karar.columns.matching import number_in
from karar.encoding.columns import Category, Number
from karar.encoding.derivation import Derivation, Step
from karar.formulas.program import TESTS, Operation, lookup_cases
from karar.learners.scorecard.pmml.elements import (
    apply,
    constant,
    data_field,
    element,
    field,
    is_plain_number,
)
from karar.learners.scorecard.pmml.spellings import Spellings
from karar.messages import Note

_FUNCTIONS = {"add": "+", "sub": "-", "mul": "*", "div": "/"}
_COMPARISONS = {"lt": "lessThan", "le": "lessOrEqual", "in": "isIn", "out": "isNotIn"}


def value_field(name: str, free: Callable[[str], str]) -> str:
    """It holds a number, or the position of a level."""
    return free(f"{name}_value")


class FormulaFields:
    def __init__(
        self,
        derivation: Derivation,
        names: Iterable[str],
        notes: Sequence[Note],
        free: Callable[[str], str],
    ) -> None:
        self.derivation, self.notes, self.free = derivation.only(names), notes, free

    def data_fields(self) -> Iterator[Element]:
        for source in self.derivation.sources:
            entry = self.derivation.codebook[source.name]
            yield data_field(source.name, entry, self._is_numeric(source))

    def derived_fields(self) -> Iterator[Element]:
        for source in self.derivation.sources:
            if isinstance(source, Category):
                yield from self._positions(source)
        for step in self.derivation.steps:
            yield from self._fields(step)

    def _is_numeric(self, source: Number | Category) -> bool:
        if isinstance(source, Number):
            return True
        own = len(source.levels) - self.derivation.aliases.get(source.name, 0)
        return all(map(is_plain_number, source.levels[:own]))

    def _positions(self, source: Category) -> Iterator[Element]:
        name, count = source.name, len(source.levels)
        if self._is_numeric(source):
            numbers = map(number_in, source.levels)
            tests = [[] if x is None else [apply("equal", field(name), x)] for x in numbers]
        else:
            spellings = Spellings(name, self.free)
            yield from spellings.derived_fields()
            by_code, name = spellings.tests_by_code(source, self.notes), spellings.tidy
            tests = [
                [apply("equal", field(t.field), t.value or "") for t in own] for own in by_code
            ]
        # Each level that is not the cell's adds 0, so the expression is flat however many they are.
        steps = [
            apply("if", _any(own), float(k - count), 0.0)
            for k, own in enumerate(tests[:count])
            if own
        ]
        position = apply(
            "if", apply("isNotMissing", field(name)), apply("sum", float(count), *steps)
        )
        for codes in filter(None, tests[count:]):
            position = apply("if", apply("not", _any(codes)), position)
        yield _derived(self.free(f"{source.name}_position"), position)

    def _fields(self, step: Step) -> Iterator[Element]:
        """Each operation is a field, so a test can ask whether its operand is missing."""
        written: list[Element] = []
        for place, one in enumerate(step.program.operations):
            if one.operator == "cell":
                x = field(self._cell(one.name, step))
            else:
                x = _written(one, [written[k] for k in one.operands])
            is_result = place == step.program.result
            if is_result or (one.operands and one.operator not in TESTS):
                name = value_field(step.name if is_result else f"{step.name}_{place}", self.free)
                yield _derived(name, x)
                x = field(name)
            written.append(x)

    def _cell(self, name: str, reader: Step) -> str:
        if name in self.derivation.step and name != reader.name:
            return value_field(name, self.free)
        is_number = isinstance(self.derivation.source[name], Number)
        return name if is_number else self.free(f"{name}_position")


def _derived(name: str, value: Element) -> Element:
    return element("DerivedField", value, name=name, optype="continuous", dataType="double")


def _any(tests: list[Element]) -> Element:
    return apply("or", *tests) if len(tests) > 1 else tests[0]


def _null() -> Element:
    return apply("if", False, 0.0)


def _written(one: Operation, operands: list[Element]) -> Element:
    known = [apply("isNotMissing", x) for x in operands]
    values = [value for value in one.values if value is not None]
    match one.operator:
        case "constant":
            return constant(values[0])
        case "null":
            return _null()
        case "missing":
            return apply("isMissing", *operands)
        case "and" | "or":
            return apply(one.operator, *operands)
        case "case":
            *branches, result = operands
            for test, value in reversed([*zip(branches[::2], branches[1::2], strict=True)]):
                result = apply("if", test, value, result)
            return result
        case "lookup":
            result = _null()
            for number, positions in lookup_cases(one.values).items():
                result = apply("if", apply("isIn", *operands, *positions), number, result)
            return apply("if", known[0], result)
        case "out" if not values:
            return known[0]
    are_known = apply("and", *known) if len(known) > 1 else known[0]
    if one.operator in TESTS:
        return apply("if", are_known, apply(_COMPARISONS[one.operator], *operands, *values), False)
    return apply("if", are_known, apply(_FUNCTIONS.get(one.operator, one.operator), *operands))
