"""The model file: versioned JSON, written atomically and validated on load. It runs no code."""

import importlib
import math
import pkgutil
from functools import cache, partial
from itertools import islice
from pathlib import Path
from typing import Any, ClassVar, get_origin, get_type_hints

import msgspec
import numpy as np
from msgspec import Raw, Struct

import karar.messages
from karar.disk.atomic import PathLike, replacing
from karar.export.completeness import check_complete, digest
from karar.export.migration import from_version_1
from karar.limits import MAX_MODEL_BYTES
from karar.messages import KararError, Note
from karar.messages.model_file import DamagedModel, ModelTooLarge, NotAModel
from karar.messages.system import system_reason
from karar.models.base import Model
from karar.records.record import Record
from karar.version import __version__

_PIECE_BYTES = 2**18
FORMAT = "karar model"
VERSION = 3

# What decoding and checking raise when a file's contents do not fit together.
DAMAGE = (ValueError, TypeError, LookupError, ArithmeticError, RecursionError)


class _Stamp(Struct):
    format: str
    version: int


class ModelFile(_Stamp):
    written_by: str
    kind: str
    parameters: dict[str, Any]
    record: Raw

    def decoded(self, model_type: type[Model]) -> Record[Any]:
        record: Record[Any] = msgspec.json.decode(
            self.record,
            type=Record[model_type],  # type: ignore[valid-type]
            dec_hook=_decode,
        )
        record.check()
        return record


class _Array(Struct):
    """JSON has no NaN or infinity, so those are spelled as strings."""

    shape: list[int]
    values: list[float | str]


class _StoredNote(Struct):
    kind: str
    fields: dict[str, Any]


def write(path: PathLike, kind: str, parameters: dict[str, Any], record: Record[Any]) -> None:
    encoded = Raw(msgspec.json.encode(record, enc_hook=_encode))
    unsealed = ModelFile(FORMAT, VERSION, __version__, kind, parameters, encoded)
    contents = msgspec.json.decode(msgspec.json.encode(unsealed))  # as a reader will find it
    text = msgspec.json.encode(contents | {"digest": digest(contents)}) + b"\n"
    if len(text) > MAX_MODEL_BYTES:
        raise ModelTooLarge(path=str(path), megabytes=MAX_MODEL_BYTES // 2**20)
    with replacing(path) as draft:
        draft.write_bytes(text)


def read(path: PathLike) -> ModelFile:
    try:
        with Path(path).expanduser().open("rb") as file:
            too_large = Path(file.name).stat().st_size > MAX_MODEL_BYTES
            # A piece at a time, since Windows would commit all the memory that one read asks for.
            pieces = iter(partial(file.read, _PIECE_BYTES), b"")
            text = b"" if too_large else b"".join(islice(pieces, MAX_MODEL_BYTES // _PIECE_BYTES))
    except OSError as error:
        raise KararError(
            "Cannot read the model {path!r}: {reason}.", path=str(path), reason=system_reason(error)
        ) from error
    if too_large:
        raise ModelTooLarge(path=str(path), megabytes=MAX_MODEL_BYTES // 2**20)
    if FORMAT.encode() not in text:
        raise NotAModel(path=str(path))
    text = text.removeprefix(b"\xef\xbb\xbf")  # Notepad's byte-order mark
    try:
        stamp = msgspec.json.decode(text, type=_Stamp)
        if stamp.format == FORMAT and 1 <= stamp.version <= VERSION:
            contents, plain = msgspec.json.decode(text, type=ModelFile), msgspec.json.decode(text)
            if stamp.version == 1:
                from_version_1(plain["record"])
                contents.record = Raw(msgspec.json.encode(plain["record"]))
            check_complete(plain)
            return contents
    except (*DAMAGE, AttributeError) as error:  # The last is of a list in place of an object.
        raise DamagedModel(path=str(path), reason=str(error)) from error
    if stamp.format == FORMAT and stamp.version > VERSION:
        raise KararError(
            "{path!r} was saved by a newer karar, in format version {version}; this one reads up "
            "to version {supported}. Upgrade karar to open it.",
            path=str(path),
            version=stamp.version,
            supported=VERSION,
        )
    raise NotAModel(path=str(path))


def _encode(value: object) -> object:
    if isinstance(value, np.ndarray):
        values = value.ravel().tolist()
        if not np.isfinite(value).all():
            values = [number if math.isfinite(number) else str(number) for number in values]
        return _Array(list(value.shape), values)
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, Note):
        return _StoredNote(value.key, vars(value))
    raise NotImplementedError(type(value))


def _decode(wanted: type, value: object) -> object:
    if wanted is Note:
        return _note(msgspec.convert(value, _StoredNote))
    if (get_origin(wanted) or wanted) is np.ndarray:
        array = msgspec.convert(value, _Array)
        return np.array(array.values, float).reshape(array.shape)
    raise NotImplementedError(wanted)


def _note(stored: _StoredNote) -> Note:
    kind = note_kinds()[stored.kind]
    hints = get_type_hints(kind).items()
    types = {name: hint for name, hint in hints if get_origin(hint) is not ClassVar}
    # A field that a later release added has a default.
    fields = {name: getattr(kind, name) for name in types if hasattr(kind, name)} | stored.fields
    message = kind(**{name: msgspec.convert(fields[name], t) for name, t in types.items()})
    str(message)  # fails here, not in a summary, if a field cannot be worded
    return message


@cache
def note_kinds() -> dict[str, type[Note]]:
    for module in pkgutil.iter_modules(karar.messages.__path__):
        importlib.import_module(f"karar.messages.{module.name}")
    return Note.by_key
