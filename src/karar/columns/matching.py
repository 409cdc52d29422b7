"""Find a cell's value among known labels, however it was spelled or typed."""

import math
from collections.abc import Callable, Hashable, Sequence
from functools import cached_property

from karar.columns.labels import case_key, label_key, label_text

_TRUTH_VALUES = {"true": 1.0, "false": 0.0}


class Matcher:
    """Matches exactly; else up to spacing, form and case; else by value, so that 6 is "06"."""

    def __init__(self, labels: Sequence[object]) -> None:
        self.exact = {label_text(label): position for position, label in enumerate(labels)}

    def position(self, value: object) -> int | None:
        text = label_text(value)
        found = self.exact.get(text)
        if found is None:
            found = self._by_key.get(label_key(text))
        if found is None:
            found = self._by_case_key.get(case_key(text))
        return self._by_number.get(number_in(text)) if found is None else found

    @cached_property
    def _by_key(self) -> dict[Hashable, int | None]:
        return self._unambiguous(label_key)

    @cached_property
    def _by_case_key(self) -> dict[Hashable, int | None]:
        return self._unambiguous(case_key)

    @cached_property
    def _by_number(self) -> dict[Hashable, int | None]:
        """Where all labels are such as `15 Seans`, reading a file takes that word off."""
        from karar.columns.numerals import (
            NumeralStyle,  # The command line's parsers import this module.
        )

        numerals = {
            t: n for t in self.exact if t[:1].isdigit() and (n := NumeralStyle.annotated(t))
        }
        units = {numeral.unit for numeral in numerals.values()}
        if len(numerals) == len(self.exact) and len(units) == 1 and all(units):
            return self._unambiguous(lambda text: numerals[text].reader(".")(text)) | {None: None}
        return self._unambiguous(number_in) | {None: None}

    def _unambiguous(self, key: Callable[[str], Hashable]) -> dict[Hashable, int | None]:
        positions: dict[Hashable, int | None] = {}
        for text, position in self.exact.items():
            positions[key(text)] = None if key(text) in positions else position
        return positions


def number_in(text: str) -> float | None:
    try:
        number = float(text)
    except ValueError:
        return _TRUTH_VALUES.get(text.strip().lower())
    # Longer codes lose digits as floats, and would match their neighbours.
    return number if math.isfinite(number) and abs(number) < 2**53 else None
