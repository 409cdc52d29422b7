from contextlib import nullcontext
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from karar.analyses.parts.additions import Additions
from karar.analyses.parts.decisions import DecisionOptions, FoldOptions
from karar.analyses.parts.documents import WritesReport
from karar.analyses.parts.models import ModelChoice, TermOptions
from karar.analyses.parts.regression_tables import RegressionTables
from karar.analyses.parts.saved_models import MakesModel
from karar.analyses.parts.tables import ColumnOptions, Targeted, Weighted
from karar.analyses.parts.validation import ValidationOptions
from karar.analyses.result import Findings, Reportable
from karar.analyses.running import Run
from karar.learners.registry import class_of
from karar.messages.document import Document
from karar.messages.options import DoesNotApply, NeedsOption
from karar.messages.wording import option

if TYPE_CHECKING:
    from karar.analyses.parts.training_table import TrainingTable

_HELD_OUT_OPTIONS = ("calibrate", "min_sensitivity", "approval_rate", "max_bad_rate")


class FitModel(
    Targeted,
    MakesModel,
    WritesReport,
    ModelChoice,
    TermOptions,
    RegressionTables,
    DecisionOptions,
    ColumnOptions,
    Weighted,
    ValidationOptions,
    FoldOptions,
):
    """Fit a model to a table, print its summary, and save it."""

    kind = "fit"
    has_many_options = True

    def check(self) -> None:
        from karar.records.policy import CUT_OFF_RULES

        super().check()
        for rule in CUT_OFF_RULES:
            if "threshold" in self.settings and getattr(self, rule) is not None:
                raise DoesNotApply(option=option("threshold"), setting=option(rule))

    def work(self, run: Run) -> Findings:
        from karar.analyses.parts.training_table import training_table
        from karar.learners.kept_fit import keeping_the_fit

        # A crude row's column is read, and is left out of the model in any case.
        excluded = [name for name in self.exclude if name not in self.crude]
        columns = replace(self, exclude=excluded, where=self.development_where)
        read = training_table(columns, columns, streams=self._can_stream)
        model = self.learner(self.terms(read.frame.columns, read.text))
        self.check_tables_of(model, self.model)
        labels, added = (read.kept[self.target], read.weights), Additions()
        keys = self._keys(read, self.groups, self.order_by)
        rows = (read.without(keys | self._beside(read)), *labels)
        with keeping_the_fit() if self.wanted_tables else nullcontext():
            model = self._fitted(model, read)
            if not self.shrink:
                run.keep(model, self.output)
            if self.wanted_tables:
                self.add_tables(added, run, model, (read.without(keys), *labels), read.form)
        times = self._keys(read, self.order_by) - self._keys(read, self.groups)
        resampled = (read.without(times | self._beside(read)), *labels)
        model = self.add_bootstrap(added, model, resampled, self.folding(read))
        if self.shrink:
            run.keep(model, self.output)
        self.add_nomogram(added, model)
        self.add_test(added, model, rows)
        return Findings(
            lambda: _summary_with(model, added),
            lambda: model.results() | added.figures,
            model,
            Reportable(model, read.form, *rows, added.extras, added.title),
            table=added.table,
        )

    @property
    def _imputes(self) -> bool:
        return self.settings.get("missing") == "impute"

    @property
    def _can_stream(self) -> bool:
        from karar.evaluation.resampling.policy import needs_held_out

        resamples = needs_held_out(self.policy) or self.bootstrap is not None
        resamples |= bool(self.crude or self.risk_ratio or self.settings.get("strata"))
        return not (class_of(self.model).traits.keeps_rows or resamples or self._imputes)

    def _keys(self, read: "TrainingTable", *names: str | None) -> set[str]:
        """Those of the folds' columns that the model itself does not read."""
        own = [self.settings.get(job) for job in ("cluster", "strata")]
        return {read.kept[name] for name in names if name and name not in own}

    def _beside(self, read: "TrainingTable") -> set[str]:
        """What only a further table reads. Subgroups are features too, unless those are named."""
        from karar.columns.labels import named_in

        named = named_in(self.features, read.whole.columns)
        asked = [*self.crude, *(self.subgroups if self.features else ())]
        return {read.kept[name] for name in asked} - named

    def _fitted(self, model: Any, read: "TrainingTable") -> Any:
        from karar.evaluation.resampling.fitting import fit_after_folds, fit_with_policy
        from karar.evaluation.resampling.policy import needs_held_out, policy_for

        labels, policy = (read.kept[self.target], read.weights), policy_for(model, self.policy)
        if self._imputes and self.seed is not None and not self.semi_supervised:
            model.random_state = self.seed
        if needs_held_out(policy):
            return fit_after_folds(
                model, (read.without(self._beside(read)), *labels), policy, **self.folding(read)
            )
        self._check_use_without_folds()
        return fit_with_policy(
            model,
            (read.without(self._keys(read, self.groups) | self._beside(read)), *labels),
            policy,
        )

    def _check_use_without_folds(self) -> None:
        """The seed also serves the bootstrap and imputation, and the groups serve the bootstrap."""
        resamples = self.bootstrap is not None
        used = {"seed": resamples or self._imputes, "groups": resamples}
        for name in FoldOptions.parameters():
            if getattr(self, name) is not None and not used.get(name):
                needed = [*_HELD_OUT_OPTIONS, *(["bootstrap"] if name in used else [])]
                raise NeedsOption(option=option(name), needed=" | ".join(map(option, needed)))


def _summary_with(model: Any, added: Additions) -> Document:
    """The notes stay last."""
    summary = model.summary()
    own = summary.sections[: len(summary.sections) - bool(model.notes_)]
    return replace(summary, sections=[*own, *added.sections]).with_notes(model.notes_)
