"""Statistics as a table prints them. An unknown one is left blank."""

import math

from karar.messages.wording import Numeral, number, say


class Interval(str):
    """An interval as text, with or without its estimate. A spreadsheet gives each part a cell."""

    estimate: str
    low: str
    high: str

    @classmethod
    def of(cls, text: str, estimate: str, low: str, high: str) -> "Interval":
        made = cls(text)
        made.estimate, made.low, made.high = estimate, low, high
        return made


def figure(value: float | None, spec: str = ".4g") -> str:
    return "" if value is None or math.isnan(value) else number(value, spec)


def p_value(value: float | None) -> str:
    if value is not None and value < 0.001:
        return Numeral.of(f"<{number(0.001)}", value, ".3f")
    return figure(value, ".3f")


def p_statement(p: float) -> str:
    return f"p < {number(0.001)}" if p < 0.001 else f"p = {p_value(p)}"


def chi_squared(statistic: float, df: int, p: float) -> str:
    """A test's outcome, as a paper reports it."""
    related = f"< {number(0.001)}" if p < 0.001 else f"= {p_value(p)}"
    return say("χ² = {statistic:,.2f}, df = {df}, p {p}", statistic=statistic, df=df, p=related)


def odds_ratio(value: float | None, low: float | None, high: float | None) -> tuple[str, str]:
    """An odds ratio and its interval, with the decimals that it takes to tell the ends apart."""
    width = high - low if low is not None and high is not None else abs((value or 1) - 1)
    decimals = min(max(2, 1 - math.floor(math.log10(width))), 8) if 0 < width < math.inf else 2

    def text(x: float | None) -> str:
        return figure(x, f".{decimals}f" if x is not None and 0.01 <= x < 1e4 else ".2g")

    return text(value), interval(text(low), text(high))


def interval(low: str, high: str) -> str:
    text = say("{low} to {high}", low=low, high=high)
    return Interval.of(text, "", low, high) if low or high else ""


def bracketed(value: str, ends: str) -> str:
    if isinstance(ends, Interval):
        return Interval.of(f"{value} ({ends})", value, ends.low, ends.high)
    return f"{value} ({ends})" if ends else value


def with_interval(value: float | None, low: float | None, high: float, spec: str = ".3f") -> str:
    if value is None or low is None or math.isnan(value) or math.isnan(low):
        return figure(value, spec)
    return bracketed(number(value, spec), interval(number(low, spec), number(high, spec)))


def share_text(share: float) -> str:
    """With the digits that it takes not to round a risk to none, or to a certainty."""
    margin = min(share, 1 - share)
    if 0 < margin < 1e-5:
        text = f"< {number(1e-5, '.3%')}" if share < 0.5 else f"> {number(1 - 1e-5, '.3%')}"
        return Numeral.of(text, share, ".3%")
    return number(share, ".3%" if 0 < margin < 0.001 else ".2%" if 0 < margin < 0.01 else ".1%")
