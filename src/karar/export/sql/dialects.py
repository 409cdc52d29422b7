"""Where engines differ. In an idiom, {0} stands for the operand."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal

from sqlglot import exp

from karar.encoding.target import Label
from karar.export.sql import quoting
from karar.export.sql.arithmetic import Sql, call, nested, over, real, remarked, short, whole
from karar.export.sql.capacity import Capacity
from karar.messages.wording import plain

ROWS = "t"  # Columns are qualified, or SQLite would read a missing one as a string.
_UNLIMITED = Capacity("")


@dataclass(frozen=True, kw_only=True)
class SqlDialect:
    name: str
    capacity: Capacity = _UNLIMITED
    # How a query names a value that it will not return. See `layout`.
    layout: Literal["joins", "exclusion", "json"]
    stage_start: str = "CROSS JOIN LATERAL (SELECT"
    stage_end: str = ")"
    max_references: int | None = None  # to earlier values, in one stage
    dual: str = ""  # what follows a SELECT that has no table
    double: str = "DOUBLE"
    single: str | None = None
    spelling: quoting.Spelling
    recodes: bool = False  # whether a client may send the query in another encoding than UTF-8
    collates_literals: bool = False  # whether 'a' = 'A' may hold
    variables: str = r"\$(?=\{)"  # matches the character that begins a client's variable
    variables_off: str = ""  # a script's first line, where a name looks like a variable
    terminator: str = ";"  # of a script
    name_bytes: int | None = None  # the limit on a result column's name
    not_in_names: str = "\0"  # a pattern
    truths: tuple[str, str] = ("FALSE", "TRUE")
    trim: str = "TRIM({0})"
    digits: str = "CAST(CAST({0} AS BIGINT) AS TEXT)"  # a whole number as text
    text: str  # a cell of any type as text that equals only the same characters
    spelled_number: str  # the number that a text spells, or else null
    # A cell as a double, with null for NaN. A single-precision 0.7 is 0.7, and not 0.699999988.
    number: str
    days: str  # since 1970, of a date or time; a number is taken to be that already
    takes_days: bool = True  # whether it can be a number
    date: str = "DATE '{0}'"

    def written(self, x: exp.Expr) -> str:
        return x.sql(self.name)

    def idiom(self, template: str, x: Sql) -> Sql:
        return exp.Var(this=template.replace("{0}", self.written(x)))

    def as_double(self, x: Sql) -> Sql:
        return self.idiom(f"CAST({{0}} AS {self.double})", x)

    def quoted(self, name: str) -> str:
        if self.name == "postgres" and not quoting.checked(name).isprintable():
            return quoting.postgres_name(name)
        return self.written(exp.Identifier(this=quoting.checked(name), quoted=True))

    def column(self, name: str) -> Sql:
        return exp.Var(this=f"{ROWS}.{self.quoted(name)}")

    def result_name(self, name: str, number: int) -> str:
        """The name itself if the engine allows it. A changed one ends in its number, to differ."""
        printable = name if self.name == "postgres" else plain(name)
        allowed = re.sub(f"{self.not_in_names}|{self.variables}", "_", printable)
        limit, end = self.name_bytes, f"_{number}"
        if allowed == name and (limit is None or len(name.encode()) <= limit):
            return name
        return allowed.encode()[: limit and limit - len(end)].decode(errors="ignore") + end

    def string(self, text: str, *, in_ascii: bool = False) -> Sql:
        coded = quoting.fragile(quoting.checked(text), self.variables)
        if in_ascii or self.recodes:
            coded |= {c for c in text if not c.isascii()}
        return exp.Var(this=self.spelling(text, coded))

    def no_text(self) -> Sql:
        """A null that has the type of a text."""
        return exp.Nullif(this=self.string("x"), expression=self.string("x"))

    def in_comment(self, text: str) -> str:
        return quoting.in_comment(text, self.variables)

    def label(self, label: Label) -> Sql:
        """A level or class. Where characters go by number, a comment shows it to the reader."""
        if isinstance(label, str):
            string, shown = self.string(label), self.in_comment(label)
            return string if f"'{label}'" in string.this else remarked(string, shown)
        if isinstance(label, bool):
            return exp.Var(this=self.truths[label])
        return whole(label) if isinstance(label, int) else self.as_double(self.exact(label))

    def exact(self, value: float) -> Sql:
        """SQLite may misread a decimal's last bit, and rows lie on cuts. A quotient is exact."""
        numerator, denominator = value.as_integer_ratio()
        if self.name != "sqlite" or not 2**10 < denominator < 2**63:
            return short(value)
        places = max(-int(Decimal(repr(value)).as_tuple().exponent), 0)
        digits = int(Decimal(repr(value)).scaleb(places))
        if abs(digits) < 2**53 and places < 16:
            numerator, denominator = digits, 10**places
        return remarked(over(self.as_double(whole(numerator)), whole(denominator)), repr(value))

    def double_constant(self, value: float) -> Sql:
        """An operand, which no engine takes for a whole number."""
        x = real(value) if value.is_integer() else self.exact(value)
        return exp.Paren(this=x) if value < 0 else x

    def greatest(self, values: Sequence[Sql]) -> Sql:
        """The greatest of some values, which must be either all null or all known."""
        if self.name == "tsql":  # GREATEST came with SQL Server 2022.
            rows = ", ".join(f"({self.written(value)})" for value in values)
            return exp.Var(this=f"(SELECT MAX(x) FROM (VALUES {rows}) AS scores (x))")
        return nested(values, lambda v: call("MAX" if self.name == "sqlite" else "GREATEST", *v))


