"""Choose an analysis, fill in its form, and see its result."""

import json
import pprint
from dataclasses import replace
from typing import Any

from starlette.responses import Response

from karar.analyses.catalogue import ANALYSES
from karar.analyses.parts.saved_models import MakesModel
from karar.analyses.parts.tables import TableOptions
from karar.app import edits
from karar.app.controls import (
    Control,
    FormContext,
    FormLayout,
    control,
    form_of,
    typed_cuts,
    typed_value,
)
from karar.app.orders import Entry, WorkOrder, entries_of, files_of, is_for_a_file, options_of
from karar.app.purposes import featured_pictures, purpose_of, purposes
from karar.app.visit import Awaited, Visit
from karar.messages import KararError
from karar.options.fields import REQUIRED, FileRole, Topic
from karar.options.text_forms import as_list

_PICTURE_HEADERS = {
    "Cache-Control": "private, max-age=86400, immutable",
    "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; img-src data:",
}
_CASE = "case:"  # before the name of each of a case's fields


def _foreign_options(visit: Visit, entry: Entry, must_wait: bool = False) -> set[str]:
    if entry["kind"] != "fit":
        return set()
    job = visit.state.worker.job("foreign options", "models:foreign_options")
    awaited = Awaited(visit.state, "foreign options", visit.deadline, None, job)
    visit.awaited.append(awaited)
    if must_wait:
        job.ended.wait()
    return (awaited.value or {}).get(options_of(entry).get("model", "logistic"), set())


def _context(visit: Visit, entry: Entry, name: str | None = None) -> FormContext:
    entries, options, table = entries_of(visit.study), options_of(entry), visit.table
    earlier = list(entries)[: list(entries).index(name)] if name else list(entries)
    models = [
        n
        for n in earlier
        if issubclass(ANALYSES.get(entries[n].get("kind", ""), object), MakesModel)
    ]
    if "data" in options:
        shared = TableOptions.parameters()
        own = {key: x for key, x in options.items() if key in shared and key != "where"}
        table = visit.ask(("table", name), {"kind": "inspect", **own}, "tables:variables")
    return FormContext(table.value, models, visit.folder.files(), _foreign_options(visit, entry))


def new(visit: Visit) -> Response:
    known, query = purposes(), visit.query
    if (purpose := known.get(query.get("purpose", ""))) is None:
        has_model = bool(_context(visit, {"kind": "bayes"}).models) or any(
            f.endswith(".json") for f in visit.folder.files()
        )
        return visit.page("purposes.html", purposes=known, has_model=has_model)
    parameters = ANALYSES[purpose.kind].parameters()
    picked = {
        name: query[name]
        for name in purpose.asked
        if query.get(name) and not parameters[name].repeats
    }
    entry = {"kind": purpose.kind, **purpose.options, **picked}
    context = replace(
        _context(visit, {k: x for k, x in entry.items() if k != "data"}),
        starts_empty=purpose.starts_empty,
    )
    if "model" in purpose.asked and context.models:
        entry.setdefault("model", context.models[-1])
    controls = [control(parameters[name], entry, context) for name in purpose.asked]
    if "listed" in query:  # The user has ticked some, and then changed the outcome.
        controls = [
            replace(c, values=query.getlist(c.name)) if c.shape == "checklist" else c
            for c in controls
        ]
    return visit.page("new.html", purpose=purpose, controls=controls, chosen=query["purpose"])


def create(visit: Visit) -> Response:
    purpose, names = purposes()[visit.form["purpose"]], list[str]()
    entry: Entry = {"name": purpose.name, "kind": purpose.kind}
    for option in purpose.asked:
        one = ANALYSES[purpose.kind].parameters()[option]
        arm = [entry["risk_ratio"]] if option == "features" and "risk_ratio" in entry else []
        value = typed_value(one, list(dict.fromkeys([*arm, *visit.form.getlist(option)])))
        if value is None and (one.default is REQUIRED or option == "risk_ratio"):
            raise KararError(
                "{option} must be given.", option=control(one, entry, FormContext()).label
            )
        entry |= {} if value is None else {option: value}
    if "features" in entry and not purpose.starts_empty:
        usual = control(
            ANALYSES[purpose.kind].parameters()["features"],
            entry | {"features": []},
            _context(visit, entry),
        )
        if {*usual.values} == {*entry["features"]}:  # So it will follow the data.
            del entry["features"]
    visit.folder.change(
        lambda study: names.append(edits.add_analysis(study, entry | {**purpose.options}))
    )
    return visit.to(visit.url("analysis", name=names[0]))


