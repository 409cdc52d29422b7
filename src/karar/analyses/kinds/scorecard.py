from collections.abc import Mapping

from karar.analyses.analysis import Analysis
from karar.analyses.parts.decisions import DecisionOptions
from karar.analyses.parts.saved_models import MakesModel, OpensModel, output_file
from karar.analyses.result import Findings
from karar.analyses.running import Run
from karar.learners.settings import ScorecardSettings
from karar.messages import KararError, say
from karar.options.fields import Topic, parameter, same_as

_CHANGES = ("min_points", "grades", "points", "odds", "pdo", "floor")


class ShowPoints(Analysis, OpensModel, MakesModel):
    """Print a saved scorecard's points, write them to a spreadsheet, or change its policy."""

    kind = "scorecard"

    output: str | None = output_file("The points as .xlsx, .csv or .parquet, or the card as .json.")
    min_points: int | None = same_as(DecisionOptions, "min_points")
    grades: int | Mapping[str, float] | None = same_as(ScorecardSettings, "grades")
    points: float | None = parameter("Scorecard: the score at `odds=`.", "X", Topic.SCORECARD)
    odds: float | None = parameter("Scorecard: odds against the event.", "X", Topic.SCORECARD)
    pdo: float | None = parameter("Scorecard: points to double the odds.", "X", Topic.SCORECARD)
    floor: float | None = parameter(
        "Scorecard: the least risk that it gives.", "P", Topic.SCORECARD
    )

    @property
    def output_holds_the_figures(self) -> bool:  # type: ignore[override]
        return not self._saves_the_card

    @property
    def _saves_the_card(self) -> bool:
        return (self.output or "").lower().endswith(".json")

    def work(self, run: Run) -> Findings:
        from karar.files.writing import check_table_name

        table = None if self._saves_the_card else self.output
        check_table_name(table)
        card = run.load(self.model)
        if card.kind != "scorecard":
            raise KararError(
                "{path!r} is not a scorecard. Fit one with `model='scorecard'`.", path=self.model
            )
        changes = {name: x for name in _CHANGES if (x := getattr(self, name)) is not None}
        card = card.changed(**changes) if changes else card
        run.keep(card, self.output if self._saves_the_card else None)
        if table:
            card.save_table(table)
            run.caller.tell_saved(say("Saved the points to {path!r}.", path=table), table)
        return Findings(card.summary, card.table, card, is_only_a_file=bool(table))
