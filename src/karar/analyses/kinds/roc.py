from collections.abc import Mapping, Sequence
from typing import Any

from karar.analyses.parts.documents import SavesTable, WritesReport
from karar.analyses.parts.tables import ColumnOptions, TableOptions, Targeted, WeightOptions
from karar.analyses.result import Findings, Reportable
from karar.analyses.running import Run
from karar.learners.settings import ClassifierSettings
from karar.options import text_forms as forms
from karar.options.fields import ColumnRole, parameter, same_as


class JudgeMarkers(Targeted, SavesTable, WritesReport, WeightOptions, TableOptions):
    """Judge raw markers as diagnostic tests: AUCs, cut-offs and paired comparisons."""

    kind = "roc"

    markers: Sequence[str] = parameter(
        "The markers; by default, every number and grade.",
        "A,B",
        default=(),
        column=ColumnRole.FEATURES,
    )
    event: str | None = same_as(ClassifierSettings, "event")
    direction: Mapping[str, Any] | None = parameter(
        "Which values point to the event, if known beforehand.",
        "COL=higher|lower",
        form=forms.DIRECTIONS,
    )
    cut_off: Mapping[str, float] | None = parameter(
        "A cut-off that was set beforehand.", "COL=X", form=forms.CUT_OFFS
    )
    min_sensitivity: float | None = parameter(
        "Cut for this sensitivity, not by Youden's index.", "SHARE"
    )
    prevalence: float | None = parameter("Give predictive values for this prevalence.", "SHARE")

    def work(self, run: Run) -> Findings:
        from karar.analyses.parts.training_table import training_table
        from karar.evaluation.markers.accuracy import roc
        from karar.files.declared import find_columns

        read = training_table(self, ColumnOptions(features=self.markers), streams=False)
        result = roc(
            read.frame,
            read.kept[self.target],
            find_columns(self.markers, read.whole.columns) if self.markers else None,
            event=self.event,
            direction=self.direction or {},
            cut_offs=self.cut_off,
            min_sensitivity=self.min_sensitivity,
            prevalence=self.prevalence,
            sample_weight=read.weights,
            weight_kind=self.weight_kind,
        )
        reportable = Reportable(result, read.form)
        return self.saved(run, Findings(result.summary, result.results, reportable=reportable))
