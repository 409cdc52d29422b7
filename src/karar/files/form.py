"""What the user says about a file, and how it turned out to be written."""

import codecs
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, fields
from enum import Enum, auto
from operator import methodcaller
from typing import Any, Literal

from karar.columns.codebook import Codebook
from karar.columns.dates import DateOrder
from karar.disk.inputs import Format
from karar.execution.batches import Batches
from karar.messages import KararError, say
from karar.messages.document import Facts, Section
from karar.messages.options import check_choice, check_count
from karar.messages.wording import option

InputKind = Literal["number", "category", "text"]
Where = str | Sequence[str] | None

_FORMAT_NAMES = {
    "csv": "CSV",
    "excel": "Excel",
    "parquet": "Parquet",
    "spss": "SPSS",
    "stata": "Stata",
    "sas": "SAS",
}
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "space": " "}
_APPLIES_TO: dict[str, Collection[Format]] = {
    "sheet": {"excel"},
    "encoding": {"csv", "spss", "stata", "sas"},
    "separator": {"csv"},
    "header_row": {"csv", "excel"},
}
MAX_HEADER_ROW = 10_000


@dataclass
class Overrides:
    """Overrides of what is otherwise found from the file."""

    sheet: str | int | None = None
    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = None
    date_order: DateOrder | None = None
    header_row: int | None = None
    where: Where = None

    def __post_init__(self) -> None:
        texts = [self.where] if isinstance(self.where, str | None) else self.where
        if not (isinstance(texts, Sequence) and all(isinstance(t, str | None) for t in texts)):
            raise KararError("`where=` takes conditions as text, such as 'age >= 65'.")
        if self.encoding is not None:
            try:
                "".encode(codecs.lookup(self.encoding).name)
            except (LookupError, ValueError):
                raise KararError(
                    "There is no encoding {encoding!r}. Usual ones are utf-8, utf-16 and cp1254.",
                    encoding=self.encoding,
                ) from None
        if self.separator is not None:
            self.separator = _SEPARATOR_NAMES.get(self.separator, self.separator)
            if len(self.separator.encode(errors="replace")) != 1 or self.separator in '"\r\n':
                raise KararError(
                    "`separator=` must be one character, such as ';', or the word tab, not "
                    "{separator!r}.",
                    separator=self.separator,
                )
        if self.decimal is not None:
            self.decimal = {"point": ".", "comma": ","}.get(self.decimal, self.decimal)
            check_choice(option("decimal"), self.decimal, (".", ","))
        if self.date_order is not None:
            check_choice(option("date_order"), self.date_order, ("dmy", "mdy"))
        if self.header_row is not None:
            check_count(option("header_row"), self.header_row, 0, MAX_HEADER_ROW)

    @property
    def conditions(self) -> list[str]:
        return [self.where] if isinstance(self.where, str) else list(self.where or ())

    def check_apply_to(self, file_format: Format, path: str) -> None:
        for name in (given.name for given in fields(self)):
            if getattr(self, name) is not None and file_format not in _APPLIES_TO.get(
                name, {file_format}
            ):
                raise KararError(
                    "{option} does not apply to {path!r}, whose format is {format}. Leave it out.",
                    option=option(name),
                    path=path,
                    format=_FORMAT_NAMES[file_format],
                )


@dataclass(frozen=True)
class Form:
    """How a file is written. What its format lacks, or its cells do not show, is None."""

    path: str
    format: Format
    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = None
    header_row: int | None = None
    sheet: str | None = None

    @property
    def marks(self) -> str | None:
        """The separator and decimal mark, such as `;,`, for a model to remember."""
        return self.separator + self.decimal if self.separator and self.decimal else None

    def sections(self) -> list[Section]:
        names = {",": say("comma"), ";": say("semicolon"), "\t": say("tab"), ".": say("point")}
        items = [
            (say("File"), self.path),
            (say("Format"), _FORMAT_NAMES[self.format]),
            (say("Sheet"), self.sheet),
            (say("Encoding"), self.encoding),
            (say("Separator"), self.separator and names.get(self.separator, repr(self.separator))),
            (say("Decimal mark"), self.decimal and names[self.decimal]),
            (say("Header row"), self.header_row),
        ]
        known = [(label, str(value)) for label, value in items if value]
        return [Facts(say("How the file was read"), known)]


@dataclass(frozen=True)
class Cells:
    """A file's cells under their column names. String columns are yet to be typed."""

    batches: Batches
    form: Form
    value_labels: Mapping[str, Mapping[Any, str]] = field(default_factory=dict)
    codebook: Codebook = field(default_factory=Codebook)  # what the file declares
    nominal: frozenset[str] = frozenset()  # the columns that SPSS marks so

    def renamed(self, names: Mapping[str, str]) -> "Cells":
        def moved(by_name: Mapping[str, Any]) -> dict[str, Any]:
            return {names.get(name, name): value for name, value in by_name.items()}

        weight = self.codebook.weight
        return Cells(
            self.batches.changed(methodcaller("rename", names)),
            self.form,
            moved(self.value_labels),
            Codebook(columns=moved(self.codebook.columns), weight=names.get(weight or "", weight)),
            frozenset(names.get(name, name) for name in self.nominal),
        )


class Role(Enum):
    """What a column is wanted as."""

    FOUND = auto()  # whatever its cells show
    FEATURE = auto()  # the same, but in a type that a model uses
    NUMBER = auto()
    CATEGORY = auto()
    TEXT = auto()  # free text, exactly as typed
    MODEL_NUMBER = auto()  # like NUMBER, but integers and dates stay so, for the output's sake
    MODEL_LEVELS = auto()
    CARRIED = auto()  # unused: typed only where nothing is lost, and never an error


NUMBER_ROLES = (Role.NUMBER, Role.MODEL_NUMBER)
