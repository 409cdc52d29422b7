"""What every analysis gives."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from karar.messages import KararError, Note, say
from karar.messages.document import Document, Prose, Summarised

if TYPE_CHECKING:
    import polars as pl

    from karar.files.form import Form
    from karar.records.origin import Origin
    from karar.report.content import Content


@dataclass(frozen=True)
class Reportable:
    """What a full report is written from, as `karar.write_report` takes it."""

    result: Any
    form: "Form"
    X: Any = None
    y: Any = None
    weights: Any = None
    extras: Sequence[Any] = ()
    title: Callable[[], str] | None = None  # if the model is only a means to what was asked


@dataclass(frozen=True)
class Rows:
    """A table that went to no file, in batches that can be read once."""

    batches: "Iterable[pl.DataFrame]"
    form: "Form"


@dataclass(frozen=True)
class Findings:
    """The document and the figures are made only when they are asked for."""

    document: Callable[[], Document]
    figures: Callable[[], Any]
    model: Any = None
    reportable: Reportable | None = None
    product: Rows | str | None = None  # what was asked for, if no file was named for it
    table: Callable[[], Document] | None = None  # the part that a paper takes, if that is not all
    questions: Sequence[Note] = ()  # that its document lists, and that are no notes of the run
    is_only_a_file: bool = False  # What was asked for is a file, which has been written.

    @classmethod
    def of_file(cls, path: str) -> "Findings":
        name = Path(path).name

        def document() -> Document:
            return Document(name, [Prose("", [say("Saved {path!r}.", path=name)])])

        return cls(document, lambda: {"output": name}, is_only_a_file=True)


@dataclass(frozen=True, repr=False)
class Result(Summarised):
    """One analysis: a document, its figures as data, its notes, and where it came from.

    If it failed, `error` says why, and asking for its `model` raises that error.
    """

    findings: Findings
    notes: list[Note]
    _origin: "Callable[[], Origin]"
    error: KararError | None = None

    @classmethod
    def of_failure(cls, cause: Exception, notes: list[Note]) -> "Result":
        """Not even a fault of karar's own may lose a study's other analyses."""
        if isinstance(cause, KararError):
            error = cause
        else:
            error = KararError("karar met a fault of its own: {fault}", fault=repr(cause))
            error.__cause__ = cause
        message = str(error)

        def document() -> Document:
            return Document(say("This analysis failed"), [Prose("", [message])])

        def origin() -> "Origin":
            raise error

        return cls(Findings(document, lambda: {"error": message}), notes, origin, error)

    @property
    def model(self) -> Any:
        """The model that it fitted or updated, or None."""
        if self.error:
            raise self.error
        return self.findings.model

    @property
    def origin(self) -> "Origin":
        """The `analysis` with its `options`, karar's `version`, and the SHA-256 of its `inputs`."""
        return self._origin()

    def summary(self) -> Document:
        """What the command prints, with every note."""
        return self.findings.document().with_notes(self.notes)

    def results(self) -> Any:
        """The figures as plain data, as the command gives them in JSON."""
        return self.findings.figures()

    def content(self, request: str | None) -> "Content":
        """Its report. One that is part of another has no `request`, nor a chapter of its origin."""
        from karar.report.case import Case, Provenance
        from karar.report.chapters import content_of
        from karar.report.content import Content

        if (of := self.findings.reportable) is None:
            return Content.of(self.summary())
        origin = None if request is None else self.origin
        provenance = Provenance(request, origin, of.form, self.notes)
        content = content_of(Case.of(of.result, of.X, of.y, of.weights, provenance, of.extras))
        return replace(content, title=of.title()) if of.title else content
