"""The server's side of the worker: ask for work, wait for it, cancel it, and outlive its death."""

import itertools
import multiprocessing
import threading
from collections import OrderedDict
from collections.abc import Hashable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Literal

from karar.app.shown import Remark
from karar.messages import language, say
from karar.messages.wording import current_language

KEPT_JOBS = 400
# Seconds for work to stop by itself before its process is ended: if the user has cancelled it, and
# if it is only out of date. A new process must load everything again.
CANCELLED, OUTDATED = 1.5, 60.0


@dataclass(eq=False)
class WorkerJob:
    number: int
    request: tuple[str, str, tuple[Any, ...]]  # the language, the task and its arguments
    state: Literal["running", "done", "failed", "cancelled"] = "running"
    value: Any = None  # a `Remark`, if it failed
    progress: tuple[str, float | None] = ("", None)
    is_unwanted: bool = False
    deaths: int = 0
    ended: threading.Event = field(default_factory=threading.Event)

    def end(self, state: Any, value: Any = None) -> None:
        if not self.ended.is_set():
            self.state, self.value = state, value
            self.ended.set()


class WorkerProcess:
    def __init__(self) -> None:
        self._lock, self._numbers = threading.RLock(), itertools.count(1)
        self._jobs, self._running = OrderedDict[Hashable, WorkerJob](), dict[int, WorkerJob]()
        self._is_closed = self._is_ended_by_us = False
        self._start()

    def job(self, key: Hashable, task: str, *arguments: Any) -> WorkerJob:
        """The one of this key, which is started unless it has been."""
        with self._lock:
            if key not in self._jobs:
                job = self._jobs[key] = WorkerJob(
                    next(self._numbers), (current_language(), task, arguments)
                )
                self._send(job)
            self._jobs.move_to_end(key)
            while len(self._jobs) > KEPT_JOBS:
                self._jobs.popitem(last=False)
            return self._jobs[key]

    def has(self, key: Hashable) -> bool:
        return key in self._jobs

    def find(self, number: int) -> WorkerJob | None:
        with self._lock:
            return next((job for job in self._jobs.values() if job.number == number), None)

    def forget(self, job: WorkerJob) -> None:
        """It will be started afresh if it is asked for again."""
        with self._lock:
            self.cancel(job, OUTDATED)
            for key in [key for key, other in self._jobs.items() if other is job]:
                del self._jobs[key]

    def cancel(self, job: WorkerJob, patience: float = CANCELLED) -> None:
        with self._lock:
            if job.number in self._running and not job.is_unwanted:
                job.is_unwanted = True
                job.end("cancelled")
                self._write((job.number,))
                timer = threading.Timer(patience, self._insist, [job])
                timer.daemon = True
                timer.start()

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            self._process.kill()
            for job in list(self._running.values()):
                job.end("cancelled")
        self._process.join()

    def _insist(self, job: WorkerJob) -> None:
        with self._lock:
            if job.number in self._running:
                self._is_ended_by_us = True
                self._process.kill()

    def _start(self) -> None:
        from karar.app.work.process import serve

        context = multiprocessing.get_context("spawn")
        self._connection, theirs = context.Pipe()
        self._process = context.Process(target=serve, args=[theirs], name="karar", daemon=True)
        self._process.start()
        theirs.close()
        threading.Thread(target=self._listen, args=[self._connection], daemon=True).start()

    def _send(self, job: WorkerJob) -> None:
        self._running[job.number] = job
        self._write((job.number, *job.request))

    def _write(self, message: tuple[Any, ...]) -> None:
        with suppress(OSError):  # It has died, and its successor will be asked again.
            self._connection.send(message)

    def _listen(self, connection: Any) -> None:
        with suppress(EOFError, OSError):
            while True:
                number, state, value = connection.recv()
                if state == "progress":
                    self._running[number].progress = value
                else:
                    self._running.pop(number).end(state, value)
        self._restart()

    def _restart(self) -> None:
        """Work that was under way is begun again, unless it has seen the worker die before."""
        with self._lock:
            self._process.join()
            interrupted, self._running = list(self._running.values()), {}
            if self._is_closed:
                return
            is_crash, self._is_ended_by_us = not self._is_ended_by_us, False
            self._start()
            for job in (job for job in interrupted if not job.is_unwanted):
                job.deaths += is_crash
                if job.deaths < 2:
                    self._send(job)
                    continue
                with language(job.request[0]):
                    text = say(
                        "The computation stopped, perhaps for want of memory. Your study is saved."
                    )
                job.end("failed", Remark(text))
