"""A query that scores made-up rows, and returns those on which the server differs from Python."""

import unicodedata
from collections.abc import Callable, Iterator
from datetime import date
from typing import Any

import numpy as np
import polars as pl
from sqlglot import exp

from karar.columns.codebook import Entry
from karar.columns.units import DATE
from karar.encoding.columns import Category, Number
from karar.encoding.derived import Bins
from karar.export.sql import layout
from karar.export.sql.arithmetic import Sql
from karar.export.sql.dialects import SqlDialect
from karar.export.sql.query import Export
from karar.messages import recording
from karar.records.record import Record

MAX_ROWS = 40
TOLERANCE = 1e-9


def self_test_query(export: Export, decide: Callable[[pl.DataFrame], pl.DataFrame]) -> str:
    dialect, (plan, results) = export.dialect, export.results()
    rows = made_up_rows(export.record)
    with recording():  # The missing values and new levels are meant.
        expected = decide(rows)
    # Results get plain names, since a subquery may not repeat one, and a column may be `score`.
    got = {name: plan.new_name(f"got {name}") for name in results}
    wanted = {name: plan.new_name(f"want {name}") for name in results}
    cells = {dialect.quoted(c.name): [_cell(dialect, x, c.dtype) for x in c] for c in rows}
    cells |= _in_single_precision(dialect, rows)
    cells |= {wanted[n]: _wanted(dialect, expected[n]) for n in results}
    is_clear = plan.new_name("is clear")
    cells[is_clear] = [dialect.label(int(clear)) for clear in _is_clear(export, expected)]

    source = ["(", *layout.indented(_union(dialect, cells)), ")"]
    outputs = {got[name]: x for name, x in results.items()}
    scoring = layout.select(dialect, plan, outputs, source, len(cells))
    tests = [_differs(got[name], wanted[name], expected[name]) for name in results]
    tests[0] = f"({is_clear} = 1 AND ({tests[0]}))"  # the prediction
    return layout.statement(
        dialect,
        [
            f"-- A self-test on {len(rows)} made-up rows. It must return no row.",
            "-- In any that it returns, karar_got_* should have equalled karar_want_*.",
            *export.header(),
            "SELECT * FROM (",
            *scoring,
            ") scored",
            *(f"{'  OR' if k else 'WHERE'} {test}" for k, test in enumerate(tests)),
        ],
    )


def made_up_rows(record: Record[Any]) -> pl.DataFrame:
    """Each column goes through its cases from a start of its own, so that rows mix them."""
    blueprint = record.blueprint
    deciles = zip(blueprint.input_numbers, record.baseline.numbers.edges, strict=True)
    cases = [pl.Series(n.name, _numbers(record, n, edges), pl.Float64) for n, edges in deciles]
    cases = [_dates(c) if blueprint.codebook[c.name].unit == DATE else c for c in cases]
    cases = [c for c in cases if c.name not in blueprint.answers]
    for name in dict.fromkeys(map(blueprint.source, blueprint.answers)):
        cases.append(pl.Series(name, _lists(blueprint.codebook[name]), pl.String))
    cases += [pl.Series(c.name, _texts(c), pl.String) for c in blueprint.input_categories]
    derivation = blueprint.derivation.only(blueprint.required_columns)
    cases = [c for c in cases if c.name not in {*derivation.step, *derivation.source}]
    cases += [_raw_cases(source, derivation.codebook[source.name]) for source in derivation.sources]
    if blueprint.offset is not None and blueprint.offset not in (c.name for c in cases):
        cases.append(pl.Series(blueprint.offset, [0.0, 0.5, -1.25]))
    cases = [c.drop_nulls() if c.name == blueprint.offset else c for c in cases]
    cases = [c[:MAX_ROWS] for c in cases]
    rows = np.arange(max(map(len, cases)))
    return pl.DataFrame([c[(rows + 3 * j) % len(c)] for j, c in enumerate(cases)])


def _raw_cases(source: Number | Category, entry: Entry) -> pl.Series:
    """For a column that formulas read. A zero tries their divisions and logarithms."""
    if isinstance(source, Category):
        return pl.Series(source.name, _texts(source), pl.String)
    low, mean, high = source.span or (1, 2, 3)
    usual = [float(f"{x:.5g}") for x in (*np.linspace(low, mean, 4), *np.linspace(mean, high, 4))]
    numbers = pl.Series(
        source.name, [*dict.fromkeys([None, *source.special, *usual, 0.0])], pl.Float64
    )
    return _dates(numbers) if entry.unit == DATE else numbers


