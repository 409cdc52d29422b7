"""Values that are more than a word or a number, as they are typed and as a study states them.

Each parser raises ValueError for what it cannot read.
"""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import msgspec


@dataclass(frozen=True)
class TextForm:
    example: str
    parse: Callable[[Any], Any]  # a text, or the list of them if the option repeats
    convert: Callable[[Any], Any]  # the same value as lists, tables and numbers
    repeats: bool = False

    def value_of(self, given: Any) -> Any:
        if isinstance(given, str):
            return self.parse([given] if self.repeats else given)
        texts = isinstance(given, list | tuple) and all(isinstance(item, str) for item in given)
        return self.parse(given) if texts and self.repeats else self.convert(given)


def as_text(value: object) -> str:
    """A study need not quote a name that is a number."""
    if isinstance(value, str | os.PathLike):
        return os.fspath(value)
    if not isinstance(value, Real):
        raise ValueError(value)
    return str(value).lower()


def as_list(value: Any) -> list[Any]:
    """A study need not put brackets round one value."""
    return list(value) if isinstance(value, list | tuple) else [value]


def listed(text: str) -> list[str]:
    return [item.strip() for item in text.split(",")]


def _typed(kind: Any) -> Callable[[Any], Any]:
    return lambda value: msgspec.convert(value, kind)


def _texts(values: Any) -> list[str]:
    return [*map(as_text, as_list(values))]


def _table(parse: Callable[[str], Any], convert: Callable[[Any], Any]) -> Callable[[Any], Any]:
    return lambda table: {
        name: parse(value) if isinstance(value, str) else convert(value)
        for name, value in msgspec.convert(table, dict[str, Any]).items()
    }


def _sides(item: str, split: Callable[..., list[str]]) -> tuple[str, str]:
    name, value = split(item, "=", 1)
    if not (name.strip() and value):
        raise ValueError(item)
    return name.strip(), value


def auto_or(kind: type, example: str) -> TextForm:
    return TextForm(example, lambda text: text if text == "auto" else kind(text), _typed(kind))


def by_column(
    example: str,
    parse: Callable[[str], Any],
    convert: Callable[[Any], Any],
    split: Callable[..., list[str]] = str.rsplit,
) -> TextForm:
    """COL=VALUE. With `str.split` the value, and not the name, may hold an equals sign."""

    def parsed(items: Sequence[str]) -> dict[str, Any]:
        return {name: parse(value) for name, value in (_sides(item, split) for item in items)}

    return TextForm(example, parsed, _table(parse, convert), repeats=True)


def _assignments(items: Sequence[str]) -> list[tuple[str, str]]:
    """COL=VALUE, where a column may come more than once."""
    return [_sides(item, str.split) for item in items]


def _shares(text: str) -> dict[str, float]:
    pairs = [_sides(item, str.rsplit) for item in listed(text)]
    if len(shares := {name: float(share) for name, share in pairs}) < len(pairs):
        raise ValueError(text)
    return shares


def _trend(text: str) -> str | bool:
    if (word := text.strip()) not in ("up", "down", "free"):
        raise ValueError(text)
    return word != "free" and word


def _pairs(items: Sequence[str]) -> Any:
    if len(items) == 1 and "," not in items[0]:
        return items[0] if items[0] == "auto" else int(items[0])
    return [(first, second) for first, second in map(listed, items)]


def _level_groups(text: str) -> list[list[str]]:
    return [[level.strip() for level in group.split("+")] for group in text.split(",")]


def _merged_value(value: object) -> float | str | None:
    text = as_text(value).strip()
    try:
        return float(text) if abs(float(text)) < 2**53 else text
    except ValueError:
        return None if text == "missing" else text


def _merges(text: str) -> dict[Any, Any]:
    return _merge_table(dict(pair.split(":", 1) for pair in text.split(",")))


def _merge_table(table: Any) -> dict[Any, Any]:
    pairs = msgspec.convert(table, dict[Any, Any]).items()
    return {_merged_value(own): _merged_value(into) for own, into in pairs}


def _all_merges(items: Sequence[str]) -> dict[str, dict[Any, Any]]:
    merges: dict[str, dict[Any, Any]] = {}
    for name, text in _assignments(items):
        merges.setdefault(name, {}).update(_merges(text))
    return merges


def _held_values(items: Sequence[str]) -> dict[str, list[str]]:
    values: dict[str, list[str]] = {}
    for name, text in _assignments(items):
        values.setdefault(name, []).append(text)
    return values


