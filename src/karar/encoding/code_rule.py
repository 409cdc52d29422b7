"""Find the special codes of a numeric column: values that lie apart from the real ones.

The rules rest on distances and on ratios of counts, so that more of the same rows change nothing.
"""

import re
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from karar.columns.labels import fold_case, label_text
from karar.columns.units import CURRENCIES, PERCENT
from karar.encoding.tails import TAIL, Tails
from karar.numerics.arrays import Floats

MAX_CODES = 6  # at one end
NEIGHBOURS = 10  # real values that a code is compared with
MIN_ROWS = 5  # that hold a code which has a term of its own
# A 0 can be a code only if the others' mean is within so many times their least.
ZERO_REACH = 5
_LEAST_SCORE = 100  # Bureaus' scores have three or four digits.
_RARE = 0.005  # A smaller share of zeros is left to the rule for slips.
# 99, 98, 997, 9995, 99.9, 888, 77: what questionnaires and bureaus use for "not a quantity".
_CODE_DIGITS = re.compile(r"9+[4-9](\.9+)?|9\.99+|999+0|8{2,}|7{2,}|6{3,}")
_SMALL_NEGATIVES = frozenset(range(-9, 0))
_NINES = frozenset({99, 99.9, 99.99, 9.99})
INNER_CODES = (999.0, 9999.0)  # that people type even where real values pass them
# A name can only keep a value a quantity.
_AMOUNT = re.compile(
    fold_case(
        r"price|cost|fees?\b|fare|charge|amount|wage|salary|fiyat|ücret|bedel|tutar|masraf|aidat"
        "|komisyon|maaş|%|percent|pct|yüzde"
    )
)


class Codes(NamedTuple):
    sure: list[float]
    doubtful: list[float]  # They stay quantities.


def may_have_codes(low: float, high: float, mean: float, deviation: float) -> bool:
    """A screen on the moments alone, so that most columns need no second pass."""
    if not (low < high and (low == round(low, 3) or high == round(high, 3))):
        return False
    if _has_code_digits(low) or _has_code_digits(high) or low in _SMALL_NEGATIVES or high == 9:
        return True
    # A far value that holds a share p of the rows lies √((1 − p) / p) deviations from the mean,
    # and the other end then lies near √(p / (1 − p)) deviations from it.
    near_both_ends = (high - mean) * (mean - low) < 12 * deviation**2
    lopsided = max(high - mean, mean - low) > 1.5 * min(high - mean, mean - low)
    two_clusters = (high - mean) * (mean - low) < 1.5 * deviation**2
    whole_end = float(low).is_integer() or float(high).is_integer()
    return whole_end and high - low > 200 and (two_clusters or (near_both_ends and lopsided))


def special_codes(name: str, tails: Tails, unit: str | None = None) -> Codes:
    """Peel codes off both ends, since those of one end hide how far the other's lie."""
    is_amount, found = _is_amount(name, unit), Codes([], [])
    for _ in range(MAX_CODES):
        before = len(tails.values)
        for end in (slice(None), slice(None, None, -1)):
            if split := _codes_at_start(tails.values[end], tails.weights[end], tails.total):
                is_sure = split.is_sure(is_amount)
                if is_sure or not is_amount:
                    (found.sure if is_sure else found.doubtful).extend(split.codes.tolist())
                if is_sure:
                    tails = tails.without(split.codes)
        if len(tails.values) == before or len(found.sure) >= 2 * MAX_CODES:
            break
    if not is_amount and (is_no_score := _zero_is_no_score(tails)) is not None:
        (found.sure if is_no_score else found.doubtful).append(0.0)
    return Codes(sorted(found.sure), sorted({*found.doubtful} - {*found.sure}))


def weights_around(code: float, x: Floats, weights: Floats) -> Floats:
    """At the code, within 5% of it, and at the other prices that end as it does, such as 499."""
    is_code = x == code
    kinds = [is_code, (np.abs(x - code) <= code / 20) & ~is_code, (x % 50 == 49) & ~is_code]
    return np.array([weights @ kind for kind in kinds])


def is_inner_code(name: str, unit: str | None, around: Floats, total: float) -> bool:
    """A heap on one value, far above all the values beside it together, is no measurement."""
    at, beside, prices = around
    is_heap = at >= max(2 * MIN_ROWS, total / 100, 5 * beside)
    return bool(is_heap and prices < total / 10 and not _is_amount(name, unit))


def _is_amount(name: str, unit: str | None) -> bool:
    return unit in (PERCENT, *CURRENCIES) or bool(_AMOUNT.search(fold_case(name).replace("_", " ")))


def _zero_is_no_score(tails: Tails) -> bool | None:
    """Among amounts a 0 is an amount, but scores never come near it. False is doubt, None is no."""
    if len(tails.values) <= TAIL or tails.values[0] != 0:
        return None
    others = tails.without([0.0])
    least, mean, deviation = others.values[0], others.mean, others.deviation
    if not (_RARE < tails.weights[0] / tails.total < 0.5 and mean <= ZERO_REACH * least):
        return None
    if mean >= 5 * deviation or (
        least >= max(_LEAST_SCORE, 1.75 * deviation) and mean >= 3 * deviation
    ):
        return True
    return False if mean >= 4 * deviation else None


