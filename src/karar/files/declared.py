"""What the user says of a file's columns."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from typing import Any

from msgspec import structs

from karar.columns.codebook import (
    Codebook,
    CodebookLike,
    as_codebook,
    declared_for,
    listed,
)
from karar.columns.labels import find_column, match_column, named_in
from karar.execution.batches import Batches
from karar.files.form import Role
from karar.files.missing_codes import (
    MissingCodes,
    codes_listed,
    with_missing_codes,
)
from karar.messages.tables import TwoRoles
from karar.messages.wording import option

_ROLE_OF_ENTRY = {
    "number": Role.MODEL_NUMBER,
    "category": Role.CATEGORY,
    "answers": Role.MODEL_LEVELS,
    "text": Role.TEXT,
    "unused": Role.CARRIED,
}
_OPTION_OF_ROLE = {Role.CATEGORY: "categorical", Role.NUMBER: "numeric", Role.TEXT: "text"}


@dataclass(frozen=True)
class Declared:
    """What the user says of the columns."""

    categorical: Iterable[str] = ()
    numeric: Iterable[str] = ()
    text: Iterable[str] = ()
    missing_codes: MissingCodes = None
    codebook: CodebookLike = None
    entries: Sequence[CodebookLike] = ()  # each of which amends the codebook
    typed_codes: Mapping[str | None, list[str]] = field(default_factory=dict)  # as in `UNK,999`
    optional: Collection[str] = ()  # columns whose formulas were written for another file

    def book(self, cells: Batches) -> Codebook:
        names, codes = self._all.with_derived(cells.columns), {}
        for column, texts in self.typed_codes.items():
            held = cells if column is None else cells.select([find_column(column, cells.columns)])
            codes[column] = [code for text in texts for code in codes_listed(text, held)]
        book = with_missing_codes(self._entries(names), self.missing_codes, names)
        return with_missing_codes(book, codes, names)

    def _entries(self, names: Sequence[str]) -> Codebook:
        names = self._all.with_derived(names)
        books = (declared_for(book, names) for book in (self.codebook, *self.entries))
        return reduce(Codebook.amended_by, books)

    @cached_property
    def _all(self) -> Codebook:
        return reduce(Codebook.amended_by, map(as_codebook, (self.codebook, *self.entries)))

    def sparing(self, target: str | None) -> "Declared":
        """Rows to score need not have the target, whatever is declared of it."""
        entries = [
            as_codebook(book) if isinstance(book, Mapping) and [*book] == [target] else book
            for book in self.entries
        ]
        return replace(self, entries=entries)

    def read_by_formulas(
        self, names: Sequence[str], wanted: Iterable[str] | None = None
    ) -> set[str]:
        """The file's columns that the `wanted` variables, or all, may be computed from."""
        if not self._all.derived:
            return set()
        from karar.formulas.mentions import columns_behind

        book = self._entries(names)
        chosen = {*book.derived} if wanted is None else named_in([*wanted], book.derived)
        return columns_behind(chosen, book, book.with_derived(names)).intersection(names)

    def may_be_float(self, names: Sequence[str]) -> set[str]:
        """The columns whose spelling does not matter."""
        book, spelled = self._entries(names), [*listed(self.categorical), *listed(self.text)]
        plain = {name for name in names if book[name].kind in (None, "number")}
        return plain - named_in(spelled, names)

    def columns_for(self, wanted: Iterable[str]) -> list[str]:
        """Those of the names that are no formula's."""
        return [name for name in wanted if not self._all[name].formula]

    @property
    def named(self) -> list[str]:
        """The columns that the table must have."""
        by_column = (self.missing_codes, self.codebook, *self.entries, self.typed_codes)
        keyed = (d for d in by_column if isinstance(d, Mapping))
        chosen = (self.categorical, self.numeric, self.text, *keyed)
        return self.columns_for(n for names in chosen for n in listed(names) if n is not None)


def declared_roles(book: Codebook) -> dict[str, Role]:
    kinds = ((name, entry.kind) for name, entry in book.columns.items())
    return {name: _ROLE_OF_ENTRY[kind] for name, kind in kinds if kind in _ROLE_OF_ENTRY}


def with_kinds(book: Codebook, roles: Mapping[str, Role]) -> Codebook:
    """For columns that an option names, which overrules the codebook."""
    kinds: dict[Role, Any] = {Role.NUMBER: "number", Role.CATEGORY: "category"}
    named = {
        name: structs.replace(book[name], kind=kinds.get(role)) for name, role in roles.items()
    }
    return Codebook(book.columns | named, book.weight)


def named_roles(
    names: Sequence[str], categorical: Iterable[str], numeric: Iterable[str], text: Iterable[str]
) -> dict[str, Role]:
    roles: dict[str, Role] = {}
    for role, chosen in zip(_OPTION_OF_ROLE, (categorical, numeric, text), strict=True):
        for name in find_columns(chosen, names):
            if roles.setdefault(name, role) is not role:
                options = [option(_OPTION_OF_ROLE[r]) for r in (roles[name], role)]
                raise TwoRoles(column=name, options=options)
    return roles


def find_columns(chosen: Iterable[str], names: Sequence[str]) -> list[str]:
    """The columns meant by some names, any of which may list several between commas."""
    found: list[str] = []
    for name in listed(chosen):
        parts = [name] if match_column(name, names) else name.split(",")
        found += (find_column(part, names) for part in parts)
    return list(dict.fromkeys(found))
