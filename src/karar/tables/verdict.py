"""What a column of text holds, judged from its evidence on all rows."""

import re
from enum import Enum, auto

from karar.tables.evidence import Evidence
from karar.tables.gaps import truth_of
from karar.tables.identifiers import named_like_code, named_like_identifier
from karar.tables.numerals import AMBIGUOUS, MEASURES, WHOLE, Digits

# A scale, a month or a number of doors has no more values than this.
FEW_VALUES = 12


class Verdict(Enum):
    NUMBERS = auto()
    SPOILED_NUMBERS = auto()  # with stray words among them
    CODES = auto()  # digits that stand for categories or rows
    DATES = auto()
    TRUTHS = auto()
    WORDS = auto()


def judge(name: str, evidence: Evidence, *, declared_text: bool) -> Verdict:
    """`declared_text` is for formats with types, whose author chose to store digits as text."""
    numbers, dates, words = evidence.number_cells, evidence.date_cells, evidence.word_cells
    if dates > 4 * (numbers + words):
        return Verdict.DATES
    if not numbers:
        truths = words and all(truth_of(word) is not None for word in evidence.words)
        return Verdict.TRUTHS if truths and not dates else Verdict.WORDS
    if _is_few_spans(evidence):
        return Verdict.WORDS
    coded = _has_code_digits(evidence)
    if words or dates:
        named = named_like_identifier(name) or named_like_code(name)
        spoiled = not (coded or named) and _words_are_strays(evidence)
        return Verdict.SPOILED_NUMBERS if spoiled else Verdict.WORDS
    plain = all(numeral.digits is Digits.INTEGER and numeral.bare for numeral in evidence.numerals)
    if coded or (plain and declared_text) or (not plain and _is_formatted_id(name, evidence)):
        return Verdict.CODES
    return Verdict.NUMBERS


def _is_few_spans(evidence: Evidence) -> bool:
    """`6 ay`, `1 yıl` and `2 yıl` are answers from a list, not measurements."""
    few = evidence.spellings is not None and len(evidence.spellings) <= 2 * FEW_VALUES
    if not (few and any(numeral.sign in MEASURES for numeral in evidence.numerals)):
        return False
    units = {numeral.unit for numeral in evidence.numerals} - {""}
    return len(units) > 1 or evidence.word_cells > 0


def _has_code_digits(evidence: Evidence) -> bool:
    layouts = {numeral.digits for numeral in evidence.numerals}
    has_unit = any(numeral.unit for numeral in evidence.numerals)
    return Digits.CODE in layouts and layouts <= WHOLE | {Digits.POWER} and not has_unit


def _is_formatted_id(name: str, evidence: Evidence) -> bool:
    """Such as +905321234567, 12.345 or 12E45, which would not survive being read as numbers."""
    layouts = {numeral.digits for numeral in evidence.numerals}
    return named_like_identifier(name) and layouts <= WHOLE | {Digits.POWER, *AMBIGUOUS}


def _words_are_strays(evidence: Evidence) -> bool:
    """Tell ages with a few `unknown` from a category such as 0, 1, 2, 3+."""
    numbers, others = evidence.number_cells, evidence.word_cells + evidence.date_cells
    share = others / (numbers + others)
    if evidence.spellings is None:
        return share <= 0.1 or (len(evidence.words) <= FEW_VALUES and not evidence.date_cells)
    distinct = len(evidence.spellings) - len(evidence.words) - len(evidence.gaps)
    if distinct > FEW_VALUES or (distinct >= 3 and distinct > numbers / 2):
        return share <= 0.1 or len(evidence.words) <= min(FEW_VALUES, distinct / 2)
    return share <= 0.05 and not any(re.search("[0-9]", word) for word in evidence.words)
