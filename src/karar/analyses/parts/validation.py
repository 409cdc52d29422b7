"""How a fit is asked to validate its model."""

from collections.abc import Sequence
from dataclasses import replace
from os.path import realpath
from typing import Any

from karar.analyses.parts.additions import Additions, TrainingRows
from karar.analyses.parts.decisions import DecisionTables
from karar.analyses.parts.tables import TableOptions
from karar.limits import MAX_RESAMPLES
from karar.messages import KararError, announce, recording, say
from karar.messages.document import Prose
from karar.messages.evaluation import SharedWithDevelopment
from karar.messages.options import NeedsOption, check_count
from karar.messages.wording import option
from karar.options.fields import FileRole, Topic, parameter


class ValidationOptions(DecisionTables, TableOptions):
    bootstrap: int | None = parameter(
        "Correct the figures for optimism, by N resamples.", "N", Topic.VALIDATION
    )
    shrink: bool = parameter(
        "Shrink the model by the bootstrap's calibration slope.",
        None,
        Topic.VALIDATION,
        default=False,
    )
    test: str | None = parameter(
        "Put the figures on these later rows beside the fit's.",
        "LATER",
        Topic.VALIDATION,
        file=FileRole.DATA,
    )
    test_where: Sequence[str] | None = parameter(
        "Choose the later rows; alone, it sets them aside. Conditions on other columns hold.",
        "CONDITION",
        Topic.VALIDATION,
    )

    def check(self) -> None:
        from karar.disk.inputs import input_files

        super().check()
        if self.bootstrap is not None:
            check_count("bootstrap", self.bootstrap, 2, MAX_RESAMPLES)
        elif self.shrink:
            raise NeedsOption(option=option("shrink"), needed=option("bootstrap"))
        if self.test is not None:
            input_files(self.test)

    @property
    def development_where(self) -> Sequence[str] | None:
        """Without a file of their own, the test rows are set aside from this one."""
        if self.test is not None or not self.test_where:
            return self.where
        later = " and ".join(f"({condition})" for condition in self.test_where)
        return [
            *(self.where or ()),
            f"not {later}" if len(self.test_where) == 1 else f"not ({later})",
        ]

    def add_bootstrap(
        self, added: Additions, model: Any, rows: TrainingRows, folding: dict[str, Any]
    ) -> Any:
        """It returns the model, shrunken if that was asked for."""
        if self.bootstrap is None:
            return model
        from karar.evaluation.validation.validate import validate

        own = {name: value for name, value in folding.items() if name in ("groups", "random_state")}
        found = validate(model, *rows, bootstrap=self.bootstrap, shrink=self.shrink, **own)
        added.add({"validation": found.results()}, found.sections(), found)
        return found.model or model

    def add_test(self, added: Additions, model: Any, rows: TrainingRows) -> None:
        """The decision tables are of the test sample if there is one, or of the training rows."""
        holdout = None
        if self.test is not None or self.test_where:
            holdout = self._tested(model, rows, self.test or self.data)
            added.add({"test": holdout.later.results()}, holdout.summary().sections, holdout)
        if asked := [name for name, wanted in self.decision_tables.items() if wanted]:
            from karar.evaluation.metrics.decision_tables import decision_sections
            from karar.evaluation.monitoring.evaluate import on_development_rows

            found = (holdout.later if holdout else on_development_rows(model, *rows)).assessment
            basis = say("These tables are of the training rows, which flatter the model.")
            basis = say("These tables are of the test sample.") if holdout else basis
            sections = [*decision_sections(found, **self.decision_tables), Prose("", [basis])]
            added.add({name: found and getattr(found, name) for name in asked}, sections)

    def _tested(self, model: Any, rows: TrainingRows, path: str) -> Any:
        """The evaluation on the later rows, with that on the training `rows` as its development."""
        from karar.analyses.parts.new_rows import rows_for
        from karar.columns.labels import match_column
        from karar.evaluation.monitoring.evaluate import evaluate, on_development_rows
        from karar.evaluation.monitoring.result import Holdout
        from karar.formulas.overruling import overruled

        _, target, weights = rows
        names = model.fitted.blueprint.table_columns
        table = replace(
            self, data=path, where=overruled(self.where or (), self.test_where or (), names)
        )
        later = rows_for(model, table, target, weights).frame
        development = on_development_rows(model, *rows)
        # A sample that was weighted for development is often tested on all later rows.
        weights = weights and match_column(weights, later.columns)
        kind: Any = model.weight_kind if weights else "auto"
        with recording() as notes:
            found = evaluate(model, later, None, weights, weight_kind=kind, development=development)
        shared = None if found.training_rows else self._shared_rows(model, table)
        if shared is not None:  # counted, where `evaluate` can only judge by the cells
            exact = (
                [SharedWithDevelopment(shared=min(shared, found.rows), rows=found.rows)]
                if shared
                else []
            )
            notes, kept = (
                [*(n for n in given if not isinstance(n, SharedWithDevelopment)), *exact]
                for given in (notes, found.notes)
            )
            found = replace(found, shared_rows=min(shared, found.rows), notes=kept)
        announce(notes)
        return Holdout(found)

    def _shared_rows(self, model: Any, later: TableOptions) -> int | None:
        """How many rows meet both samples' conditions, if the samples are of one file."""
        from karar.analyses.parts.new_rows import rows_for

        if self.sample is not None or realpath(self.data) != realpath(later.data):
            return None
        both = replace(later, where=[*(self.development_where or ()), *(later.where or ())])
        try:
            with recording():
                return rows_for(model, both).batches.height
        except KararError:  # no row meets them: each has been read without fault already
            return 0
