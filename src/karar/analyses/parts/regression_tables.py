"""The further tables of a regression: a paper's odds ratios, contrasts and diagnostics."""

from collections.abc import Callable, Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Any

from karar.analyses.options import Options
from karar.analyses.parts.additions import Additions, TrainingRows
from karar.messages import say
from karar.messages.document import Document, Picture, Plot, Prose
from karar.messages.options import DoesNotApply, NeedsOption
from karar.messages.wording import option
from karar.options import text_forms as forms
from karar.options.fields import ColumnRole, FileRole, Topic, parameter

if TYPE_CHECKING:
    import polars as pl

    from karar.analyses.running import Run
    from karar.files.form import Form

_JOURNAL_FORMS = (".docx", ".xlsx", ".html")


def _table(purpose: str) -> Any:
    return parameter(purpose, None, Topic.REGRESSION_TABLES, default=False)


def _beside(purpose: str) -> Any:
    traits: dict[str, Any] = {"form": forms.NAMES, "column": ColumnRole.KEY}
    return parameter(purpose, "COLS", Topic.REGRESSION_TABLES, default=(), **traits)


class RegressionTables(Options):
    odds_ratio_table: bool = _table("Add crude and adjusted odds ratios.")
    odds_ratio_file: str | None = parameter(
        "Write that table, or a trial's, to .docx, .xlsx or .html, or its figures to .csv.",
        "FILE",
        Topic.REGRESSION_TABLES,
        file=FileRole.OUTPUT,
    )
    per: Mapping[str, float] | None = parameter(
        "State a number's odds ratio for so many units.",
        "COL=N",
        Topic.REGRESSION_TABLES,
        form=forms.UNITS,
    )
    at: Mapping[str, Sequence[str]] | None = parameter(
        "Compare these values, and hold the column at them in interactions.",
        "COL=A,B",
        Topic.REGRESSION_TABLES,
        form=forms.HELD_VALUES,
    )
    contrast: Sequence[tuple[str, Sequence[str]]] = parameter(
        "Add the odds ratio of value A against B.",
        "COL=A:B",
        Topic.REGRESSION_TABLES,
        default=(),
        form=forms.CONTRASTS,
    )
    crude: Sequence[str] = _beside("Add only a crude odds ratio for these columns.")
    risk_ratio: str | None = parameter(
        "Add adjusted risks, their ratio and their difference for this column's arms.",
        "COL",
        Topic.REGRESSION_TABLES,
        column=ColumnRole.KEY,
    )
    subgroups: Sequence[str] = _beside("Add the same within the levels of these columns.")
    nomogram: bool = _table("Add a nomogram to the report.")
    lr_tests: bool = _table("Add a likelihood-ratio test of each column.")
    vif: bool = _table("Add variance inflation factors.")
    marginal_effects: bool = _table("Add average marginal effects.")
    boundary: bool = _table("Add the decision boundary's equation.")

    @property
    def wanted_tables(self) -> list[str]:
        implied = (
            self.per
            or self.crude
            or (self.at and not self.contrast)
            or (self.odds_ratio_file is not None and not self.risk_ratio)
        )
        asked = {
            "lr_tests": self.lr_tests,
            "vif": self.vif,
            "marginal_effects": self.marginal_effects,
            "boundary": self.boundary,
            "contrast": self.contrast,
            "nomogram": self.nomogram,
            "risks": self.risk_ratio,
            "odds_ratio_table": self.odds_ratio_table or implied,
        }
        return [name for name, wanted in asked.items() if wanted]

    def check(self) -> None:
        super().check()
        if self.subgroups and self.risk_ratio is None:
            raise NeedsOption(option=option("subgroups"), needed=option("risk_ratio"))
        if self.odds_ratio_file is not None:
            from karar.files.writing import check_table_name
            from karar.report.formats import check_document_name

            check = check_document_name if self._is_for_a_journal else check_table_name
            check(self.odds_ratio_file)

    def check_tables_of(self, model: Any, kind: str) -> None:
        """Refuse what the model cannot give, before it is fitted."""
        for name in self.wanted_tables:
            asked = option("risk_ratio" if name == "risks" else name)
            if name not in model.traits.tables:
                raise DoesNotApply(option=asked, setting=option("model", kind))
            model.settings.check_gives(name, asked)

    def add_tables(
        self, added: Additions, run: "Run", model: Any, rows: TrainingRows, form: "Form"
    ) -> None:
        from karar.learners.regression.tables import diagnostic_grid

        if "odds_ratio_table" in (wanted := self.wanted_tables):
            ratios = model.odds_ratios(
                *rows, per=self.per or {}, at=self._values(model), crude=self.crude
            )
            self._write(run, ratios.summary, ratios.cautioned_table, form)
            added.add({wanted.pop(): ratios.table}, ratios.sections())
            added.lead_with(ratios.summary)
        if "risks" in wanted:
            X, y, weights = rows
            risks = model.risks(X, y, self.risk_ratio, weights, subgroups=self.subgroups)
            added.add({"risks": risks.table}, risks.sections())
            added.title = lambda: risks.summary().title
            if added.table is None:
                added.lead_with(risks.summary)
                self._write(run, risks.summary, lambda: risks.table, form)
        for name in (name for name in wanted if name not in ("risks", "nomogram")):
            if name == "boundary":
                found = model.boundary()
                added.add({name: found}, [Prose(say("Decision boundary"), [str(found)])])
            else:
                found = (
                    self._contrasts(model) if name == "contrast" else getattr(model, name)(*rows)
                )
                added.add({name: found}, [diagnostic_grid(name, found)])

    def add_nomogram(self, added: Additions, model: Any) -> None:
        if self.nomogram:
            from karar.explanations.nomogram import Nomogram

            Nomogram.of(model.fitted)  # It refuses now what could not be drawn later.
            remark = say("Add each variable's points, and read the risk below their total.")
            drawn = Picture(say("Nomogram"), Plot.NOMOGRAM, [model], remark=remark, wide=True)
            added.add({}, [drawn])

    def _write(
        self,
        run: "Run",
        summary: Callable[[], Document],
        table: Callable[[], "pl.DataFrame"],
        form: "Form",
    ) -> None:
        from karar.files.writing import write

        if (path := self.odds_ratio_file) is None:
            return
        if self._is_for_a_journal:
            summary().with_notes(run.notes).save(path)
        else:
            write([table()], path, like=form)
        run.caller.tell_saved(say("Wrote the table to {path!r}.", path=path), path)

    def _contrasts(self, model: Any) -> "pl.DataFrame":
        import polars as pl

        values = self._values(model)
        settings = [dict(zip(values, held, strict=True)) for held in product(*values.values())]
        found = (
            model.contrast({column: first}, {column: second}, at=at)
            for column, (first, second) in self.contrast
            for at in settings
        )
        return pl.concat(found).unique(maintain_order=True)

    @property
    def _is_for_a_journal(self) -> bool:
        return Path(self.odds_ratio_file or "").suffix.lower() in _JOURNAL_FORMS

    def _values(self, model: Any) -> dict[str, list[str]]:
        """A comma parts the values, unless it is within a level's name."""
        categories = model.fitted.blueprint.input_categories
        levels = {level for category in categories for level in category.levels}
        return {
            column: [v for text in texts for v in ([text] if text in levels else text.split(","))]
            for column, texts in (self.at or {}).items()
        }
