from dataclasses import asdict

from karar.analyses.analysis import Analysis
from karar.analyses.parts.saved_models import output_file
from karar.analyses.parts.tables import ColumnOptions, TableOptions
from karar.analyses.result import Findings, Reportable
from karar.analyses.running import Run
from karar.messages import Question, say
from karar.messages.base import plain_notes
from karar.messages.document import Document, Prose, Section


class Inspect(Analysis, ColumnOptions, TableOptions):
    """Show how a file is read and what each column means, or write that as a codebook to edit."""

    kind = "inspect"

    output: str | None = output_file("Write the codebook to an .xlsx file.")

    def work(self, run: Run) -> Findings:
        from karar.analyses.parts.training_table import training_table
        from karar.columns.codebook import Codebook, Entry
        from karar.files.form import Role
        from karar.files.overview import columns_section, overview
        from karar.numerics.threads import in_order
        from karar.passes.inspection import inferred_codebook

        read = training_table(self, self)
        texts = {name: Entry(kind="text") for name in read.text}
        book, questions = inferred_codebook(read.frame, texts)
        unused = {n: Entry(kind="unused") for n, role in read.roles.items() if role is Role.CARRIED}
        book = read.table.reading.declared.overruled_by(book).overruled_by(unused)
        book = Codebook({name: book[name] for name in read.roles}, read.weights)
        if self.output is not None:
            book.save(self.output)
            run.caller.tell_saved(
                say("Saved the codebook to {path!r}.", path=self.output), self.output
            )
        found = [*in_order(lambda n: overview(read.whole[n], read.roles[n], book[n]), read.roles)]
        raised = dict.fromkeys([*read.table.reading.notes, *questions])
        asked = [message for message in raised if isinstance(message, Question)]
        rows = read.whole.height

        def document(*opening: Section) -> Document:
            title = say("Rows: {rows}. Columns: {columns}.", rows=rows, columns=len(found))
            checks = [Prose(say("Check these"), [*map(str, asked)], bulleted=True)] if asked else []
            return Document(title, [*opening, columns_section(found), *checks])

        size = {"rows": rows, "columns": found}
        return Findings(
            lambda: document(*read.form.sections()),
            lambda: {**asdict(read.form), **size, "questions": plain_notes(asked)},
            reportable=Reportable(document(), read.form),
            questions=asked,
        )
