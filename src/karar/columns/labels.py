"""When two spellings are one label, or one column name."""

import difflib
import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Sequence

from karar.messages.tables import UnknownColumn

# Zero-width spaces, soft hyphens, direction marks and byte-order marks ride along in pasted text.
INVISIBLE = "\u00ad\u200b\u200e\u200f\u2060\ufeff"
_DROP_INVISIBLE = dict.fromkeys(map(ord, INVISIBLE))
_SPACE_BESIDE_SIGN = re.compile(r" (?=\W)|(?<=\W) ")
_ACCENTS = re.compile("[\u0300-\u036f]")
_GENOTYPE = re.compile(r"(?:([a-z])[/|]?\1)+")  # Aa, A/a, AaBb
_CAMEL_HUMP = re.compile(r"(?<=[a-zçğıöşü])(?=[A-ZÇĞİÖŞÜ])(?!NO\b)|(?<=[a-zçğıöşü]{3})(?=NO\b)")
_TWO_LETTER_WORDS = frozenset({"no", "ok", "ev", "az", "iş"})

# Chooses some of a file's columns, whose names are not known until it is open.
Picker = Callable[[Sequence[str]], Collection[str]]


def label_text(value: object) -> str:
    """One spelling for a value, whichever library held it: 6.0 is "6", and True is "true"."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        return str(int(value))
    return str(value)


def fold_case(text: str) -> str:
    """Fold case for Turkish and English at once, so İ, I, i and ı are one letter."""
    folded = unicodedata.normalize("NFC", text).casefold()
    return folded.replace("i\u0307", "i").replace("ı", "i")


def tidy(text: str) -> str:
    """The text as it looks: composed letters, single spaces and nothing invisible."""
    return " ".join(unicodedata.normalize("NFC", text.translate(_DROP_INVISIBLE)).split())


def label_key(text: str) -> str:
    """Equal for labels that differ only in spacing, Unicode form or case.

    Codes of one or two letters keep their case: `AA`, `Aa` and `aa` are three genotypes.
    """
    spaced = _SPACE_BESIDE_SIGN.sub("", tidy(unicodedata.normalize("NFKC", text)))
    folded = fold_case(spaced)
    is_code = sum(map(str.isalpha, spaced)) <= 2 and not any(map(str.isdigit, spaced))
    return spaced if is_code and folded not in _TWO_LETTER_WORDS else folded


def case_key(text: str) -> str:
    """Like `label_key`, but `E` is `e` and `Ex` is `EX`. Only genotypes keep their case."""
    folded = fold_case(key := label_key(text))
    return tidy(text) if _GENOTYPE.fullmatch(folded) and key.isascii() else folded


def name_words(name: str) -> list[str]:
    """`CustomerID`, `customer_id` and `Customer Id` are the same two words. `FeNO` is one."""
    spaced = _CAMEL_HUMP.sub(" ", tidy(name).replace("T.C.", "TC "))
    return re.findall(r"[^\W_]+|[#№]", fold_case(spaced))


def listed_codes(name: str) -> tuple[str, dict[str, str]]:
    """`Sex (1=Female, 2=Male)` is Sex, with a label for each code."""
    stem, *pieces = re.split(r"(?<![\w.<>])([0-9]{1,2}) ?= ?(?=[^\W\d])", tidy(name))
    labels = (label.strip(" ,;/)]") for label in pieces[1::2])
    return stem.strip(" ([:,-") or name, dict(zip(pieces[::2], labels, strict=True))


def bare_key(text: str) -> str:
    """Like `label_key`, but blind to accents and to punctuation at either end."""
    key = label_key(text.strip(" .,;:'\"`_") or text)
    return _ACCENTS.sub("", unicodedata.normalize("NFD", key)) if len(key) > 2 else key


def natural_key(text: str) -> list[tuple[int, str]]:
    """Sorts "Site 2" before "Site 10", and 2025-9 before 2025-10."""
    pieces = re.findall(r"([0-9]{1,18})|([^0-9]+)", fold_case(text))
    return [(int(digits or -1), words) for digits, words in pieces]


def match_column(name: str, names: Iterable[str]) -> str | None:
    """The column called `name`, or else the only one that is so up to spacing, case and accents."""
    names = list(names)
    if name in names:
        return name
    for key in (tidy, _name_key, unaccented_key):
        wanted = key(name)
        matches = [other for other in names if key(other) == wanted]
        if len(matches) == 1:
            return matches[0]
    return None


def find_column(name: str, names: Iterable[str]) -> str:
    """Like `match_column`, but an unknown name is an error that suggests the nearest."""
    names = list(names)
    found = match_column(name, names)
    if found is None:
        by_key = {_name_key(other): other for other in names}
        begun = [key for key in by_key if len(name) > 2 and key.startswith(_name_key(name))]
        nearest = begun or difflib.get_close_matches(_name_key(name), by_key, n=1, cutoff=0.5)
        raise UnknownColumn(
            column=name, nearest=by_key[nearest[0]] if nearest else None, columns=names
        )
    return found


def named_in(chosen: Collection[str], names: Sequence[str]) -> set[str]:
    """The columns that match a chosen name, or one of several that it lists between commas."""
    wanted = {*chosen, *(part for name in chosen for part in name.split(","))}
    return {found for name in wanted if (found := match_column(name, names))}


def _name_key(name: str) -> str:
    """SPSS and Stata write an underscore where a name has a space."""
    return _SPACE_BESIDE_SIGN.sub("", fold_case(tidy(name.replace("_", " "))))


def unaccented_key(name: str) -> str:
    """A database writes `YAS` for `Yaş`."""
    return _ACCENTS.sub("", unicodedata.normalize("NFD", _name_key(name)))
