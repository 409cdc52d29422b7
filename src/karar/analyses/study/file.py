"""Read a study. All that is wrong with its form is refused here, before any analysis runs."""

import difflib
import os
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from karar.analyses.analysis import Analysis
from karar.analyses.catalogue import ANALYSES
from karar.analyses.files import EarlierResult
from karar.analyses.options import ColumnName, is_model_file, unknown_key
from karar.analyses.parts.declarations import derived_entries, recoded_entries
from karar.analyses.parts.saved_models import MakesModel
from karar.analyses.parts.tables import SharedEntries, TableOptions
from karar.disk.atomic import PathLike
from karar.limits import MAX_STUDY_BYTES
from karar.messages import KararError
from karar.messages.system import system_reason
from karar.messages.tables import CannotRead
from karar.options.fields import FileRole, Parameter, Topic
from karar.options.text_forms import as_list, as_text

VERSION = 1

_OWN_KEYS = ("karar", "title", "analysis")
# What the study says of its table, which every analysis of a table adds to.
_SHARED = {name: one for name, one in TableOptions.parameters().items() if name != "scheduler"}
_AS_ENTRIES = {"derive": derived_entries, "recode": recoded_entries}


@dataclass(frozen=True)
class Study:
    title: str | None
    analyses: dict[str, Analysis]
    folder: Path
    path: Path | None  # None if it came as a dict
    own_data: str | None  # which stays an input, even where other data take its place


def read_study(
    source: PathLike | Mapping[str, Any], data: PathLike | None = None, folder: Path | None = None
) -> Study:
    """`data` takes the place of the study's own. A dict's paths start from `folder`."""
    if isinstance(source, Mapping):
        path, contents = None, source
    else:
        path, contents = Path(source).expanduser(), study_contents(source)
    folder = path.parent if path else folder or Path()
    _check_outline(contents)
    shared = TableOptions.by_name({k: v for k, v in contents.items() if k not in _OWN_KEYS})
    for name, value in shared.items():
        _SHARED[name].value_of(value)
    shared = _located(TableOptions, shared, folder, {})
    own_data = shared.get("data")
    if data is not None:
        if all("data" in entry for entry in contents["analysis"]):
            raise KararError(
                "Each analysis of this study names its own data, so none would change."
            )
        shared["data"] = _in_folder(Path(), data)
    analyses: dict[str, Analysis] = {}
    for position, entry in enumerate(contents["analysis"], 1):
        name = str(entry.get("name", entry.get("kind", position)))
        with _within(name):
            if name in analyses:
                raise KararError("An earlier analysis has this name. Give each its own `name=`.")
            analyses[name] = _analysis(entry, shared, folder, analyses)
    title = contents.get("title")
    return Study(None if title is None else str(title), analyses, folder, path, own_data)


