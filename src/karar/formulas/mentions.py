"""The columns that formulas may read, found before any column is typed."""

from collections.abc import Iterable, Sequence
from contextlib import suppress

from karar.columns.codebook import Codebook
from karar.formulas.functions import is_function
from karar.formulas.tokens import ColumnFinder, Lexer
from karar.messages import KararError


def named_columns(texts: Iterable[str], names: Sequence[str]) -> list[str]:
    """With any value that is spelled as a column is."""
    column, found = ColumnFinder(names), list[str | None]()
    for text in texts:
        for kind_of in (lambda _: None, lambda _: "text"):
            with suppress(KararError):  # A mistake is named when the text is compiled.
                for word in Lexer(text.removeprefix("="), column, kind_of, is_function):
                    found += [column(word.atoms[0].text)] if word.type == "ATOM" else []
    return list(dict.fromkeys(filter(None, found)))


def columns_behind(wanted: Iterable[str], book: Codebook, names: Sequence[str]) -> set[str]:
    """These columns, and those that their formulas may read, however indirectly."""
    found, new = set[str](), set(wanted)
    while new:
        found |= new
        new = set(named_columns(filter(None, (book[name].formula for name in new)), names)) - found
    return found
