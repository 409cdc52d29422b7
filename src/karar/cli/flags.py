"""Options as the command line spells them."""

import os
import re
import shlex
import subprocess
from collections.abc import Iterator, Mapping
from typing import Any

from karar.analyses.files import EarlierResult, shown_options
from karar.analyses.options import Options
from karar.messages.wording import Naming
from karar.options.fields import FileRole
from karar.options.text_forms import as_list, as_typed

_OPTION_OF_KIND = {"number": "numeric", "category": "categorical", "unused": "exclude"}


def flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


class Flags(Naming):
    knows_python = False

    def option(self, name: str, value: str = "") -> str:
        return f"{flag(name)} {value}".rstrip()

    def keyword(self, name: str, value: str) -> str:
        if value == "False":
            return flag(f"no_{name}")
        return self.option(name, bare if (bare := value.strip("'")).isalpha() else value)

    def choice(self, options: Mapping[str, Any], codebook: Mapping[str, Mapping[str, Any]]) -> str:
        """Quoted for this system's shell."""
        pairs = [*options.items(), *_declarations(codebook)]
        return _quoted([word for name, value in pairs for word in (flag(name), str(value))])


def _declarations(
    codebook: Mapping[str, Mapping[str, Any]], as_options: bool = True
) -> Iterator[tuple[str, str]]:
    for column, entry in codebook.items():
        yield from (_declaration(column, *pair, as_options) for pair in entry.items())


def _declaration(column: str, key: str, value: Any, as_options: bool) -> tuple[str, str]:
    """By the shortest option that can say it."""
    from karar.columns.entry_cells import LISTS, cell_text

    if key == "formula":
        name = f"`{column}`" if re.search("[=<>]", column) else column
        return "derive", f"{name} = {value}"
    if key == "kind" and value in _OPTION_OF_KIND and as_options:
        return _OPTION_OF_KIND[value], column
    if key == "recode":
        value = {str(old): "" if new is None else str(new) for old, new in value.items()}
        if not re.search('[,:;="]', "".join([column, *value, *value.values()])):
            return key, f"{column}={','.join(map(':'.join, value.items()))}"
    elif key in ("order", "levels"):
        value = [*map(str, as_list(value))]
    text = cell_text(key, value) if key in (*LISTS, "subject") else value
    if key == "missing" and not re.search('[=,"]', text):
        return "missing_codes", f"{column}={text}"
    return "declare", f"{column}:{key}={text}"


def command_line(command: str, options: Options) -> str:
    """The command as it was given, without folders or the address of a cluster."""
    return shlex.join(_words(command, options, shown_options(options)))


def as_command(command: str, options: Options) -> str:
    """For this system's shell. An earlier analysis's model goes by a file of that name."""
    given = shown_options(options)
    for name, value in options.given.items():
        given[name] = f"{value}.json" if isinstance(value, EarlierResult) else given[name]
    return _quoted(_words(command, options, given))


def _words(command: str, options: Options, given: Mapping[str, Any]) -> list[str]:
    arguments, pairs = list[str](), list[tuple[str, ...]]()
    for name, value in given.items():
        one = options.parameters()[name]
        if one.positional:
            arguments.insert(0 if one.file is FileRole.MODEL else len(arguments), value)
        elif isinstance(value, bool):
            pairs.append((flag(name if value else f"no_{name}"),))
        elif name == "codebook":
            for layer in as_list(value):
                own = (
                    _declarations(layer, as_options=False)
                    if isinstance(layer, Mapping)
                    else [(name, layer)]
                )
                pairs += [(flag(option), text) for option, text in own]
        else:
            pairs += [(flag(name), text) for text in as_typed(value, one.form)]
    return ["karar", command, *arguments, *(word for pair in pairs for word in pair)]


def _quoted(words: list[str]) -> str:
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)
