"""A table's cell as a number, whatever the type of its column."""

import math

from sqlglot import exp

from karar.columns.codebook import Entry, missing_numbers
from karar.columns.matching import number_in
from karar.columns.units import DATE
from karar.export.sql.arithmetic import Sql, among, call, case
from karar.export.sql.dialects import SqlDialect


def as_number(dialect: SqlDialect, name: str, entry: Entry) -> Sql:
    """Null where the value is missing."""
    cell, numbers = dialect.column(name), [*filter(math.isfinite, missing_numbers(entry.missing))]
    words = [dialect.label(code) for code in entry.missing or [] if number_in(code) is None]
    idiom = dialect.days if entry.unit == DATE else dialect.number
    x, missing = dialect.idiom(idiom, cell), []
    if words:
        text = dialect.idiom(dialect.trim, dialect.idiom(dialect.text, cell))
        missing.append(among(call("LOWER", text), [call("LOWER", word) for word in words]))
    if numbers:
        missing.append(among(x, [*map(dialect.exact, numbers)]))
    return case([(condition, exp.Null()) for condition in missing], x)
