"""Compute, band, recode and filter. Each is shown on the data before it is saved."""

import copy
import re
from collections.abc import Callable
from itertools import pairwise, starmap
from typing import Any, NamedTuple

from starlette.responses import Response

from karar.app import edits
from karar.app.controls import typed_cuts
from karar.app.pages.data import entry_name, stated_entry
from karar.app.shown import ShownVariable
from karar.app.visit import Visit
from karar.columns.labels import label_text, match_column
from karar.messages import KararError, say
from karar.messages.wording import with_decimal_mark
from karar.options.text_forms import as_list

WAYS = ("formula", "bands", "recode", "filter")


class Proposal(NamedTuple):
    edit: Callable[[edits.Contents], None]
    text: str  # whose columns the preview shows
    name: str | None  # of the variable that it makes


def _proposal(visit: Visit, given: Any) -> Proposal | None:
    """None while there is too little to show."""
    way, column, text = (
        given.get("way"),
        given.get("column", ""),
        " ".join(given.get("text", "").split()),
    )
    name, replaced = given.get("new", "").strip(), given.get("replaces")
    if way == "filter":

        def edit(study: edits.Contents) -> None:
            others = [one for one in as_list(study.get("where", [])) if one not in (replaced, text)]
            study["where"] = [*others, text]

        return Proposal(edit, text, None) if text else None
    fields: dict[str, Any] = {"formula": text}
    chosen = visit.table.value and visit.table.value[column]
    if way == "bands":
        fields["formula"] = text = text and chosen and _bands(chosen, text, given.get("labels", ""))
    elif way == "recode":
        pairs = zip(given.getlist("old"), map(str.strip, given.getlist("becomes")), strict=False)
        recode = {
            old: "" if new == "?" else new
            for old, new in pairs
            if old.strip() and new and new != old
        }
        if name and recode and chosen and chosen.kind == "number":  # The rest stay as they are.
            recode = {old: old for old in chosen.raw_values} | recode
        text = f"`{column}`"
        fields = {"recode": recode or None} | ({"formula": text} if name else {})
        if not (recode or stated_entry(visit.study, column).get("recode")):
            return None
        if not name:  # Its levels are no longer those that these spoke of.
            fields |= dict.fromkeys(["reference", "order", "event", "levels"])
    if not text:
        return None
    if way == "recode" and not name:
        name = column
    elif (
        name != replaced
        and visit.table.value
        and match_column(name, [v.name for v in visit.table.value.variables])
    ):
        raise KararError("There is a variable {name!r} already. Choose another name.", name=name)
    name = name or say("New variable")

    def define(study: edits.Contents) -> None:
        if way == "recode" and name == column:
            old = stated_entry(study, column).get("recode") or {}
            edits.follow_labels(study, column, old, fields["recode"] or {})
        edits.set_entry(study, entry_name(study, name), **fields)

    return Proposal(define, text, name)


def _bands(column: ShownVariable, cuts: str, labels: str) -> str:
    numbers = typed_cuts(cuts)
    names = [label.strip().replace('"', "'") for label in re.split("[;,]", labels) if label.strip()]
    quoted = (f'"{name}"' for name in names or _band_names(numbers, column.is_whole))
    return f"cut({', '.join([f'`{column.name}`', *map(label_text, numbers), *quoted])})"


def _band_names(cuts: list[float], is_whole: bool) -> list[str]:
    """As a paper writes them."""

    def shown(x: float) -> str:
        return with_decimal_mark(label_text(x))

    def between(low: float, high: float) -> str:
        if not (is_whole and low.is_integer() and high.is_integer()):
            return f"{shown(low)}–<{shown(high)}"
        return shown(low) if high == low + 1 else f"{shown(low)}–{shown(high - 1)}"

    ends = [f"<{shown(cut)}" for cut in cuts[:1]], [f"≥{shown(cut)}" for cut in cuts[-1:]]
    return [*ends[0], *starmap(between, pairwise(cuts)), *ends[1]]


def compute(visit: Visit) -> Response:
    query, preview, refusal = visit.query, None, None
    table, way = visit.table.value, query.get("way") if query.get("way") in WAYS else WAYS[0]
    try:
        proposal = _proposal(visit, query)
    except KararError as error:
        proposal, refusal = None, error.worded()
    if proposal:
        proposal.edit(study := copy.deepcopy(visit.study))
        preview = visit.ask(
            way, {"kind": "inspect"}, "tables:preview", proposal.text, proposal.name, study=study
        )
    chosen = table and table[query.get("column", "")]
    stated = (chosen and stated_entry(visit.study, chosen.name).get("recode")) or {}
    typed = {str(old): "?" if new == "" else str(new) for old, new in stated.items()}
    typed |= (
        dict(zip(query.getlist("old"), query.getlist("becomes"), strict=False))
        if query.get("of") == query.get("column")
        else {}
    )
    return visit.page(
        "compute.html", way=way, preview=preview, refusal=refusal, chosen=chosen, typed=typed
    )


def apply(visit: Visit) -> Response:
    if (proposal := _proposal(visit, visit.form)) is None:
        raise KararError("There is nothing to save yet.")
    proposal.edit(study := copy.deepcopy(visit.study))
    check = visit.ask(
        "check", {"kind": "inspect"}, "tables:preview", proposal.text, proposal.name, study=study
    )
    if check.job:
        check.job.ended.wait()
    if failure := check.failure:
        raise KararError("{message}", message=failure.text)
    visit.folder.change(proposal.edit)
    return visit.to(visit.url("variables", column=proposal.name))
