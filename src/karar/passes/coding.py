"""Settle each numeric column's special codes, and ask about numbers that may be no quantities."""

import operator
from collections import defaultdict
from collections.abc import Collection, Mapping
from functools import partial
from itertools import compress
from typing import Any

import numpy as np
from msgspec import structs

from karar.columns.codebook import Codebook, Entry, missing_numbers
from karar.columns.labels import label_text, listed_codes
from karar.columns.matching import Matcher
from karar.columns.periods import FIRST_STAMP, are_stamps
from karar.encoding.block import Block
from karar.encoding.blueprint import Blueprint
from karar.encoding.class_statistics import ClassStatistics
from karar.encoding.code_rule import (
    INNER_CODES,
    MIN_ROWS,
    ZERO_REACH,
    is_inner_code,
    may_have_codes,
    special_codes,
    weights_around,
)
from karar.encoding.derived import Special
from karar.encoding.slip_rule import may_have_slips, slips
from karar.encoding.tails import Tails, tails_of
from karar.frames.adapters import as_numbers, holds_text
from karar.frames.parts import Part
from karar.messages import note
from karar.messages.codebook import (
    CodesInName,
    CodesNotFound,
    PossibleCodes,
    PossibleSlips,
    SpecialCodes,
)
from karar.numerics.arrays import Flags, Floats
from karar.passes.source import Rows, Table


def find_special_codes(
    blueprint: Blueprint, statistics: ClassStatistics, rows: Rows, declared: Codebook
) -> tuple[Blueprint, list[Special]]:
    """The blueprint with its codes, and for each coded column the category that fits them."""
    # A bare array is taken as it is.
    if blueprint.named and (inferred := _inferred(blueprint, statistics, rows)):
        entries = {
            name: Entry(special=dict.fromkeys(codes, "") | (blueprint.codebook[name].special or {}))
            for name, codes in inferred.items()
        }
        blueprint = structs.replace(blueprint, codebook=blueprint.codebook.overruled_by(entries))
    coded = {
        j: structs.replace(number, special=sorted(codes))
        for j, number in enumerate(blueprint.input_numbers)
        if (codes := blueprint.codebook[number.name].special)
    }
    if not coded:
        return blueprint, []
    cells = [(j, code) for j, number in coded.items() for code in number.special]
    weights = dict(zip(cells, rows.total(partial(_weights_of, cells)), strict=True))
    held = {code for (_, code), weight in weights.items() if weight}
    for number in coded.values():
        if lacking := [code for code in declared[number.name].special or () if code not in held]:
            note(CodesNotFound(columns=[number.name], codes=[*map(label_text, lacking)]))
    # A code of one or two rows would separate the classes, so it adds no evidence instead.
    terms = [
        Special(n.name, n.special, [c for c in n.special if weights[j, c] >= MIN_ROWS - 1e-9])
        for j, n in coded.items()
    ]
    renewed = {number.name: number for number in coded.values()}
    inputs = [renewed.get(column.name, column) for column in blueprint.inputs]
    return structs.replace(blueprint, inputs=inputs), terms


def note_unmatched_codes(table: Table, declared: Codebook) -> None:
    """Reading a file has already emptied, or named, the missing codes that it was given."""
    reading = table.reading
    codes = {
        name: entry.missing
        for name, entry in declared.columns.items()
        if entry.missing
        and name in table.schema
        and entry.missing not in (reading.codebook[name].missing, reading.declared[name].missing)
    }
    found = table.parts.total(partial(_codes_held, codes), operator.or_) if codes else set()
    for name in codes:
        if lacking := [code for code in codes[name] if code not in found]:
            note(CodesNotFound(columns=[name], codes=lacking))


def _codes_held(codes: Mapping[str, list[str]], part: Part) -> set[str]:
    held = set()
    for name in codes:
        if holds_text(column := part.column(name)):
            cells = Matcher(part.factor(name).values)
            held |= {code for code in codes[name] if cells.position(code) is not None}
        else:
            x = as_numbers(column, name)
            held |= {code for code in codes[name] if np.isin(x, missing_numbers([code])).any()}
    return held


def numbered_periods(
    blueprint: Blueprint, statistics: ClassStatistics, rows: Rows, asked: Collection[str]
) -> dict[str, str]:
    """The columns that hold nothing but such as 202403, or 0 for none, each with its last."""
    highs, numbers = statistics.highs.max(axis=0), blueprint.input_numbers
    if not blueprint.named or highs.max(initial=0) < FIRST_STAMP:
        return {}
    suspects = [
        j
        for j in np.flatnonzero(are_stamps(np.maximum(highs, 0))).tolist()
        if numbers[j].name not in asked and blueprint.codebook[numbers[j].name].kind is None
    ]
    passed = rows.total(partial(_hold_stamps, suspects), operator.and_) if suspects else []
    return {numbers[j].name: label_text(float(highs[j])) for j in compress(suspects, passed)}


def _hold_stamps(columns: list[int], block: Block) -> Flags:
    x = np.nan_to_num(block.numbers[:, columns])
    return ((x == 0) | are_stamps(x)).all(axis=0)


