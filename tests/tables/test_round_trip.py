"""Random tables, saved in random ordinary forms, come back as they were."""

import csv
import io
import random
from datetime import date, timedelta

import pytest

from karar.passes.reading import read

LABELS = ["Hayır", "İstanbul", "Ev sahibi", "NA", "None", "Kiracı, eşyalı", 'a "b" c', "x;y"]


def random_table(rng):
    rows = rng.choice([3, 20, 150])
    draws = {
        "Tutar": lambda: rng.randint(-500, 10 ** rng.randint(2, 8)),
        "Taksit": lambda: rng.randint(-99_999, 9_999_999) / 100,
        "Oran": lambda: rng.randint(1, 999) / 10,
        "Gün": lambda: date(2024, 1, 1) + timedelta(rng.randint(0, 700)),
        "Şehir": lambda: f"{rng.randint(1, 9):02}",
        "Konut": lambda: rng.choice(LABELS),
    }
    names = ["Taksit", *rng.sample(sorted(set(draws) - {"Taksit"}), rng.randint(1, 5))]
    rng.shuffle(names)
    table = {name: [draws[name]() for _ in range(rows)] for name in names}
    for name in set(names) - {"Taksit"}:
        table[name][1:] = [None if i % 7 == 1 else v for i, v in enumerate(table[name][1:])]
    return table


def random_speller(rng):
    marks = str.maketrans(".,", rng.choice([".,", ",.", ", "]))
    group = rng.choice(["", ","])
    money = rng.choice(["{}", "{} TL", "${}", " {} "])
    percent = rng.choice([None, "{}%", "%{}"])
    day = rng.choice(["%Y-%m-%d", "%d.%m.%Y", "%d-%b-%y"])
    gap = rng.choice(["", "NA", "-", "?", "#YOK"])

    def spell(name, value):
        if value is None:
            return "" if name == "Konut" else gap
        if name == "Oran" and percent:
            return percent.format(f"{value:.1f}".translate(marks))
        if name in ("Tutar", "Taksit", "Oran"):
            digits = {"Tutar": 0, "Taksit": 2, "Oran": 1}[name]
            text = f"{value:{group}.{digits}f}".translate(marks)
            return money.format(text) if name == "Taksit" else text
        return value.strftime(day) if name == "Gün" else value + rng.choice(["", "", " "])

    return spell


@pytest.mark.parametrize("seed", range(48))
def test_a_saved_table_reads_back(saved, workbook, seed):
    rng = random.Random(seed)
    table, spell = random_table(rng), random_speller(rng)
    rows = [[spell(name, value) for value in values] for name, values in table.items()]
    empty = [""] * len(table)
    title = rng.choice([[], [["Başvurular, 2025", *empty[1:]], empty], [["Rapor"]]])
    page = [*title, list(table), *zip(*rows, strict=True), *[empty] * rng.randint(0, 2)]
    if seed % 6 == 0:
        path = workbook(Veri=page)
    else:
        text = io.StringIO()
        csv.writer(
            text,
            delimiter=rng.choice(",;\t|"),
            lineterminator=rng.choice(["\n", "\r\n"]),
            quoting=rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
        ).writerows(page)
        path = saved(
            text.getvalue(), encoding=rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1254"])
        )
    assert read(path).to_dict(as_series=False) == table