def _two_values(given: Any) -> list[str]:
    first, second = given.split(":", 1) if isinstance(given, str) else _texts(given)
    if not (first and second):
        raise ValueError(given)
    return [first, second]


def probability(given: object) -> float:
    """A decimal, a fraction or a percentage."""
    text = as_text(given)
    top, slash, bottom = text.strip().strip("%").partition("/")
    return float(top) / (float(bottom) if slash else 1) / (100 if "%" in text else 1)


def _probabilities(given: Any) -> list[float] | dict[str, float]:
    """A list, or a dict if the items have names."""
    if isinstance(given, Mapping):
        return {name: probability(value) for name, value in given.items()}
    texts = listed(given) if isinstance(given, str) else _texts(given)
    names, _, values = zip(*(text.rpartition("=") for text in texts), strict=True)
    named = {name.strip(): probability(value) for name, value in zip(names, values, strict=True)}
    if not any(named):
        return [*map(probability, values)]
    if not all(named) or len(named) < len(names):
        raise ValueError(given)
    return named


def _evidence(given: Any) -> list[Any]:
    """One piece of evidence, or a list of them."""
    several = isinstance(given, list | tuple) and not any(isinstance(p, Real) for p in given)
    return [*map(_probabilities, given if several else [given])]


def _codebooks(given: Any) -> list[Any]:
    return [layer if isinstance(layer, Mapping) else as_text(layer) for layer in as_list(given)]


ORDER = TextForm("low,medium,high", listed, _texts)
NAMES = TextForm("age,income", lambda items: [n for i in items for n in listed(i)], _texts, True)
PRIORS = TextForm("good=0.8,bad=0.2", _shares, _typed(dict[str, float]))
GRADES = TextForm(
    "A=0.02,B=0.1,C=1",
    lambda text: int(text) if text.strip().isdecimal() else _shares(text),
    _typed(int | dict[str, float]),
)
PAIRS = TextForm("debt,age", _pairs, _typed(int | list[tuple[str, str]]), repeats=True)
REFERENCES = by_column("smoker=never", str, as_text, str.split)
RANKS = by_column("answer=no,partly,yes", listed, _texts)
TRENDS = by_column("debt=up", _trend, lambda value: _trend(as_text(value)))
CUTS = by_column("age=25,40", lambda text: [*map(float, listed(text))], _typed(list[float]))
LEVEL_GROUPS = by_column(
    "housing=own,rent+free",
    _level_groups,
    lambda groups: [*map(_texts, msgspec.convert(groups, list[Any]))],
    str.split,
)
MERGES = TextForm("age=missing:30", _all_merges, _table(_merges, _merge_table), repeats=True)
UNITS = by_column("age=10", float, _typed(float), str.split)
CUT_OFFS = by_column("crp=50", float, _typed(float))
HELD_VALUES = TextForm("age=25,35", _held_values, _table(_texts, _texts), repeats=True)
CONTRASTS = TextForm(
    "glucose=12:6",
    lambda items: [(name, _two_values(text)) for name, text in _assignments(items)],
    lambda table: [*_table(_two_values, _two_values)(table).items()],
    repeats=True,
)
DIRECTIONS = by_column("albumin=lower", str, as_text, str.split)
PROBABILITY = TextForm("0.25", probability, probability)
PROBABILITIES = TextForm("jar1=0.4,jar2=0.6", _probabilities, _probabilities)
EVIDENCE = TextForm("3/7,5/7", _evidence, _evidence, repeats=True)
CODEBOOKS = TextForm("codebook.xlsx", _codebooks, _codebooks)


def as_typed(value: Any, form: TextForm | None) -> list[str]:
    """A study's value as the texts that would be typed for it, one for each time it is given."""
    if isinstance(value, Mapping):
        items = [
            f"{key}={_joined(x, ':' if form is CONTRASTS else ',')}" for key, x in value.items()
        ]
    else:
        items = [_joined(item, ",") for item in as_list(value)]
    return items if form is None or form.repeats else [",".join(items)]


def _joined(value: Any, mark: str) -> str:
    if isinstance(value, Mapping):
        return ",".join(f"{_joined(own, '')}:{_joined(into, '')}" for own, into in value.items())
    if isinstance(value, list | tuple):
        return mark.join(_joined(item, "+") for item in value)
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)
