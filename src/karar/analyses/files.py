"""The files that an analysis reads and writes, as its fields declare them."""

import os
from collections.abc import Iterable, Iterator, Mapping
from itertools import combinations
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from karar.analyses.options import Options
from karar.disk.atomic import check_output, matching_files, same_place
from karar.disk.fingerprints import file_digest
from karar.messages import KararError
from karar.options.fields import FileRole
from karar.version import __version__

if TYPE_CHECKING:
    from karar.analyses.result import Result
    from karar.records.origin import Fingerprint, Origin


class EarlierResult(str):
    """In place of a model file, the name of an earlier analysis in the same study."""


def inputs_of(options: Options) -> list[str]:
    read = (path for role, path in options.files() if not role.is_written)
    return [path for path in read if not isinstance(path, EarlierResult)]


def outputs_of(options: Options) -> list[str]:
    return [path for role, path in options.files() if role.is_written]


def check_files(options: Options) -> None:
    """Refuse an output that cannot be written, is an input, or is another output."""
    for role, path in options.files():
        if role is FileRole.OUTPUT and path:
            check_output(path, inputs_of(options))
    check_distinct(outputs_of(options))


def check_distinct(outputs: Iterable[str]) -> None:
    for first, second in combinations(outputs, 2):
        if same_place(first, second):
            raise KararError("{path!r} is named for two outputs. Give each its own.", path=second)


def shown_options(options: Options) -> dict[str, Any]:
    """As they were given, but without folders or the address of a cluster."""
    shown = dict(options.given)
    for name, value in shown.items():
        if options.parameters()[name].file and not options.names_column(name):
            many = isinstance(value, list | tuple)
            shown[name] = [*map(_without_folder, value)] if many else _without_folder(value)
    if "scheduler" in shown:
        shown["scheduler"] = "ADDRESS"
    plain: dict[str, Any] = msgspec.to_builtins(shown, str_keys=True, enc_hook=str)
    return plain


def _without_folder(path: Any) -> Any:
    if isinstance(path, EarlierResult):
        return path[:]
    return Path(path).name if isinstance(path, str | os.PathLike) else path


def origin_of(
    kind: str, options: Options, earlier: "Mapping[str, Result]", streams: Mapping[str, str]
) -> "Origin":
    """A model from an earlier analysis stands for the files that it was made from."""
    from karar.records.origin import Origin

    used = [path for _, path in options.files() if isinstance(path, EarlierResult)]
    inputs = [*fingerprints(inputs_of(options), streams)]
    inputs += [found for name in used for found in earlier[name].origin.inputs]
    # Where a result is written has no bearing on it.
    written = {n for n, one in options.parameters().items() if one.file and one.file.is_written}
    asked = {name: value for name, value in shown_options(options).items() if name not in written}
    return Origin(kind, asked, __version__, [*dict.fromkeys(inputs)])


def fingerprints(paths: Iterable[str], streams: Mapping[str, str]) -> "Iterator[Fingerprint]":
    from karar.records.origin import Fingerprint

    for path in paths:
        for file in [Path(path)] if path == "-" else matching_files(path):
            if digest := streams.get(str(file)) or (file.is_file() and file_digest(file)):
                yield Fingerprint(file.name, digest)
