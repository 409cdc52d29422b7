"""The worker's loop. Each request runs in a thread, so a long fit keeps no page waiting."""

import importlib
import logging
import os
import pkgutil
import signal
import threading
import time
from dataclasses import dataclass, field
from typing import Any

from karar.analyses.caller import Caller
from karar.app.shown import Remark
from karar.app.words import FieldLabels
from karar.app.work.warming import MODULES, warm_kernels
from karar.disk.keeping import KeptFiles, keeping
from karar.messages import KararError, recording, say
from karar.messages.progress import Audience, Meter

_REPORT_SECONDS = 0.2
_IMPORT_SECONDS = 3.0  # within which a request has made its imports


class _Cancelled(BaseException):
    """No handler of errors may take it for one."""


@dataclass
class _Line:
    """To the server. It ends the process once the server has gone."""

    connection: Any
    lock: threading.Lock = field(default_factory=threading.Lock)

    def send(self, *message: Any) -> None:
        with self.lock:
            try:
                self.connection.send(message)
            except OSError:
                os._exit(0)


@dataclass
class _Watcher(Audience):
    line: _Line
    number: int
    is_cancelled: bool = False
    description: str = ""
    reported: float = 0.0

    def meter(self, description: str) -> Meter:
        self.description = description
        self.update("", 0, None)
        return self

    def update(self, detail: str, done: int, total: int | None) -> None:
        if self.is_cancelled:
            raise _Cancelled
        if not done or time.monotonic() - self.reported > _REPORT_SECONDS:
            self.reported = time.monotonic()
            text = f"{self.description}: {detail}" if detail else self.description
            self.line.send(self.number, "progress", (text, done / total if total else None))

    def close(self) -> None:
        pass


def serve(connection: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the server, which ends this.
    line, files, watchers = _Line(connection), KeptFiles(), dict[int, _Watcher]()
    waiting = list(MODULES)

    def run(number: int, language: str, task: str, arguments: tuple[Any, ...]) -> None:
        caller = Caller(language, FieldLabels(), watchers[number])
        with caller.attending(), keeping(files), recording():
            line.send(number, *_outcome(task, arguments))
        del watchers[number]

    while True:
        if waiting and not connection.poll():
            importlib.import_module(waiting.pop(0))
            if not waiting:
                threading.Thread(target=warm_kernels, daemon=True).start()
            continue
        try:
            number, *request = connection.recv()
        except (EOFError, OSError):
            os._exit(0)
        if not request:
            if watcher := watchers.get(number):
                watcher.is_cancelled = True
            continue
        watchers[number] = _Watcher(line, number)
        thread = threading.Thread(target=run, args=(number, *request), daemon=True)
        thread.start()
        # Two threads that import modules which import each other could each see half of one.
        thread.join(_IMPORT_SECONDS if waiting else 0)


def _outcome(task: str, arguments: tuple[Any, ...]) -> tuple[str, Any]:
    from karar.app.work.performing import remark_of

    try:
        return "done", pkgutil.resolve_name(f"karar.app.work.{task}")(*arguments)
    except _Cancelled:
        return "cancelled", None
    except KararError as error:
        return "failed", remark_of(error)
    except Exception as error:
        logging.getLogger("karar").exception("A fault in %s", task)
        return "failed", Remark(say("karar met a fault of its own: {fault}", fault=repr(error)))
