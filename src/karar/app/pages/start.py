"""Begin, reopen, and take in files."""

import shutil
from datetime import datetime
from pathlib import Path, PureWindowsPath

from starlette.responses import Response

from karar.analyses.parts.tables import TableOptions
from karar.analyses.study.file import VERSION, study_contents
from karar.app import edits
from karar.app.example_studies import DATA, examples
from karar.app.folders import StudyFolder, as_toml
from karar.app.pages.exports import scored_file
from karar.app.rendering import LANGUAGE_COOKIE, rendered
from karar.app.visit import Visit
from karar.limits import MAX_UPLOAD_BYTES
from karar.messages import KararError
from karar.messages.wording import LANGUAGES
from karar.options.fields import Topic

_YEAR = 365 * 86_400


def home(visit: Visit) -> Response:
    studies = [
        (visit.url("", folder), *_described(folder)) for folder in visit.state.shelf.studies()
    ]
    return visit.page(
        "start.html", studies=studies, examples=examples(), gigabytes=MAX_UPLOAD_BYTES // 10**9
    )


def _described(folder: StudyFolder) -> tuple[str, str, str]:
    """Its title, its data and when it was changed."""
    changed = f"{datetime.fromtimestamp(folder.file.stat().st_mtime):%Y-%m-%d %H:%M}"
    try:
        study = folder.read()
    except KararError:
        study = {}
    return (
        str(study.get("title") or folder.name),
        PureWindowsPath(str(study.get("data", ""))).name,
        changed,
    )


def open_example(visit: Visit) -> Response:
    example = examples()[visit.form["example"]]
    folder = visit.state.shelf.created(
        example.title, example.study, [DATA / name for name in example.files]
    )
    return visit.to(visit.url("analysis", folder, name=example.study["analysis"][0]["name"]))


def begin_without_data(visit: Visit) -> Response:
    return visit.to(visit.url("new", visit.state.shelf.created(visit.form["title"], {})))


def begin_with(visit: Visit, upload: Path) -> Response:
    """A study that someone sent, or a new one for a data file."""
    name = PureWindowsPath(visit.query["file"])
    is_study = name.suffix.lower() == ".toml"
    title = str((is_study and study_contents(upload).get("title")) or name.stem)
    folder = visit.state.shelf.empty_folder(title)
    if is_study:
        shutil.move(upload, folder.file)
    else:
        data = folder.take_in(upload, name.name)
        folder.write(as_toml({"karar": VERSION, "title": title, "data": data}))
    return visit.to(visit.url("", folder))


def take_file(visit: Visit, upload: Path) -> Response:
    """Into a study, as its data, in place of a file that it lacks, or for one analysis."""
    query = visit.query
    name = visit.folder.take_in(upload, query["file"])
    if "score" in query:
        return scored_file(visit, query["score"], name)
    if "pick" in query:
        return visit.back(**{query["pick"]: name})

    def edit(study: edits.Contents) -> None:
        if "replaces" in query:
            edits.replace_file(study, query["replaces"], name)
            return
        if "name" not in query and Path(str(study.get("data"))).suffix != Path(name).suffix:
            for option, one in TableOptions.parameters().items():
                if one.group is Topic.READING:  # They were said of a file in another format.
                    study.pop(option, None)
        edits.set_option(study, query.get("name"), query["option"], name)

    visit.folder.change(edit)
    return visit.back(rerun=None if "name" in query else "")


def choose_language(visit: Visit) -> Response:
    response = visit.back()
    if visit.form["language"] in LANGUAGES:
        response.set_cookie(LANGUAGE_COOKIE, visit.form["language"], _YEAR, samesite="lax")
    return response


def quit_app(visit: Visit) -> Response:
    visit.state.stop()
    return rendered("closed.html", xsrf="")
