from typing import Any

from karar.analyses.analysis import Analysis
from karar.analyses.parts.saved_models import OpensModel
from karar.analyses.parts.tables import TableOptions
from karar.analyses.result import Findings
from karar.analyses.running import Run
from karar.messages import KararError
from karar.options.fields import parameter


class Explain(Analysis, OpensModel, TableOptions):
    """Show the evidence behind one row's decision. Without `row=`, rank the columns."""

    kind = "explain"

    row: int | None = parameter("The row to explain; the first is 1.", "N")

    def work(self, run: Run) -> Findings:
        from karar.analyses.parts.new_rows import rows_for
        from karar.explanations.summary import importance_summary

        model = run.load(self.model)
        if self.row is None and not model.has_ledger:
            raise KararError(
                "This model's score is not a sum over the columns, so it cannot rank them. Choose "
                "a row to explain, with `row=`."
            )
        frame = rows_for(model, self).frame
        if self.row is not None:
            return explained_row(model, frame, self.row)
        ranking = model.importance(frame)
        return Findings(
            lambda: importance_summary(model.fitted.blueprint, ranking, frame.height),
            lambda: ranking,
        )


def explained_row(model: Any, frame: Any, row: int) -> Findings:
    from karar.explanations.summary import row_summary

    if not 1 <= row <= frame.height:
        raise KararError(
            "There is no row {row:d}. The table's rows are numbered from 1 to {rows:d}.",
            row=row,
            rows=frame.height,
        )
    chosen = frame[row - 1]
    lines = model.explain(chosen).drop("row")
    if "neighbor" in lines.columns:  # a training row's number, which here counts from 1 too
        lines = lines.with_columns(lines["neighbor"] + 1)
    decision = model.decide(chosen).row(0, named=True)
    return Findings(
        lambda: row_summary(model.fitted, row, decision, lines),
        lambda: {"row": row, **decision, "explanation": lines},
    )
