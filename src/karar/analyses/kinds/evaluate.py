from functools import partial
from typing import Any

from karar.analyses.parts.decisions import DecisionOptions, DecisionTables
from karar.analyses.parts.documents import WritesReport
from karar.analyses.parts.saved_models import OpensModel, TrueClasses
from karar.analyses.parts.tables import TableOptions, WeightOptions, weights_of
from karar.analyses.result import Findings, Reportable
from karar.analyses.running import Run
from karar.options.fields import ColumnRole, FileRole, parameter, same_as


class Evaluate(OpensModel, TrueClasses, DecisionTables, WritesReport, WeightOptions, TableOptions):
    """Judge a saved model on new rows, and measure their drift. Labels are optional."""

    kind = "evaluate"

    by: str | None = parameter(
        "Add the figures within each of its values.", "COL", column=ColumnRole.KEY
    )
    period: str | None = parameter(
        "Monitor each month, or other period, of this column.", "COL", column=ColumnRole.KEY
    )
    against: str | None = parameter(
        "Add paired tests and swap sets against this model, or this column of scores.",
        "MODEL|COL",
        file=FileRole.MODEL,
        column=ColumnRole.KEY,
    )
    cost: float | None = same_as(DecisionOptions, "cost")

    def work(self, run: Run) -> Findings:
        from karar.analyses.parts.new_rows import rows_for
        from karar.evaluation.monitoring.evaluate import evaluate

        model = run.load(self.model)
        column = self.against[:] if self.against and self.names_column("against") else None
        other = None if self.against is None or column else run.load(self.against)
        kept = (self.labels_for(model), self.weights, self.by, self.period, column)
        read = rows_for(model, self, *kept, other=other)
        rows = (read.frame, self.target, weights_of(self.weights, read.reading.codebook))
        asked: dict[str, Any] = {"by": self.by, "period": self.period, "against": column or other}
        result = evaluate(model, *rows, cost=self.cost, weight_kind=self.weight_kind, **asked)
        return Findings(
            partial(result.summary, **self.decision_tables),
            partial(result.results, **self.decision_tables),
            reportable=Reportable(result, read.form, *rows),
        )