def analysis(visit: Visit) -> Response:
    name, query = visit.query.get("name", ""), visit.query
    if (entry := entries_of(visit.study).get(name)) is None:
        return visit.to(visit.url("new"))
    try:
        kind = ANALYSES[entry["kind"]]
        options, purpose = options_of(entry), purpose_of(entry)
        for option, value in options.items():
            kind.parameters()[option].value_of(value)
    except (KeyError, TypeError, KararError):
        failed = visit.ask(("analysis", name), name, "results:shown_result", ())
        return visit.page("unreadable.html", name=name, result=failed)
    views = _views(entry)
    view = query["view"] if query.get("view") in views else views[0]
    typed = {key.removeprefix(_CASE): text for key, text in query.items() if key.startswith(_CASE)}
    tasks: dict[str, tuple[Any, ...]] = {
        "result": ("results:shown_result", featured_pictures(entry)),
        "bins": ("editors:bins", query.get("column")),
        "cut-off": ("editors:cut_offs",),
        "use": ("cases:case", typed),
    }
    result = visit.ask(("analysis", name), name, *tasks[view]) if view in tasks else None
    form = form_of(entry, purpose, _context(visit, entry, name))
    outputs = [
        (option, path) for option, role, path in files_of(kind, options) if role is FileRole.OUTPUT
    ]
    return visit.page(
        "analysis.html",
        name=name,
        purpose=purpose,
        form=form,
        views=views,
        view=view,
        result=result,
        faulty=_faulty_field(form, result, query.get("changed")),
        forced=[*map(str, as_list(options.get("force_in", [])))],
        edited={
            *(edits.value_in(entry, "cuts") or ()),
            *(edits.value_in(entry, "level_groups") or ()),
        }
        if "bins" in views
        else (),
        trends=_trends(entry) if "bins" in views else {},
        typed=typed,
        outputs=outputs,
        dialects=ANALYSES["sql"].parameters()["dialect"].choices,
        scripts=_scripts(visit, result.order) if result and result.order else None,
    )


def _trends(entry: Entry) -> dict[str, str]:
    words = {False: "free", True: "monotonic"}
    return {name: words.get(x, x) for name, x in (edits.value_in(entry, "trend") or {}).items()}


def _views(entry: Entry) -> list[str]:
    kind, options = ANALYSES[entry["kind"]], options_of(entry)
    if is_for_a_file(entry):
        return ["files"]
    views = ["result"]
    views += ["bins"] if kind.kind == "fit" and options.get("model") == "scorecard" else []
    views += ["cut-off"] if kind.kind == "fit" else []
    return views + (["use"] if issubclass(kind, MakesModel) else [])


def _faulty_field(form: FormLayout, result: Awaited | None, changed: str | None) -> str | None:
    """The one that was just changed, or else one that the error names."""
    if result is None or (failure := result.failure) is None:
        return None
    groups = (form.first, *form.groups.values(), *form.more.values())
    controls: list[Control] = [one for group in groups for one in group]
    named = [c.name for c in controls if f"“{c.label}" in failure.text]
    named += [c.name for c in controls if c.is_set and failure.column in c.values]
    return changed if changed and (changed in named or not named) else next(iter(named), None)


def _scripts(visit: Visit, order: WorkOrder) -> tuple[str, str] | None:
    """The analysis as commands and in Python, both for the study's folder."""
    try:
        analyses = order.study().analyses
    except KararError:
        return None
    commands = [
        visit.state.as_command(
            one.kind,
            one if name == order.name else type(one).of({**one.given, "output": f"{name}.json"}),
        )
        for name, one in analyses.items()
    ]
    study = pprint.pformat(order.contents, width=88, sort_dicts=False, compact=True).replace(
        "\n", "\n" + " " * 8
    )
    run = f"result = karar.run(study)[{order.name!r}]\nprint(result.summary())"
    return "\n".join(commands), f"import karar\n\nstudy = {study}\n{run}"


