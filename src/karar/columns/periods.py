"""Months, quarters and days that are written as codes: 202403, 2024-03, 2024Q1 or 20240315."""

import re
from collections.abc import Collection

import numpy as np

from karar.columns.labels import fold_case
from karar.numerics.arrays import Flags, Floats

_FIRST_YEAR, _LAST_YEAR = 1900, 2099
FIRST_STAMP = 100 * _FIRST_YEAR
_YEAR, _MONTH = "(?:19|20)[0-9]{2}", "(?:0?[1-9]|1[0-2])"
_PART = "(?:[QÇ][1-4]|[1-4]\\.? ?[QÇ]|H[12]|[WM][0-9]{1,2})"
_PERIOD = re.compile(
    f"{_YEAR}(?:[-/_]{_MONTH}|[-/_ ]?{_PART}|0[1-9]|1[0-2])|{_PART}[-/ ]?{_YEAR}", re.IGNORECASE
)
_MONTHS = fold_case(
    "jan feb mar apr may jun jul aug sep oct nov dec "
    "oca şub mar nis may haz tem ağu eyl eki kas ara"
).split()


def are_periods(texts: Collection[str]) -> bool:
    return bool(texts) and all(_PERIOD.fullmatch(text.strip()) for text in texts)


def are_stamps(x: Floats) -> Flags:
    """Whether each number reads as YYYYMM or YYYYMMDD. An amount does so one time in eight."""
    has_day = x >= 10**7
    months, day = np.where(has_day, x // 100, x), np.where(has_day, x % 100, 1)
    year, month = np.divmod(months, 100)
    in_range = (year >= _FIRST_YEAR) & (year <= _LAST_YEAR) & (month >= 1) & (month <= 12)
    return in_range & (day >= 1) & (day <= 31) & (x == np.rint(x))


def period_order(text: str) -> tuple[int, ...]:
    """The year first, wherever it stands: `Ocak 2025`, `Jan-25`, `03.2025` or `Q1 2025`."""
    numbers = [*map(int, re.findall("[0-9]+", text))]
    years = [n for n in numbers if _FIRST_YEAR <= n <= _LAST_YEAR]
    words = re.findall(r"[^\W\d]{3,}", fold_case(text))
    months = [k % 12 + 1 for word in words for k, name in enumerate(_MONTHS) if word[:3] == name]
    rest = [n for n in numbers if n not in years]
    return (*years, *months[:1], *rest) if years else (*rest, *months[:1])