def _codes_at_start(values: Floats, weights: Floats, total: float) -> "_Split | None":
    """The values run from one end of the column inward."""
    for count in range(min(MAX_CODES, len(values) - 2), 0, -1):
        split = _Split(values[:count], weights[:count], values[count:], weights[count:], total)
        if split.is_apart():
            return split
    return None


@dataclass(frozen=True)
class _Split:
    """Would-be codes, and the real values from the nearest to the farthest."""

    codes: Floats
    code_weights: Floats
    real: Floats
    real_weights: Floats
    total: float

    def is_apart(self) -> bool:
        is_outer = (self.codes < 0).all() if self.codes[0] < self.real[0] else self.codes[-1] > 0
        if is_outer and all(map(_has_code_digits, self.codes)) and self._nines_are_apart():
            return True
        if self.codes[-1] < 0 <= self.real.min():
            small = [code for code in self.codes if not _has_code_digits(code)]
            if all(code in _SMALL_NEGATIVES for code in small) and self._negatives_are_apart():
                return True
        if self._are_digits:
            return self._digits_are_apart()
        # Any other value must be common, and very far from a column that has many values.
        common = len(self.codes) == 1 and self.rows >= max(MIN_ROWS, self.total / 100)
        is_far = self.distance > 10 * self.spread and len(self.real) > TAIL
        return common and is_far and float(self.codes[0]).is_integer()

    def is_sure(self, is_amount: bool) -> bool:
        """95 may be a percentage, 96 a term in months, 99 a fee and 999 a price."""
        if self.codes[0] < self.real[0]:  # A lone −2 may be a loss or a reading below the blank.
            is_small = self.codes.min() > -7 and self.real[0] < NEIGHBOURS
            return not is_small or self.code_weights.max() >= MIN_ROWS
        if self._are_digits:
            return self.rows > 1 and self.real_weights[0] >= 2 * MIN_ROWS
        if self.codes[-1] > 20 * np.abs(self.real).max():
            return True
        ends_in_nine = [
            label_text(value).endswith("9") for value in self.real[:NEIGHBOURS].tolist()
        ]
        if is_amount or 2 * sum(ends_in_nine) > len(ends_in_nine):
            return False
        if self.codes[-1] >= 100:
            return True
        # A list of terms or fees has gaps, and so do estimates in steps of five.
        is_dense = np.median(np.abs(np.diff(self.real))) <= 1 or len(self.real) > 2 * NEIGHBOURS
        if not is_dense or self.distance > 3 * self.spread:
            return bool(is_dense)
        is_run = len(self.codes) > 2 and not self._stands_out(2)
        return self.codes[0] in _NINES and not is_run and not {94, 95} & set(self.codes)

    def _nines_are_apart(self) -> bool:
        """−999 among ages is a code even once; 99 among them must stand out to be one."""
        is_long = np.abs(self.codes).min() > 600
        if is_long and self.distance > 5 * self.spread:
            return True
        if self.distance > max(self.spread, 5 * self.step):
            return len(self.real) > 2 or self.distance > 5 * self.spread
        if is_long and self._stands_out(10) and self.distance > 3 * self.step:
            return self.distance > self.spread / 20
        return self._stands_out(2) and self.distance > max(self.spread / 4, 5 * self.step)

    def _negatives_are_apart(self) -> bool:
        """On a signed scale the negative values run on evenly from the others."""
        is_lone = self.codes.tolist() == [-1]
        reach = self.real.max() / -self.codes[-1]
        if self.distance >= 3 * self.step and self.distance >= 3:
            return self.distance > 4 or self._stands_out(3)
        if is_lone and self.real[0] == 1 and self.step == 1 and reach >= 4:
            return True  # an answer from 1 to 5, which has no 0
        are_amounts = reach >= 20 * len(self.codes) and len(self.real) > NEIGHBOURS
        return are_amounts and self._stands_out(3) and self.code_weights.max() >= MIN_ROWS

    def _digits_are_apart(self) -> bool:
        """A 9 beside answers from 1 to 5. A count that reaches 9 thins out on the way."""
        is_scale = (np.diff(self.real) == -1).all() and self.real[-1] in (0, 1)
        ends_abruptly = self.real_weights[0] >= max(3, self.total / 25)
        return is_scale and ends_abruptly and self.distance >= 3

    def _stands_out(self, times: float) -> bool:
        return self.code_weights.max() >= times * np.median(self.real_weights[:NEIGHBOURS])

    @property
    def _are_digits(self) -> bool:
        return set(self.codes) <= {7, 8, 9} and self.codes[0] == 9

    @property
    def rows(self) -> float:
        return float(self.code_weights.sum())

    @property
    def distance(self) -> float:
        return abs(self.codes[-1] - self.real[0])

    @property
    def spread(self) -> float:
        return abs(self.real[-1] - self.real[0])

    @property
    def step(self) -> float:
        """The usual space between the nearest real values."""
        return float(np.median(np.abs(np.diff(self.real[:NEIGHBOURS]))))


def _has_code_digits(value: float) -> bool:
    return _CODE_DIGITS.fullmatch(label_text(abs(float(value)))) is not None
