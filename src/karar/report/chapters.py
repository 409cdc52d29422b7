"""A report's chapters, in the order in which they are read.

A result or a model adds its own by a method, `report_chapters(case)`.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np

from karar import plot
from karar.encoding.columns import Category, Number
from karar.evaluation.monitoring.evaluate import Evaluation
from karar.evaluation.monitoring.result import Holdout
from karar.learners.scorecard.learner import Scorecard
from karar.messages import Note, say
from karar.messages.document import (
    Chapter,
    Document,
    Facts,
    Picture,
    Prose,
    Section,
    notes_section,
    whole_tables,
)
from karar.messages.wording import number
from karar.report import card_pack, finding, model_section
from karar.report.case import Case, Provenance
from karar.report.content import Content
from karar.report.origin import about_sections
from karar.report.performance import performance_sections
from karar.report.privacy import public_notes, public_sections

MAX_NAMED_COLUMNS = 100


@whole_tables()
def content_of(case: Case) -> Content:
    if case.model is None:
        summary = _summary(case.result).with_notes(case.provenance.notes)
        own = _contributed(case.result, case) or [Chapter("", summary.sections)]
        standard = {"data": Chapter(say("The data"), _form(case)), "origin": _origin(case)}
        return Content(summary.title, _arranged(standard, [*own, *_extras(case)]))
    added = _extras(case)
    if case.result is not case.model:
        added += _contributed(case.result, case)
    if case.shows_values:
        added += _contributed(case.model, case)
    chapters = _arranged(_standard(case), added)
    return Content(finding.headline(case), chapters, finding.model_name(case), finding.of(case))


def _standard(case: Case) -> dict[str, Chapter]:
    """What the command was asked comes first: a fit's model, or an evaluation's figures."""
    performance = say("Apparent performance") if case.own_rows else say("Performance")
    judged = {
        "comparison": Chapter(say("The comparison"), _comparison(case), basis=case.basis),
        "performance": Chapter(performance, performance_sections(case), basis=case.basis),
        "drift": Chapter(say("Drift"), _drift(case)),
    }
    model = {"model": Chapter(say("The model"), model_section.model_sections(case))}
    return (model | judged if case.result is case.model else judged | model) | {
        "rows": Chapter(say("Example cases"), model_section.explained_rows(case)),
        "data": Chapter(say("The data"), _data(case)),
        "notes": Chapter(say("Notes"), _notes(case.notes)),
        "origin": _origin(case),
    }


def _arranged(standard: dict[str, Chapter], added: list[Chapter]) -> list[Chapter]:
    chapters = [c for c in added if (c.replaces or c.after) not in standard]
    for key, chapter in standard.items():
        chapters += [c for c in added if c.replaces == key] or [chapter]
        chapters += [c for c in added if c.after == key and not c.replaces]
    return [chapter for chapter in chapters if chapter.sections]


def _contributed(source: Any, case: Case) -> list[Chapter]:
    if isinstance(source, Scorecard):
        return card_pack.chapters(case)
    return list(source.report_chapters(case)) if hasattr(source, "report_chapters") else []


def _extras(case: Case) -> list[Chapter]:
    chapters: list[Chapter] = []
    for are_sections, run in groupby(case.extras, lambda extra: isinstance(extra, Section)):
        if are_sections:
            chapters.append(Chapter(say("Requested analyses"), list(run)))
        else:
            chapters += [chapter for extra in run for chapter in _chapters_of(extra, case)]
    hidden = [*case.withheld, *map(case.label, case.withheld)]
    return [replace(c, sections=public_sections(c.sections, hidden)) for c in chapters]


def _chapters_of(extra: Any, case: Case) -> list[Chapter]:
    if isinstance(extra, Chapter):
        return [extra]
    if isinstance(extra, Evaluation):
        test = Case.of(extra, None, None, None, Provenance())
        sections = [
            *performance_sections(test),
            *_drift(test),
            *_notes(public_notes(extra.notes, test.withheld)),
        ]
        own = [replace(c, after="", replaces="") for c in _contributed(extra, test)]
        return [Chapter(say("Performance on other data"), sections, basis=test.basis), *own]
    if isinstance(extra, Holdout):
        # A card's own chapters, where they are shown, have the grades of both samples.
        summary = extra.summary(grades=not case.shows_values)
        notes = notes_section(public_notes(extra.later.notes, case.withheld))
        return [Chapter(summary.title, [*summary.sections, *notes])]
    summary = _summary(extra)
    return _contributed(extra, case) or [Chapter(summary.title, summary.sections)]


def _summary(result: Any) -> Document:
    return result if isinstance(result, Document) else result.summary()


def _form(case: Case) -> list[Section]:
    form = case.provenance.form
    return replace(form, path=Path(form.path).name).sections() if form else []


def _data(case: Case) -> list[Section]:
    sections = [*_form(case), Facts(say("The cases"), _row_facts(case))]
    if case.is_native:
        sections.append(Facts(say("The variables"), _column_facts(case)))
    return sections


def _row_facts(case: Case) -> list[tuple[str, str]]:
    target = case.target
    trained_on = case.comparison.rows if case.comparison else case.model.fitted.rows
    facts = [(say("Target"), case.label(target.name))] if target and target.name else []
    if case.event is not None:
        facts.append((say("Event"), case.event))
    if case.evaluation:
        facts.append((say("Cases evaluated"), number(case.evaluation.rows)))
    facts.append((say("Training cases"), number(trained_on)))
    if case.is_native and not np.isclose(case.model.fitted.weight, trained_on):
        facts.append((say("Total weight"), number(case.model.fitted.weight)))
    if target:
        facts.append((say("Classes in training"), target.shares_statement()))
    return facts


def _column_facts(case: Case) -> list[tuple[str, str]]:
    blueprint = case.model.fitted.blueprint
    kinds: dict[Any, str] = {Number: say("Numbers"), Category: say("Categories")}
    names = defaultdict(list)
    for column in blueprint.inputs:
        names[kinds.get(type(column), say("Words"))].append(case.label(column.name))
    for found in names.values():
        if (more := len(found) - MAX_NAMED_COLUMNS) > 1:
            found[-more:] = [say("{count} more", count=more)]
    facts = [(kind, "; ".join(found)) for kind, found in names.items()]
    return [*facts, *((case.label(name), text) for name, text in _definitions(case))]


def _definitions(case: Case) -> Iterator[tuple[str, str]]:
    for step in case.model.fitted.blueprint.derivation.steps:
        if {step.name, *step.reads}.isdisjoint(case.withheld):
            recoded = "; ".join(f"{old} → {new}" for old, new in (step.recode or {}).items())
            yield (
                step.name,
                "; ".join(filter(None, [step.formula and f"= {step.formula}", recoded])),
            )


def _comparison(case: Case) -> list[Section]:
    result = case.comparison
    if result is None:
        return []
    remark = say("Every model was tested on the same cases, none of which it had learned from.")
    drawn = Picture(say("AUC of each model"), plot.comparison, [result], remark=remark)
    chosen = Facts(say("How the model was chosen"), result.facts()[-2:])
    return [*result.table_sections(), drawn, chosen]


def _drift(case: Case) -> list[Section]:
    return case.evaluation.drift_sections() if case.evaluation else []


def _notes(notes: list[Note]) -> list[Section]:
    return [Prose("", [*map(str, notes)], bulleted=True)] if notes else []


def _origin(case: Case) -> Chapter:
    asked, origin = case.provenance.request, case.provenance.origin
    made = case.model.fitted.origin if case.is_native else None
    inputs = (found.inputs if found else [] for found in (origin, made))
    return Chapter(
        say("About this report"), [] if asked is None else about_sections(asked, *inputs)
    )
