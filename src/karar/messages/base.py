"""Notes and errors are classes with fields, so they can be caught, stored and translated."""

import sys
import traceback
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, ClassVar, dataclass_transform

from karar.messages.wording import KeepsLanguage, Phrase, current_language, language


class Message(Exception):
    """A subclass annotates its fields and words them in `text`."""

    text: ClassVar[Phrase]

    def __init__(self, **fields: Any) -> None:
        super().__init__()
        vars(self).update(fields)

    def __str__(self) -> str:
        return self.in_full()

    def worded(self) -> str:
        return self.text.filled(vars(self))

    def in_full(self) -> str:
        return self.worded()

    def as_data(self) -> dict[str, Any]:
        return {"kind": type(self).__name__, "message": str(self), **vars(self)}

    def __repr__(self) -> str:
        return f"{type(self).__name__}({str(self)!r})"


class KararError(Message, KeepsLanguage, ValueError):
    """A mistake that the user can mend. The command line prints it and exits with 2.

    It is worded where it is raised, unless it is raised in several places or is ever caught.
    """

    def __init__(self, text: str | Phrase | None = None, /, **fields: Any) -> None:
        super().__init__(**fields)
        if text is not None:
            vars(self)["text"] = Phrase(text) if isinstance(text, str) else text

    def __str__(self) -> str:
        with language(self.raised_in or current_language()):
            return self.in_full()


@dataclass_transform(kw_only_default=True, eq_default=False)
class Note(Message, UserWarning):
    """Something that karar decided for the user.

    Model files store a note's `key` and fields, so those are part of the file format, and fields
    are plain JSON values.
    """

    key: ClassVar[str]
    is_grave: ClassVar[bool] = False  # It may change a reader's mind, so it stands by the figures.
    by_key: ClassVar[dict[str, type["Note"]]] = {}

    def __init_subclass__(cls, *, key: str, grave: bool = False) -> None:
        if Note.by_key.setdefault(key, cls) is not cls:
            raise TypeError(f"Two kinds of note have the key {key!r}.")
        cls.key, cls.is_grave = key, grave

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and vars(other) == vars(self)

    def __hash__(self) -> int:
        return hash(type(self))


_recorded: ContextVar[list[Note] | None] = ContextVar("recorded", default=None)


def _callers_level() -> int:
    """A warning should point at the user's line, however deep in karar it arose."""
    for level, (frame, _) in enumerate(traceback.walk_stack(sys._getframe(1)), 1):
        if frame.f_globals.get("__name__", "").partition(".")[0] not in ("karar", "contextlib"):
            return level
    return 1


def note(message: Note) -> None:
    """Hand a note to the innermost `recording`, or else issue it as a warning."""
    recorded = _recorded.get()
    if recorded is None:
        warnings.warn(message, stacklevel=_callers_level())
    elif message not in recorded:
        recorded.append(message)


def announce(notes: Iterable[Note]) -> None:
    """Pass recorded notes on."""
    for message in notes:
        note(message)


@contextmanager
def recording() -> Iterator[list[Note]]:
    """Hold back the notes of this thread's work. Unlike catching warnings, it is thread-safe."""
    notes: list[Note] = []
    token = _recorded.set(notes)
    try:
        yield notes
    finally:
        _recorded.reset(token)


@contextmanager
def heard() -> Iterator[list[Note]]:
    """Like `recording`, but the notes are passed on at the end, even before an error."""
    notes: list[Note] = []
    try:
        with recording() as notes:
            yield notes
    finally:
        announce(notes)


def plain_notes(notes: Iterable[Note]) -> list[dict[str, Any]]:
    """As plain data."""
    return [message.as_data() for message in notes]
