"""What each formula means, and what is said of one that means nothing."""

from datetime import date

import numpy as np
import polars as pl
import pytest
from formula_tables import ODD_BOOK, odd_cells, random_number
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import karar
from karar.messages import formulas as said
from karar.messages import recording

TABLE = pl.DataFrame(
    {
        "No": [1, 2, 3, 4],
        "kilo": [64.0, 90.0, None, 50.0],
        "Boy (cm)": [160.0, 180.0, 170.0, 0.0],
        "Yaş": [40, 65, 39, None],
        "Gelir ve Gider": [1.005, -2.5, 0.0, 1250.0],
        "Kıdem": ["7 yıl ve üstü", "1-4 yıl", None, "İşsiz"],
        "Önceki": ["1-4 yıl", "1-4 yıl", "İşsiz", "işsiz"],
        "dm": ["Evet", "Hayır", "Evet", None],
        "doğum": [date(2000, 2, 29), date(1960, 5, 31), None, date(2024, 3, 1)],
        "geliş": [date(2024, 2, 28), date(2024, 5, 31), date(2024, 1, 1), date(2024, 1, 15)],
    }
)


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    def read_with(book, table=TABLE, **options):
        table.write_parquet(path := tmp_path_factory.mktemp("formulas") / "t.parquet")
        with recording():
            return karar.read(path, codebook=book, **options)

    return read_with


def values(read, formula):
    return read({"new": {"formula": formula}})["new"].to_list()


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("kilo / (Boy (cm) / 100)^2", [25.0, 90 / 1.8**2, None, None]),
        ("=KILO ÷ (`Boy (cm)` / 100) ** 2 >= 25", [True, True, None, None]),
        ("-2^2 + 2^3^2 - 2^-1", [507.5] * 4),
        ("yas * 0,5", [20, 32.5, 19.5, None]),
        ("EĞER(Yaş > 39,5; 1,5; 0)", [1.5, 1.5, 0, None]),
        ("round(Gelir ve Gider, 2)", [1.01, -2.5, 0, 1250]),
        ("round(Gelir ve Gider) + round(Gelir ve Gider, -2)", [1, -3, 0, 2550]),
        ("log(Gelir ve Gider)", [np.log(1.005), None, None, np.log(1250)]),
        ("log10(1000) + log(8, 2) + sqrt(abs(-4)) + exp(0)", [9] * 4),
        ("exp(Gelir ve Gider)", [np.exp(1.005), np.exp(-2.5), 1, None]),
        ("mean(kilo, Yaş)", [52, 77.5, None, None]),
        ("max(kilo, Yaş, 70) - min(No, 2) + sum(1, 2)", [72, 91, None, None]),
        ("(Yaş >= 40) + (kilo > 70)", [1, 2, None, None]),
        ("cut(Yaş, 40, 65)", ["40-<65", ">=65", "<40", None]),
        ("cut(kilo / (Boy (cm) / 100)^2, 25, zayıf, 'kilolu')", ["kilolu", "kilolu", None, None]),
        ("if(Yaş >= 65, yes, no)", ["no", "yes", "no", None]),
        ("if(Yaş < 40, genç, Yaş < 65, orta yaş, new)", ["orta yaş", "new", "genç", None]),
        ("if(Yaş < 65, Kıdem, emekli)", ["7 yıl ve üstü", "emekli", None, None]),
        ("if(kilo > 80, missing, kilo)", [64, None, None, 50]),
        ("if(dm, `No`)", [1, None, 3, None]),
        ("Yaş > 50 or kilo > 60", [True, True, None, None]),
        ("Yaş > 50 veya kilo < 60", [False, True, None, True]),
        ("Yaş > 50 and kilo > 60", [False, True, False, False]),
        ("AND(Yaş > 50, kilo > 60)", [False, True, False, False]),
        ("değil dm & Yaş ~= 40", [False, True, False, None]),
        ("(Yaş = 40) değil", [False, True, True, None]),
        ("kilo is missing or Yaş eksik", [False, False, True, True]),
        ("Kıdem = 7 yıl ve üstü ve Yaş = 40", [True, False, False, False]),
        ("Kıdem not in (1-4 yıl, işsiz)", [True, False, None, False]),
        ("Kıdem = Önceki", [False, True, None, True]),
        ("40 <= Yaş", [True, True, False, None]),
        ("years(doğum, geliş)", [23, 64, None, 0]),
        ("months(doğum, geliş)", [287, 768, None, -1]),
        ("days(geliş, 2024-03-01)", [2, -91, 60, 46]),
        ("geliş - doğum > 30 * 2", [True, True, None, False]),
        ("max(doğum, geliş) + 1", [date(2024, 2, 29), date(2024, 6, 1), None, date(2024, 3, 2)]),
    ],
)
def test_meanings(read, formula, expected):
    assert values(read, formula) == [pytest.approx(x) if type(x) is float else x for x in expected]


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("kilo / yaşş", r"'kilo / ►yaşş', at character 8: .*Did you mean 'Yaş'"),
        ("if(dm, kilp, kilo)", r"►kilp.*Did you mean 'kilo'"),
        ("Yaş > kilp", r"►kilp.*Did you mean 'kilo'"),
        ("1 + sqr(kilo)", r"►sqr.*Did you mean 'sqrt"),
        ("dm in (Evet, Hayr)", r"►Hayr.*Did you mean 'Hayır'"),
        ("2 * Boy (m)", r"►Boy.*Did you mean 'Boy \(cm"),
        ("kilo * (2", "ends too soon"),
        ("kilo * * 2", r"kilo \* ►\* 2.*cannot read"),
        ("__import__('os').system('x')", "cannot read"),
        ("if(kilo, 1, 2)", "condition is needed"),
        ("if(dm, 1, 'x')", "all numbers or all text"),
        ("round(kilo, 1, 2)", "written as in round"),
        ("max(kilo, 0,5)", "may be a decimal mark"),
        ("kilo * 1,500", "thousands mark"),
        ("cut(Yaş, 65, 40)", "rising order"),
        ("Kıdem * 2", "holds labels"),
        ("doğum * 2", "date cannot be computed with"),
        ("years(Yaş, geliş)", "takes two dates"),
        ("new + 1", "reads 'new' itself"),
        ("(" * 40 + "1" + ")" * 40, "parentheses within"),
        ("1" + "+1" * 2_000, "words and signs"),
        ("1" * 100_000, "characters"),
    ],
    ids=lambda text: text[:30],
)
def test_a_mistake_is_placed_and_named(read, formula, message):
    with pytest.raises(karar.KararError, match=message):
        values(read, formula)


