"""An edited workbook as a scorecard's settings."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from karar.columns.codebook import MAX_SPECIAL_CODES, Entry
from karar.columns.labels import label_text, match_column
from karar.columns.units import FRACTION, PERCENT
from karar.disk.atomic import PathLike
from karar.encoding.blueprint import Blueprint
from karar.encoding.columns import Category, Number
from karar.encoding.derived import Bins
from karar.frames.adapters import ColumnType, Kind
from karar.learners.scorecard.settings import MAX_CUTS
from karar.learners.scorecard.workbook import words
from karar.learners.scorecard.workbook.cells import BinsCell, Sheet, sheets_of
from karar.learners.scorecard.workbook.writing import check_workbook_name
from karar.messages import KararError, note, say
from karar.messages.scorecard import ListedColumnAbsent
from karar.models.scorecard.joins import joined_codes
from karar.options.vocabulary import Trend
from karar.passes.source import Table


@dataclass(frozen=True)
class Listed:
    """What a column's sheet says. A number has no `levels`."""

    heading: BinsCell  # of its cut points or its levels
    cuts: list[float] = field(default_factory=list)
    special: dict[float, str] = field(default_factory=dict)
    levels: list[tuple[BinsCell, str]] | None = None  # each with its group
    merges: list[list[BinsCell]] = field(default_factory=list)  # a code, and where it goes
    unit: str | None = ""  # of the cut points; None if the sheet is too old to say


@dataclass(frozen=True)
class ScreeningRow:
    """A row of the screening sheet."""

    name: BinsCell
    use: bool | None  # None leaves it to the selection
    direction: BinsCell
    trend: Trend
    is_fixed: bool
    listed: Listed | None


def read_choices(path: PathLike, columns: Iterable[str]) -> dict[str, ScreeningRow]:
    """By the table's spelling. A column that it lacks is passed over, unless it is forced."""
    check_workbook_name(path)
    sheets, fields = sheets_of(path), ("column", "use", "direction", "bins")
    overview, header = next(((s, h) for s in sheets if (h := s.header(*fields))), (None, None))
    if not (overview and header):
        raise KararError(
            "{path!r} has no sheet with the headings {headings!r}. Make the workbook with "
            "karar bins, or with save_bins in Python.",
            path=str(path),
            headings=[words.headings()[field] for field in fields],
        )
    own = _column_sheets(sheet for sheet in sheets if sheet is not overview)
    choices, columns = dict[str, ScreeningRow](), list(columns)
    for name, use, direction, bins in overview.below(header, *fields):
        if not name.text:
            raise name.error(say("this row has no column name."))
        sheet = own.get(match_column(label_text(name.value), own) or "")
        used = use.choice(words.uses, None)
        trend: Trend = direction.choice(words.directions, "auto")
        is_fixed = bins.choice(words.fixings, True)
        if sheet is None and is_fixed and used is not False:
            raise bins.error(
                say(
                    "no sheet lists the bins of {column!r}. Check the name, or choose 'auto'.",
                    column=name.text,
                )
            )
        column = _column_named(label_text(name.value), columns)
        if column is None and (used or (used is None and sheet is None)):
            raise name.error(say("the table has no column {column!r}.", column=name.text))
        if column in choices:
            raise name.error(say("{value!r} is listed twice.", value=name.text))
        if column is None and used is None:
            note(ListedColumnAbsent(column=name.text))
        if column is not None:
            choices[column] = ScreeningRow(
                name, used, direction, trend, is_fixed, _listed(sheet) if sheet else None
            )
    if not choices:
        raise header["column"].error(say("none of the table's columns is listed below it."))
    return choices


def _column_named(name: str, columns: list[str]) -> str | None:
    """One of a column's tick boxes has a name of its own."""
    is_box = any(name.startswith(f"{column}[") for column in columns)
    return match_column(name, columns) or (name if is_box else None)


def _column_sheets(sheets: Iterable[Sheet]) -> dict[str, Sheet]:
    """Other sheets, such as the modeller's notes, are passed over."""
    found: dict[str, Sheet] = {}
    for sheet in sheets:
        has_bins = sheet.header("cut", "special") or sheet.header("level", "group")
        subject = sheet.subject() if has_bins else None
        if subject and found.setdefault(label_text(subject.value), sheet) is not sheet:
            raise subject.error(
                say("another sheet lists the bins of {column!r} too.", column=subject.text)
            )
    return found


def _listed(sheet: Sheet) -> Listed:
    header = sheet.header("merged", "into")
    rows = sheet.below(header, "merged", "into") if header else ()
    merges = [cells for cells in rows if cells[1].text]
    if header := sheet.header("level", "group"):
        levels = []
        for level, group in sheet.below(header, "level", "group"):
            if not (level.text and group.text):
                raise (group if level.text else level).error(
                    say("each row needs a level and its group.")
                )
            levels.append((level, words.key(group.value)))
        return Listed(header["level"], levels=levels, merges=merges)
    header = sheet.header("cut", "special")
    assert header is not None
    cuts = _numbers([cell for (cell,) in sheet.below(header, "cut")], MAX_CUTS)
    codes = _numbers([cell for (cell,) in sheet.below(header, "special")], MAX_SPECIAL_CODES)
    meanings = (
        {c.row: c.text for (c,) in sheet.below(header, "meaning")} if "meaning" in header else {}
    )
    special = {code: meanings.get(cell.row, "") for code, cell in codes.items()}
    return Listed(header["cut"], sorted(cuts), special, merges=merges, unit=sheet.unit())


