from dataclasses import replace

from karar.analyses.analysis import Analysis
from karar.analyses.parts.models import settings_for
from karar.analyses.parts.saved_models import output_file
from karar.analyses.parts.tables import ColumnOptions, TableOptions, Targeted, WeightOptions
from karar.analyses.result import Findings
from karar.analyses.running import Run
from karar.estimators.classes import model_class
from karar.learners.settings import BinningSettings, ClassifierSettings
from karar.messages import say
from karar.messages.document import Document
from karar.options.fields import ColumnRole, parameter, same_as


class ScreenBins(Analysis, Targeted, ColumnOptions, WeightOptions, TableOptions):
    """Screen every column for a scorecard, and write its bins to a workbook for you to edit."""

    kind = "bins"
    learner_settings = (BinningSettings,)

    output: str | None = output_file("The .xlsx workbook to edit.")
    event: str | None = same_as(ClassifierSettings, "event")
    order_by: str | None = parameter(
        "Compare later rows with earlier ones (PSI).", "COL", column=ColumnRole.KEY
    )

    def check(self) -> None:
        super().check()
        if self.output is not None:
            from karar.learners.scorecard.workbook.writing import check_workbook_name

            check_workbook_name(self.output)

    def work(self, run: Run) -> Findings:
        from karar.analyses.parts.training_table import training_table
        from karar.learners.scorecard.summary import leak_warning, screening_grid

        settings = settings_for("scorecard", self.settings)
        card = model_class("scorecard")(event=self.event, weight_kind=self.weight_kind, **settings)
        read = training_table(self, self, streams=self.order_by is None)
        times = [read.kept[self.order_by]] if self.order_by else []
        card.fit(read.without(times), read.kept[self.target], read.weights)
        screening = card.screening(read.frame, *times, read.weights) if times else card.screening()
        if self.output is not None:
            card.save_bins(self.output, screening, fix_columns=False)
            run.caller.tell_saved(say("Saved the bins to {path!r}.", path=self.output), self.output)

        def document() -> Document:
            found = card.fitted.model.screening
            grid = replace(screening_grid(found, screening), title="")
            return Document(
                say("Screening"), [*card.fitted.cohort.sections(), *leak_warning(found), grid]
            )

        return Findings(document, lambda: screening)
