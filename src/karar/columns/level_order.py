"""The order in which a reader expects a category's levels."""

import re
from collections.abc import Sequence

from karar.columns.labels import fold_case, name_words, tidy
from karar.columns.missing_words import is_non_answer

# From lowest to highest. A column follows a scale only if the scale has all its levels.
_SCALES = [
    [word.replace("_", " ") for word in fold_case(scale).split()]
    for scale in (
        "none no absent minimal mild moderate severe critical",
        "yok hafif orta ağır şiddetli kritik",
        "none very_low low normal medium middle moderate intermediate high very_high",
        "yok çok_düşük düşük normal orta yüksek çok_yüksek",
        "very_poor poor bad fair average good very_good excellent",
        "çok_kötü kötü orta iyi çok_iyi mükemmel",
        "never former past ex current",
        "never rarely sometimes often usually always",
        "hiç hiçbir_zaman asla nadiren ara_sıra bazen sık sık_sık sıklıkla çoğu_zaman her_zaman",
        "strongly_disagree completely_disagree disagree somewhat_disagree slightly_disagree "
        "neutral undecided no_opinion neither neither_agree_nor_disagree "
        "neither_disagree_nor_agree slightly_agree somewhat_agree agree strongly_agree "
        "completely_agree",
        "kesinlikle_katılmıyorum hiç_katılmıyorum katılmıyorum kısmen_katılmıyorum kararsızım "
        "fikrim_yok ne_katılıyorum_ne_katılmıyorum az_katılıyorum kısmen_katılıyorum katılıyorum "
        "kesinlikle_katılıyorum tamamen_katılıyorum",
        "very_dissatisfied dissatisfied somewhat_dissatisfied neutral "
        "neither_satisfied_nor_dissatisfied somewhat_satisfied satisfied very_satisfied",
        "hiç_memnun_değilim memnun_değilim kararsızım memnunum çok_memnunum",
        "very_unlikely unlikely neutral likely very_likely",
        "- + ++ +++ ++++",
        "underweight normal overweight obese",
        "zayıf normal kilolu fazla_kilolu obez",
        "small medium large",
        "küçük orta büyük",
        "i ii iii iv v vi vii viii ix x",
    )
]
_NUMBER = re.compile(r"(?:^-)?\d+(?:[.,]\d+)*")
_CODE = re.compile(r"([^\W\d_]+)\d")
_THOUSANDS = re.compile(r"[.,](?=\d{3}(?!\d))")
_BELOW = re.compile(fold_case(r"[<≤]|\b(?:under|below|less|up to|altı|az)\b"))
_ABOVE = re.compile(fold_case(r"[>≥+]|\b(?:over|above|more|üstü|üzeri|fazla)\b"))
_RATING = re.compile(r"([A-H])(\1{0,2}|a{0,2})([1-9]?)([+-]?)")
_RATING_NAMES = {*fold_case("grade subgrade rating derece derecesi not notu").split()}


def rating_order(name: str, levels: Sequence[str]) -> list[str] | None:
    """A1, A2, B1, or AAA, AA+, Baa1. Letters alone, as of a ward or a blood group, need a name."""
    parts = [found.groups() for level in levels if (found := _RATING.fullmatch(level))]
    letters = sorted({ord(letter) for letter, *_ in parts})
    if len(parts) < len(levels) or len(letters) < 2 or len(levels) < 3:
        return None
    if _RATING_NAMES.isdisjoint(name_words(name)):
        runs_from_a = letters == [*range(ord("A"), ord("A") + len(letters))]
        are_notched = len(levels) >= 2 * len(letters) and all(p[2] for p in parts)
        if not (runs_from_a and (are_notched or sum(bool(p[1]) for p in parts) >= 2)):
            return None
    ranks = [(a, -len(more), notch, "+ -".index(sign or " ")) for a, more, notch, sign in parts]
    return [level for _, level in sorted(zip(ranks, levels, strict=True))]


def as_listed(levels: Sequence[str], listed: Sequence[str] | None) -> list[str] | None:
    """None unless the list has every level. It may lack `Don't know`, which then comes last."""
    places = {level: k for k, level in enumerate(listed or ())}
    if not listed or not all(level in places or is_non_answer(level) for level in levels):
        return None
    return sorted(levels, key=lambda level: places.get(level, len(places)))


def natural_order(levels: Sequence[str], declared: Sequence[str] | None = None) -> list[str] | None:
    """As declared, by size, or along a familiar scale. None if the levels have no order."""
    if declared and set(levels) <= set(declared):
        return sorted(levels, key=declared.index)
    keys = {level: fold_case(tidy(level.replace("_", " ").replace(", ", " "))) for level in levels}
    for scale in _SCALES:
        if set(keys.values()) <= set(scale):
            return sorted(levels, key=lambda level: scale.index(keys[level]))
    # Codes such as A1 and B2 have numbers too, but their letters differ.
    prefixes = {found[1] for key in keys.values() if (found := _CODE.match(key))}
    if all(map(_NUMBER.search, keys.values())) and len(prefixes) < 2:
        return sorted(levels, key=lambda level: _size(keys[level]))
    return None


def _size(key: str) -> tuple[float, int, str]:
    """`<25` comes before `25-34`, and `65` before `>65`."""
    digits = _NUMBER.findall(key)[0]
    if not digits.lstrip("-").startswith("0"):
        digits = _THOUSANDS.sub("", digits)
    size = float(".".join(digits.replace(",", ".").split(".")[:2]))
    return size, bool(_ABOVE.search(key)) - bool(_BELOW.search(key)), key
