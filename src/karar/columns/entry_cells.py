"""A codebook entry's fields as people type them, in a worksheet's cell or on the command line."""

import csv
import io
import re
from collections.abc import Callable, Mapping
from typing import Any

from karar.columns.labels import fold_case, label_text, tidy
from karar.columns.missing_words import is_missing_word, says_unknown
from karar.messages import language, say
from karar.messages.units import substitutes
from karar.messages.wording import LANGUAGES, with_decimal_mark

WEIGHT = "weight"  # stands among the kinds, for the column that the file is weighted by
LISTS = ("missing", "special", "real", "order", "levels", "recode", "indeterminate")

_NUMBER = "[-−]?[0-9][0-9.,]*"
_BEFORE_CODE = re.compile(rf",\s+(?={_NUMBER}\s*(?:=|,|$))")


def kinds() -> dict[str, str]:
    return {
        "number": say("number"),
        "category": say("category"),
        "answers": say("tick boxes"),
        "text": say("free text"),
        "date": say("date (not used)"),
        "unused": say("not used"),
        WEIGHT: say("weight"),
    }


def _everything() -> dict[str, str]:
    return {"all": say("all")}


def _truths() -> dict[Any, str]:
    return {True: say("yes"), False: say("no")}


# The fields that are picked from a list.
CHOSEN = {"kind": kinds, "below_limit": substitutes, "subject": _truths}


def cell_text(field: str, value: Any) -> str:
    if field in CHOSEN:
        return CHOSEN[field]()[value]
    if value == "all" and field == "real":
        return _everything()[value]
    if field not in LISTS:
        return value
    if field in ("special", "real"):
        labels = value if isinstance(value, Mapping) else dict.fromkeys(value)
        codes = {with_decimal_mark(label_text(code)): label for code, label in labels.items()}
        value = [f"{code} = {label}" if label else code for code, label in codes.items()]
    if field == "recode":
        value = [f"{old} = {new}".strip() for old, new in value.items()]
    if field == "missing":  # A Turkish reader's 9.999 is 9999.
        codes_as_text = map(label_text, value)
        value = [with_decimal_mark(c) if _ungrouped(c, ".") != c else c for c in codes_as_text]
    return "; ".join(map(_quoted, value))


def _quoted(item: str) -> str:
    line = io.StringIO()
    csv.writer(line, delimiter=";").writerow([item])
    return line.getvalue().removesuffix("\r\n")


def cell_value(field: str, text: str, group_mark: str | None = None) -> Any:
    """Raises KeyError, ValueError or csv.Error. `group_mark` may part a code's thousands."""
    if field in CHOSEN:
        return in_every_language(CHOSEN[field])[word_key(text)]
    if field == "real" and word_key(text) in in_every_language(_everything):
        return "all"
    if field not in LISTS:
        return text
    lines = csv.reader(io.StringIO(text), delimiter=";", skipinitialspace=True, strict=True)
    items = [item.strip() for line in lines for item in line if item.strip()]
    if len(set(items)) < len(items):
        raise ValueError
    if field in ("order", "levels", "indeterminate"):
        return items
    if field == "recode":
        return recode_of(items, r"\s=(?:\s|$)|(?<![<>])=")
    if field == "missing":
        return [_ungrouped(code, group_mark) for item in items for code in _missing_codes(item)]
    pairs = (code.partition("=") for item in items for code in _BEFORE_CODE.split(item))
    codes = {
        float(
            _ungrouped(code.strip(), group_mark).replace(",", ".").replace("−", "-")
        ): label.strip()
        for code, _, label in pairs
    }
    return codes if field == "special" else list(codes)


def recode_of(items: list[str], sign: str) -> dict[str, str]:
    """From items such as `1 = Male`. Raises ValueError."""
    pairs = [re.split(sign, item, maxsplit=1) for item in items]
    recode = {old.strip(): new.strip() for old, new in pairs}
    if len(recode) < len(items) or "" in recode:
        raise ValueError
    return recode


def _missing_codes(item: str) -> list[str]:
    """`98, 99` and `UNK, NA` are two codes, but `No, thanks` is one."""
    parts = re.split(r",\s+", item)
    are_codes = (re.fullmatch(_NUMBER, p) or is_missing_word(p) or says_unknown(p) for p in parts)
    return parts if all(are_codes) else [item]


def _ungrouped(code: str, mark: str | None) -> str:
    is_grouped = mark and re.fullmatch(rf"[-−]?[1-9][0-9]{{0,2}}(?:[{mark}][0-9]{{3}})+", code)
    return code.replace(mark, "") if mark and is_grouped else code


def in_every_language(words: Callable[[], Mapping[Any, str]]) -> dict[str, Any]:
    """The name that each word stands for."""
    names = {str(name).lower(): name for name in words()}
    for code in LANGUAGES:
        with language(code):
            names |= {word_key(word): name for name, word in words().items()}
    return names


def word_key(text: str) -> str:
    return fold_case(tidy(text))
