"""A recode: some values become others all at once, and the rest stay."""

import re
from collections import Counter
from collections.abc import Mapping

from karar.columns.labels import label_text
from karar.columns.matching import Matcher
from karar.formulas.values import Amount, Coding, Values, Verdict
from karar.messages import KararError


def plain_number(text: str) -> float | None:
    """With either decimal mark. A code such as 01 is no number."""
    is_plain = re.fullmatch(r"-?(?:0|[1-9][0-9]*)(?:[.,][0-9]+)?(?:e[-+]?[0-9]+)?", text)
    return float(text.replace(",", ".")) if is_plain else None


def gives_numbers(recode: Mapping[str, str]) -> bool:
    """An empty result is a missing value."""
    return all(plain_number(new) is not None for new in recode.values() if new)


def as_level(text: str) -> str:
    return text if (number := plain_number(text)) is None else label_text(number)


def recoded(
    values: Values, value: Amount | Verdict | Coding, recode: Mapping[str, str], name: str
) -> Amount | Coding:
    if isinstance(value, Amount):
        return _of_numbers(values, value, recode, name)
    coding = values.coding(value)
    changed = {
        k: new for old, new in recode.items() if (k := key_position(coding, old)) is not None
    }
    # A result that a level already spells, in whatever case, is that level.
    kept = [level for k, level in enumerate(coding.levels) if k not in changed]
    spelled = Matcher(named := [*dict.fromkeys(filter(None, recode.values()))])
    results = [
        changed.get(k, level if (j := spelled.position(level)) is None else named[j])
        for k, level in enumerate(coding.levels)
    ]
    if gives_numbers(recode) and all(plain_number(as_level(level)) is not None for level in kept):
        numbers = [plain_number(text) for text in results]
        return Amount(coding.looked_up(numbers), is_computed=False)
    levels = list(dict.fromkeys(filter(None, results)))
    places = {level: k for k, level in enumerate(levels)}
    positions = [places.get(text) for text in results]
    known = [
        k for k in positions[: len(positions) - _aliases(coding, changed, named)] if k is not None
    ]
    is_ordered = coding.ordered and known == sorted(known)
    sources = Counter(results[: len(results) - _aliases(coding, changed, named)])
    codes = {coding.levels[k]: new for k, new in changed.items() if new and sources[new] == 1}
    return Coding(coding.looked_up(positions, len(levels)), levels, is_ordered, codes=codes)


def key_position(coding: Coding, key: str) -> int | None:
    found = coding.find(key)
    return coding.find(as_level(key)) if found is None else found


def _aliases(coding: Coding, changed: Mapping[int, str], named: list[str]) -> int:
    """How many of the last levels are only results, as a table that was recoded before has them."""
    count, levels = 0, coding.levels
    while (
        count < len(levels)
        and levels[-1 - count] in named
        and len(levels) - 1 - count not in changed
    ):
        count += 1
    return count


def _of_numbers(
    values: Values, amount: Amount, recode: Mapping[str, str], name: str
) -> Amount | Coding:
    keys = [*map(plain_number, recode)]
    if None in keys or amount.is_date:
        raise KararError(
            "{column!r} holds numbers or dates, which this recode cannot label. Use cut or if in "
            "its formula.",
            column=name,
        )
    build, cell = values.builder, amount.cell or amount.x
    tests = [cell.among([key or 0]) for key in keys]
    if not gives_numbers(recode):  # Any other number is a level that is not listed.
        levels = [*dict.fromkeys(filter(None, recode.values()))]
        places = [levels.index(new) if new else build.null for new in recode.values()]
        other = cell.to("out", values=[key or 0.0 for key in keys]), len(levels)
        return Coding(build.case(*zip(tests, places, strict=True), other), levels)
    results = [build.null if (y := plain_number(new)) is None else y for new in recode.values()]
    x, cell = (
        build.case(*zip(tests, results, strict=True), otherwise=old) for old in (amount.x, cell)
    )
    return Amount(x, False, amount.is_computed, name, amount.special, cell)
