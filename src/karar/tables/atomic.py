"""An output is written whole or not at all, and never over an input."""

import errno
import os
import shutil
import signal
import sys
import tempfile
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from karar.messages.system import system_reason
from karar.messages.tables import CannotWrite, OutputIsInput

PathLike = str | os.PathLike[str]


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yield a temporary path that takes the place of `path` if the block succeeds."""
    with _naming(path):
        target = Path(path).expanduser()
        _check_writable(target)
        if _is_stream(target):
            with _draft(target.name, folder=None) as draft:
                yield draft
                with draft.open("rb") as source, target.open("ab") as stream:
                    shutil.copyfileobj(source, stream)
            return
        resolved = target.resolve()  # A link stays a link.
        with _draft(target.name, resolved.parent) as draft:
            yield draft
            with draft.open("rb+") as written:
                os.fsync(written.fileno())
            if resolved.exists():
                shutil.copymode(resolved, draft)
            draft.replace(resolved)


def check_output(path: PathLike | None, inputs: Iterable[PathLike | None] = ()) -> None:
    """Refuse, before any work, an output that cannot be written or is one of the inputs.

    An input may be a glob, or `-` for standard input.
    """
    if path is None:
        return
    target = Path(path).expanduser()
    with _naming(path):
        if target.is_file() and any(_reads(source, target) for source in inputs if source):
            raise OutputIsInput(path=str(path))
        _check_writable(target)


def same_place(first: PathLike, second: PathLike) -> bool:
    """Whether two outputs, which need not exist yet, would be one file."""
    return Path(first).expanduser().resolve() == Path(second).expanduser().resolve()


def matching_files(pattern: PathLike) -> list[Path]:
    """The file of that very name, or else those that match it as a glob."""
    path = Path(pattern).expanduser()
    if os.path.lexists(path):
        return [path]
    if not any(sign in str(path) for sign in "*?["):
        return []
    return sorted(Path(path.anchor).glob(str(path.relative_to(path.anchor))))


def _reads(source: PathLike, target: Path) -> bool:
    files = matching_files("/dev/stdin" if source == "-" else source)
    return any(file.exists() and file.samefile(target) for file in files)


@contextmanager
def _draft(name: str, folder: Path | None) -> Iterator[Path]:
    """A file in a folder of its own keeps its name, and is made with the usual permissions."""
    with _tidy_exit(), tempfile.TemporaryDirectory(prefix=".karar-", dir=folder) as private:
        yield Path(private, name)


@contextmanager
def _tidy_exit() -> Iterator[None]:
    """Let a request to terminate unwind the stack, as Ctrl-C does, unless it has a handler."""
    in_main = threading.current_thread() is threading.main_thread()
    known = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    unhandled = [s for s in known if in_main and signal.getsignal(s) == signal.SIG_DFL]
    for number in unhandled:
        signal.signal(number, lambda received, _: sys.exit(128 + received))
    try:
        yield
    finally:
        for number in unhandled:
            signal.signal(number, signal.SIG_DFL)


def _is_stream(target: Path) -> bool:
    """Devices, pipes and open descriptors are written to, since they cannot be replaced."""
    descriptor = str(target).startswith(("/dev/stdout", "/dev/stderr", "/dev/fd/", "/proc/"))
    return descriptor or (target.exists() and not target.is_file())


def _check_writable(target: Path) -> None:
    if target.is_dir():
        raise OSError(errno.EISDIR, os.strerror(errno.EISDIR))
    needed = [target] if target.exists() else []
    if not _is_stream(target):
        needed.append(target.resolve().parent)
        if not needed[-1].is_dir():
            raise OSError(errno.ENOENT, os.strerror(errno.ENOENT))
    if not all(os.access(place, os.W_OK) for place in needed):
        raise OSError(errno.EACCES, os.strerror(errno.EACCES))


@contextmanager
def _naming(path: PathLike) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise CannotWrite(path=str(path), reason=system_reason(error)) from error
