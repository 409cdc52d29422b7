from collections.abc import Sequence
from typing import Any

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
        "Give mean (SD) for these numbers, for all, or with auto for those that look normal.",
        "COL|all|auto",
        default=(),
        column=ColumnRole.FEATURES,
    )

    plus_minus: bool = parameter("Write mean ± SD.", default=False)
    min_max: bool = parameter("Add each number's minimum and maximum.", default=False)
    row_percent: bool = parameter("Give percentages of the row, not of the group.", default=False)
    pairwise: bool = parameter("Test each pair of groups too.", default=False)

    def work(self, run: Run) -> Findings:
        from karar.analyses.parts.training_table import training_table
        from karar.evaluation.descriptive.describe import describe
        from karar.files.declared import find_columns

        read = training_table(self, self, streams=False)
        names = read.whole.columns
        rules: dict[str, Any] = {"all": True, "auto": "auto"}
        rule = len(self.mean) == 1 and self.mean[0] not in names and rules.get(self.mean[0])
        result = describe(
            read.frame,
            self.by and read.kept[self.by],
            columns=find_columns(self.features, names) if self.features else None,
            mean=rule or find_columns(self.mean, names),
            plus_minus=self.plus_minus,
            min_max=self.min_max,
            row_percent=self.row_percent,
            pairwise=self.pairwise,
            sample_weight=read.weights,
            weight_kind=self.weight_kind,
        )
        return self.saved(run, Findings(result.summary, result.results))
