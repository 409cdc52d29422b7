"""A raw clinical table, its codebook, and random formulas with their values worked out by hand."""

import calendar
import math
from datetime import date, timedelta
from decimal import ROUND_HALF_UP, Decimal

import numpy as np
import polars as pl
from scipy.special import expit

import karar

BOOK = {
    "bmi": {"formula": "kilo / (boy / 100)^2", "label": "BMI"},
    "band": {"formula": "cut(age, 40, 65)"},
    "risky": {"formula": "if(age >= 65 or smoking in (former, current), yes, no)"},
    "died": {"formula": "outcome = Eksitus"},
    "sex": {"recode": {1: "Erkek", 2: "Kadın"}},
    "pain": {"recode": {1: 5, 2: 4, 4: 2, 5: 1}},
}
FEATURES = ["bmi", "band", "risky", "sex", "pain"]


def patients(rows=600, seed=0):
    rng = np.random.default_rng(seed)
    kilo, boy = rng.normal(78, 14, rows).round(1), rng.normal(168, 9, rows).round()
    age, sex, pain = rng.integers(20, 90, rows), rng.integers(1, 3, rows), rng.integers(1, 6, rows)
    smoking = rng.choice(["never", "former", "current"], rows)
    odds = 0.12 * (kilo / (boy / 100) ** 2 - 27) + (age >= 65) + 0.8 * sex + 0.3 * pain - 4
    odds += smoking != "never"
    table = {"kilo": kilo, "boy": boy, "age": age, "sex": sex, "pain": pain, "smoking": smoking}
    outcome = np.where(rng.random(rows) < expit(odds), "Eksitus", "Taburcu")
    return pl.DataFrame(table | {"outcome": outcome}).with_columns(
        pl.when(pl.int_range(rows) % 11 != k).then(name).alias(name)
        for k, name in enumerate(["kilo", "age", "smoking"])
    )


def by_hand(table):
    age, smokes = pl.col("age"), pl.col("smoking").is_in(["former", "current"])
    bands = ["<40", "40-<65", ">=65"]
    return table.with_columns(
        sex=pl.col("sex").replace_strict({1: "Erkek", 2: "Kadın"}),
        pain=6 - pl.col("pain"),
        bmi=pl.col("kilo") / (pl.col("boy") / 100) ** 2,
        band=age.bin_intervals([40, 65], labels=bands),
        risky=((age >= 65) | smokes).replace_strict({True: "yes", False: "no"}, default=None),
        died=pl.col("outcome") == "Eksitus",
    )


def odd_cells(rows=60, seed=0):
    """With zeros, ties, halves, month ends, missing values and the special code −9."""
    rng = np.random.default_rng(seed)

    def some(values):
        return [
            None if rng.random() < 0.1 else values[k] for k in rng.integers(len(values), size=rows)
        ]

    numbers = [0.0, 1.0, -1.0, 2.0, 0.5, 2.5, -1.5, 0.1, 0.3, 7.25, 40.0]
    days = [date(1999, 12, 31) + timedelta(int(k)) for k in rng.integers(0, 9000, 12)]
    days += [date(2000, 2, 29), date(2001, 2, 28), date(2004, 2, 29), date(1960, 1, 31)]
    return pl.DataFrame(
        {
            "a": some(numbers),
            "b c": some(numbers),
            "Yaş": some([-9.0, *numbers[:2], 3.0, 18.0]),
            "il": some(["Ağrı", "Van", "Muş"]),
            "from": some(days),
            "to": some(days),
        }
    )


ODD_BOOK = {"Yaş": {"special": [-9]}, "a": {"real": "all"}, "b c": {"real": "all"}}


def strict(function):
    """Missing where an operand is, or where Python has no real answer."""

    def value(*operands):
        try:
            found = None if None in operands else function(*operands)
        except (ArithmeticError, ValueError):
            return None
        return None if isinstance(found, complex) else found

    return value


def half_up(x, digits):
    return float(Decimal(f"{x:.13g}").quantize(Decimal(10) ** -digits, ROUND_HALF_UP))


def months(first, second):
    if second < first:
        return -months(second, first)
    return 12 * (second.year - first.year) + second.month - first.month - (second.day < first.day)


def below(a, b):
    return a < b and not math.isclose(a, b, rel_tol=1e-13)


