"""Names that tell of lending, or of a follow-up until an event."""

import re
from functools import lru_cache

from karar.columns.labels import fold_case, name_words

_LENDING = re.compile(
    fold_case("bad|default|delinq|charged.?off|loan|credit|kötü|temerrü|kredi|takip|batık")
)
_EVENT = re.compile(
    fold_case(
        r"status|fustat|event|death|dead|died|mortal|cens|relapse|recur|surviv|\bos\b|"
        r"ölüm|e(?:x|ks)itus|\bex\b|nüks|sağ ?kalım|son durum"
    )
)
_FOLLOW_UP = re.compile(
    fold_case(
        r"^(?:fu|s|r|surv|event|death|obs)? ?time$|^time to |^(?:days|months|years) to |"
        r"follow ?up|^survival|^(?:os|pfs|dfs|rfs|fu) (?:time|days|months|years|ay|süresi)$|"
        r"(?:takip|izlem|yaşam) süresi|sağ ?kalım"
    )
)


def speaks_of_loans(*names: str) -> bool:
    return _LENDING.search(fold_case(" ".join(names))) is not None


@lru_cache(maxsize=256)
def named_like_event(name: str) -> bool:
    return _EVENT.search(" ".join(name_words(name))) is not None


def named_like_follow_up(name: str) -> bool:
    return _FOLLOW_UP.search(" ".join(name_words(name))) is not None
