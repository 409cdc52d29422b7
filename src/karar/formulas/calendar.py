"""Dates, as days since 1970."""

import re
from datetime import datetime, timedelta

from karar.columns.dates import DateStyle, dates_of_texts
from karar.formulas.program import Expression

YEAR_OR_MONTH = re.compile(r"([12][0-9]{3})(?:[-/.](0?[1-9]|1[0-2]))?")

_1970, _DAY = datetime(1970, 1, 1), timedelta(days=1)
_DAYS_FROM_MARCH_OF_YEAR_0 = 719_468


def period_of(text: str) -> tuple[float, float] | None:
    """From its first moment to the next period's: a year, a month, a day, or an instant."""
    if found := YEAR_OR_MONTH.fullmatch(text):
        start, months = datetime(int(found[1]), int(found[2] or 1), 1), 1 if found[2] else 12
    elif (style := DateStyle.of(text)) and (moments := dates_of_texts([text])):
        start, months = moments[0].replace(tzinfo=None), int("%d" not in style.day)
        if not months:
            first = (start - _1970) / _DAY
            return first, first + (timedelta(milliseconds=1) / _DAY if style.time else 1)
    else:
        return None
    years, month = divmod(start.month - 1 + months, 12)
    end = datetime(min(start.year + years, 9999), month + 1, 1)
    return (start - _1970) / _DAY, (end - _1970) / _DAY


def completed(first: Expression, second: Expression, months: int) -> Expression:
    """Whole periods of so many months, as for an age. It is negative if the second is earlier."""
    passed = (_month_and_day(second) - _month_and_day(first)) / months
    whole = abs(passed).to("floor")
    return passed.builder.case((passed < 0, passed.builder.of(0) - whole), otherwise=whole)


def _month_and_day(days: Expression) -> Expression:
    """The month's number plus the day over 32, in years that begin in March."""
    day = days.to("floor") + _DAYS_FROM_MARCH_OF_YEAR_0
    century = (4 * day + 3) // 146_097
    day = day - (146_097 * century) // 4
    year = (4 * day + 3) // 1_461
    day = day - (1_461 * year) // 4
    month = (5 * day + 2) // 153
    day = day - (153 * month + 2) // 5
    return 1_200 * century + 12 * year + month + day / 32
