"""The part of a study that one result needs. It may read the study's folder, and no more."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PureWindowsPath
from typing import Any

from karar.analyses.catalogue import ANALYSES
from karar.analyses.options import is_model_file
from karar.analyses.parts.tables import TableOptions
from karar.analyses.study.file import Study, read_study
from karar.disk.atomic import matching_files
from karar.disk.keeping import version_of
from karar.messages import KararError, phrase
from karar.messages.wording import current_language
from karar.options.fields import REQUIRED, FileRole
from karar.options.text_forms import as_list

Entry = dict[str, Any]  # one [[analysis]]


class FileNeeded(KararError):
    path: str
    text = phrase(
        "This study reads {path!r}, which is not in its folder. Choose that file, and karar will "
        "put a copy there."
    )


def entries_of(study: Mapping[str, Any]) -> dict[str, Entry]:
    """By name. What is wrong with one is left for `read_study` to say."""
    listed = (entry for entry in as_list(study.get("analysis", [])) if isinstance(entry, dict))
    return {str(entry.get("name", entry.get("kind", ""))): entry for entry in listed}


def options_of(entry: Entry) -> dict[str, Any]:
    """Under their own names, and not their aliases."""
    given = {key: value for key, value in entry.items() if key not in ("name", "kind")}
    kind = ANALYSES.get(str(entry.get("kind")))
    return kind.by_name(given) if kind else given


def files_of(owner: Any, options: Mapping[str, Any]) -> Iterator[tuple[str, FileRole, str]]:
    for name, value in options.items():
        if (one := owner.parameters().get(name)) and one.file:
            yield from ((name, one.file, str(x)) for x in as_list(value) if not isinstance(x, dict))


def is_for_a_file(entry: Entry) -> bool:
    """Whether it does nothing but write one."""
    kind = ANALYSES.get(str(entry.get("kind")))
    own = kind.parameters().values() if kind else ()
    return any(one.file and one.file.is_written and one.default is REQUIRED for one in own)


def models_of(entry: Entry) -> list[str]:
    """The earlier analyses, or the model files, that it names."""
    if (kind := ANALYSES.get(str(entry.get("kind")))) is None:
        return []
    return [path for _, role, path in files_of(kind, options_of(entry)) if role is FileRole.MODEL]


@dataclass(frozen=True)
class WorkOrder:
    folder: Path
    contents: dict[str, Any]  # a study, whose last analysis is the one that is wanted
    language: str
    versions: tuple[Any, ...]  # of the files that it reads

    @classmethod
    def of(cls, folder: Path, study: Mapping[str, Any], wanted: str | Entry) -> "WorkOrder":
        """`wanted` names one of the study's analyses, or is a further one."""
        entries = entries_of(study)
        last = entries[wanted] if isinstance(wanted, str) else wanted
        needed, earlier = {*models_of(last)}, list[Entry]()
        for name, entry in reversed(entries.items()):
            if name in needed and entry is not last:
                needed.update(models_of(entry))
                earlier.insert(0, entry)
        shared = {
            k.replace("-", "_"): v for k, v in study.items() if k not in ("analysis", "title")
        }
        analyses, paths = [], list[str]()
        for entry in (*earlier, last):
            kind, options = ANALYSES.get(str(entry.get("kind"))), options_of(entry)
            for key, role, path in list(files_of(kind, options)) if kind else ():
                if role.is_written and kind and kind.parameters()[key].default is not REQUIRED:
                    del options[key]
                elif role.is_written:
                    options[key] = PureWindowsPath(path).name
                elif kind and kind.parameters()[key].column and names_no_model(folder, path):
                    continue
                elif not (role is FileRole.MODEL and path in entries):
                    paths.append(path)
            if kind and issubclass(kind, TableOptions):
                own = {k: v for k, v in shared.items() if k != "data" or "data" not in options}
                paths += [path for *_, path in files_of(TableOptions, own)]
            analyses.append({key: entry[key] for key in ("name", "kind") if key in entry} | options)
        places = [confined(folder, path) for path in paths]
        # Even to ask whether a path elsewhere exists can send a password to a server.
        shared = {
            k: v
            for k, v in shared.items()
            if all(p in paths for *_, p in files_of(TableOptions, {k: v}))
        }
        return cls(folder, shared | {"analysis": analyses}, current_language(), version_of(*places))

    @cached_property
    def key(self) -> str:
        text = json.dumps([self.folder, self.contents, self.language, self.versions], default=str)
        return hashlib.sha256(text.encode()).hexdigest()[:32]

    @property
    def name(self) -> str:
        return list(entries_of(self.contents))[-1]

    def study(self) -> Study:
        return read_study(self.contents, folder=self.folder)

    def for_earlier(self, name: str) -> "WorkOrder":
        return WorkOrder.of(self.folder, self.contents, name)


def _inside(folder: Path, path: str) -> Path | None:
    parsed = PureWindowsPath(path)
    leaves = parsed.anchor or ".." in parsed.parts or ":" in path or path.startswith("~")
    return None if leaves else folder.joinpath(*parsed.parts)


def names_no_model(folder: Path, path: str) -> bool:
    """Whether it is safe to take for a column's name."""
    place = _inside(folder, path)
    return place is not None and not is_model_file(str(place))


def confined(folder: Path, path: str) -> Path:
    """The file, or the pattern of files, which must all lie in the folder."""
    if place := _inside(folder, path):
        home = folder.resolve()
        files = [file.resolve() for file in matching_files(place)]
        if files and all(file.is_relative_to(home) and file.is_file() for file in files):
            return place
    raise FileNeeded(path=path)
