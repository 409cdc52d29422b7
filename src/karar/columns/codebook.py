"""What each column means. It is inferred, overruled by the user, and kept in the model."""

import math
import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from numbers import Real
from typing import Any, Literal, NamedTuple

import msgspec
from msgspec import Struct, structs

from karar.columns.codebook_file import read_entries, write_entries
from karar.columns.labels import find_column, label_text, match_column
from karar.columns.units import sizes
from karar.disk.atomic import PathLike
from karar.messages import KararError, Note
from karar.messages.codebook import BadCodebook, NotACodebookFile

ColumnKind = Literal["number", "category", "answers", "text", "date", "unused"]
BelowLimit = Literal["half", "root2", "limit", "zero"]
MAX_SPECIAL_CODES = 50


class Reason(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """What a letter says. What is None is left to the column's own entry, or else to karar."""

    text: str | None = None
    code: str | None = None


class Entry(
    Struct,
    frozen=True,
    kw_only=True,
    omit_defaults=True,
    repr_omit_defaults=True,
    forbid_unknown_fields=True,
):
    """One column's meaning. What is None is left for karar to infer."""

    label: str | None = None
    kind: ColumnKind | None = None
    unit: str | None = None  # see `columns.units`
    decimal: Literal[".", ","] | None = None  # the mark in numbers that come as text
    missing: list[str] | None = None  # cells that stand for a missing value
    special: dict[float, str] | None = None  # codes that are not quantities, with their labels
    real: list[float] | Literal["all"] | None = None  # neither codes nor slips; or, no code at all
    below_limit: BelowLimit | None = None  # what a result such as <0.4 counts as
    order: list[str] | None = None  # of the levels, from lowest to highest
    levels: list[str] | None = None  # that exist as typed, as tables list them but with no ranks
    separator: str | None = None  # between the answers of tick boxes
    spellings: list[str] | None = None  # cells that reading their file respelled
    reference: str | None = None
    event: str | None = None  # if the column is the target
    indeterminate: list[str] | None = None  # a target's values that are neither class
    subject: bool | None = None  # whether rows with one value are of one patient or customer
    reason: str | None = None  # replaces karar's own sentence in reason codes
    reason_code: str | None = None
    bin_reasons: dict[str, Reason] | None = None  # by a level, a range or a special code
    formula: str | None = None  # that computes it from other columns
    recode: dict[str, str] | None = None  # what some values become; "" is a missing value

    def __post_init__(self) -> None:
        codes = self.special or {}
        if len(codes) > MAX_SPECIAL_CODES or not all(map(math.isfinite, codes)):
            raise ValueError(f"special takes at most {MAX_SPECIAL_CODES} finite numbers")
        if self.order and len(set(self.order)) < len(self.order):
            raise ValueError("order lists a level twice")
        if self.separator is not None and not self.separator.strip():
            raise ValueError("separator must be a sign")

    @property
    def listed(self) -> list[str]:
        """The levels that are known to exist as they are spelled here."""
        return [*(self.order or ()), *(self.levels or ())]

    @property
    def no_class(self) -> list[str]:
        """The values of a target that give a row no outcome."""
        return [*(self.missing or ()), *(self.indeterminate or ())]

    @property
    def answer_mark(self) -> str:
        return (self.separator or ";").strip()

    def is_real(self, value: float) -> bool:
        return self.real == "all" or value in (self.real or ())

    def overruled_by(self, other: "Entry") -> "Entry":
        stated = {k: v for k, v in structs.asdict(other).items() if v is not None}
        return structs.replace(self, **stated) if stated else self

    def amended_by(self, other: "Entry") -> "Entry":
        """As an answer to a question: it adds to the lists of codes, and a code has one reading."""
        missing, real = other.missing, other.real
        if isinstance(self.real, list) and isinstance(real, list):
            real = [*self.real, *real]
        kept = {
            code: text for code, text in (self.special or {}).items() if not other.is_real(code)
        }
        grown = Entry(
            missing=missing and [*(self.missing or ()), *missing],
            special=kept | (other.special or {}) if self.special else None,
            real=real,
            recode=other.recode and (self.recode or {}) | other.recode,
        )
        return self.overruled_by(other).overruled_by(grown)


_BLANK = Entry()


class Codebook(Struct, frozen=True, omit_defaults=True):
    """An `Entry` for each column of which something is known."""

    columns: dict[str, Entry] = {}
    weight: str | None = None  # the column that the file is weighted by

    def __getitem__(self, column: str) -> Entry:
        return self.columns.get(column, _BLANK)

    @property
    def derived(self) -> list[str]:
        """The columns that are computed or recoded."""
        return [name for name, entry in self.columns.items() if entry.formula or entry.recode]

    def with_derived(self, names: Iterable[str]) -> list[str]:
        """A table's columns, and then the new ones that formulas make."""
        names = list(names)
        new = (name for name, entry in self.columns.items() if entry.formula)
        return [*names, *(name for name in new if match_column(name, names) is None)]

    def overruled_by(self, other: "Codebook | Mapping[str, Entry]") -> "Codebook":
        other = other if isinstance(other, Codebook) else Codebook(dict(other))
        stated = {name: self[name].overruled_by(entry) for name, entry in other.columns.items()}
        return Codebook(self.columns | stated, other.weight or self.weight)

    def amended_by(self, other: "Codebook") -> "Codebook":
        amended = {name: self[name].amended_by(entry) for name, entry in other.columns.items()}
        return Codebook(self.columns | amended, other.weight or self.weight)

    def save(self, path: PathLike) -> None:
        """Write an .xlsx file with a row for each column, to edit and pass back."""
        entries = {name: structs.asdict(entry) for name, entry in self.columns.items()}
        write_entries(path, entries, self.weight)

    def of_columns(self, names: Collection[str]) -> "Codebook":
        """The entries of these columns, under their spelling of each name."""
        if not self.columns:
            return self
        names = self.with_derived(names)
        spare = [name for name in names if name not in self.columns]
        spelled = {n: n if n in names else match_column(n, spare) for n in self.columns}
        return Codebook({new: self[old] for old, new in spelled.items() if new}, self.weight)


CodebookLike = Codebook | Mapping[str, Any] | str | os.PathLike[str] | None


def as_codebook(entries: CodebookLike) -> Codebook:
    """From `{"pdays": {"special": {-1: "Never called"}}}`. Levels and codes may be of any type."""
    if entries is None or isinstance(entries, Codebook):
        return entries or Codebook()
    if isinstance(entries, str | os.PathLike):
        if (book := saved_codebook(entries)) is None:
            raise NotACodebookFile(path=os.fspath(entries))
        return book
    if not (isinstance(entries, Mapping) and all(isinstance(name, str) for name in entries)):
        raise BadCodebook
    return Codebook({name: _declared_entry(name, entry) for name, entry in entries.items()})


def saved_codebook(path: PathLike) -> Codebook | None:
    """None if the file is something else."""
    found = read_entries(path)
    return found and Codebook(as_codebook(found[0]).columns, found[1])


def declared_for(entries: CodebookLike, names: Collection[str]) -> Codebook:
    """A whole codebook may describe other columns too, but in a dict such a name is a mistake."""
    book = as_codebook(entries)
    names = book.with_derived(names)
    for name in entries if isinstance(entries, Mapping) else ():
        find_column(name, names)
    return book.of_columns(names)


def with_declared(found: Codebook, declared: Codebook) -> Codebook:
    """The user adds to the codes that were found, and overrules all else.

    Only a unit that the cells show stays, if it does not convert to the user's.
    """
    if declared == Codebook():
        return found
    kept = {}
    for name, stated in declared.columns.items():
        shown, codes = found[name].unit, found[name].special or {}
        special = {code: codes[code] for code in codes if not stated.is_real(code)}
        lowest = stated.order[0] if stated.order else None
        kept[name] = Entry(
            unit=shown if shown and not (stated.unit and sizes(shown, stated.unit)) else None,
            special=_with_labels(special, stated.special) if codes else None,
            reference=stated.reference or (lowest if found[name].reference else None),
        )
    return found.overruled_by(declared).overruled_by(kept)


def _with_labels(found: dict[float, str], stated: dict[float, str] | None) -> dict[float, str]:
    return found | {code: label or found.get(code, "") for code, label in (stated or {}).items()}


def _declared_entry(column: str, entry: object) -> Entry:
    if isinstance(entry, Entry):
        return entry
    if not isinstance(entry, Mapping):
        raise BadCodebook
    try:
        fields = {name: _as_stored(name, value) for name, value in entry.items()}
        if fields.get("special") == {}:  # To give an empty list is to say that there are none.
            fields["real"] = "all"
        return msgspec.convert(fields, Entry)
    except (TypeError, ValueError) as error:
        raise KararError(
            "The codebook's entry for {column!r} is not valid: {reason}. An entry may have "
            "{keys!r}.",
            column=column,
            reason=str(error),
            keys=Entry.__struct_fields__,
        ) from None


def _as_stored(field: str, value: Any) -> Any:
    if value is None:
        return None
    if field == "special":
        labels = value if isinstance(value, Mapping) else dict.fromkeys(listed(value), "")
        return {float(code): label or "" for code, label in labels.items()}
    if field == "real" and not isinstance(value, str):
        return [*map(float, listed(value))]
    if field in ("missing", "order", "levels", "indeterminate"):
        return [*map(label_text, listed(value))]
    if field == "recode":
        pairs = dict(value).items()
        return {label_text(old): "" if new is None else label_text(new) for old, new in pairs}
    if field == "bin_reasons":
        pairs = dict(value).items()
        return {"(missing)" if b is None else label_text(b): _as_reason(r) for b, r in pairs}
    return label_text(value) if field in ("reference", "event", "reason_code") else value


def _as_reason(reason: Any) -> dict[str, Any]:
    fields = {"text": reason} if isinstance(reason, str) else dict(msgspec.to_builtins(reason))
    return {name: value if value is None else label_text(value) for name, value in fields.items()}


def listed(values: Any) -> list[Any]:
    """A lone value as a list of one, and False as none."""
    if values is False:
        return []
    return [values] if isinstance(values, str | Real) else list(values)


def missing_numbers(codes: Iterable[str] | None) -> list[float]:
    """Those of the missing codes that are numbers."""
    numbers = []
    for code in codes or ():
        with suppress(ValueError):
            numbers.append(float(code.replace(",", ".")))
    return numbers


class Reading(NamedTuple):
    """What reading a file found, beyond its cells."""

    codebook: Codebook = Codebook()
    declared: Codebook = Codebook()  # by the user, for the reading
    notes: Sequence[Note] = ()
    marks: str | None = None  # the separator and decimal mark, which settle "12.500"
    keys: Collection[str] = ()  # columns that are in the table only to tell whose each row is
    derivation: Any = None  # the `Derivation` of the columns that are `made`
    made: Mapping[str, frozenset[str]] = {}  # computed or recoded, each with all that it rests on

    @property
    def units(self) -> dict[str, str]:
        """Of the numbers as they stand: that which their cells showed, or else the user's."""
        entries = self.declared.overruled_by(self.codebook).columns
        return {name: entry.unit for name, entry in entries.items() if entry.unit}

    def of_columns(self, names: Collection[str], changed: Collection[str] = ()) -> "Reading":
        found, declared = (
            Codebook({n: entry for n, entry in book.columns.items() if n in names}, book.weight)
            for book in (self.codebook, self.declared)
        )
        made = {n: own for n, own in self.made.items() if n in names and own.isdisjoint(changed)}
        # A recoded column that rests on nothing else stays recoded, however it is changed.
        made |= {n: own for n, own in self.made.items() if n in changed and own == {n}}
        return self._replace(codebook=found, declared=declared, made=made)
