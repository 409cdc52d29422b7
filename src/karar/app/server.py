"""The addresses of the app, and what all its requests share."""

import logging
import secrets
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import quote

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from karar.analyses.caller import Caller
from karar.app.guard import Guard
from karar.app.pages import analyses, computing, data, exports, start, study
from karar.app.rendering import language_of, rendered
from karar.app.visit import AppState, Mistake, Visit
from karar.app.words import FieldLabels
from karar.limits import MAX_STUDY_BYTES, MAX_UPLOAD_BYTES
from karar.messages import KararError, say
from karar.messages.system import system_reason

Handler = Callable[..., Response]

_PAGES: dict[str, Handler] = {
    "": study.front,
    "variables": data.variables,
    "rows": data.rows,
    "compute": computing.compute,
    "new": analyses.new,
    "analysis": analyses.analysis,
    "picture": analyses.picture,
    "download": exports.download,
}
_CHANGES: dict[str, Handler] = {
    "title": study.retitle,
    "undo": study.undo,
    "redo": study.redo,
    "cancel": study.cancel,
    "again": study.again,
    "entry": data.set_entry,
    "forget": data.forget,
    "answer": data.answer,
    "compute": computing.apply,
    "new": analyses.create,
    "option": analyses.set_option,
    "bins": analyses.set_bins,
    "rename": analyses.rename,
    "duplicate": analyses.duplicate,
    "delete": analyses.delete,
    "export-study": exports.export_study,
    "export-analysis": exports.export_analysis,
    "export-figure": exports.export_figure,
    "export-model": exports.export_model,
    "export-output": exports.export_output,
}
_OF_APP: dict[str, Handler] = {
    "example": start.open_example,
    "empty": start.begin_without_data,
    "language": start.choose_language,
    "quit": start.quit_app,
}


def web_app(state: AppState) -> ASGIApp:
    def route(path: str, handler: Handler, method: str) -> Route:
        async def endpoint(request: Request) -> Response:
            body = bytearray()
            async for chunk in request.stream():
                if len(body := body + chunk) > MAX_STUDY_BYTES:
                    raise HTTPException(413)
            return await run_in_threadpool(_answer, handler, Visit(request, state, bytes(body)))

        return Route(path, endpoint, methods=[method])

    def upload(path: str, handler: Handler) -> Route:
        async def endpoint(request: Request) -> Response:
            visit, size = Visit(request, state), 0
            if int(request.headers.get("content-length", 0)) > MAX_UPLOAD_BYTES:
                return await run_in_threadpool(_answer, _too_large, visit)
            with tempfile.TemporaryDirectory(prefix=".upload-", dir=state.shelf.path) as folder:
                with Path(folder, "upload").open("wb") as file:
                    async for chunk in request.stream():
                        if (size := size + len(chunk)) > MAX_UPLOAD_BYTES:
                            return await run_in_threadpool(_answer, _too_large, visit)
                        file.write(chunk)
                return await run_in_threadpool(_answer, handler, visit, Path(file.name))

        return Route(path, endpoint, methods=["POST"])

    routes = [
        route("/", start.home, "GET"),
        upload("/upload", start.begin_with),
        upload("/s/{study}/upload", start.take_file),
        *(route(f"/{name}", handler, "POST") for name, handler in _OF_APP.items()),
        *(route(f"/s/{{study}}/{name}", handler, "GET") for name, handler in _PAGES.items()),
        *(route(f"/s/{{study}}/{name}", handler, "POST") for name, handler in _CHANGES.items()),
        Mount("/static", StaticFiles(directory=Path(__file__).with_name("static"))),
    ]
    return Guard(Starlette(routes=routes), state.keys)


def _too_large(visit: Visit) -> Response:
    raise KararError("The app takes files of up to {size} GB.", size=MAX_UPLOAD_BYTES // 10**9)


def _answer(handler: Handler, visit: Visit, *arguments: Any) -> Response:
    """A change that is refused goes back to its page, where the reason stands beside its field."""
    with Caller(language_of(visit.request), FieldLabels()).attending():
        try:
            return handler(visit, *arguments)
        except KararError as error:
            text, status = error.worded(), 422
        except OSError as error:
            text, status = say("The disk refused this: {reason}", reason=system_reason(error)), 500
        except HTTPException as error:
            text, status = say("There is no such page or study."), error.status_code
        except Exception:
            logging.getLogger("karar").exception("A request that made no sense")
            text, status = say("karar could not make sense of this request."), 400
        if visit.request.method != "POST" or status in (400, 404):
            return rendered(
                "problem.html",
                status,
                xsrf=visit.state.keys.xsrf,
                text=text,
                study=quote(visit.request.path_params.get("study", ""), safe="")
                if status == 400
                else "",
            )
        form, id = visit.form, secrets.token_hex(4)
        visit.state.handed["mistake", id] = Mistake(
            text, form.get("field", ""), form.getlist("value")
        )
        return visit.back(mistake=id)
