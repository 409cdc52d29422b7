"""The user's studies. A page can reach these, and nothing else on the disk."""

import hashlib
import os
import shutil
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from platformdirs import user_documents_path, user_state_path

from karar.analyses.study.file import VERSION, study_contents
from karar.app.folders import StudyFolder, as_toml, safe_name
from karar.disk.atomic import replacing
from karar.messages import KararError

FOLDER_VARIABLE = "KARAR_STUDIES"
STUDY_FILE = "study.toml"


@dataclass(frozen=True)
class Shelf:
    path: Path
    private: Path  # for what is not the user's to see or to share

    @classmethod
    def of_user(cls) -> "Shelf":
        path = Path(os.environ.get(FOLDER_VARIABLE) or user_documents_path() / "karar").resolve()
        private = user_state_path("karar", appauthor=False) / _digest(path)
        path.mkdir(parents=True, exist_ok=True)
        private.mkdir(0o700, parents=True, exist_ok=True)
        return cls(path, private)

    def studies(self) -> list[StudyFolder]:
        """The latest first. One from elsewhere is among them once the user has named it."""
        own = [StudyFolder(file.parent.name, file) for file in self.path.glob(f"*/{STUDY_FILE}")]
        own = [folder for folder in own if folder.file.resolve().is_relative_to(self.path)]
        named = (Path(link.read_text("utf-8")) for link in self.private.glob("*.link"))
        others = [StudyFolder(f"~{_digest(file)}", file) for file in named if file.is_file()]
        return sorted([*own, *others], key=lambda folder: -folder.file.stat().st_mtime)

    def find(self, id: str) -> StudyFolder | None:
        return next((folder for folder in self.studies() if folder.id == id), None)

    def opened(self, given: Path) -> StudyFolder:
        """A study where it is, or a new one with a copy of a data file."""
        file = (given / STUDY_FILE if given.is_dir() else given).resolve()
        if not file.is_file():
            raise KararError("There is no file {path!r}.", path=str(given))
        if file.suffix.lower() != ".toml":
            return self.created(file.stem, {}, [file])
        study_contents(file)
        if not (file.name == STUDY_FILE and file.parent.parent == self.path):
            with replacing(self.private / f"{_digest(file)}.link") as draft:
                draft.write_text(str(file), "utf-8")
        return next(folder for folder in self.studies() if folder.file == file)

    def created(self, title: str, study: dict[str, Any], files: Iterable[Path] = ()) -> StudyFolder:
        """The first file is its data."""
        folder = self.empty_folder(title)
        names = [shutil.copyfile(file, folder.new_file(file.name)).name for file in files]
        data = {"data": names[0]} if names else {}
        folder.write(as_toml({"karar": VERSION, "title": title, **data, **study}))
        return folder

    def empty_folder(self, title: str) -> StudyFolder:
        name, number = safe_name(title, "study"), 1
        while True:
            own = name if number == 1 else f"{name} ({number})"
            with suppress(FileExistsError):
                (self.path / own).mkdir()
                return StudyFolder(own, self.path / own / STUDY_FILE)
            number += 1


def _digest(path: Path) -> str:
    return hashlib.sha256(os.fsencode(path)).hexdigest()[:12]
