"""What holds for a study as a whole."""

from starlette.responses import Response

from karar.app.visit import Visit


def front(visit: Visit) -> Response:
    return visit.to(visit.url("variables" if "data" in visit.study else "new"))


def retitle(visit: Visit) -> Response:
    title = visit.form["value"].strip()
    visit.folder.change(lambda study: study.update(title=title or visit.folder.name))
    return visit.back()


def undo(visit: Visit) -> Response:
    visit.folder.go("undo")
    return visit.back()


def redo(visit: Visit) -> Response:
    visit.folder.go("redo")
    return visit.back()


def cancel(visit: Visit) -> Response:
    if job := visit.state.worker.find(int(visit.form["job"])):
        visit.state.worker.cancel(job)
    return visit.back()


def again(visit: Visit) -> Response:
    if job := visit.state.worker.find(int(visit.form["job"])):
        visit.state.worker.forget(job)
    return visit.back()
