"""Entries of the codebook, each stated in one line."""

import csv
import re
from collections.abc import Iterable
from typing import Any

from karar.messages import KararError
from karar.messages.options import BadOptionValue

_KEYS = [
    "label",
    "kind",
    "unit",
    "missing",
    "special",
    "real",
    "below_limit",
    "order",
    "levels",
    "reference",
    "event",
    "indeterminate",
    "subject",
    "reason",
    "reason_code",
    "formula",
    "recode",
]
_DECLARATION = re.compile(f"(.+?):({'|'.join(_KEYS)})=(.*)", re.DOTALL)


def declared_entries(declarations: Iterable[str]) -> list[dict[str, Any]]:
    """From `COLUMN:KEY=VALUE`, with the value as in a cell of the codebook's workbook."""
    from karar.columns.entry_cells import cell_value

    entries = []
    for text in declarations:
        try:
            column, key, cell = _DECLARATION.fullmatch(text).groups()  # type: ignore[union-attr]
            entries.append({column: {key: cell_value(key, cell)}})
        except (AttributeError, KeyError, ValueError, csv.Error):
            raise KararError(
                "`declare=` takes COLUMN:KEY=VALUE, such as age:real=99 or term:unit=months, not "
                "{given!r}. The keys are {keys}.",
                given=text,
                keys=", ".join(_KEYS),
            ) from None
    return entries


def derived_entries(formulas: Iterable[str]) -> list[dict[str, Any]]:
    """From `NAME = FORMULA`. They are one codebook, in which each may read any other."""
    entries = {}
    for text in formulas:
        found = re.fullmatch(
            r"\s*(?:`([^`]+)`|([^=<>`]*[^=<>!`\s]))\s*=(?!=)\s*(\S.*)", text, re.DOTALL
        )
        if found is None or (found[1] or found[2]) in entries:
            raise BadOptionValue(
                name="derive", value=text, example="bmi = weight / (height / 100)^2"
            )
        entries[found[1] or found[2]] = {"formula": found[3].strip()}
    return [entries] if entries else []


def recoded_entries(recodes: Iterable[str]) -> list[dict[str, Any]]:
    """From `COLUMN=OLD:NEW,OLD:NEW`. Semicolons part values that hold commas."""
    from karar.columns.entry_cells import recode_of

    entries = []
    for text in recodes:
        column, _, pairs = text.partition("=")
        try:
            [items] = csv.reader([pairs], delimiter=";" if ";" in pairs else ",", strict=True)
            recode = recode_of([item for item in items if item.strip()] or [""], ":")
        except (ValueError, csv.Error):
            raise BadOptionValue(name="recode", value=text, example="sex=1:Male,2:Female") from None
        entries.append({column.strip(): {"recode": recode}})
    return entries