def _numeral(test: str, number: str, otherwise: str = "") -> str:
    pattern = "'^ *[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][-+]?[0-9][0-9]?[0-9]?)? *$'"
    return f"CASE WHEN {test} {pattern} THEN {number} {otherwise}END"


def _days(text: str, seconds: str, double: str = "DOUBLE", number: str | None = None) -> str:
    """By way of the cell's text, which lets the query compile for dates and for numbers."""
    moment = seconds.replace("{0}", text)
    number = number or f"CAST(NULLIF({text}, '') AS {double})"
    return f"CASE WHEN {text} LIKE '____-__-__%' THEN {moment} / 86400E0 ELSE {number} END"


def _without_nan(number: str, double: str = "DOUBLE") -> str:
    """For engines in which NaN equals itself."""
    return f"NULLIF({number}, CAST('NaN' AS {double}))"


def _through_text(single: str, text: str) -> str:
    return _without_nan(
        f"CASE TYPEOF({{0}}) WHEN '{single}' THEN CAST(CAST({{0}} AS {text}) AS DOUBLE) "
        "ELSE CAST({0} AS DOUBLE) END"
    )


def _to_six_digits(stored: str, rounded: str, is_single: str = "") -> str:
    """For engines that cannot write a single's shortest decimal. It is within 2⁻²⁴ of the value."""
    is_near = f"ABS({rounded} - {stored}) <= 6E-8 * ABS({stored})"
    return f"CASE WHEN {is_single}{is_near} THEN {rounded} ELSE {stored} END"


# A boolean has no cast to a double, and every type has one to text.
_POSTGRES_NUMBER = (
    "CAST(NULLIF(NULLIF(REPLACE(REPLACE(TRIM(CAST({0} AS TEXT)), 'true', '1'), 'false', '0'), "
    "''), 'NaN') AS DOUBLE PRECISION)"
)
# A BIT is a byte, not a digit.
_MYSQL_TEXT = (
    "REPLACE(REPLACE(CONVERT({0} USING utf8mb4) COLLATE utf8mb4_0900_bin, _utf8mb4 X'00', '0'), "
    "_utf8mb4 X'01', '1')"
)
# MySQL and SQLite cast any text to some number, and have no function that raises an error. So a
# word is missing, and a text such as 1.234,5 or 10% goes to a function that cannot take it.
_MYSQL_REFUSAL = (
    "WHEN CAST({0} AS CHAR) REGEXP '[0-9]' "
    "THEN CAST(UUID_TO_BIN(CONCAT('not a number: ', {0})) AS DOUBLE) "
)
# Without COALESCE, an ENUM is cast to its position.
_MYSQL_NUMBER = _numeral(
    f"{_MYSQL_TEXT} REGEXP",
    _to_six_digits("CAST(COALESCE({0}) AS DOUBLE)", "CAST(CAST({0} AS CHAR) AS DOUBLE)"),
    _MYSQL_REFUSAL,
)
# Other cells of four bytes are whole or short, and so are the same when rounded.
_TSQL_NUMBER = _to_six_digits(
    "CAST({0} AS FLOAT)", "CAST(CAST({0} AS NVARCHAR(4000)) AS FLOAT)", "DATALENGTH({0}) = 4 AND "
)
_ORACLE_NUMBER = _to_six_digits(
    "TO_BINARY_DOUBLE({0})",
    "TO_BINARY_DOUBLE(CAST({0} AS FLOAT(19)))",  # 19 bits are six digits
    "VSIZE({0}) = 4 AND ",
)
# A text equals its cast only if all of it is a numeral.
_SQLITE_NUMERAL = "WHEN CAST({0} AS REAL) = {0} THEN CAST({0} AS REAL)"
_SQLITE_NUMBER = (
    f"CASE {_SQLITE_NUMERAL} "
    "WHEN {0} GLOB '*[0-9]*' THEN JSON_EXTRACT('0', 'not a number: ' || {0}) END"
)

