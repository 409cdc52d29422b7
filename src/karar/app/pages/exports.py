"""Files to hand in. Each is made from the study as it is saved now, never from an older result."""

import secrets
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import Any

from starlette.exceptions import HTTPException
from starlette.responses import FileResponse, Response

from karar.analyses.catalogue import ANALYSES
from karar.analyses.study.outputs import ENDINGS
from karar.app.folders import EXPORTS, safe_name
from karar.app.jobs import WorkerJob
from karar.app.orders import entries_of, is_for_a_file, options_of
from karar.app.purposes import featured_pictures
from karar.app.visit import Visit
from karar.messages import KararError, say

DOCUMENTS, PICTURES = ("docx", "xlsx", "html"), ("png", "tiff", "pdf", "svg")
WIDTHS = (90, 140, 190)  # millimetres: a journal's column, a column and a half, and its page
SCORED_REASONS = 3


@dataclass(frozen=True)
class Download:
    id: str
    job: WorkerJob
    path: Path


def _started(visit: Visit, stem: str, ending: str, task: str, *arguments: Any) -> Response:
    path = visit.folder.new_file(f"{safe_name(stem.replace('.', ' '), 'karar')}.{ending}", EXPORTS)
    id = secrets.token_hex(8)
    job = visit.state.worker.job(id, f"exports:{task}", path, *arguments)
    visit.state.handed["export", id] = Download(id, job, path)
    return visit.back(export=id)


def _chosen(given: str, choices: Any) -> Any:
    return {str(choice): choice for choice in choices}[given]


def export_study(visit: Visit) -> Response:
    entries, title = entries_of(visit.study), str(visit.study.get("title") or visit.folder.name)
    orders = {
        name: visit.order(name) for name, entry in entries.items() if not is_for_a_file(entry)
    }
    if not orders:
        raise KararError("There is nothing to export yet. Add an analysis first.")
    ending = _chosen(visit.form["format"], DOCUMENTS)
    return _started(visit, title, ending, "study_report", orders, title, visit.folder.file)


def export_analysis(visit: Visit) -> Response:
    name, (ending, _, whole) = visit.form["name"], visit.form["format"].partition(" ")
    return _started(
        visit, name, _chosen(ending, DOCUMENTS), "report", visit.order(name), bool(whole)
    )


def export_figure(visit: Visit) -> Response:
    form, order = visit.form, visit.order(visit.form["name"])
    if form["key"] != order.key:
        raise KararError("The analysis has changed since this figure was drawn. Save the new one.")
    own = (
        featured_pictures(order.contents["analysis"][-1]),
        int(form["number"]),
        _chosen(form["width"], WIDTHS),
    )
    return _started(visit, form["title"], _chosen(form["format"], PICTURES), "figure", order, *own)


def export_model(visit: Visit) -> Response:
    form, name = visit.form, visit.form["name"]
    if form["as"] == "json":
        return _started(visit, name, "json", "model_file", visit.order(name))
    entry: dict[str, Any] = {"kind": "export", "output": "model"}
    if form["as"] == "sql":
        entry = {
            "kind": "sql",
            "dialect": form["dialect"],
            "table": form["table"].strip() or "cases",
        }
        entry |= {"reasons": SCORED_REASONS} if "reasons" in form else {}
    order = visit.order({"name": f"{name} ", **entry, "model": name})
    return _started(
        visit, name, _chosen(form["as"], ("sql", "pmml", "html")), "output", order, "output"
    )


def export_output(visit: Visit) -> Response:
    """One that the study's file names, which the app writes only when it is asked to."""
    name, option = visit.form["name"], visit.form["option"]
    entry = entries_of(visit.study)[name]
    one, file = (
        ANALYSES[entry["kind"]].parameters()[option],
        PureWindowsPath(options_of(entry)[option]),
    )
    if not (one.file and one.file.is_written and file.suffix.lower() in ENDINGS):
        raise KararError(
            "A study cannot write {path!r}. Its outputs end in {endings}.",
            path=file.name,
            endings=", ".join(ENDINGS),
        )
    return _started(visit, file.stem, file.suffix[1:], "output", visit.order(name), option)


def scored_file(visit: Visit, name: str, file: str) -> Response:
    """All its rows are scored, whatever the study's own filter."""
    order = visit.order(
        {"name": f"{name} ", "kind": "predict", "model": name, "data": file, "where": []}
    )
    stem = say("{file} scored", file=Path(file).stem)
    return _started(visit, stem, "xlsx", "scored", order, SCORED_REASONS)


def download(visit: Visit) -> Response:
    found = visit.state.handed.get(("export", visit.query.get("export")))
    if found is None or found.job.state != "done" or not found.path.is_file():
        raise HTTPException(404)
    return FileResponse(found.path, filename=found.path.name, media_type="application/octet-stream")
