"""Keeps the Turkish catalogue in step with the templates in the source.

`python tests/catalogue.py` adds new templates, drops unused ones and lists what needs translating.
"""

import io
import sys
from pathlib import Path

from babel.messages import Catalog, Message, pofile
from babel.messages.extract import extract_from_dir

SOURCE = Path(__file__).parents[1] / "src" / "karar"
CATALOGUE = SOURCE / "messages" / "locale" / "tr.po"
# The positions, from 1, of each function's templates.
KEYWORDS = {"say": (1,), "phrase": (1,), "say_count": (1, 2), "counted": (1, 2)}

# Babel's own header holds dates and placeholders for people.
HEADER = r"""# karar in Turkish. docs/turkish.md has the glossary, and how to update this file.
msgid ""
msgstr ""
"Language: tr\n"
"Content-Type: text/plain; charset=utf-8\n"
"Plural-Forms: nplurals=2; plural=(n != 1);\n"

"""


def templates() -> Catalog:
    found = Catalog()
    for _, _, template, _, _ in extract_from_dir(SOURCE, keywords=KEYWORDS):
        found.add(template)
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
