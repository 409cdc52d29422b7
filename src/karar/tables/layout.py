"""Find the table on the page: its header below a title, and its body above a footer."""

import re
from collections import Counter
from collections.abc import Callable, Sequence

import polars as pl

from karar.messages import note
from karar.messages.tables import (
    ColumnRenamed,
    EmptyFile,
    EmptyRowsSkipped,
    FooterSkipped,
    NoHeader,
    UnitsSkipped,
)
from karar.tables.labels import fold_case, tidy
from karar.tables.numerals import MEASURES

HEAD_ROWS = 100
_FOOTER_ROWS = 10
_FIGURE = re.compile(r"[-+(%$€£₺ ]*[0-9][-0-9.,:/·e ]*(?:TL|[%$€£₺)])?")
_FRACTION = re.compile(r"[0-9][.,·][0-9]")
_YEAR = re.compile("(?:19|20)[0-9]{2}")
_RULE = re.compile(r"[-=_*`]{3,}|\x1a")
_UNIT = re.compile(r"[(\[][^0-9]{1,12}[)\]]|%|TL")
_TOTAL = re.compile(r"(?:genel |grand )?(?:toplam|totals?|sum) ?:?")

Row = Sequence[str | None]


def find_header(head: Sequence[Row], path: str, given: int | None) -> int | None:
    """The header's place among the first rows, or None if the user says that there is none."""
    rows = {i: filled for i, row in enumerate(head) if (filled := _filled(row))}
    if not rows or (given and given - 1 > max(rows)):
        raise EmptyFile(path=path)
    if given is not None:
        return given - 1 if given else None
    uses = Counter(j for filled in rows.values() for j in filled)
    used = {j for j, count in uses.items() if count > 1 or len(rows) <= 3} or set(uses)
    places = list(rows)
    at = next((k for k, i in enumerate(places) if _spans(rows[i], used)), 0)
    while at + 1 < len(places) and _is_preamble(rows, *places[at : at + 3]):
        at += 1
    header = rows[places[at]]
    if at and places[at - 1] == places[at] - 1 and _is_short_header(rows[places[at - 1]], header):
        return places[at - 1]
    if _is_data(header, [rows[i] for i in places[at + 1 :]]):
        raise NoHeader(path=path, row=places[at] + 1, value=_figures(header)[0])
    return places[at]


def column_names(header: Row, width: int) -> list[str]:
    """Tidy, distinct names. A column without one is called as pandas calls it."""
    typed = [tidy(cell or "") for cell in [*header, *[""] * width][:width]]
    # Polars takes these names for patterns that select other columns.
    typed = [name + "_" if re.fullmatch(r"\*|\^.*\$", name) else name for name in typed]
    taken, names = set(typed), {}
    for j, wanted in enumerate(typed):
        name = wanted or f"Unnamed: {j}"
        if name in names:
            name = next(new for n in range(2, 2 * width + 2) if (new := f"{name}_{n}") not in taken)
            note(ColumnRenamed(column=wanted, position=j + 1, name=name))
        taken.add(name)
        names[name] = j
    return list(names)


def numbered_names(width: int) -> list[str]:
    return [f"column_{j + 1}" for j in range(width)]


def body(cells: pl.DataFrame, header: Row) -> pl.DataFrame:
    """Leave out empty nameless columns, and the rows that are not data."""
    named = _filled(header)
    cells = without_repeats(cells, header)
    cells = cells[:, [j for j, c in enumerate(cells) if j in named or not _blank(c).all()]]
    if not cells.width or (filled := (~empty_rows(cells)).arg_true()).is_empty():
        return cells.clear()
    cells = _without_footer(cells[filled[0] : filled[-1] + 1])
    return _without_units(_without_spacers(cells))


def empty_rows(cells: pl.DataFrame) -> pl.Series:
    return _in_every(lambda _, values: _blank(values), list(enumerate(cells)))


def without_repeats(cells: pl.DataFrame, header: Row) -> pl.DataFrame:
    """Files that were joined end to end repeat their header."""
    named = _filled(header)
    columns = [(j, values) for j, values in enumerate(cells) if j in named]
    could_be_data = len(named) < 2 or len(_figures(named)) == len(named)
    if could_be_data or any(values.dtype != pl.String for _, values in columns):
        return cells
    repeats = _in_every(lambda j, values: values.eq_missing(header[j]), columns)
    return cells.filter(~repeats) if repeats.any() else cells


