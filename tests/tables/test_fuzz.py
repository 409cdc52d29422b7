"""Whatever the cells, typing ends, and loses no cell that it took for a value."""

import random
import re

import polars as pl

from karar.columns.dates import ANY_DATE, DateStyle
from karar.columns.numerals import ANY_NUMBER, PROVES, Digits, NumeralStyle, read_numbers
from karar.columns.statistics import gather_column
from karar.messages import KararError
from karar.passes.reading import read

PIECES = [
    *"0125..,,--+−() \u00a0'%$₺eE·/:T\n",
    "000",
    "12",
    "250",
    "2025",
    "TL",
    "kg",
    "inf",
    "Mart",
]


def random_text(rng, pieces, longest):
    return "".join(rng.choices(pieces, k=rng.randint(1, longest)))


def test_every_value_has_one_style_that_reads_it():
    rng = random.Random(0)
    cells = pl.Series("x", sorted({random_text(rng, PIECES, 6) for _ in range(25_000)}))
    values = cells.filter(cells.str.contains(f"{ANY_NUMBER}|{ANY_DATE}"))
    styles = {}
    for cell in values:
        style = NumeralStyle.of(cell) or DateStyle.of(cell)
        assert re.fullmatch(style.pattern, cell), cell
        styles.setdefault(style, []).append(cell)
    for style, alike in styles.items():
        if isinstance(style, NumeralStyle):
            decimal = PROVES.get(style.digits, ".")
            numbers = pl.select(read_numbers(pl.lit(pl.Series(alike)), [style], decimal))
            assert numbers.null_count().item() == 0, alike
    assert {style.digits for style in styles if isinstance(style, NumeralStyle)} >= {Digits.COMMA}
    statistics = gather_column(cells.sample(600, seed=0))
    assert (
        statistics.styles.total() + statistics.missing_words.total() + statistics.word_cells == 600
    )


def test_any_text_is_a_table_or_a_clear_error(saved):
    rng = random.Random(0)
    pieces = [
        *',,,;;\t\n\n\n\r" ',
        "a",
        "id",
        "ş",
        "1",
        "06",
        "2.5",
        "1.250",
        "NA",
        "1/2/2025",
        "Total",
    ]
    tables = 0
    for _ in range(80):
        try:
            tables += read(saved(random_text(rng, pieces, 25))).height > 0
        except KararError as error:
            assert str(error)
    assert tables
