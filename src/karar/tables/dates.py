"""The ways people write dates, and the expression that reads them."""

import re
from collections.abc import Collection
from functools import cache
from typing import Literal, NamedTuple

import polars as pl

DateOrder = Literal["dmy", "mdy"]

_EXCEL_1970 = 25_569
_LAST_SHORT_YEAR = 2049
_ENGLISH = "January February March April May June July August September October November December"
_TURKISH = "Ocak Şubat Mart Nisan Mayıs Haziran Temmuz Ağustos Eylül Ekim Kasım Aralık"
# Whole names come first, since the first spelling that fits is the one replaced.
_MONTHS = {
    spelling: english[:3]
    for length in (None, 3)
    for names in (_ENGLISH, _TURKISH)
    for name, english in zip(names.split(), _ENGLISH.split(), strict=True)
    for short in [name[:length]]
    for spelling in (short, short.lower(), short.upper(), short.replace("i", "İ").upper())
}
_FIELDS = {
    "%Y": "[12][0-9]{3}",
    "%y": "[0-9]{2}",
    "%d": "[0-3]?[0-9]",
    "%m": "[0-3]?[0-9]",
    "%b": f"(?:{'|'.join(_MONTHS)})",
    "%H": "[0-2]?[0-9]",
    "%I": "[01]?[0-9]",
    "%M": "[0-5][0-9]",
    "%S": "[0-5][0-9]",
    "%.f": "(?:[.][0-9]{1,9})?",
    "%p": "[APap][Mm]",
    "%#z": "(?:Z|[-+][0-9]{2}(?::?[0-9]{2})?)",
    ".": "[.]",
}
_DAYS = [
    *(mark.join(("%Y", "%m", "%d")) for mark in "-/."),
    *(mark.join(("%d", "%m", year)) for mark in "-/." for year in ("%Y", "%y")),
    *(mark.join(("%d", "%b", year)) for mark in ("-", "/", ".", " ", "") for year in ("%Y", "%y")),
    "%b %d, %Y",
    "%b %d %Y",
]
_TIMES = [
    "",
    *(start + clock for start in " T" for clock in ("%H:%M", "%H:%M:%S%.f", "%H:%M:%S%.f%#z")),
    " %I:%M %p",
    " %I:%M:%S %p",
]


@cache
def _pattern(form: str) -> str:
    return re.sub(r"%[.#]?[A-Za-z]|\.", lambda field: _FIELDS[field[0]], form)


ANY_DATE = "^ *(?:{})(?:{}) *$".format(
    *("|".join(map(_pattern, forms)) for forms in (_DAYS, _TIMES))
)


class DateStyle(NamedTuple):
    """One way of writing dates, in strftime's notation, with the day first if that is open."""

    day: str
    time: str

    @classmethod
    def of(cls, text: str) -> "DateStyle | None":
        # The first test spares most tables the compiling of the second.
        if not (re.search("[0-9][^0-9]{1,11}[0-9]", text) and re.fullmatch(ANY_DATE, text)):
            return None
        day = next(day for day in _DAYS if re.match(f" *{_pattern(day)}(?:$|[ T])", text))
        styles = (cls(day, time) for time in _TIMES)
        return next(style for style in styles if re.fullmatch(style.pattern, text))

    @property
    def pattern(self) -> str:
        return f"^ *{_pattern(self.day + self.time)} *$"

    @property
    def order_is_open(self) -> bool:
        """Those who write 05.03.2025 put the day first; with / and - it may be either."""
        return self.day.startswith(("%d/%m", "%d-%m"))

    def parse(self, text: pl.Expr, order: DateOrder) -> pl.Expr:
        swap = order == "mdy" and self.order_is_open
        day = f"%m{self.day[2]}%d{self.day[5:]}" if swap else self.day
        text = text.str.strip_chars()
        if "%b" in day:
            text = text.str.replace_many(_MONTHS, leftmost=True)
        moments = text.str.to_datetime(day + self.time, time_unit="us", strict=False)
        if "%y" in day:  # Polars would put a birth in '55 in the future.
            late = moments.dt.year() > _LAST_SHORT_YEAR
            moments = pl.when(late).then(moments.dt.offset_by("-100y")).otherwise(moments)
        return moments.dt.replace_time_zone(None)


def read_dates(text: pl.Expr, styles: Collection[DateStyle], order: DateOrder) -> pl.Expr:
    """Read cells written in these ways; any other cell becomes null."""
    moments = pl.coalesce(
        pl.when(text.str.contains(style.pattern)).then(style.parse(text, order)) for style in styles
    )
    return moments if any(style.time for style in styles) else moments.dt.date()


def dates_from_numbers(numbers: pl.Expr, low: int, high: int) -> pl.Expr | None:
    """Read integers in this range as YYYYMMDD or as Excel's day numbers, if they can be either."""
    if 1900_01_01 <= low <= high <= 2100_12_31:
        return numbers.cast(pl.String).str.to_date("%Y%m%d", strict=False)
    if low > 3_000 and _EXCEL_1970 < high < 60_000:
        return (numbers - _EXCEL_1970).cast(pl.Date)
    return None


def days_since_1970(moments: pl.Expr) -> pl.Expr:
    return moments.dt.epoch("us") / 86_400e6
