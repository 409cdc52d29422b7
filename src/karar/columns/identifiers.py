"""Tell columns that name rows from columns that describe them."""

import math
from functools import lru_cache

from karar.columns.integers import Integers
from karar.columns.labels import fold_case, name_words


def _words(text: str) -> frozenset[str]:
    return frozenset(fold_case(text).split())


# Both languages put the word last: `customer_id`, `Başvuru No`, but not `no_of_children`.
_LAST_WORDS = _words(
    "id no nr num number numara numarası nosu key uuid guid tc tckn vkn ssn iban mrn kimlik "
    "sicil protokol phone telefon tel gsm email eposta"
)
_WHOLE_NAMES = _words(
    "# № index idx row rowid rownames rownum obs seq seqn sıra sn sno name surname fullname "
    "indexlevel0 firstname lastname ad adı isim soyad soyadı adsoyad adısoyadı pid uid"
)
_SUBJECTS = _words(
    "customer cust client patient subject participant respondent person user member student "
    "employee applicant application account loan case record row passenger müşteri musteri "
    "hasta denek katılımcı kişi kisi üye uye öğrenci ogrenci personel başvuru basvuru hesap "
    "kredi dosya kayıt sıra protokol sicil kimlik tc tckn vkn ssn iban mrn"
)
_SETS = _words(
    "pair pairs pairid match matched matchid matchset set setid stratum strata subclass riskset "
    "çift eş eşleşme eşleştirme tabaka"
)
# Not `site`, which may be a part of one patient's body.
_CENTRES = _words("center centre merkez hospital hastane clinic klinik school okul study trial")
_CODE_WORDS = _words("code kod kodu zip zipcode postcode plaka nace naics mcc")
# Whole names that no quantity has. `hospital` may count stays, and `religion` be a scale.
_NOMINAL_NAMES = _words(
    "race ethnicity ırk marital maritalstatus medenidurum medenihal region bölge şube meslek "
    "branch branchid sector sektör sektor industry province il ilçe şehir bayi dealer "
    "district county mahalle center centre merkez"
)
_GROUP_WORDS = _words("group grup grubu type tip tipi tür türü category kategori kategorisi")
_SIZE_WORDS = _words("n no num number count size total mean per in of by")  # `n_per_group`
_KEY_WORDS = _words("id no nosu numarası")
# `children_num` and `lymph_node_number` are counts.
_COUNT_WORDS = _words("num number")
# `tc` is also a count of days or total cholesterol, unless its numbers are long.
_LONG_NUMBER_WORDS = _words("tc tel gsm")
_LONG_NUMBER = 1_000_000

MIN_ROWS = 6
MANY_LEVELS = 50
FEW_VISITS = 10
# A teaching table may list hours 1 to 20, or scores 0 to 100, once each.
LONGEST_SCALE = 101


def named_like_identifier(name: str, largest: float = math.inf) -> bool:
    """Whether people give this name, in Turkish or English, to identifiers up to `largest`."""
    words = name_words(name)
    if _abbreviates_an_amount(words, largest):
        return False
    if not words or words[0] == "unnamed" or "".join(words) in _WHOLE_NAMES:
        return True
    if words[-1] in _COUNT_WORDS or words[-1] in _CODE_WORDS:
        return _names_subject(words[:-1])
    run_together = words[-1][-2:] in ("id", "no") and words[-1][:-2] in _SUBJECTS
    return words[-1] in _LAST_WORDS or words[0] == "id" or run_together


def named_like_code(name: str) -> bool:
    """Whether the name says that its numbers are categories, as `İl Kodu` and `Şube No` do."""
    words = name_words(name)
    return bool(words) and words[-1] in (_CODE_WORDS | _KEY_WORDS if words[1:] else _CODE_WORDS)


@lru_cache(maxsize=4_096)
def named_like_dotted_code(name: str) -> bool:
    words = name_words(name) if "c" in name.lower() else []  # asked of every column of floats
    return (
        not _words("nace icd icd9").isdisjoint(words)
        and len(words) <= 3
        and (words[-1] in _CODE_WORDS or len(words) == 1 or words[-1].isdigit())
    )


