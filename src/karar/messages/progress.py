"""Progress bars for long work, shown only on a terminal."""

import sys
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from rich.progress import Progress

T = TypeVar("T")

QUIET_SECONDS = 1.0


class _Activity:
    """One line on the terminal, which appears once the work has proved to be long."""

    def __init__(self, description: str) -> None:
        self.description = description
        self.began = time.monotonic()
        self.bar: Progress | None = None

    def update(self, detail: str, done: int, total: int | None) -> None:
        if self.bar is None:
            if time.monotonic() - self.began < QUIET_SECONDS:
                return
            self.bar = _started_bar()
        description = f"{self.description}: {detail}" if detail else self.description
        self.bar.update(self.bar.task_ids[0], description=description, completed=done, total=total)


_activity: ContextVar[_Activity | None] = ContextVar("activity", default=None)


@contextmanager
def activity(description: str) -> Iterator[None]:
    """Name a piece of work; what is `tracked` inside it moves its bar. The outermost name wins."""
    on_terminal = sys.stderr is not None and sys.stderr.isatty()
    if _activity.get() or not on_terminal or threading.current_thread() != threading.main_thread():
        yield
        return
    current = _Activity(description)
    token = _activity.set(current)
    try:
        yield
    finally:
        _activity.reset(token)
        if current.bar:
            current.bar.stop()


def tracked(items: Iterable[T], total: int | None, detail: str = "") -> Iterator[T]:
    """Yield the items, moving the bar of the current activity if there is one."""
    current = _activity.get()
    for done, item in enumerate(items, start=1):
        yield item
        if current:
            current.update(detail, done, total)


def _started_bar() -> "Progress":
    from rich import progress
    from rich.console import Console

    bar = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )
    bar.add_task("", total=None)
    bar.start()
    return bar
