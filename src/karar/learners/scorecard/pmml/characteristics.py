"""A card's column as a PMML field and its attributes, of which the first that holds counts."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from xml.etree.ElementTree import Element

import numpy as np

from karar.columns.codebook import Reason
from karar.encoding.columns import Category
from karar.encoding.derived import Bins
from karar.explanations.reasons import Reasons
from karar.learners.scorecard.pmml.elements import (
    Test,
    Value,
    apply,
    compound,
    data_field,
    element,
    field,
    is_plain_number,
    simple,
    singles,
)
from karar.learners.scorecard.pmml.formulas import value_field
from karar.learners.scorecard.pmml.spellings import Spellings
from karar.models.evidence import Line


@dataclass(frozen=True)
class Attribute:
    joiner: str  # "and" or "or"
    tests: list[Test]  # none for whatever is left
    points: int
    reason: Reason
    is_ruled: bool


class Column:
    def __init__(self, reasons: Reasons, line: Line, free: Callable[[str], str]) -> None:
        self.record = record = reasons.explainer.record
        self.name, self.baseline = line.name, reasons.baseline_points(line)
        self.feature = record.blueprint.categories[line.categories[0]]
        self.entry, self.stated = record.blueprint.codebook[self.name], reasons.stated[self.name]
        own = record.blueprint.code_range(line.categories[0])
        self._points = record.model.code_points[own]
        self._ruled = record.model.ruled_codes(record.blueprint)[own]
        is_category = isinstance(self.feature, Category)
        # Engines write the number 6 as "6" or as "6.0", so numbered levels are compared as numbers.
        self.is_numeric = not is_category or all(map(is_plain_number, self.feature.levels))
        self.source = record.blueprint.source(self.name)
        self.step = record.blueprint.derivation.step.get(self.name)
        self.field = value_field(self.name, free) if self.step else self.name
        is_text = not (self.is_numeric or self.step) or self.source != self.name
        self.spellings = Spellings(self.source, free) if is_text else None
        self.attributes = [*(self._of_levels() if is_category else self._of_numbers())]

    @property
    def counts(self) -> bool:
        return bool(self._points.any() or self._ruled.any())

    def derived_fields(self) -> Iterator[Element]:
        if self.spellings:
            yield from self.spellings.derived_fields()
        if self.spellings and self.source != self.name:
            _, answer = self.record.blueprint.answers[self.name]
            mark = self.record.blueprint.codebook[self.source].answer_mark
            yield self.spellings.tick_field(self.name, answer, mark)

    def data_field(self) -> Element:
        if self.source != self.name:
            return element("DataField", name=self.source, optype="categorical", dataType="string")
        return data_field(self.name, self.entry, self.is_numeric)

    def characteristic(self, rank: int) -> Element:
        """Engines differ on ties, and on whether 0 points lost is a reason. Points are whole, so
        taking a millionth off the baseline for each `rank` settles both."""
        baseline = self.baseline - rank / 1e6
        attributes = (
            element(
                "Attribute",
                *[element("Extension", name="reason", value=a.reason.text)] * bool(a.reason.text),
                compound(a.joiner, [*map(simple, a.tests)]),
                partialScore=a.points,
                reasonCode=a.reason.code,
            )
            for a in self.attributes
        )
        return element(
            "Characteristic", *attributes, name=self.name, baselineScore=f"{baseline:.6f}"
        )

    def is_ruled(self) -> Element:
        """The attributes as an expression. The first is that of a missing value."""
        missing, *others = self.attributes
        last = others[-1].is_ruled
        exceptions = [a for a in others if a.is_ruled != last]
        conditions = [self._condition(a) for a in exceptions]
        listed: Element | Value = last
        if conditions:
            is_exception = _all_or_any("or", conditions)
            # A special code may lie within a range, and comes before it.
            codes = [
                self._condition(a)
                for a in others
                if a.joiner == "or" and a.tests and a.is_ruled == last
            ]
            listed = apply("not", is_exception) if last else is_exception
            if codes and isinstance(self.feature, Bins):
                listed = apply("if", _all_or_any("or", codes), last, listed)
        return apply("if", self._condition(missing), missing.is_ruled, listed)

    def _condition(self, attribute: Attribute) -> Element:
        tests = [
            apply(op, field(name), *([] if x is None else [x])) for name, op, x in attribute.tests
        ]
        return _all_or_any(attribute.joiner, tests)

    def _of_levels(self) -> Iterator[Attribute]:
        category = self.feature
        assert isinstance(category, Category)
        missing, unseen = category.missing_code, category.unseen_code
        if spellings := self.spellings:
            by_code = spellings.tests_by_code(category, self.record.notes)
        elif self.step and self.step.meaning.levels:
            codes = [*map(category.code, self.step.meaning.levels)]
            by_code = [
                [Test(self.field, "equal", float(k)) for k, own in enumerate(codes) if own == code]
                for code in range(unseen)
            ]
        else:
            numbers = map(float, category.levels)
            by_code = [[Test(self.field, "equal", x) for x in [n, *singles([n])]] for n in numbers]
        groups: dict[tuple[int, Reason, bool], list[Test]] = {}
        for code, tests in enumerate(by_code):
            if tests:
                groups.setdefault(self._outcome(code, code), []).extend(tests)
        is_missing = Test(spellings.tidy if spellings else self.field, "isMissing")
        yield Attribute("or", [is_missing], *self._outcome(missing, missing))
        yield from (Attribute("or", tests, *outcome) for outcome, tests in groups.items())
        yield Attribute("or", [], *self._outcome(unseen, unseen))

    def _of_numbers(self) -> Iterator[Attribute]:
        """A bin is split where the codebook's reasons change within it."""
        bins, stated = self.feature, self.stated.bins
        assert isinstance(bins, Bins)
        number = next(n for n in self.record.blueprint.input_numbers if n.name == self.name)

        def outcome(x: np.ndarray) -> tuple[int, Reason, bool]:
            return self._outcome(bins.of(x)[0], stated.of(x)[0] if isinstance(stated, Bins) else 0)

        def outcome_at(x: float) -> tuple[int, Reason, bool]:
            return outcome(number.tagged(np.array([x])))

        yield Attribute("or", [Test(self.field, "isMissing")], *outcome(np.array([np.nan])))
        for code in number.special:
            yield Attribute("or", [Test(self.field, "equal", code)], *outcome_at(code))
        cuts = sorted({*bins.cuts, *(stated.cuts if isinstance(stated, Bins) else [])})
        for stored, typed in singles([*number.special, *cuts]).items():
            if outcome_at(stored) != outcome_at(typed):
                yield Attribute("or", [Test(self.field, "equal", stored)], *outcome_at(typed))
        for low, high in pairwise([-math.inf, *cuts, math.inf]):
            ends = ("greaterOrEqual", float(low)), ("lessThan", float(high))
            tests = [Test(self.field, op, end) for op, end in ends if math.isfinite(end)]
            yield Attribute("and", tests, *outcome(np.array([low])))

    def _outcome(self, code: int, stated_code: int) -> tuple[int, Reason, bool]:
        reason = self.stated.by_code[stated_code if self.stated.bins else 0]
        return int(self._points[code]), reason, bool(self._ruled[code])


def _all_or_any(joiner: str, conditions: list[Element]) -> Element:
    return apply(joiner, *conditions) if len(conditions) > 1 else conditions[0]
