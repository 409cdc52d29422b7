"""SPSS and Stata files to cells, and their value labels to ordered levels."""

import io
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import polars as pl

from karar.messages import note
from karar.messages.tables import CodeReadAsMissing, OutlyingCode
from karar.tables import layout
from karar.tables.batches import Batches
from karar.tables.files import InputFile, reading_errors
from karar.tables.form import NUMBER_ROLES, Cells, Form, Format, Overrides, Role
from karar.tables.gaps import is_non_answer
from karar.tables.labels import label_key, tidy
from karar.tables.stored import whole_as_integers


def read_labelled(file: InputFile, file_format: Format, overrides: Overrides) -> Cells:
    """pyreadstat nulls the values that the file declares missing."""
    import pyreadstat

    read = pyreadstat.read_sav if file_format == "spss" else pyreadstat.read_dta
    content = file.whole()
    damage = (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError, OverflowError)
    with reading_errors(file.name, *damage):
        frame, about = read(
            content if isinstance(content, Path) else io.BytesIO(content),
            encoding=overrides.encoding,
            output_format="polars",
        )
    names = layout.column_names(frame.columns, frame.width)
    renamed = dict(zip(frame.columns, names, strict=True))
    cells = pl.DataFrame([_plain(values) for values in frame.rename(renamed)])
    labels = {renamed[name]: labels for name, labels in about.variable_value_labels.items()}
    encoding = overrides.encoding or about.file_encoding
    return Cells(Batches.of(cells), Form(file.name, file_format, encoding), labels)


def with_labels(values: pl.Series, labels: Mapping[Any, str], role: Role) -> pl.Series:
    """An Enum in the order of the codes, unless the labels only remark on a few numbers."""
    counts = dict(values.drop_nulls().rename("code").value_counts().iter_rows())
    labelled = [code for code in counts if tidy(labels.get(code, ""))]
    wanted = role in (Role.CATEGORY, Role.MODEL_LEVELS, Role.TEXT)
    mostly_labelled = len(counts) - len(labelled) <= len(labelled) / 2 and sum(
        counts[code] for code in labelled
    ) >= 0.9 * sum(counts.values())
    if role in NUMBER_ROLES or not labelled or not (wanted or mostly_labelled):
        return _numbers(values, {code: tidy(labels[code]) for code in sorted(labelled)}, role)
    spelling: dict[str, str] = {}
    levels = {}
    for code in sorted(counts):
        label = tidy(labels.get(code, "")) or str(code).removesuffix(".0")
        levels[code] = spelling.setdefault(label_key(label), label)
    return values.replace_strict(levels, return_dtype=pl.Enum(list(spelling.values())))


def _numbers(values: pl.Series, labels: Mapping[Any, str], role: Role) -> pl.Series:
    """Files often label a code such as -99 `Refused` without declaring it missing."""
    if role is Role.CARRIED or not values.dtype.is_numeric():
        return values
    amounts: Any = values.replace(list(labels), None)
    low, high = amounts.min(), amounts.max()
    for code, label in labels.items():
        if is_non_answer(label):
            note(CodeReadAsMissing(column=values.name, code=code, label=label))
            values = values.replace(code, None)
        elif low != high and max(low - code, code - high) > (high - low) / 2:
            note(OutlyingCode(column=values.name, code=code, label=label))
    return values


def _plain(values: pl.Series) -> pl.Series:
    if values.dtype.is_float():
        return whole_as_integers(values.fill_nan(None))
    return values.replace("", None) if values.dtype == pl.String else values
