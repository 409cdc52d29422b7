"""The SHA-256 of inputs."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from pathlib import Path

from karar.disk.keeping import kept_files, version_of
from karar.messages.system import system_reason
from karar.messages.tables import CannotRead

_streams: ContextVar[dict[str, str] | None] = ContextVar("streams", default=None)


def file_digest(path: Path) -> str:
    if kept := kept_files.get():
        return kept.facts.get(("digest", version_of(path)), partial(_digest, path))
    return _digest(path)


def _digest(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise CannotRead(path=str(path), reason=system_reason(error)) from error


@contextmanager
def digesting_streams() -> Iterator[dict[str, str]]:
    """A pipe can be read only once, so its digest is taken then, and kept here by its path."""
    digests: dict[str, str] = {}
    token = _streams.set(digests)
    try:
        yield digests
    finally:
        _streams.reset(token)


def digested(path: str, contents: bytes) -> bytes:
    if (digests := _streams.get()) is not None:
        digests[path] = hashlib.sha256(contents).hexdigest()
    return contents
