"""Keeps the Turkish catalogue in step with the templates in the source.

The catalogue is `src/karar/messages/locale/tr.po`, which is compiled on first use. Its templates
are the literal arguments of `say`, `say_count`, `phrase`, `counted` and `KararError`, and the
commands' help. After adding or rewording one:

1. Run `python tests/catalogue.py`. It adds new templates, drops unused ones, and lists those that
   are missing or fuzzy (guessed from a similar one).
2. Translate them, and delete each `#, fuzzy` line.
3. Run `pytest tests/turkish`. It fails on a missing, fuzzy or unused translation, on changed
   fields, formats or option names, and on a template that is not a literal.

A suffix must harmonise with the word before it, which for a field is unknown. Put the suffix on a
noun after the field: `{column!r} sütununda`, `{row:d} numaralı satırda`, `{label!r} sınıfının`.

In code, give `say` a whole sentence, and format numbers through its fields or `wording.number`.
"""

import ast
import io
import sys
from collections.abc import Iterator
from pathlib import Path

from babel.messages import Catalog, Message, pofile
from jinja2 import nodes
from typer.main import get_command

from karar.app.rendering import environment
from karar.cli.app import build_app

SOURCE = Path(__file__).parents[1] / "src" / "karar"
CATALOGUE = SOURCE / "messages" / "locale" / "tr.po"
# How many templates each function takes.
KEYWORDS = {"say": 1, "phrase": 1, "KararError": 1, "say_count": 2, "counted": 2}

# Babel's own header holds dates and placeholders for people.
HEADER = r"""# karar in Turkish. docs/reference/turkish.md has the glossary and the steps.
msgid ""
msgstr ""
"Language: tr\n"
"Content-Type: text/plain; charset=utf-8\n"
"Plural-Forms: nplurals=2; plural=(n != 1);\n"

"""


def calls() -> Iterator[tuple[str, list[ast.expr]]]:
    """The place and the templates of each call that takes any."""
    for path in SOURCE.rglob("*.py"):
        module = ast.parse(path.read_bytes())
        # Phrase only passes on the literals that `phrase` and `counted` took.
        module.body = [node for node in module.body if getattr(node, "name", "") != "Phrase"]
        for node in (node for node in ast.walk(module) if isinstance(node, ast.Call)):
            count = KEYWORDS.get(_name(node))
            if count and not (node.args and _name(node.args[0]) == "counted"):
                yield f"{path.relative_to(SOURCE)}:{node.lineno}", node.args[:count]


def page_calls() -> Iterator[list[nodes.Expr]]:
    """The same in the app's templates."""
    for path in SOURCE.glob("app/templates/*.html"):
        for call in environment().parse(path.read_text("utf-8")).find_all(nodes.Call):
            if count := KEYWORDS.get(getattr(call.node, "name", "")):
                yield call.args[:count]


def _name(node: ast.expr) -> str:
    function = getattr(node, "func", None)
    return getattr(function, "id", None) or getattr(function, "attr", "")


def help_texts() -> set[str]:
    root = get_command(build_app())
    commands = [root, *root.commands.values()]
    return {part.help for command in commands for part in [command, *command.params] if part.help}


def templates() -> Catalog:
    found = Catalog()
    for given in (*(given for _, given in calls()), *page_calls()):
        texts = tuple(node.value for node in given if isinstance(node, ast.Constant | nodes.Const))
        if texts:
            found.add(texts if len(texts) > 1 else texts[0])
    for text in help_texts():
        found.add(text)
    return found


def read() -> Catalog:
    with CATALOGUE.open("rb") as source:
        return pofile.read_po(source, abort_invalid=True)


def write(catalogue: Catalog) -> None:
    """Sorted and without locations, so that moving code leaves the file as it is."""
    for message in catalogue:
        message.flags &= {"fuzzy"}  # Babel takes "95% interval" for a printf format
    body = io.BytesIO()
    pofile.write_po(
        body,
        catalogue,
        width=100,
        no_location=True,
        omit_header=True,
        sort_output=True,
        ignore_obsolete=True,
    )
    CATALOGUE.write_bytes(HEADER.encode() + body.getvalue().rstrip() + b"\n")


def forms(text: str | tuple[str, ...] | list[str]) -> list[str]:
    """The singular and the plural, or the only form."""
    return [text] if isinstance(text, str) else list(text)


def unfinished(catalogue: Catalog) -> list[Message]:
    return [m for m in catalogue if m.id and (m.fuzzy or not all(forms(m.string or "")))]


def main() -> int:
    catalogue = read()
    catalogue.update(templates())
    write(catalogue)
    waiting = unfinished(catalogue)
    for message in waiting:
        print("fuzzy:  " if message.fuzzy else "missing:", " | ".join(forms(message.id)))
    return bool(waiting)


if __name__ == "__main__":
    sys.exit(main())