def study_contents(path: PathLike) -> dict[str, Any]:
    try:
        with Path(path).expanduser().open("rb") as file:
            stored = file.read(MAX_STUDY_BYTES + 1)
    except OSError as error:
        raise CannotRead(path=os.fspath(path), reason=system_reason(error)) from error
    if len(stored) > MAX_STUDY_BYTES:
        raise KararError("{path!r} is too large to be a study.", path=os.fspath(path))
    try:
        return tomllib.loads(stored.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise KararError(
            "{path!r} is not a study in UTF-8 text. If it is a study, save it again with that "
            "encoding.",
            path=os.fspath(path),
        ) from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise KararError(
            "{path!r} is not valid TOML: {reason}. Text needs quotes, and a Windows path single "
            "ones.",
            path=os.fspath(path),
            reason=str(error),
        ) from None


def _check_outline(contents: Mapping[str, Any]) -> None:
    version = contents.get("karar")
    if type(version) is not int or version < 1:
        raise KararError("A study begins with the line: karar = {version:d}", version=VERSION)
    if version > VERSION:
        raise KararError(
            "This study is in format version {version}, and this karar reads up to version "
            "{supported}. Upgrade karar to run it.",
            version=version,
            supported=VERSION,
        )
    for key in contents:
        if str(key).replace("-", "_") not in (known := [*_OWN_KEYS, *_SHARED]):
            raise unknown_key(str(key), known)
    entries = contents.get("analysis")
    if not (isinstance(entries, list) and entries and all(isinstance(e, Mapping) for e in entries)):
        raise KararError("A study needs an analysis. Begin each with the line: [[analysis]]")


@contextmanager
def _within(name: str) -> Iterator[None]:
    try:
        yield
    except KararError as error:
        raise in_analysis(name, error) from error


def in_analysis(name: str, error: KararError) -> KararError:
    return KararError("In the analysis {name!r}: {message}", name=name, message=str(error))


def _analysis(
    entry: Mapping[str, Any], shared: dict[str, Any], folder: Path, earlier: Mapping[str, Analysis]
) -> Analysis:
    if "kind" not in entry:
        raise KararError("It needs a `kind=`, one of {kinds}.", kinds=", ".join(ANALYSES))
    if not (isinstance(entry["kind"], str) and entry["kind"] in ANALYSES):
        raise _unknown_kind(str(entry["kind"]))
    kind = ANALYSES[entry["kind"]]
    own = kind.by_name({key: value for key, value in entry.items() if key not in ("name", "kind")})
    if "scheduler" in own:
        raise KararError("A study cannot send its rows to a cluster. Leave out `scheduler=`.")
    for name, value in own.items():
        kind.parameters()[name].value_of(value)
    own = _located(kind, own, folder, earlier)
    return kind.of(_with_shared(own, shared) if issubclass(kind, TableOptions) else own)


def _unknown_kind(kind: str) -> KararError:
    if nearest := difflib.get_close_matches(kind.lower(), ANALYSES, n=1):
        return KararError(
            "There is no kind {kind!r}. Did you mean {nearest!r}?", kind=kind, nearest=nearest[0]
        )
    return KararError(
        "There is no kind {kind!r}. The kinds are {kinds}.", kind=kind, kinds=", ".join(ANALYSES)
    )


def _with_shared(own: dict[str, Any], shared: dict[str, Any]) -> dict[str, Any]:
    """Conditions and entries add up, and `[]` clears them. Another file is read its own way."""
    merged = dict(own)
    for name, value in sorted(shared.items()):
        if _SHARED[name].group is not Topic.COLUMNS:
            if "data" not in own:
                merged.setdefault(name, value)
        elif own.get(name) != []:
            items = as_list(value)
            if "data" in own:
                if name in _AS_ENTRIES:  # They may name columns that this file lacks.
                    merged["codebook"] = [
                        *as_list(merged.get("codebook", [])),
                        *map(SharedEntries, _AS_ENTRIES[name](items)),
                    ]
                    continue
                items = [SharedEntries(x) if isinstance(x, Mapping) else x for x in items]
            merged[name] = [*items, *as_list(own.get(name, []))]
    return merged


def _located(
    kind: Any, given: dict[str, Any], folder: Path, earlier: Mapping[str, Analysis]
) -> dict[str, Any]:
    """With each file found from the study's folder."""

    def place(one: Parameter, value: Any) -> Any:
        role = one.file
        if isinstance(value, list | tuple):
            return [place(one, item) for item in value]
        if isinstance(value, Mapping):
            return value
        if role is FileRole.MODEL and (name := as_text(value)) in earlier:
            if not isinstance(earlier[name], MakesModel):
                raise KararError("The analysis {name!r} makes no model.", name=name)
            return EarlierResult(name)
        found = _in_folder(folder, value)
        if one.column and not is_model_file(found):
            return ColumnName(as_text(value))
        if role is FileRole.MODEL and not Path(found).suffix and not Path(found).is_file():
            raise KararError(
                "{name!r} is neither an earlier analysis nor a model file.", name=as_text(value)
            )
        return found

    known = kind.parameters()
    return {name: place(known[name], x) if known[name].file else x for name, x in given.items()}


def _in_folder(folder: Path, path: Any) -> str:
    """A study that was written on Windows runs anywhere."""
    if (text := _SHARED["data"].value_of(path)) in ("", "-"):
        raise KararError("A study needs a file's name, not {path!r}.", path=text)
    written, portable = (folder / os.path.expanduser(t) for t in (text, text.replace("\\", "/")))  # noqa: PTH111
    return str(written if os.path.lexists(written) else portable)
