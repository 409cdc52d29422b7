"""Score in the database where the rows are."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import polars as pl

from karar.explanations.explainer import Explainer
from karar.explanations.reasons import MAX_REASONS, Reasons
from karar.explanations.reasons_sql import reason_columns
from karar.export.sql.dialects import DIALECTS, SqlDialect
from karar.export.sql.query import Export
from karar.export.sql.self_test import self_test_query
from karar.learners.classifier import Classifier
from karar.learners.learner import Learner
from karar.messages import KararError
from karar.messages.options import check_choice, check_count
from karar.models.scorecard.card import Card


def to_sql(
    model: Any,
    table: str | Sequence[str] | None = None,
    dialect: str = "postgres",
    *,
    reasons: int = 0,
    reasons_against: str = "average",
    points: bool = False,
    self_test: bool = False,
) -> str:
    """One SELECT that returns the table's columns, then those of `model.decide`.

    `table` is "table" or "schema.table", or a list of such parts if one has a dot in it. Names
    are quoted, so they must have the case that the database has for them.

    `reasons` and `reasons_against` are those of `decide`. With `points`, a scorecard's query also
    returns `points_<column>` for each column that has any.

    With `self_test`, the query reads no table. It scores made-up rows, and returns those on which
    the server differs from `decide`.

    The query has no terminator, as a driver wants it. `karar sql` writes a script for a client.
    """
    check_choice("dialect", dialect, list(DIALECTS))
    export = exported(model, DIALECTS[dialect], "SQL")
    if points and not isinstance(export.record.model, Card):
        raise KararError(
            "`points=` needs a scorecard, and this model is {model}.", model=model.kind
        )
    check_count("reasons", reasons, 0, MAX_REASONS)
    export = replace(export, with_points=points)
    if reasons:
        step = Reasons(Explainer(export.record), reasons, reasons_against)
        export = replace(export, reasons=partial(reason_columns, step))
    if not self_test:
        return export.query(_parts(table))

    def expected(rows: pl.DataFrame) -> pl.DataFrame:
        decided = model.decide(rows, reasons, reasons_against)
        if not points:
            return decided
        lines = model.explain(rows).partition_by("column", as_dict=True).items()
        return decided.hstack([own["points"].alias(f"points_{name}") for (name,), own in lines])

    return self_test_query(export, expected)


def exported(model: Any, dialect: SqlDialect, form: str) -> Export:
    """Refuses a model that formulas cannot score. `form` names what was asked for."""
    if not isinstance(model, Learner):
        raise KararError(
            "Only one of karar's fitted models can be written as {form}, not {model!r}.",
            model=type(model).__name__,
            form=form,
        )
    record = model.fitted
    if not (isinstance(model, Classifier) and model.has_ledger):
        raise KararError(
            "This model ({model}) cannot be written as {form}, since its score is not a sum over "
            "the columns. Score with `karar predict`, or fit a logistic or ordinal regression, "
            "naive Bayes, LDA or a scorecard.",
            form=form,
            model=model.kind,
        )
    if texts := record.blueprint.texts:
        raise KararError(
            "The model cannot be written as {form}, since it reads {column!r} as counts of words "
            "or as a sparse matrix, which only karar can count. Score with `karar predict`, or "
            "fit without it.",
            form=form,
            column=texts[0].name,
        )
    if record.model.ledger.stand_ins:
        raise KararError(
            "The model cannot be written as {form}, since after `missing='impute'` it estimates a "
            "missing value from the row's other columns, which only karar can do. Score with "
            "`karar predict`, or fit with `missing='indicator'` or `missing='drop'`.",
            form=form,
        )
    model.decider()  # refuses what `decide` would: a bad threshold, or points for a doubtful event
    return Export(model.kind, record, model.target, model.threshold, dialect)


def _parts(table: str | Sequence[str] | None) -> list[str]:
    if table is None:
        raise KararError("to_sql needs the table to score, unless self_test=True.")
    parts = table.split(".") if isinstance(table, str) else list(table)
    if not (1 <= len(parts) <= 3 and all(isinstance(part, str) and part for part in parts)):
        raise KararError(
            "{table!r} is not a table's name. Give it as table or as schema.table.",
            table=str(table),
        )
    return parts
