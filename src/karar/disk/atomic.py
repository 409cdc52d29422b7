"""An output is written whole or not at all, and never over an input."""

import errno
import itertools
import os
import secrets
import shutil
import signal
import sys
import tempfile
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

from karar.messages import KararError
from karar.messages.system import OutputInUse, system_reason
from karar.messages.tables import CannotWrite

PathLike = str | os.PathLike[str]

_EXCEL_LOCK_PREFIX = "~$"

_postponed: ContextVar[list[OutputInUse] | None] = ContextVar("postponed", default=None)


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yield a temporary path that takes the place of `path` if the block succeeds.

    If another program holds `path` open, the result is kept beside it, and OutputInUse says where.
    """
    with _naming(path):
        target = Path(path).expanduser()
        _check_writable(target)
        if _is_stream(target):
            with _draft(target.name, Path(tempfile.gettempdir())) as draft:
                yield draft
                _pour(draft, target)
            return
        resolved = target.resolve()  # A link stays a link.
        with _draft(target.name, resolved.parent) as draft:
            yield draft
            with draft.open("rb+") as written:
                os.fsync(written.fileno())
            if resolved.exists():
                shutil.copymode(resolved, draft)
            try:
                draft.replace(resolved)
            except PermissionError:
                kept = draft.rename(free_name(resolved))
                refusal = OutputInUse(path=os.fspath(path), kept=kept.name)
                if (postponed := _postponed.get()) is None:
                    raise refusal from None
                postponed.append(refusal)


@contextmanager
def postponing_outputs_in_use() -> Iterator[list[OutputInUse]]:
    """Collect these errors in place of raising them, so that other outputs are still written."""
    refusals: list[OutputInUse] = []
    token = _postponed.set(refusals)
    try:
        yield refusals
    finally:
        _postponed.reset(token)


def was_in_use(path: PathLike) -> bool:
    return any(refusal.path == os.fspath(path) for refusal in _postponed.get() or [])


def check_output(path: PathLike | None, inputs: Iterable[PathLike | None] = ()) -> None:
    """Refuse, before any work, an output that cannot be written or is one of the inputs.

    An input may be a glob, or `-` for standard input.
    """
    if path is None:
        return
    check_no_input(path, inputs)
    target = Path(path).expanduser()
    with _naming(path):
        _check_writable(target)
        if not _is_stream(target):
            # Only an attempt shows what Windows' access lists and rules for names allow.
            with _draft(target.name, target.resolve().parent) as draft:
                draft.touch()


def check_no_input(path: PathLike, inputs: Iterable[PathLike | None]) -> None:
    target = Path(path).expanduser()
    with _naming(path):
        if target.is_file() and any(_reads(source, target) for source in inputs if source):
            raise KararError(
                "{path!r} is an input, and karar never overwrites one. Choose another name.",
                path=str(path),
            )


def make_folder(path: PathLike) -> None:
    """A folder for outputs, unless it is there already."""
    with _naming(path):
        Path(path).expanduser().mkdir(exist_ok=True)


def same_place(first: PathLike, second: PathLike) -> bool:
    """Whether two outputs, which need not exist yet, are one file where names ignore case."""
    one, other = (str(Path(path).expanduser().resolve()).casefold() for path in (first, second))
    return one == other


def matching_files(pattern: PathLike) -> list[Path]:
    """The file of that very name, or else those that match it as a glob."""
    path = Path(pattern).expanduser()
    if os.path.lexists(path):
        return [path]
    if not any(sign in str(path) for sign in "*?["):
        return []
    # A folder that exists is no pattern, though its name be `Loans [2024]`.
    folder = next((parent for parent in path.parents if parent.is_dir()), Path(path.anchor))
    found = folder.glob(str(path.relative_to(folder)))
    tables = (file for file in found if not file.name.startswith(_EXCEL_LOCK_PREFIX))
    return sorted(tables, key=lambda file: file.parts)  # Windows' own order ignores case.


def _reads(source: PathLike, target: Path) -> bool:
    if source == "-":
        with suppress(OSError):  # Standard input may be closed.
            return os.path.samestat(os.fstat(0), target.stat())
        return False
    return any(file.exists() and file.samefile(target) for file in matching_files(source))


def free_name(taken: Path) -> Path:
    """`scored (2).xlsx` for `scored.xlsx`, or the next number that is free."""
    stem = Path(taken.name.removesuffix(".gz")).stem
    ending = taken.name.removeprefix(stem)
    names = (taken.with_name(f"{stem} ({number}){ending}") for number in itertools.count(2))
    return next(name for name in names if not os.path.lexists(name))


@contextmanager
def _draft(name: str, folder: Path) -> Iterator[Path]:
    """A file in a folder of its own keeps its name, and is made with the usual permissions."""
    private = folder / f".karar-{secrets.token_hex(4)}"
    with _tidy_exit():
        # On Windows, 0o700 is an owner-only access list, which the file would take along.
        private.mkdir(0o777 if os.name == "nt" else 0o700)
        try:
            yield private / name
        finally:
            shutil.rmtree(private, ignore_errors=True)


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


def _pour(draft: Path, stream: Path) -> None:
    """A pipe's reader, such as `head`, may leave once it has had enough."""
    with suppress(BrokenPipeError), draft.open("rb") as source, stream.open("ab") as sink:
        shutil.copyfileobj(source, sink)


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
    except OSError as error:
        raise CannotWrite(path=str(path), reason=system_reason(error)) from error
