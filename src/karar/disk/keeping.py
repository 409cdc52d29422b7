"""What was read from files, kept between analyses for a caller that runs many."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, TypeVar

from karar.disk.atomic import PathLike, matching_files
from karar.messages import Note, announce
from karar.messages.base import heard

T = TypeVar("T")


@dataclass
class _Slot:
    lock: threading.Lock = field(default_factory=threading.Lock)
    found: tuple[Any, list[Note]] | None = None


class Memory:
    """The last few values, each made once however many threads ask for it."""

    def __init__(self, size: int) -> None:
        self.size, self._lock = size, threading.Lock()
        self._slots = OrderedDict[Hashable, _Slot]()

    def get(self, key: Hashable, make: Callable[[], T]) -> T:
        """Its notes are given again each time."""
        slot = self._slot(key)
        with slot.lock:
            if slot.found is None:
                with heard() as notes:
                    slot.found = make(), notes
            else:
                announce(slot.found[1])
            return slot.found[0]

    def put(self, key: Hashable, value: Any, notes: list[Note]) -> None:
        self._slot(key).found = value, notes

    def _slot(self, key: Hashable) -> _Slot:
        with self._lock:
            slot = self._slots.setdefault(key, _Slot())
            self._slots.move_to_end(key)
            while len(self._slots) > self.size:
                self._slots.popitem(last=False)
        return slot


@dataclass(frozen=True)
class KeptFiles:
    cells: Memory = field(default_factory=lambda: Memory(3))
    tables: Memory = field(default_factory=lambda: Memory(4))
    facts: Memory = field(default_factory=lambda: Memory(64))


kept_files: ContextVar[KeptFiles | None] = ContextVar("kept_files", default=None)


@contextmanager
def keeping(files: KeptFiles) -> Iterator[None]:
    token = kept_files.set(files)
    try:
        yield
    finally:
        kept_files.reset(token)


def version_of(*paths: PathLike) -> tuple[Any, ...]:
    """It changes when any file that matches does."""
    files = (file for path in paths for file in matching_files(path) if file.exists())
    return tuple((str(file), file.stat().st_size, file.stat().st_mtime_ns) for file in files)