NUMBERS = {
    "({} + {})": lambda a, b: a + b,
    "({} - {})": lambda a, b: a - b,
    "({} * {})": lambda a, b: a * b,
    "({} / {})": lambda a, b: a / b,
    "({})^2": lambda a: a * a,
    "({})^-1": lambda a: 1 / a,
    "({})^0.5": lambda a: a**0.5,
    "({})^min(max({}, -3), 3)": lambda a, b: a ** min(max(b, -3), 3),
    "(-{})": lambda a: -a,
    "log({})": math.log,
    "exp(max(min({}, 5), -5))": lambda a: math.exp(max(min(a, 5), -5)),
    "sqrt({})": math.sqrt,
    "abs({})": abs,
    "round({}, 1)": lambda a: half_up(a, 1),
    "max({}, {})": max,
    "mean({}, {}, {})": lambda a, b, c: (a + b + c) / 3,
}
COMPARISONS = {
    "{} < {}": below,
    "{} >= {}": lambda a, b: not below(a, b),
    "{} <> {}": lambda a, b: below(a, b) or below(b, a),
}
LEAVES = {
    "a": lambda row: row["a"],
    "b c": lambda row: row["b c"],
    "(`Yaş` + 0)": lambda row: None if row["Yaş"] == -9 else row["Yaş"],
    "2": lambda row: 2.0,
    "0.3": lambda row: 0.3,
    "days(from, to)": lambda row: strict(lambda a, b: (b - a).days)(row["from"], row["to"]),
    "months(from, to)": lambda row: strict(months)(row["from"], row["to"]),
    "years(from, to)": lambda row: strict(lambda *d: int(months(*d) / 12))(row["from"], row["to"]),
}
TESTS = {
    "il = van": lambda row: strict(lambda il: il == "Van")(row["il"]),
    "il not in (Ağrı, Muş)": lambda row: strict(lambda il: il == "Van")(row["il"]),
    "Yaş = -9": lambda row: strict(lambda x: x == -9)(row["Yaş"]),
    "a in (0, 0.5)": lambda row: strict(lambda x: x in (0, 0.5))(row["a"]),
    "to <= 2004-02": lambda row: strict(
        lambda day: day <= date(2004, 2, calendar.monthrange(2004, 2)[1])
    )(row["to"]),
}


def pick(rng, table):
    return list(table.items())[rng.integers(len(table))]


def applied(rng, table, depth):
    template, function = pick(rng, table)
    parts = [random_number(rng, depth - 1) for _ in range(template.count("{}"))]
    text = template.format(*(text for text, _ in parts))
    return text, lambda row: strict(function)(*(value(row) for _, value in parts))


def random_number(rng, depth=3):
    """A formula, and the function of a row that it stands for."""
    if depth <= 0 or rng.random() < 0.1:
        return pick(rng, LEAVES)
    if rng.random() < 0.7:
        return applied(rng, NUMBERS, depth)
    (test, holds), (a, first), (b, second) = (
        make(rng, depth - 1) for make in (random_test, random_number, random_number)
    )
    return (
        f"if({test}, {a}, {b})",
        lambda row: None if holds(row) is None else (first if holds(row) else second)(row),
    )


def random_test(rng, depth):
    kind = rng.integers(6 if depth > 0 else 2)
    if kind < 2:
        return applied(rng, COMPARISONS, depth) if kind else pick(rng, TESTS)
    if kind == 2:
        text, value = random_number(rng, depth - 1)
        return f"{text} is missing", lambda row: value(row) is None
    (a, first), (b, second) = random_test(rng, depth - 1), random_test(rng, depth - 1)
    if kind == 3:
        return f"not ({a})", lambda row: strict(lambda x: not x)(first(row))
    settles, word = (True, "veya") if kind == 4 else (False, "and")

    def joined(row):
        sides = [first(row), second(row)]
        return settles if settles in sides else None if None in sides else not settles

    return f"({a} {word} {b})", joined


def random_model(rng, kind=None, formulas=10):
    """Its score moves with every formula, and with whether each is missing."""
    cells = odd_cells(400, rng.integers(1000))
    texts = [random_number(rng)[0] for _ in range(formulas)]
    book = {f"f{k}": {"formula": f"max(min({text}, 50), -50)"} for k, text in enumerate(texts)}
    settings = {"codebook": ODD_BOOK | book, "features": list(book)}
    model = kind(**settings) if kind else karar.Logistic(penalty="l2", strength=0.1, **settings)
    return model.fit(cells, rng.random(400) < 0.3), cells[:60]
