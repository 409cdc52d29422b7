"""What the worker sends back for a page to show, as plain data in the reader's language."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Remark:
    """A note, a question or an error."""

    text: str
    choices: list[dict[str, Any]] = field(default_factory=list)  # each as a `Choice`
    column: str | None = None


@dataclass(frozen=True)
class ShownVariable:
    name: str
    label: str
    kind: str
    kind_word: str
    values: str
    missing: int
    bars: list[float]  # of its histogram, with the highest at 1
    levels: list[str]
    raw_values: list[str]  # before any recode, if they are few
    related: list[str]  # by formulas, so that as a target it would rule them out
    event: str | None  # as a target, unless another is chosen
    is_whole: bool

    @property
    def is_usable(self) -> bool:
        return self.kind in ("number", "category", "ordered", "answers")


@dataclass(frozen=True)
class ShownTable:
    rows: int
    variables: list[ShownVariable]
    questions: list[Remark]
    notes: list[str]
    reading: str  # HTML

    def __getitem__(self, name: str) -> ShownVariable | None:
        return next((one for one in self.variables if one.name == name), None)


@dataclass(frozen=True)
class ShownRows:
    rows: int
    columns: int
    header: list[str]
    is_number: list[bool]
    cells: list[list[str]]
    notes: list[str] = field(default_factory=list)
    variable: ShownVariable | None = None  # the one that a preview is of
    counts: list[tuple[str, int]] = field(default_factory=list)  # of its levels


@dataclass(frozen=True)
class ShownSection:
    title: str
    html: str = ""
    is_table: bool = False
    picture: int | None = None
    is_wide: bool = False


@dataclass(frozen=True)
class ShownChapter:
    title: str
    sections: list[ShownSection]
    basis: str = ""
    is_open: bool = True


@dataclass(frozen=True)
class ShownResult:
    title: str
    chapters: list[ShownChapter]
    questions: list[Remark]
    figures: list[tuple[str, str, str]]  # each with its label and its interval
    basis: str
    cautions: list[str]
    has_table_alone: bool
    has_two_classes: bool


@dataclass(frozen=True)
class ShownBin:
    name: str
    share: float
    rate: float | None
    figures: list[str]  # rows, event rate, weight of evidence and points
    levels: list[str]  # of a category
    is_range: bool


@dataclass(frozen=True)
class ShownBins:
    columns: list[tuple[str, str, str, bool]]  # name, label, information value, on the card
    column: str
    label: str
    information_value: str
    gini: str
    reason: str  # why it is not on the card
    bins: list[ShownBin]
    cuts: list[float] | None  # None for a category
    # Where a cut may go: its value, its text, the share of rows below, and the next cell's rate.
    marks: list[tuple[float, str, float, float | None]]
    overall_rate: float
    notes: list[str]


@dataclass(frozen=True)
class ShownCutOffs:
    option: str  # that a cut-off is saved as
    basis: str
    labels: list[str]
    values: list[float]  # of the option, at each stop
    figures: list[list[str]]  # for each stop, under the labels
    curves: dict[str, list[float | None]]
    own: int


@dataclass(frozen=True)
class ShownCase:
    fields: list[Any]  # as the calculator has them
    sections: list[ShownSection]
    mistake: Remark | None = None