def _inferred(
    blueprint: Blueprint, statistics: ClassStatistics, rows: Rows
) -> dict[str, list[float]]:
    """The codes that the codebook does not list."""
    _note_codes_in_names(blueprint, statistics)
    found, by_codes = _inner_codes(blueprint, statistics, rows), defaultdict(list)
    suspects = _suspects(blueprint, statistics, rows)
    all_tails: Any = rows.total(partial(tails_of, suspects)) if suspects else []
    for j, tails in zip(suspects, all_tails, strict=True):
        name = blueprint.input_numbers[j].name
        inner = found.get(name, [])
        if codes := _codes_among(name, tails.without(inner), blueprint.codebook[name]):
            found[name] = sorted([*inner, *codes])
    for name, codes in found.items():
        by_codes[tuple(codes)].append(name)
    for shared, names in by_codes.items():
        note(SpecialCodes(columns=names, codes=list(shared)))
    return found


def _inner_codes(
    blueprint: Blueprint, statistics: ClassStatistics, rows: Rows
) -> dict[str, list[float]]:
    """Those that real values lie on both sides of."""
    lows, highs = statistics.lows.min(axis=0), statistics.highs.max(axis=0)
    if highs.max(initial=0) <= INNER_CODES[0]:
        return {}
    numbers, totals = blueprint.input_numbers, statistics.present.sum(axis=0)
    cells = [
        (j, code)
        for code in INNER_CODES
        for j in np.flatnonzero((lows < code) & (code < highs) & (statistics.mean < code)).tolist()
        for entry in [blueprint.codebook[numbers[j].name]]
        if not (entry.is_real(code) or code in (entry.special or ()) or entry.formula)
    ]
    weights: Any = rows.total(partial(_weights_of, cells)) if cells else []
    cells = [(j, code) for (j, code), w in zip(cells, weights, strict=True) if w >= totals[j] / 100]
    found = defaultdict(list)
    for (j, code), around in zip(
        cells, rows.total(partial(_around, cells)) if cells else [], strict=True
    ):
        name = numbers[j].name
        if is_inner_code(name, blueprint.codebook[name].unit, around, totals[j]):
            found[name].append(code)
    return dict(found)


def _around(cells: list[tuple[int, float]], block: Block) -> Floats:
    return np.array([weights_around(code, block.numbers[:, j], block.weights) for j, code in cells])


def _note_codes_in_names(blueprint: Blueprint, statistics: ClassStatistics) -> None:
    """Of such as `Sex (1=Female, 2=Male)`, whose cells hold the numbers."""
    for j, number in enumerate(blueprint.input_numbers):
        if "=" in number.name and blueprint.codebook[number.name].kind is None:
            label, levels = listed_codes(number.name)
            ends = {statistics.lows[:, j].min(), statistics.highs[:, j].max()}
            if len(levels) > 1 and ends <= {*map(float, levels)}:
                note(CodesInName(column=number.name, label=label, levels=levels))


def _codes_among(name: str, tails: Tails, entry: Entry) -> list[float]:
    sure, doubtful = special_codes(name, tails, entry.unit) if entry.real != "all" else ([], [])
    sure, doubtful = (
        [code for code in codes if not (entry.is_real(code) or code in (entry.special or ()))]
        for codes in (sure, doubtful)
    )
    if doubtful:
        note(PossibleCodes(column=name, codes=doubtful))
    tails = tails.without([*sure, *doubtful, *(entry.special or ())])
    if odd := [value for value in slips(tails) if value not in _confirmed(entry)]:
        low, high = tails.without(odd).values[[0, -1]].tolist()
        note(PossibleSlips(column=name, values=odd, low=low, high=high))
    return sure


def _confirmed(entry: Entry) -> list[float]:
    return entry.real if isinstance(entry.real, list) else []


def _suspects(blueprint: Blueprint, statistics: ClassStatistics, rows: Rows) -> list[int]:
    """The columns whose tails are worth a pass."""
    ends = np.array([statistics.lows.min(axis=0), statistics.highs.max(axis=0)])
    mean, deviation, weights = statistics.mean, statistics.deviation, statistics.present.sum(axis=0)
    ends[:, weights == 0] = 0
    is_suspect = may_have_slips(ends, mean, statistics.total_squares, weights)
    book = blueprint.codebook
    is_open = ~is_suspect & np.array(
        [book[n.name].real != "all" for n in blueprint.input_numbers], bool
    )
    # Most measurements have more decimals than any code, which spares a wide table the loop.
    is_round = np.isclose(1000 * ends, np.rint(1000 * ends), rtol=1e-12, atol=0).any(axis=0)
    for j in np.flatnonzero(is_open & is_round).tolist():
        is_suspect[j] = may_have_codes(ends[0, j], ends[1, j], mean[j], deviation[j])
    # Fewer than half zeros, beside scores that vary little, leave the mean near the deviation.
    from_zero = (ends[0] == 0) & (ends[1] > 1) & (mean > 0.85 * deviation)
    if columns := np.flatnonzero(from_zero & is_open & ~is_suspect).tolist():
        least = np.min(rows.total(partial(_least_above_zero, columns)), axis=0)
        is_suspect[columns] = ZERO_REACH * least >= mean[columns]
    return np.flatnonzero(is_suspect).tolist()


def _least_above_zero(columns: list[int], block: Block) -> list[Floats]:
    x = block.numbers[:, columns]
    return [np.where(x > 0, x, np.inf).min(axis=0, initial=np.inf)]


def _weights_of(cells: list[tuple[int, float]], block: Block) -> Floats:
    return np.array([block.weights[block.numbers[:, j] == code].sum() for j, code in cells])