def named_like_category(name: str) -> bool:
    words = name_words(name)
    is_grouping = not _GROUP_WORDS.isdisjoint(words[-1:]) and _SIZE_WORDS.isdisjoint(words[:-1])
    return is_grouping or named_like_code(name) or "".join(words) in _NOMINAL_NAMES


def named_like_label(name: str) -> bool:
    """Whether the name says that its numbers are not quantities."""
    return named_like_identifier(name) or named_like_code(name)


def named_like_date(name: str) -> bool:
    words = name_words(name)
    return bool(words) and words[-1] in _words("date tarih tarihi") and words[-2:-1] != ["to"]


def numbers_the_rows(name: str, found: Integers) -> bool:
    """Whether whole numbers are an identifier. No name makes one of a measurement."""
    if not found.filled:
        return False
    counts = {"rows": found.filled, "distinct": found.distinct}
    return is_identifier(name, **counts, integer_range=found.ends) and not found.look_measured


def is_identifier(
    name: str, *, rows: int, distinct: int, integer_range: tuple[int, int] | None
) -> bool:
    """Decide from the count of filled cells, of distinct values, and the range of integers.

    `integer_range` is None for a text column.
    """
    is_amount = integer_range and _abbreviates_an_amount(name_words(name), integer_range[1])
    if not is_amount and is_named_identifier(name, rows=rows, distinct=distinct):
        return True
    if integer_range is None:
        all_distinct = distinct == rows >= MIN_ROWS
        return all_distinct or distinct > max(
            MANY_LEVELS, min(0.8 * rows, 2 * MANY_LEVELS), rows / 2
        )
    # Measurements that filled their range so densely would repeat; only a numbering does not.
    low, high = integer_range
    return distinct == rows > LONGEST_SCALE and high - low < 2 * rows


@lru_cache(maxsize=4_096)
def may_name_subjects(name: str) -> bool:
    words = name_words(name)
    bare_subject = len(words) == 1 and words[0] in _SUBJECTS - _words("loan kredi account hesap")
    return bare_subject or named_like_identifier(name)


@lru_cache(maxsize=4_096)
def may_name_sets(name: str) -> bool:
    words = [word for word in name_words(name) if word not in _LAST_WORDS | _CODE_WORDS]
    return 0 < len(words) <= 2 and not _SETS.isdisjoint(words)


@lru_cache(maxsize=4_096)
def may_name_centres(name: str) -> bool:
    words = [word for word in name_words(name) if word not in _LAST_WORDS | _CODE_WORDS]
    return len(words) == 1 and words[0] in _CENTRES


def is_shared_name(name: str) -> bool:
    """Whether it holds a part of people's names, which unrelated people share."""
    return "".join(name_words(name)) in _words("firstname lastname surname ad adı soyad soyadı")


def is_measurement(name: str, found: Integers) -> bool:
    return _abbreviates_an_amount(name_words(name), found.ends[1]) or found.look_measured


def is_named_identifier(name: str, *, rows: int, distinct: int) -> bool:
    """Whether it is named like an identifier, and varies as one does."""
    words = name_words(name)
    if distinct < 3 or not may_name_subjects(name):
        return False
    if distinct > 0.8 * rows:
        return True
    # A patient's id repeats over visits, whereas `branch_id` or `Şube No` is a category.
    if words[1:] and words[-1] in _KEY_WORDS and words[-2] in _SUBJECTS:
        return distinct >= 10
    if len(words) == 1 or _names_subject(words):
        return distinct > MANY_LEVELS or (distinct >= 10 and rows <= FEW_VISITS * distinct)
    return distinct > 2 * MANY_LEVELS and rows <= FEW_VISITS * distinct


def _abbreviates_an_amount(words: list[str], largest: float) -> bool:
    return bool(words) and words[-1] in _LONG_NUMBER_WORDS and largest < _LONG_NUMBER


def _names_subject(words: list[str]) -> bool:
    return any(word in _SUBJECTS for word in words)
