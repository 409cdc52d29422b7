"""One request, with all that a page needs to answer it."""

import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any
from urllib.parse import parse_qsl, quote, urlencode, urlsplit

from starlette.datastructures import MultiDict
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from karar.app.folders import StudyFolder
from karar.app.guard import Keys
from karar.app.jobs import WorkerJob, WorkerProcess
from karar.app.orders import Entry, FileNeeded, WorkOrder, entries_of, is_for_a_file
from karar.app.rendering import rendered
from karar.app.shelf import Shelf
from karar.app.shown import Remark
from karar.messages import KararError
from karar.messages.wording import current_language

# How long a page waits for its results: at first, and when it asks again.
FIRST_WAIT, LATER_WAIT = 0.45, 0.8
_REMEMBERED = 300


class Recent(OrderedDict[Hashable, Any]):
    def __setitem__(self, key: Hashable, value: Any) -> None:
        super().__setitem__(key, value)
        self.move_to_end(key)
        if len(self) > _REMEMBERED:
            self.popitem(last=False)


@dataclass
class AppState:
    shelf: Shelf
    keys: Keys
    worker: WorkerProcess
    as_command: Callable[[str, Any], str]
    stop: Callable[[], None] = lambda: None
    running: Recent = field(default_factory=Recent)  # by lane: the order's key and its job
    latest: Recent = field(default_factory=Recent)  # by lane and task: what was last shown
    orders: Recent = field(default_factory=Recent)  # by their keys, for their pictures
    handed: Recent = field(default_factory=Recent)  # from one request to the page after it
    # One picture at a time, so that those still waiting can give way to a newer result.
    drawing: threading.Lock = field(default_factory=threading.Lock)


@dataclass(frozen=True)
class Mistake:
    """What a form was refused for."""

    text: str
    place: str
    typed: list[str]


@dataclass
class Awaited:
    """A job's result, or until there is one the last that it would replace."""

    state: AppState
    place: Hashable
    deadline: float
    order: WorkOrder | None = None
    job: WorkerJob | None = None
    refusal: KararError | None = None

    @cached_property
    def status(self) -> str:
        if self.job is None:
            return "failed"
        self.job.ended.wait(max(self.deadline - time.monotonic(), 0))
        if (status := self.job.state) == "done":
            self.state.latest[self.place] = self.job.value, self.order
        return status

    @property
    def is_first(self) -> bool:
        return self.place not in self.state.latest

    @property
    def value(self) -> Any:
        return self._shown[0]

    @property
    def key(self) -> str:
        """Of the order that `value` is the result of."""
        return self._shown[1].key if self._shown[1] else ""

    @cached_property
    def _shown(self) -> tuple[Any, WorkOrder | None]:
        if self.status == "done" and self.job:
            return self.job.value, self.order
        return self.state.latest.get(self.place, (None, None))

    @property
    def failure(self) -> Remark | None:
        if self.refusal:
            return Remark(self.refusal.worded())
        return self.job.value if self.job and self.status == "failed" else None

    @property
    def needed_file(self) -> str | None:
        return self.refusal.path if isinstance(self.refusal, FileNeeded) else None


class Visit:
    def __init__(self, request: Request, state: AppState, body: bytes = b"") -> None:
        self.request, self.state, self.query = request, state, request.query_params
        self.form = MultiDict(parse_qsl(body.decode(errors="replace"), keep_blank_values=True))
        self.deadline = time.monotonic() + (
            LATER_WAIT if "x-karar-again" in request.headers else FIRST_WAIT
        )
        self.awaited: list[Awaited] = []

    @cached_property
    def folder(self) -> StudyFolder:
        if (found := self.state.shelf.find(self.request.path_params["study"])) is None:
            raise HTTPException(404)
        return found

    @cached_property
    def study(self) -> dict[str, Any]:
        return self.folder.read()

    @cached_property
    def mistake(self) -> Mistake | None:
        return self.state.handed.get(("mistake", self.query.get("mistake")))

    def url(self, page: str, folder: StudyFolder | None = None, **query: Any) -> str:
        pairs = urlencode({key: x for key, x in query.items() if x is not None}, doseq=True)
        return f"/s/{quote((folder or self.folder).id, safe='')}/{page}?{pairs}".removesuffix("?")

    def to(self, url: str) -> Response:
        return RedirectResponse(url, 303)

    def back(self, **query: Any) -> Response:
        """To the page that the request came from."""
        page = urlsplit(self.request.headers.get("referer", "/"))
        passing = {"mistake", "changed", "export", "rerun", *query}
        kept = [pair for pair in parse_qsl(page.query, True) if pair[0] not in passing]
        pairs = urlencode([*kept, *(pair for pair in query.items() if pair[1] is not None)])
        path = "/" + page.path.lstrip("/\\")
        return self.to(f"{path}?{pairs}".removesuffix("?"))

    def order(self, wanted: str | Entry, study: dict[str, Any] | None = None) -> WorkOrder:
        order = WorkOrder.of(self.folder.path, self.study if study is None else study, wanted)
        self.state.orders[order.key] = order
        return order

    def ask(
        self, lane: Hashable, wanted: str | Entry, task: str, *arguments: Any, study: Any = None
    ) -> Awaited:
        """Work in the same lane on an older state of the study is dropped."""
        state, lane = self.state, (self.folder.id, current_language(), lane)
        awaited = Awaited(state, (lane, task), self.deadline)
        try:
            awaited.order = order = self.order(wanted, study)
        except KararError as error:
            awaited.refusal = error
            return awaited
        key, older = state.running.get(lane, (None, None))
        if older and key != order.key and older.state == "running":
            state.worker.forget(older)
        awaited.job = state.worker.job((order.key, task, repr(arguments)), task, order, *arguments)
        state.running[lane] = order.key, awaited.job
        self.awaited.append(awaited)
        return awaited

    @cached_property
    def table(self) -> Awaited:
        return self.ask("table", {"kind": "inspect"}, "tables:variables")

    def page(self, template: str, **values: Any) -> Response:
        values |= {"xsrf": self.state.keys.xsrf, "visit": self, "mistake": self.mistake}
        if "study" in self.request.path_params:
            export = self.state.handed.get(("export", self.query.get("export")))
            if export:
                self.awaited.append(Awaited(self.state, "export", self.deadline, None, export.job))
            values |= {
                "url": self.url,
                "analyses": entries_of(self.study),
                "table": self.table,
                "export": export,
                "rerun": {
                    name: self.ask(("rerun", name), name, "results:check")
                    for name, entry in entries_of(self.study).items()
                    if "rerun" in self.query and not is_for_a_file(entry)
                },
            }
        values["is_pending"] = any([one.status == "running" for one in self.awaited])  # noqa: C419
        return rendered(template, **values)
