"""The usual words, in English and Turkish, for an event, an absent level and an unknown class."""

import re
from collections.abc import Collection, Iterator

from karar.columns.labels import fold_case, tidy
from karar.columns.missing_words import is_missing_word, is_non_answer, says_unknown

# In each line, any word before the slash is the event beside any word after it.
_EVENTS_AND_OTHERS = """
    true 1 yes y evet var positive pos pozitif + present / false 0 -1 no n hayır yok negative neg
        negatif - absent none
    t / f
    e / h
    bad kötü poor unfavourable unfavorable olumsuz / good iyi favourable favorable olumlu
    case cases patient patients hasta olgu vaka ill sick disease diseased affected abnormal anormal
        patolojik / control controls kontrol healthy sağlıklı sağlam normal well unaffected
    dead died death deceased expired exitus eksitus ex ölü öldü ölen ölüm vefat mortalite /
        alive lived living survive survived survivor survival surviving censored discharged cured
        recovered sağ yaşıyor yaşayan sağkalan canlı hayatta taburcu şifa iyileşen
    malignant malign cancer kanser tumor tumour tümör habis / benign benin selim normal
    spam / ham
    up yukarı artış increase / down aşağı azalış düşüş decrease
    default defaulted charged_off delinquent late temerrüt batık takip takipte gecikmiş /
        paid pay paying payer fully_paid paid_off repaid current performing solvent creditworthy
        ödendi ödenmiş ödedi ödeyen canlı normal
    fraud fraudulent sahte hileli / legit legitimate genuine normal gerçek
    churn churned left exited ayrıldı / stayed retained active kaldı aktif
    relapse relapsed recurrence recurred nüks / remission remisyon
    high yüksek high_risk yüksek_risk riskli / low düşük low_risk düşük_risk risksiz
"""
_PAIRS = [
    [{word.replace("_", " ") for word in side.split()} for side in line.split("/")]
    for line in fold_case(re.sub(r"\n {8}", " ", _EVENTS_AND_OTHERS)).strip().splitlines()
]
_YES, _NO = _PAIRS[0]
# The words of the first three lines only answer a question, and the others judge an outcome.
_BAD, _GOOD = (set[str]().union(*side) for side in zip(*_PAIRS[3:], strict=True))
# From the plainest sign of absence to the weakest.
_ABSENT = fold_case(
    "no hayır yok false none never hiç hiçbiri asla absent placebo plasebo control controls "
    "kontrol sham untreated unexposed tedavisiz negative negatif healthy sağlıklı normal 0"
).split()
_ABSENT_LETTERS = {frozenset("yn"): "n", frozenset("eh"): "h", frozenset("tf"): "f"}
_NEGATION = re.compile(fold_case(r"^(?:no|not|non|never|without|hiç) | (?:yok|değil|olmayan)$"))
# What turns a word into its opposite: not paid, unpaid, nonsmoker, ödenmedi, sağlıklı değil.
_NEGATORS = [
    re.compile(fold_case(pattern))
    for pattern in (
        "^(?:did ?n.?t|did not|no|not|non|never|without|hiç) ",
        "^(?:non|not|no|un|in)",
        " (?:yok|değil|olmayan)$",
        "m[ae](?=di$|miş$|y[ae]n$)",
    )
]
_NEVER = re.compile(
    fold_case(
        r"^(?:never|hiç|non|placebo|plasebo|control|kontrol) |^nonsmok|^(?:içmiyor|kullanmıyor)$"
        r"|^no (?:treatment|therapy|exposure|drug|disease)$| yok$"
    )
)
_CODE_PREFIX = re.compile(r"^\(?\d{1,2} ?[-_.:=)] ?(?=[^\W\d])")  # 1_yes, 0 = No, (2) Placebo
_REGIONS = {"EU", "AS", "SA", "AF", "OC", "EMEA", "APAC", "LATAM"}
_REFUSAL = re.compile("refus|declined|reddet")
_PLAIN_REFUSAL = re.compile("refus[a-z]*|redd?e[dt][a-z]*")
_CONSENT = re.compile(fold_case("approv|accept|grant|issued|funded|consent|onay|kabul"))


