"""PMML's elements, and the expressions and predicates that are made of them."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple
from xml.etree.ElementTree import Element

import numpy as np

from karar.columns.codebook import Entry, missing_numbers
from karar.columns.labels import label_text
from karar.columns.matching import number_in
from karar.frames.single_precision import widened
from karar.messages import KararError

Value = str | float | bool

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_TYPES = {bool: "boolean", int: "integer", float: "double", str: "string"}


class Test(NamedTuple):
    field: str
    operator: str
    value: Value | None = None


def element(tag: str, /, *children: Element, **attributes: Value | None) -> Element:
    made = Element(tag, {name: _text(x) for name, x in attributes.items() if x is not None})
    made.extend(children)
    return made


def constant(value: Value) -> Element:
    made = element("Constant", dataType=_TYPES[type(value)])
    made.text = _text(value)
    return made


def field(name: str) -> Element:
    return element("FieldRef", field=name)


def apply(function: str, *arguments: Element | Value) -> Element:
    expressions = (x if isinstance(x, Element) else constant(x) for x in arguments)
    return element("Apply", *expressions, function=function)


def simple(test: Test) -> Element:
    return element("SimplePredicate", **test._asdict())


def compound(operator: str, predicates: Sequence[Element]) -> Element:
    if len(predicates) < 2:
        return predicates[0] if predicates else element("True")
    return element("CompoundPredicate", *predicates, booleanOperator=operator)


def _text(value: Value) -> str:
    text = label_text(value)
    if _NOT_IN_XML.search(text):
        raise KararError(
            "PMML cannot hold the control character in {value!r}. Remove it and fit again.",
            value=text,
        )
    return text


def data_field(name: str, entry: Entry, is_numeric: bool) -> Element:
    codes = entry.missing or []
    numbers = missing_numbers(codes)
    missing: list[Value] = [*numbers, *singles(numbers)] if is_numeric else ["", *codes]
    missing += [code for code in codes if is_numeric and number_in(code) is None]
    return element(
        "DataField",
        *(element("Value", value=code, property="missing") for code in missing),
        name=name,
        displayName=entry.label,
        # PyPMML fails to match the levels of a number that is declared categorical.
        optype="continuous" if is_numeric else "categorical",
        dataType="double" if is_numeric else "string",
    )


def is_plain_number(level: str) -> bool:
    return (number := number_in(level)) is not None and label_text(number) == level


def singles(marks: Iterable[float]) -> dict[float, float]:
    """Each mark as an engine widens it from single precision, and as typed: 0.629999995, 0.63."""
    doubles = np.array([mark for mark in marks if abs(mark) < 1e38], float)
    narrow = doubles.astype(np.float32)
    pairs = zip(narrow.tolist(), widened(narrow).tolist(), strict=True)
    return {stored: typed for stored, typed in pairs if stored not in doubles}
