"""A study on disk: its file, its earlier versions, its data and its exports."""

import copy
import filecmp
import os
import re
import shutil
import threading
from collections.abc import Callable, MutableMapping
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import Any

import tomlkit

from karar.analyses.study.file import study_contents
from karar.disk.atomic import free_name, replacing

KEPT_VERSIONS = 500
EXPORTS = "exports"
_NAME_LETTERS = 80

_lock = threading.RLock()


def safe_name(name: str, fallback: str) -> str:
    """One that every system allows, and that is no path, pattern or hidden file."""
    name = re.sub(r'[\x00-\x1f<>:"/\\|?*\[\]\ud800-\udfff]', "_", name).strip(" .~$")
    stem, dot, ending = name.rpartition(".") if "." in name[-10:] else (name, "", "")
    name = f"{stem[:_NAME_LETTERS].rstrip(' .') or fallback}{dot}{ending}"
    return f"_{name}" if re.fullmatch(r"(?i)(con|prn|aux|nul|com\d|lpt\d) *(\..*)?", name) else name


@dataclass(frozen=True)
class StudyFolder:
    id: str
    file: Path

    @property
    def path(self) -> Path:
        return self.file.parent

    @property
    def name(self) -> str:
        return self.path.name if self.file.stem == "study" else self.file.stem

    def read(self) -> dict[str, Any]:
        return study_contents(self.file)

    def change(self, edit: Callable[[dict[str, Any]], None]) -> None:
        """Of the study as it now stands on disk, so that no other tab's change is lost."""
        with _lock:
            before = self.read()
            edit(after := copy.deepcopy(before))
            if after == before:
                return
            document = tomlkit.parse(self.file.read_text("utf-8-sig"))
            _update(document, after)
            self._push("undo")
            self.write(tomlkit.dumps(document))
            for version in self._versions("redo"):
                version.unlink()

    def write(self, text: str) -> None:
        with replacing(self.file) as draft:
            draft.write_bytes(text.encode())

    def can_go(self, way: str) -> bool:
        return bool(self._versions(way))

    def go(self, way: str) -> None:
        """`way` is "undo" or "redo"."""
        with _lock:
            for version in self._versions(way)[-1:]:
                self._push("redo" if way == "undo" else "undo")
                self.write(version.read_bytes().decode())
                version.unlink()

    def files(self) -> list[str]:
        found = (
            file for file in self.path.iterdir() if file.is_file() and file.name[0] not in ".~"
        )
        return sorted(file.name for file in found if file.suffix != ".toml")

    def take_in(self, upload: Path, name: str) -> str:
        """Under the name that it gets. A file that is here already is not kept twice."""
        same = self.path / safe_name(PureWindowsPath(name).name, "data")
        if same.is_file() and not same.is_symlink() and filecmp.cmp(upload, same, shallow=False):
            return same.name
        return Path(shutil.move(upload, self.new_file(name))).name

    def new_file(self, name: str, within: str = "") -> Path:
        """A place that holds nothing yet: no file of the user's is ever replaced."""
        folder = self.path / within
        if not folder.resolve().is_relative_to(self.path.resolve()):
            raise PermissionError(within)
        folder.mkdir(exist_ok=True)
        place = folder / safe_name(PureWindowsPath(name).name, "data")
        return free_name(place) if os.path.lexists(place) else place

    def _history(self, way: str) -> Path:
        return self.path / ".karar" / f"{self.file.stem}.{way}"

    def _versions(self, way: str) -> list[Path]:
        history = self._history(way)
        if not history.resolve().is_relative_to(self.path.resolve()):  # A link in a colleague's.
            return []
        return sorted(file for file in history.glob(f"{'[0-9]' * 8}.toml") if not file.is_symlink())

    def _push(self, way: str) -> None:
        versions, history = self._versions(way), self._history(way)
        if not history.resolve().is_relative_to(self.path.resolve()):
            raise PermissionError(history.name)
        history.mkdir(parents=True, exist_ok=True)
        place = history / f"{int(versions[-1].stem) + 1 if versions else 1:08}.toml"
        place.unlink(missing_ok=True)
        with replacing(place) as draft:
            draft.write_bytes(self.file.read_bytes())
        for old in versions[:-KEPT_VERSIONS]:
            old.unlink()


def as_toml(study: dict[str, Any]) -> str:
    _update(document := tomlkit.document(), study)
    return tomlkit.dumps(document)


def _update(table: MutableMapping[str, Any], wanted: dict[str, Any], is_top: bool = True) -> None:
    """What has not changed keeps its comments and its layout."""
    for key in [key for key in table if key not in wanted]:
        del table[key]
    for key, value in wanted.items():
        held = table.get(key)
        if key in table and tomlkit.item(held).unwrap() == value:
            continue
        if is_top and key == "analysis" and isinstance(held, list) and len(held) == len(value):
            for old, new in zip(held, value, strict=True):
                _update(old, new, False)
        elif is_top and key == "analysis" and value:
            table[key] = entries = tomlkit.aot()
            for new in value:
                _update(entry := tomlkit.table(), new, False)
                entries.append(entry.add(tomlkit.nl()))
        elif is_top and isinstance(value, dict):
            inner = held if isinstance(held, dict) else tomlkit.table()
            _update(inner, value, False)
            table[key] = inner
        else:
            table[key] = _inline(value)


def _inline(value: Any) -> Any:
    if isinstance(value, dict):
        table = tomlkit.inline_table()
        table.update({key: _inline(item) for key, item in value.items()})
        return table
    if isinstance(value, list):
        array = tomlkit.array()
        array.extend(map(_inline, value))
        return array
    return value