def _numbers(record: Record[Any], number: Number, deciles: Any) -> list[float | None]:
    """A missing value, each code, each cut and a value below them, and some usual values."""
    bins = (c for c in record.blueprint.categories if isinstance(c, Bins))
    cuts = [cut for c in bins if c.column == number.name for cut in c.cuts]
    lowest = [float(f"{cut - abs(cut) / 64:.5g}") if cut else -0.5 for cut in cuts[:1]]
    usual = [float(f"{x:.5g}") if abs(x) > 1e-100 else 0.0 for x in deciles[::2]]
    return [*dict.fromkeys([None, *number.special, *lowest, *(cuts or usual)])]


def _dates(days: pl.Series) -> pl.Series:
    """A missing value, and the days at and before each value, within the years 1 to 9999."""
    ends = np.array([date.min, date.max], "datetime64[D]").astype(int)
    around = np.ceil(days.drop_nulls().to_numpy())[:, None] - [0, 1]
    whole = dict.fromkeys(np.clip(around, *ends).astype(int).ravel().tolist())
    return pl.Series(days.name, [None, *whole], pl.Int32).cast(pl.Date)


def _texts(category: Category) -> list[str | None]:
    """A missing value, a new level, other spellings, and then each level."""
    first = category.levels[:1]
    marked = [level for level in category.levels if not level.isascii()][:1]
    bare = [unicodedata.normalize("NFD", t).encode("ascii", "ignore").decode() for t in marked]
    other = [f" {level} " for level in first] + [t.swapcase() for t in first if t.isascii()]
    other += [f"\u200b{level.replace(' ', 5 * ' ')}" for level in first]
    other += category.spellings[: MAX_ROWS // 2]
    return [*dict.fromkeys([None, "a new level", *bare, *other, *category.levels])]


def _lists(entry: Entry) -> list[str | None]:
    answers = entry.levels or []
    every = f" {entry.answer_mark} ".join(["a new answer", *reversed(answers)])
    return [None, every, *answers]


def _is_clear(export: Export, expected: pl.DataFrame) -> Any:
    """Whether rounding could not change the row's prediction."""
    proba = np.array([expected[f"p_{name}"] for name in export.target.names])
    if len(proba) == 2:
        return np.abs(proba[export.target.event] - export.threshold) > TOLERANCE
    return np.diff(np.sort(proba, axis=0)[-2:], axis=0)[0] > TOLERANCE


def _cell(dialect: SqlDialect, value: float | date | str | None, dtype: pl.DataType) -> Sql:
    """Texts are in ASCII, so a query that was saved in another encoding no longer matches them."""
    if dtype == pl.Float64:
        return dialect.as_double(dialect.exact(value) if isinstance(value, float) else exp.Null())
    if dtype == pl.Date:
        day = exp.Var(this=dialect.date.format(value or date(1970, 1, 1)))
        return day if value else exp.Nullif(this=day, expression=day)
    if isinstance(value, str):
        return dialect.string(value, in_ascii=True)
    return dialect.no_text()


def _in_single_precision(dialect: SqlDialect, rows: pl.DataFrame) -> dict[str, list[Sql]]:
    """The first column whose values have six digits at most, and change if widened exactly."""
    for column in rows.select(pl.col(pl.Float64)) if dialect.single else []:
        x = column.drop_nulls()
        fits = all(float(f"{v:.6g}") == v and (v == 0 or 1e-30 < abs(v) < 1e30) for v in x)
        if fits and (x.cast(pl.Float32).cast(pl.Float64) != x).any():
            cast = f"CAST({{0}} AS {dialect.single})"
            doubles = (_cell(dialect, value, column.dtype) for value in column)
            return {dialect.quoted(column.name): [dialect.idiom(cast, cell) for cell in doubles]}
    return {}


def _wanted(dialect: SqlDialect, results: pl.Series) -> list[Sql]:
    example = dialect.label(next(iter(results.drop_nulls()), "x"))
    typed_null = exp.Nullif(this=example, expression=example)
    return [typed_null if result is None else dialect.label(result) for result in results]


def _differs(got: str, wanted: str, results: pl.Series) -> str:
    if results.null_count() == len(results):
        return f"{got} IS NOT NULL"
    unequal = (
        f"ABS({got} - {wanted}) > {TOLERANCE:.0E}"
        if results.dtype.is_numeric()
        else f"{got} <> {wanted}"
    )
    if not results.has_nulls():
        return f"{got} IS NULL OR {unequal}"
    pairs = (got, wanted), (wanted, got)
    return " OR ".join([unequal, *(f"({a} IS NULL AND {b} IS NOT NULL)" for a, b in pairs)])


def _union(dialect: SqlDialect, cells: dict[str, list[Sql]]) -> Iterator[str]:
    for k, row in enumerate(zip(*cells.values(), strict=True)):
        values = [dialect.written(value) for value in row]
        if k == 0:
            values = [f"{value} AS {name}" for value, name in zip(values, cells, strict=True)]
        yield from layout.wrapped("UNION ALL SELECT" if k else "SELECT", values, dialect.dual)
