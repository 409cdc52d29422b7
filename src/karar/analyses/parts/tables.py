"""How an analysis is told to read its table."""

from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from typing import TYPE_CHECKING, Any, Literal

from karar.analyses.options import Options
from karar.analyses.parts.declarations import declared_entries, derived_entries, recoded_entries
from karar.learners.settings import LearnerSettings
from karar.messages import note
from karar.messages.codebook import FileWeightsUsed
from karar.messages.streaming import SampleDrawn
from karar.options import text_forms as forms
from karar.options.fields import REQUIRED, ColumnRole, FileRole, Topic, parameter, same_as
from karar.options.vocabulary import WeightKind

if TYPE_CHECKING:
    from karar.columns.codebook import Codebook
    from karar.execution.workers import Workers
    from karar.files.declared import Declared
    from karar.files.form import Overrides
    from karar.files.typed_cells import TypedCells


class SharedEntries(dict[str, Any]):
    """Entries that were written for another table, so that this one may lack their columns."""


class TableOptions(Options):
    data: str = parameter(
        "A CSV, TSV, Excel, ods, Parquet, SPSS, Stata or SAS file; a glob; or - for stdin.",
        "DATA",
        default=REQUIRED,
        file=FileRole.DATA,
        positional=True,
    )
    where: Sequence[str] | None = parameter(
        "Use only such rows: 'age >= 65 and sex = F'.", "CONDITION", Topic.COLUMNS
    )
    codebook: Sequence[str | Mapping[str, Any]] = parameter(
        "What the columns mean, from karar inspect -o.",
        "FILE",
        Topic.COLUMNS,
        default=(),
        file=FileRole.INPUT,
        form=forms.CODEBOOKS,
    )
    declare: Sequence[str] = parameter(
        "An entry of the codebook: age:unit=years.", "COL:KEY=VALUE", Topic.COLUMNS, default=()
    )
    derive: Sequence[str] = parameter(
        "Compute a column: 'bmi = kg / m^2'.", "NAME=FORMULA", Topic.COLUMNS, default=()
    )
    recode: Sequence[str] = parameter(
        "Label, merge or mend values: sex=1:Male,2:Female.", "COL=A:B", Topic.COLUMNS, default=()
    )
    missing_codes: Sequence[str] = parameter(
        "Cells that are missing: UNK,NASK or age=999.", "[COL=]A,B", Topic.COLUMNS, default=()
    )
    sheet: str | None = parameter("A workbook's sheet, by name or number.", "NAME", Topic.READING)
    header_row: int | None = parameter("The row of column names; 0 for none.", "N", Topic.READING)
    encoding: str | None = parameter("Text encoding, such as cp1254.", "NAME", Topic.READING)
    separator: str | None = parameter("What parts the cells: ';', tab...", "CHAR", Topic.READING)
    decimal: str | None = parameter("The decimal mark: '.' or ','.", "MARK", Topic.READING)
    date_order: Literal["dmy", "mdy"] | None = parameter(
        "How to read dates such as 01/02/2025.", None, Topic.READING
    )
    sample: int | None = parameter(
        "Use only N rows, drawn at random.", "N", Topic.LARGE_TABLES, least=1
    )
    stream: bool | None = parameter(
        "Keep the rows on disk. [default: for large files]", None, Topic.LARGE_TABLES
    )
    scheduler: str | None = parameter("Work on this Dask cluster.", "ADDRESS", Topic.LARGE_TABLES)

    def overrides(self) -> "Overrides":
        from karar.files.form import Overrides

        return Overrides(**{field.name: getattr(self, field.name) for field in fields(Overrides)})

    def declared(self) -> "Declared":
        from karar.columns.codebook import as_codebook
        from karar.files.declared import Declared

        codes: dict[str | None, list[str]] = {}
        for given in self.missing_codes:
            column, _, cells = given.rpartition("=")
            codes.setdefault(column or None, []).append(cells)
        books = [
            as_codebook(book) if isinstance(book, str | SharedEntries) else book
            for book in self.codebook
        ]
        first, *later = books or [as_codebook(None)]
        entries = [*later, *derived_entries(self.derive), *recoded_entries(self.recode)]
        entries += declared_entries(self.declare)
        shared = [
            name for book in self.codebook if isinstance(book, SharedEntries) for name in book
        ]
        return Declared(codebook=first, entries=entries, typed_codes=codes, optional=shared)

    def workers(self, streams: bool) -> "Workers | None":
        from karar.analyses.parts.streaming import workers_for

        streams = streams or self.sample is not None
        return workers_for(self.data, self.stream, self.scheduler, streams=streams)

    def sampled(self, read: "TypedCells") -> "TypedCells":
        if self.sample is None:
            return read
        from karar.execution.batches import Batches
        from karar.passes.scan import sample_of

        if self.sample < read.batches.height:
            note(SampleDrawn(rows=self.sample, table_rows=read.batches.height))
        return replace(read, batches=Batches.of(sample_of(read.batches, self.sample)))


def _columns(purpose: str) -> Any:
    return parameter(purpose, "COL", Topic.COLUMNS, default=(), column=ColumnRole.FEATURES)


class ColumnOptions(Options):
    """Each item may list several columns between commas."""

    features: Sequence[str] = _columns("Use only these columns.")
    exclude: Sequence[str] = _columns("Leave this column out.")
    numeric: Sequence[str] = _columns("Read as numbers.")
    categorical: Sequence[str] = _columns("Read as categories.")
    text: Sequence[str] = _columns("Use the words of this free text.")

    def listed_columns(self) -> dict[str, Sequence[str]]:
        return {name: getattr(self, name) for name in ColumnOptions.parameters()}

    def may_be_float(self, names: Sequence[str]) -> set[str]:
        """The columns whose spelling matters neither to the model nor to an output."""
        from karar.columns.labels import named_in

        used = named_in(self.features, names) if self.features else set(names)
        return used - named_in([*self.categorical, *self.text, *self.exclude], names)


class Weighted(Options):
    weights: str | None = parameter(
        "A column of counts or of sampling weights.",
        "COL",
        Topic.COLUMNS,
        column=ColumnRole.WEIGHTS,
    )


class WeightOptions(Weighted):
    weight_kind: WeightKind = same_as(LearnerSettings, "weight_kind")


class Targeted(Options):
    target: str = parameter(
        "The column to predict.", "COL", default=REQUIRED, column=ColumnRole.TARGET
    )


def weights_of(given: str | None, book: "Codebook", excluded: Sequence[str] = ()) -> str | None:
    """SPSS weights every analysis by the variable that the file names."""
    if given is not None or book.weight is None or book.weight in excluded:
        return given
    note(FileWeightsUsed(column=book.weight))
    return book.weight
