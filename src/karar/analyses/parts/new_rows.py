"""Read new rows as a model read its own, and score them."""

import itertools
from collections.abc import Iterator
from typing import Any

import polars as pl

from karar.analyses.parts.tables import TableOptions
from karar.encoding.columns import Category
from karar.files.form import InputKind
from karar.files.typed_cells import TypedCells
from karar.files.writing import beside
from karar.messages import say
from karar.messages.base import heard
from karar.messages.progress import activity
from karar.passes.reading import read_for_model
from karar.passes.scan import Scan
from karar.passes.scoring import score_batches


def rows_for(
    model: Any,
    table: TableOptions,
    *keep: str | None,
    streams: bool = False,
    other: Any = None,
) -> TypedCells:
    """With the kinds and spellings of the model's own columns, and of any `other` model's."""
    blueprints = [one.fitted.blueprint for one in (other, model) if one is not None]
    kept = [name for name in keep if name is not None]
    derivation = model.fitted.blueprint.derivation
    sources = [
        c for b in blueprints for c in b.derivation.only([*b.required_columns, *kept]).sources
    ]
    kinds: dict[str, InputKind] = {n: "number" for b in blueprints for n in b.source_columns}
    kinds.update(dict.fromkeys((source.name for source in sources), "number"))
    plain = (c for b in blueprints for c in b.input_categories if c.name not in b.derivation.source)
    levels = {c.name: c.levels for c in (*plain, *sources) if isinstance(c, Category)}
    kinds.update(dict.fromkeys(levels, "category"))
    kinds.update({source: "text" for b in blueprints for source, _ in b.answers.values()})
    kinds.update({t.name: "text" for b in blueprints for t in b.texts if t.name in kinds})
    overrides, workers = table.overrides(), table.workers(streams)
    with activity(say("Reading")), heard() as notes:
        read = read_for_model(
            table.data,
            kinds,
            overrides,
            levels=levels,
            trained_on=model.fitted.marks,
            keep=kept,
            learned=blueprints[0].raw_codebook.overruled_by(blueprints[-1].raw_codebook),
            derivation=derivation,
            declared=table.declared().sparing(model.fitted.target and model.fitted.target.name),
            workers=workers,
        )
        read = table.sampled(read)
    return read.with_notes(notes)


def scored_batches(model: Any, rows: Any, **options: Any) -> Iterator[pl.DataFrame]:
    """A frame's or a scan's columns, then those of `model.decide(rows, **options)`."""
    if not isinstance(rows, Scan):
        yield beside(rows, model.decide(rows, **options))
        return
    step = model.decider(**options)
    unmatched_rows = getattr(model.fitted.model, "unmatched_rows", None)
    batches = score_batches(model.fitted.blueprint, rows, step, unmatched_rows)
    with activity(say("Scoring")):
        yield from itertools.starmap(beside, batches)