def _numbers(cells: list[BinsCell], limit: int) -> dict[float, BinsCell]:
    found: dict[float, BinsCell] = {}
    for cell in cells:
        if found.setdefault(cell.number(), cell) is not cell:
            raise cell.error(say("{value!r} is listed twice.", value=cell.text))
        if len(found) > limit:
            raise cell.error(say("a column may have {limit} of these at most.", limit=limit))
    return found


def entries_of(
    choices: Mapping[str, ScreeningRow], schema: Mapping[str, ColumnType]
) -> dict[str, Entry]:
    """What the sheets say of columns of numbers: that they are levels, or their codes and unit."""
    entries = {}
    for name, choice in choices.items():
        if not (listed := choice.listed) or name not in schema:
            continue
        is_numeric = schema[name].kind in (Kind.FLOAT, Kind.INTEGER)
        if listed.levels is None:
            codes = Entry(special=listed.special, real="all") if is_numeric else Entry()
            entries[name] = codes.overruled_by(Entry(unit=listed.unit or None))
        elif is_numeric:
            entries[name] = Entry(kind="category")
    return entries


def in_fractions(
    choices: Mapping[str, ScreeningRow], table: Table, blueprint: Blueprint
) -> dict[str, Entry]:
    """Version 1 names no units, and its cuts hold a cell of 10% as 0.1."""
    return {
        name: Entry(unit=FRACTION)
        for name, choice in choices.items()
        if choice.listed and choice.listed.unit is None and blueprint.codebook[name].unit == PERCENT
        if table.reading.codebook[name].unit or table.schema[name].kind is Kind.STRING
    }


def settings_of(choices: Mapping[str, ScreeningRow], blueprint: Blueprint) -> dict[str, Any]:
    """The scorecard's own settings. A column that the workbook does not list is excluded."""
    inputs = {column.name: column for column in blueprint.inputs}
    cuts, groups, merge, trends = {}, {}, {}, {}
    for name, choice in choices.items():
        column = inputs.get(name)
        if column is None:
            if choice.use:
                raise choice.name.error(
                    say("{column!r} is not used as a number or a category.", column=name)
                )
            continue
        try:
            trends[name] = _trend(choice, column)
            if choice.is_fixed and (listed := choice.listed):
                if isinstance(column, Category) and listed.levels is not None:
                    groups[name] = _groups(listed, column)
                elif isinstance(column, Number) and listed.levels is None:
                    cuts[name] = listed.cuts
                else:
                    raise listed.heading.error(
                        say(
                            "the table's {column!r} is of another kind than these bins are for.",
                            column=name,
                        )
                    )
            if choice.listed and isinstance(column, Category | Number):
                merge[name] = _merges(choice.listed, column)
        except KararError:
            if choice.use is not False:  # Bins that no longer fit an unused column do no harm.
                raise
    return {
        "cuts": cuts,
        "groups": groups,
        "merge": merge,
        "monotonic": trends,
        "force_in": [name for name in trends if choices[name].use],
        "exclude": [name for name in inputs if name not in choices or choices[name].use is False],
    }


def _trend(choice: ScreeningRow, column: object) -> Trend:
    if isinstance(column, Category) and not column.ordered and choice.trend in ("up", "down"):
        raise choice.direction.error(
            say(
                "The levels of {column!r} have no order, so its risk cannot rise or fall "
                "along them. Give their order in a codebook.",
                column=column.name,
            )
        )
    return choice.trend


def _merges(listed: Listed, column: Category | Number) -> dict[Any, Any]:
    feature = (
        Bins(column.name, [], special=column.special) if isinstance(column, Number) else column
    )
    missing, merges = words.in_every_language(words.missing), dict[Any, Any]()

    def value(cell: BinsCell) -> Any:
        if words.key(cell.value) in missing:
            return None
        return cell.number() if isinstance(column, Number) else label_text(cell.value)

    for own, into in listed.merges:
        if value(own) in merges:
            raise own.error(say("{value!r} is listed twice.", value=own.text))
        merges[value(own)] = value(into)
        try:
            joined_codes(feature, merges)
        except KararError as error:
            raise into.error(str(error)) from None
    return merges


def _groups(listed: Listed, category: Category) -> list[list[str]]:
    groups, seen = dict[str, list[str]](), set[int | str]()
    for cell, group in listed.levels or ():
        level = label_text(cell.value)
        code = category.code(level)
        if code == category.missing_code:
            raise cell.error(say("missing values have a bin of their own."))
        if (identity := code if code < category.missing_code else level) in seen:
            raise cell.error(say("{value!r} is listed twice.", value=cell.text))
        seen.add(identity)
        groups.setdefault(group, []).append(level)
    if lacking := [level for code, level in enumerate(category.levels) if code not in seen]:
        raise listed.heading.error(
            say(
                "The groups of {column!r} leave out {levels!r}. Put every level in a group.",
                column=category.name,
                levels=lacking,
            )
        )
    return [*groups.values()]