def test_formulas_may_read_each_other_in_any_order_but_not_in_a_circle(read):
    chain = {f"x{k}": {"formula": f"x{k + 1} + 1"} for k in range(300)}
    assert read(chain | {"x300": {"formula": "No"}})["x0"].to_list() == [301, 302, 303, 304]
    with pytest.raises(karar.KararError, match="'x0' and 'x1' read each other"):
        read({"x0": chain["x0"], "x1": {"formula": "x0"}})


def test_what_has_no_value_is_counted(read):
    book = {
        "Yaş": {"special": [65]},
        "ratio": {"formula": "kilo / Boy (cm) + log(Gelir ve Gider)"},
        "safe": {"formula": "if(Boy (cm) = 0, 0, 1 / Boy (cm))"},
        "older": {"formula": "Yaş > 50"},
        "coded": {"formula": "Yaş = 65"},
    }
    table = read(book)
    assert table["older"].to_list() == [False, None, False, None]
    assert table["coded"].to_list() == [False, True, False, None]
    notes = [n for n in table.reading.notes if isinstance(n, said.NotComputed)]
    assert {(n.column, n.cause, n.rows) for n in notes} == {
        ("ratio", "division", 1),
        ("ratio", "logarithm", 2),
        ("older", "code", 1),
    }


def test_a_code_that_nobody_declared_is_not_computed_with_either(read):
    weights = np.append(np.random.default_rng(0).normal(75, 10, 200).round(), [999] * 9)
    table = pl.DataFrame({"kilo": weights})
    assert read({"half": {"formula": "kilo / 2"}}, table)["half"].null_count() == 9
    assert read({}, table, where="kilo > 60")["kilo"].max() < 999
    assert len(read({}, table, where="kilo = 999")) == 9