def _without_spacers(cells: pl.DataFrame) -> pl.DataFrame:
    """An empty row is data only in a table where any cell may be missing, such as a survey."""
    empty = empty_rows(cells)
    if not empty.any():
        return cells
    others = cells.filter(~empty)
    if cells.width == 1 or all(_blank(values).any() for values in others):
        return cells
    note(EmptyRowsSkipped(rows=len(cells) - len(others)))
    return others


def _in_every(
    test: Callable[[int, pl.Series], pl.Series], columns: Sequence[tuple[int, pl.Series]]
) -> pl.Series:
    """The rows that pass in every column. Most often the first column settles that none does."""
    passing = test(*columns[0])
    for j, values in columns[1:]:
        if not passing.any():
            break
        passing &= test(j, values)
    return passing


def _blank(values: pl.Series) -> pl.Series:
    if values.dtype != pl.String:
        return values.is_null()
    return ~values.str.contains(r"\S").fill_null(False)


def _without_footer(cells: pl.DataFrame) -> pl.DataFrame:
    """A footer is a row of totals, or remarks set off by an empty row, at the very end."""
    if cells.width < 2:
        return cells
    start = max(0, cells.height - _FOOTER_ROWS)
    tail = [_filled(row) for row in cells.slice(start).cast(pl.String).rows()]
    cut = len(tail)
    for k in range(len(tail) - 1, 0, -1):
        row = tail[k]
        first = next(iter(row.values()), "")
        if _TOTAL.fullmatch(fold_case(first)) and len(_figures(row)) == len(row) - 1:
            cut = k
            break
        if len(row) > 1 or _figures(row):
            break
        set_off = not tail[k - 1] and " " in first
        captioned = ": " in first and 0 in row and cells.width > 2
        if set_off or captioned or _RULE.fullmatch(first):
            cut = k
    if skipped := [next(iter(row.values())) for row in tail[cut:] if row]:
        note(FooterSkipped(rows=skipped))
    while not tail[cut - 1] and cut > 1:
        cut -= 1
    return cells.head(start + cut)


def _without_units(cells: pl.DataFrame) -> pl.DataFrame:
    """A row of units has nothing else, and they stand above figures."""
    if cells.height < 2 or cells.width < 2:
        return cells
    first, second = map(_filled, cells.head(2).cast(pl.String).rows())
    units = {j: cell for j, cell in first.items() if cell != "-"}
    only_units = all(cell in MEASURES or _UNIT.fullmatch(cell) for cell in units.values())
    if not (only_units and any(_FIGURE.fullmatch(second.get(j, "")) for j in units)):
        return cells
    note(UnitsSkipped(units=list(dict.fromkeys(units.values()))))
    return cells.slice(1)


def _filled(row: Row) -> dict[int, str]:
    return {j: text for j, cell in enumerate(row) if cell and (text := cell.strip())}


def _figures(row: dict[int, str]) -> list[str]:
    return [cell for cell in row.values() if _FIGURE.fullmatch(cell)]


def _spans(row: dict[int, str], used: set[int]) -> bool:
    """The first column may lack a name: pandas and R write their row names there."""
    needed = used - {min(used)} or used
    return len(needed & row.keys()) >= 0.75 * len(needed)


def _is_preamble(rows: dict[int, dict[int, str]], this: int, *later: int) -> bool:
    """Whether a row as wide as the table still gives way to a better header just below it."""
    row, below = rows[this], rows[later[0]]
    labelled = next(iter(row.values())).endswith(":")
    if labelled and next(iter(below.values())).endswith(":"):
        return True
    if _figures(below) or len(later) < 2 or len(below) < len(row):
        return False
    set_off = later[0] > this + 1
    data_follow = bool(_figures(rows[later[1]]))
    wider = len(below) > len(row) and (0 in row or min(row) == min(below))
    return labelled or (data_follow and (set_off or wider)) or (set_off and wider)


def _is_short_header(row: dict[int, str], below: dict[int, str]) -> bool:
    """Whether words that do not span the table are its header, since data come right below."""
    figures = [cell for cell in _figures(below) if not _YEAR.fullmatch(cell)]
    return bool(figures) and not _figures(row) and (len(row) > 1 or len(figures) == len(below))


def _is_data(header: dict[int, str], rows: Sequence[dict[int, str]]) -> bool:
    """Years and 0, 1, 2 can be names; but not fractions, repeats, or a label seen again below."""
    figures = _figures(header)
    if not figures:
        return False
    if len(figures) >= len(header) / 2 and (
        any(map(_FRACTION.search, figures)) or len(set(figures)) < len(figures)
    ):
        return True
    words = {j: cell for j, cell in header.items() if cell not in figures}
    return any(row.get(j) == cell and row != header for row in rows for j, cell in words.items())
