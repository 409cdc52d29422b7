"""Options as the command line spells them."""

import os
import re
import shlex
import subprocess
from collections.abc import Iterator, Mapping
from typing import Any

from karar.analyses.files import shown_options
from karar.analyses.options import Options
from karar.messages.wording import Naming
from karar.options.text_forms import as_list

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
        words = [word for name, value in pairs for word in (flag(name), str(value))]
        return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)


def _declarations(codebook: Mapping[str, Mapping[str, Any]]) -> Iterator[tuple[str, str]]:
    from karar.columns.entry_cells import LISTS, cell_text

    for column, entry in codebook.items():
        for key, value in entry.items():
            text = cell_text(key, value) if key in (*LISTS, "subject") else value
            if key == "kind" and value in _OPTION_OF_KIND:
                yield _OPTION_OF_KIND[value], column
            elif key == "missing" and not re.search('[=,"]', text):
                yield "missing_codes", f"{column}={text}"
            elif key == "recode" and not re.search(
                '[,:;="]', "".join([column, *value, *value.values()])
            ):
                yield key, f"{column}={','.join(map(':'.join, value.items()))}"
            else:
                yield "declare", f"{column}:{key}={text}"


def command_line(command: str, options: Options) -> str:
    """The command as it was given, without folders or the address of a cluster."""
    arguments, words = [], []
    for name, value in shown_options(options).items():
        if options.parameters()[name].positional:
            arguments.append(value)
        elif isinstance(value, bool):
            words.append(flag(name if value else f"no_{name}"))
        else:
            words += [word for one in as_list(value) for word in (flag(name), _text(one))]
    return shlex.join(["karar", command, *arguments, *words])


def _text(value: object) -> str:
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)