def set_option(visit: Visit) -> Response:
    form, name = visit.form, visit.form.get("name")
    entry = None if name is None else edits.analysis_in(visit.study, name)
    one = (ANALYSES[entry["kind"]] if entry else TableOptions).parameters()[form["field"]]
    if (one.file and one.file.is_written) or (entry is None and one.group is not Topic.READING):
        raise KeyError(one.name)
    texts = form.getlist("value")
    if "first" in form:
        pair = [form["first"], form["second"]]
        texts += [",".join(pair)] if all(pair) and pair[0] != pair[1] else []
    value = (
        json.loads(form["exact"])
        if "exact" in form
        else typed_value(one, texts, form.getlist("key"))
    )
    foreign = (
        _foreign_options(visit, entry | {"model": value or one.default}, True)
        if entry and one.name == "model"
        else ()
    )

    def edit(study: edits.Contents) -> None:
        edits.set_option(study, name, one.name, value)
        if name is not None and foreign:
            edits.drop_options(study, name, foreign)

    visit.folder.change(edit)
    return visit.back(changed=one.name)


def set_bins(visit: Visit) -> Response:
    """`bins` has a number's cuts, or a category's groups; null leaves them to karar again."""
    form = visit.form
    name, column = form["name"], form["column"]

    def edit(study: edits.Contents) -> None:
        if "forced" in form:
            others = [
                c
                for c in edits.value_in(edits.analysis_in(study, name), "force_in") or ()
                if c != column
            ]
            edits.set_option(study, name, "force_in", others + [column] * ("value" in form) or None)
        elif "trend" in form:
            trends = _trends(edits.analysis_in(study, name)) | {column: form["trend"]}
            edits.set_option(study, name, "trend", {c: x for c, x in trends.items() if x} or None)
        else:
            bins = typed_cuts(form["typed"]) if "typed" in form else json.loads(form["bins"])
            option = {"cuts": "cuts", "groups": "level_groups"}[form["of"]]
            edits.set_for_column(study, name, option, column, bins)

    visit.folder.change(edit)
    return visit.back(column=column)


def rename(visit: Visit) -> Response:
    name = " ".join(visit.form["value"].split())
    visit.folder.change(lambda study: edits.rename_analysis(study, visit.form["name"], name))
    return visit.back(name=name)


def duplicate(visit: Visit) -> Response:
    name, names = visit.form["name"], list[str]()

    def edit(study: edits.Contents) -> None:
        entry = edits.analysis_in(study, name)
        written = {
            option
            for option, role, _ in files_of(ANALYSES[entry["kind"]], entry)
            if role.is_written
        }
        own = {key: value for key, value in entry.items() if key not in written}
        names.append(edits.add_analysis(study, own | {"name": name}, name))

    visit.folder.change(edit)
    return visit.to(visit.url("analysis", name=names[0]))


def delete(visit: Visit) -> Response:
    visit.folder.change(lambda study: edits.delete_analysis(study, visit.form["name"]))
    return visit.to(visit.url("new", deleted=visit.form["name"]))


def picture(visit: Visit) -> Response:
    """One of a result that has been replaced meanwhile is not drawn."""
    state, number = visit.state, int(visit.query["number"])
    order = state.orders.get(visit.query["key"])
    if order is None:
        return Response(status_code=404)
    featured = featured_pictures(order.contents["analysis"][-1])
    key, lane = (
        ("picture", order.key, number),
        (visit.folder.id, order.language, ("analysis", order.name)),
    )
    with state.drawing:
        if state.running.get(lane, (None,))[0] != order.key and not state.worker.has(key):
            return Response(status_code=204)
        job = state.worker.job(key, "results:picture", order, featured, number)
        job.ended.wait()
    if job.state != "done":
        return Response(status_code=404)
    return Response(job.value, media_type="image/svg+xml", headers=_PICTURE_HEADERS)
