from collections.abc import Sequence

from karar.analyses.parts.documents import SavesTable
from karar.analyses.parts.tables import ColumnOptions, TableOptions, WeightOptions
from karar.analyses.result import Findings
from karar.analyses.running import Run
from karar.options.fields import ColumnRole, parameter


class Describe(SavesTable, ColumnOptions, WeightOptions, TableOptions):
    """Describe the sample, overall and by group: a paper's Table 1."""

    kind = "describe"

    by: str | None = parameter("Compare the groups of this column.", "COL", column=ColumnRole.KEY)
    mean: Sequence[str] = parameter(
        "Give mean (SD) for these numbers, or for all.",
        "COL|all",
        default=(),
        column=ColumnRole.FEATURES,
    )

    def work(self, run: Run) -> Findings:
        from karar.analyses.parts.training_table import training_table
        from karar.evaluation.descriptive.describe import describe
        from karar.files.declared import find_columns

        read = training_table(self, self, streams=False)
        names = read.whole.columns
        result = describe(
            read.frame,
            self.by and read.kept[self.by],
            columns=find_columns(self.features, names) if self.features else None,
            mean=([*self.mean] == ["all"] and "all" not in names) or find_columns(self.mean, names),
            sample_weight=read.weights,
            weight_kind=self.weight_kind,
        )
        return self.saved(run, Findings(result.summary, result.results))