@pytest.mark.parametrize(
    ("entry", "name", "expected"),
    [
        ({"recode": {1: 2, 2: 1, 4: None}}, "No", [2, 1, 3, None]),
        ({"recode": {1: "a", 2: "a", 3: "b"}}, "No", ["a", "a", "b", "4"]),
        ({"recode": {1250: 1.25}}, "Gelir ve Gider", [1.005, -2.5, 0, 1.25]),
        ({"recode": {"evet": 1, "HAYIR": 0}}, "dm", [1, 0, 1, None]),
        ({"recode": {"İşsiz": "1-4 yıl"}}, "Kıdem", ["7 yıl ve üstü", "1-4 yıl", None, "1-4 yıl"]),
        ({"formula": "Yaş > 50", "recode": {True: "old"}}, "new", ["false", "old", "false", None]),
    ],
)
def test_recodes(read, entry, name, expected):
    assert read({name: entry})[name].to_list() == expected


def test_a_recode_names_what_it_missed(read):
    notes = read({"No": {"recode": {1: "a", 2: "a", 3: "b", 9: "c"}}}).reading.notes
    assert said.RecodeUnused(column="No", values=["9"]) in notes
    assert said.RecodeIncomplete(column="No", values=["4"]) in notes
    assert (
        read({"dm": {"recode": {"Evet": "var"}}, "No": {"recode": {1: 0}}}).reading.notes
        == read({}).reading.notes
    )


@pytest.mark.parametrize(
    ("where", "rows"),
    [
        ("Yaş >= 18 and (bmi < 26 or bmi is missing)", [1, 3]),
        ("kilo > Yaş + 24.5", [2]),
        ("not (dm = var)", [2]),
        ("Boy (cm) > 165", [2, 3]),
        ("Kıdem = 7 yıl ve üstü", [1]),
    ],
)
def test_conditions_are_formulas(read, where, rows):
    book = {"bmi": {"formula": "kilo / (Boy (cm) / 100)^2"}, "dm": {"recode": {"Evet": "var"}}}
    assert read(book, where=where)["No"].to_list() == rows


def test_long_identifiers_are_compared_exactly(read):
    table = pl.DataFrame({"card": [2**60, 2**60 + 1]})
    assert read({}, table, where=f"card != {2**60}")["card"].to_list() == [2**60 + 1]


@pytest.mark.parametrize("seed", range(3))
def test_random_formulas_equal_plain_python(read, seed):
    rng, cells = np.random.default_rng(seed), odd_cells(seed=seed)
    formulas = [random_number(rng) for _ in range(60)]
    table = read(ODD_BOOK | {f"f{k}": {"formula": f[0]} for k, f in enumerate(formulas)}, cells)
    for k, (text, value) in enumerate(formulas):
        expected = [value(row) for row in cells.to_dicts()]
        found = table[f"f{k}"].to_numpy()
        assert_allclose(found, np.array(expected, float), 1e-9, 1e-12, err_msg=text)


PIECES = [
    *TABLE.columns,
    *[
        "+",
        "-",
        "*",
        "/",
        "^",
        "(",
        ")",
        "(",
        ")",
        ",",
        ";",
        "=",
        "<",
        ">=",
        "!=",
        "'",
        '"',
        "`",
        "[",
        "]",
        ".",
        "0",
        "1",
        "2,5",
        "1e999",
        "2024",
        "2024-02-30",
        "31.12.9999",
    ],
    *[
        "and",
        "or",
        "not",
        "ve",
        "değil",
        "in",
        "is",
        "missing",
        "if(",
        "cut(",
        "log(",
        "round(",
        "min(",
        "years(",
        "and(",
        "Evet",
        "\x00",
        "İ",
        "²",
    ],
]


@settings(max_examples=400, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=9), st.sampled_from([" ", ""]))
def test_any_text_gives_a_column_or_a_clear_error(pieces, space):
    try:
        with recording():
            book = {"new": {"formula": space.join(pieces) or "1"}}
            found = karar.describe(TABLE, columns=["new"], codebook=book)
    except karar.KararError as error:
        assert str(error)
    else:
        assert "new" in found.table["column"]
