"""What a formula needs to know of the columns that it may name."""

from collections.abc import Sequence
from typing import Literal, Protocol

from msgspec import Struct

TRUTHS = ["false", "true"]


class Meaning(Struct, frozen=True, omit_defaults=True):
    """A date counts days since 1970. A level is its position, and a new one is past the last."""

    kind: Literal["number", "date", "text", "truth"]
    levels: list[str] = []
    ordered: bool = False
    special: list[float] = []
    is_computed: bool = False  # so a number's last digits are not exact, and no file has its codes
    codes: dict[str, str] = {}  # the values that a recode gave a level each, which still name it


class Scope(Protocol):
    names: Sequence[str]
    decimal: str | None  # the mark in the table's file

    def meaning(self, name: str) -> Meaning: ...
