"""Open a file, or standard input, and tell its format from its first bytes."""

import gzip
import io
import os
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, cast

from karar.messages import say
from karar.messages.tables import CannotRead, NoSuchFile, NothingPiped, UnknownFormat
from karar.tables.atomic import PathLike, matching_files
from karar.tables.form import Format

_GZIP = b"\x1f\x8b"
_SIGNATURES: dict[bytes, Format] = {
    b"PAR1\x15": "parquet",
    b"PK\x03\x04": "excel",
    b"\xd0\xcf\x11\xe0": "excel",
    b"$FL2": "spss",
    b"$FL3": "spss",
    b"<stata_dta>": "stata",
}
_SUFFIXES: dict[str, Format] = {".parquet": "parquet", ".dta": "stata", ".sav": "spss"}
_FOREIGN_SUFFIXES = {".json", ".jsonl", ".xml", ".html", ".htm", ".sas7bdat", ".rds", ".rdata"}
_FOREIGN_STARTS = (
    b"%pdf",
    b"\x89png",
    b"sqlite format",
    b"arrow1",
    b"<?xml",
    b"<html",
    b"<!doc",
    b"<table",
)


@dataclass(frozen=True)
class Source:
    """A file on disk, or the bytes of a pipe, which can be read only once."""

    name: str
    content: Path | bytes

    def open(self) -> IO[bytes]:
        """The bytes, unzipped if need be."""
        raw = io.BytesIO(self.content) if isinstance(self.content, bytes) else self.content
        if self._is_gzipped():
            return cast(IO[bytes], gzip.open(raw))
        return raw.open("rb") if isinstance(raw, Path) else raw

    def whole(self) -> Path | bytes:
        """The path where a library can map the file itself, or else its bytes."""
        if not self._is_gzipped():
            return self.content
        with self.open() as stream:
            return stream.read()

    def format(self) -> Format:
        with self.open() as stream:
            start = stream.read(64)
        for signature, found in _SIGNATURES.items():
            if start.startswith(signature):
                return found
        suffix = Path(self.name).suffix.lower()
        markup = start.removeprefix(b"\xef\xbb\xbf").lstrip().lower()
        if suffix in _FOREIGN_SUFFIXES or markup.startswith(_FOREIGN_STARTS):
            raise UnknownFormat(path=self.name)
        return _SUFFIXES.get(suffix, "csv")

    def _is_gzipped(self) -> bool:
        if isinstance(self.content, bytes):
            return self.content.startswith(_GZIP)
        with self.content.open("rb") as stream:
            return stream.read(2) == _GZIP


def sources(pattern: PathLike) -> list[Source]:
    """The file, the files that match a glob, or standard input for `-`."""
    if pattern == "-":
        if sys.stdin is None or sys.stdin.isatty():
            raise NothingPiped
        return [Source(say("standard input"), sys.stdin.buffer.read())]
    with reading_errors(os.fspath(pattern)):
        if not (files := matching_files(pattern)):
            raise NoSuchFile(path=os.fspath(pattern))
        return [Source(str(file), file if file.is_file() else file.read_bytes()) for file in files]


@contextmanager
def reading_errors(path: str, *damage: type[BaseException]) -> Iterator[None]:
    """Turn the system's errors, and those that a library raises for a damaged file, into ours."""
    faults: tuple[type[BaseException], ...] = (OSError, EOFError, zlib.error, *damage)
    try:
        yield
    except faults as error:
        reason = getattr(error, "strerror", None) or str(error).strip().split("\n")[0]
        raise CannotRead(path=path, reason=reason.rstrip(".")) from error