def conventional_event(first: str, second: str) -> int | None:
    """Which of two labels is the event, if their words say so."""
    labels = [_key(first), _key(second)]
    for event, other in ((0, 1), (1, 0)):
        if any(labels[event] in events and labels[other] in others for events, others in _PAIRS):
            return event
    for negated, other in ((0, 1), (1, 0)):
        denied = set(_affirmed(labels[negated]))
        if denied & _GOOD and (labels[other] in _GOOD or labels[other] in denied):
            return negated  # non-survivor, not paid
    is_absent = [
        label in _ABSENT or bool(_NEGATION.search(label)) or label in _negations(twin)
        for label, twin in zip(labels, reversed(labels), strict=True)
    ]
    return is_absent.index(False) if sum(is_absent) == 1 else None


def rests_on_negation(event: str, other: str) -> bool:
    """Whether nothing but the other's `not` speaks for the event, which may be a good outcome."""
    is_denial = re.match("not |non", _key(other)) is not None and _key(other) != "none"
    return is_denial and _key(event) not in _BAD | _YES


def is_yes_and_no(labels: Collection[str]) -> bool:
    keys = set(map(_key, labels))
    return len(keys) == 2 and bool(
        (keys & _YES and keys & _NO) or frozenset(keys) in _ABSENT_LETTERS
    )


def yes_or_no(label: str) -> bool | None:
    key = _key(label)
    return None if key not in _YES | _NO or len(key) < 2 or not key.isalpha() else key in _YES


def absent_level(levels: Collection[str]) -> str | None:
    """The level that stands for absence or for no treatment, if there is one."""
    by_key = {_key(level): level for level in reversed(list(levels))}
    if letter := _ABSENT_LETTERS.get(frozenset(by_key)):
        return by_key[letter]
    if "-" in by_key and (len(by_key) == 2 or "+" in by_key):
        return by_key["-"]
    if word := next((word for word in _ABSENT if word in by_key), None):
        return by_key[word]
    negated = [
        level
        for key, level in by_key.items()
        if _NEVER.search(key) or (len(levels) == 2 and _NEGATION.search(key))
    ]
    negated = [level for level in negated if not is_non_answer(level)]
    return negated[0] if len(negated) == 1 else None


def unknown_classes(labels: Collection[str], is_scale: bool = False) -> list[str]:
    """The labels that surely say that the class is not known."""
    answers = [k for k in labels if not (is_missing_word(k) or is_non_answer(k))]

    def is_unknown(label: str) -> bool:
        key = _key(label)
        if key in ("none", "-", "--") or (label == "NA" and _REGIONS & set(labels)):
            return False  # no disease, a negative test, and North America
        if is_missing_word(label) or any(map(says_unknown, [key, *re.split("/| or | veya ", key)])):
            return True
        # Beside yes and no, or on a scale, a refusal can be nothing else.
        is_refusal = is_scale and _PLAIN_REFUSAL.fullmatch(key) and not _has_kin(label, answers)
        return bool(is_refusal) or (is_non_answer(label) and is_yes_and_no(answers))

    return list(filter(is_unknown, labels))


def doubtful_classes(labels: Collection[str]) -> list[str]:
    """Those that may say so: `No response` to a letter does, but to a drug it does not."""
    doubtful = [label for label in labels if is_non_answer(label) and not says_unknown(label)]
    others = [label for label in labels if label not in doubtful]
    return [label for label in doubtful if len(others) > 1 and not _has_kin(label, others)]


def _has_kin(label: str, others: Collection[str]) -> bool:
    """`No response` has beside `Partial response`, and `Declined` beside `Approved`."""
    words = set(re.findall(r"\w{5,}", fold_case(label)))
    if any(words & set(re.findall(r"\w+", fold_case(other))) for other in others):
        return True
    is_decision = any(_CONSENT.search(fold_case(other)) for other in others)
    return is_decision and _REFUSAL.search(_key(label)) is not None


def _key(label: str) -> str:
    words = _CODE_PREFIX.sub("", label)
    return fold_case(tidy(re.sub(r"(?<=[^\W\d])[-_.](?=[^\W\d])|\.$", " ", words)))


def _affirmed(key: str) -> Iterator[str]:
    """What the label may deny."""
    return (negator.sub("", key, count=1) for negator in _NEGATORS if negator.search(key))


def _negations(label: str) -> list[str]:
    return [prefix + label for prefix in ("no", "non", "not")]