_DIALECTS = [
    SqlDialect(
        name="postgres",
        capacity=Capacity("PostgreSQL", columns=1_664),
        layout="joins",
        stage_end="OFFSET 0)",  # or the planner copies a stage's formulas into each place of use
        max_references=1_600,  # The planner may cache a stage by them all, in a row of 1,664.
        double="DOUBLE PRECISION",
        single="REAL",
        spelling=quoting.postgres_string,
        recodes=True,
        name_bytes=63,
        text='CAST({0} AS TEXT) COLLATE "default"',
        spelled_number=_numeral("{0} ~", "CAST({0} AS NUMERIC)"),
        number=_POSTGRES_NUMBER,
        days=_days(
            "CAST({0} AS TEXT)", "EXTRACT(EPOCH FROM CAST({0} AS TIMESTAMP))", "DOUBLE PRECISION"
        ),
    ),
    SqlDialect(
        name="duckdb",
        layout="exclusion",
        spelling=quoting.joined_string("CHR"),
        text='CAST({0} AS TEXT) COLLATE "binary"',
        spelled_number="TRY_CAST({0} AS DOUBLE)",
        single="FLOAT",
        number=_through_text("FLOAT", "TEXT"),
        days=_days("CAST({0} AS TEXT)", "EPOCH(CAST({0} AS TIMESTAMP))"),
    ),
    SqlDialect(
        name="sqlite",
        capacity=Capacity("SQLite", columns=2_000),
        layout="json",
        stage_end=" LIMIT -1 OFFSET 0)",  # as in PostgreSQL
        double="REAL",
        spelling=quoting.joined_string("CHAR"),
        text="CAST({0} AS TEXT) COLLATE BINARY",
        spelled_number=f"CASE {_SQLITE_NUMERAL} END",
        number=_SQLITE_NUMBER,
        days=_days("{0}", "STRFTIME('%s', {0})", number=_SQLITE_NUMBER),
        date="'{0}'",
    ),
    SqlDialect(
        name="mysql",
        capacity=Capacity("MySQL", characters=2**24, columns=4_096, tables=61),
        digits="CAST(CAST({0} AS SIGNED) AS CHAR)",
        layout="joins",
        spelling=quoting.mysql_string,
        recodes=True,
        collates_literals=True,
        name_bytes=64,  # in a view or a table
        not_in_names="[\U00010000-\U0010ffff]",
        text=_MYSQL_TEXT,
        spelled_number=_numeral("{0} REGEXP", "CAST({0} AS DOUBLE)"),
        single="FLOAT",
        number=_MYSQL_NUMBER,
        days=_days(
            "CAST({0} AS CHAR)", "TIMESTAMPDIFF(SECOND, '1970-01-01', {0})", number=_MYSQL_NUMBER
        ),
    ),
    SqlDialect(
        name="tsql",
        capacity=Capacity("SQL Server", columns=4_096, operands=65_535),  # its error 8632
        digits="CAST(CAST({0} AS BIGINT) AS NVARCHAR(20))",
        layout="joins",
        # CROSS APPLY would put a stage's formulas into each place of use, where they multiply.
        stage_start="OUTER APPLY (SELECT",
        double="FLOAT",
        single="REAL",
        spelling=quoting.tsql_string,
        recodes=True,
        collates_literals=True,
        name_bytes=128,
        variables=r"\$(?=[({])",
        variables_off="-- A name below looks like a variable, so give sqlcmd the option -x.",
        terminator=";\nGO",
        truths=("CAST(0 AS BIT)", "CAST(1 AS BIT)"),
        trim="LTRIM(RTRIM({0}))",
        text="CAST({0} AS NVARCHAR(4000)) COLLATE Latin1_General_100_BIN2",
        spelled_number="TRY_CAST(NULLIF({0}, N'') AS FLOAT)",
        number=f"CASE WHEN CAST({{0}} AS NVARCHAR(4000)) <> N'' THEN {_TSQL_NUMBER} END",
        days=_days(
            "CONVERT(NVARCHAR(40), {0}, 121)",
            "DATEDIFF_BIG(SECOND, '19700101', CAST({0} AS DATETIME2))",
            "FLOAT",
        ),
        date="CAST(N'{0}' AS DATE)",
    ),
    SqlDialect(
        name="oracle",
        capacity=Capacity("Oracle", columns=1_000),
        digits="TO_NCHAR(CAST({0} AS NUMBER(19)))",
        layout="joins",
        stage_start="CROSS JOIN LATERAL (SELECT /*+ NO_MERGE */",  # as in PostgreSQL
        stage_end="FROM DUAL)",
        dual=" FROM DUAL",
        double="BINARY_DOUBLE",  # DOUBLE PRECISION is a decimal there
        single="BINARY_FLOAT",
        spelling=quoting.oracle_string,
        recodes=True,
        name_bytes=128,
        not_in_names='"',
        variables=r"&|\$(?=\{)",
        variables_off="SET DEFINE OFF",
        truths=("0", "1"),
        text="TO_NCHAR({0})",
        spelled_number="TO_BINARY_DOUBLE({0} DEFAULT NULL ON CONVERSION ERROR)",
        number=f"CASE WHEN TO_BINARY_DOUBLE({{0}}) IS NOT NAN THEN {_ORACLE_NUMBER} END",
        days="TO_BINARY_DOUBLE(CAST({0} AS DATE) - DATE '1970-01-01')",
        takes_days=False,  # A date's text depends on the session, and a number has no such cast.
    ),
    SqlDialect(
        name="bigquery",
        capacity=Capacity("BigQuery", characters=2**20, columns=10_000),
        digits="CAST(CAST({0} AS INT64) AS STRING)",
        layout="exclusion",
        double="FLOAT64",
        spelling=quoting.backslash_string,
        name_bytes=300,
        not_in_names=r"[!\"$()*,./;?@\[\\\]^`{}~]",
        text="COLLATE(CAST({0} AS STRING), '')",
        spelled_number="SAFE_CAST({0} AS FLOAT64)",
        # As in PostgreSQL, a boolean has no cast to a double.
        number="CAST(NULLIF(REPLACE(REPLACE(LOWER(CAST({0} AS STRING)), 'true', '1'), "
        "'false', '0'), 'nan') AS FLOAT64)",
        days=_days("CAST({0} AS STRING)", "UNIX_SECONDS(CAST({0} AS TIMESTAMP))", "FLOAT64"),
    ),
    SqlDialect(
        name="snowflake",
        layout="exclusion",
        spelling=quoting.joined_string("CHR"),
        name_bytes=255,
        variables=r"&|<(?=%)|\$(?=\{)",
        variables_off="-- A name below looks like a variable, so turn the client's variables off.",
        text="COLLATE(CAST({0} AS VARCHAR), '')",
        spelled_number="TRY_CAST({0} AS DOUBLE)",
        number=_without_nan("CAST({0} AS DOUBLE)"),
        days=_days(
            "CAST({0} AS VARCHAR)",
            "CAST(DATE_PART(EPOCH_SECOND, CAST({0} AS TIMESTAMP_NTZ)) AS DOUBLE)",
        ),
    ),
    SqlDialect(
        name="databricks",
        capacity=Capacity("Databricks", characters=2**24),
        digits="CAST(CAST({0} AS BIGINT) AS STRING)",
        layout="joins",
        # Spark would push a WHERE through subqueries, and run out of memory copying formulas.
        stage_start="LATERAL VIEW INLINE(ARRAY(STRUCT(",
        stage_end=")))",
        spelling=quoting.backslash_string,
        name_bytes=255,
        variables=r"\$(?=[{\w])",
        variables_off="-- A name below looks like a variable, so turn the client's variables off.",
        text="CAST({0} AS STRING)",
        spelled_number=_numeral("{0} RLIKE", "CAST({0} AS DOUBLE)"),  # TRY_CAST reads 1D as 1
        single="FLOAT",
        number=_through_text("float", "STRING"),
        days=_days(
            "CAST({0} AS STRING)",
            "TIMESTAMPDIFF(SECOND, TIMESTAMP_NTZ '1970-01-01', CAST({0} AS TIMESTAMP_NTZ))",
        ),
    ),
]
DIALECTS = {dialect.name: dialect for dialect in _DIALECTS}
