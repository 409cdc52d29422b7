"""A card's PMML, scored by independent evaluators, against `decide`.

They need Java, so `make test-pmml` and `make test-engines` run those, by setting PMML_ENGINES.
"""

import os
import zipfile
from importlib import resources
from itertools import groupby
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest
from formula_tables import BOOK, FEATURES, patients, random_model
from sql_models import CITY, applicants, borrowers, fitted, jobs_model, with_letters

import karar

ENGINES = [name for name in os.environ.get("PMML_ENGINES", "").split(",") if name]
NAMES = {"": "http://www.dmg.org/PMML-4_4"}


def jpmml(path):
    from jpmml_evaluator import make_evaluator

    return make_evaluator(str(path), backend="jpype").verify().evaluate


def pypmml(path):
    from pypmml import Model

    return Model.fromFile(str(path)).predict


@pytest.fixture(scope="module")
def schema():
    """The standard's XML schema, as JPMML ships it."""
    import xmlschema

    jar = next(Path(str(resources.files("jpmml_evaluator"))).rglob("pmml-model-[0-9]*.jar"))
    return xmlschema.XMLSchema(zipfile.Path(jar, "pmml.xsd").read_text("utf-8"))


@pytest.fixture(params=ENGINES)
def check(request, schema, tmp_path):
    def against_decide(card, rows, stored=None, reasons_against="average"):
        path = tmp_path / "card.pmml"
        path.write_bytes(karar.to_pmml(card, reasons_against=reasons_against).encode())
        schema.validate(path)
        evaluate = {"jpmml": jpmml, "pypmml": pypmml}[request.param](path)
        wanted = card.decide(rows, 4, reasons_against).to_dicts()
        for row, want in zip((rows if stored is None else stored).to_dicts(), wanted, strict=True):
            got = {name.removeprefix("karar_"): x for name, x in dict(evaluate(row)).items()}
            for name in (name for name in want if not name.startswith("reason")):
                value = (
                    str(want[name])
                    if name == "prediction" and want[name] is not None
                    else want[name]
                )
                assert got[name] == pytest.approx(value, abs=1e-9), (name, row)
            # One of the engines repeats the last code where it has no more.
            codes = [c for c, _ in groupby(got[f"reason_code_{k}"] for k in range(1, 5)) if c]
            texts = [want[f"reason_{k}"] for k in range(1, 5) if want[f"reason_{k}"]]
            named = [text.split(" is ")[0] for text in texts]
            assert codes == [want.get(f"reason_code_{k}", n) for k, n in enumerate(named, 1)], row

    return against_decide


@pytest.mark.parametrize("against", ["average", "best"])
@pytest.mark.parametrize("unseen", ["worst", "neutral", "refer"])
def test_scores_grades_flags_and_reason_codes(check, unseen, against):
    odd = pl.DataFrame(
        {"debt": [-8, 77.5, 77.4, -1e30], "home": ["tent", None, "", "own"]}, strict=False
    )
    rows = pl.concat([borrowers(150, 2), odd], how="diagonal")
    check(with_letters(karar.Scorecard, unseen=unseen, grades=4), rows, reasons_against=against)


@pytest.mark.parametrize("name", ["scorecard", "floored scorecard", "scorecard of flags"])
def test_awkward_names_and_labels(check, name):
    rows = applicants(150, 2).with_columns(pl.col(CITY).replace("two\nlines", "two lines"))
    check(fitted(name, True), rows, rows.with_columns(pl.col("owner").cast(str)))


def test_numbered_levels_missing_codes_and_inputs_named_as_outputs(check):
    rng = np.random.default_rng(0)
    rows = pl.DataFrame({"grade": rng.integers(1, 4, 900), "score": rng.integers(0, 50, 900)})
    bad = rng.logistic(size=900) < (rows["grade"] + rows["score"] / 10 - 5).to_numpy()
    codebook = {"grade": {"kind": "category", "missing": [9]}, "score": {"missing": [999]}}
    card = karar.Scorecard(codebook=codebook, event=True, grades=3).fit(rows, bad)
    check(card, pl.concat([rows[:30], pl.DataFrame({"grade": [9, 7, 1], "score": [3, 3, 999]})]))


@pytest.mark.parametrize("from_file", [False, True])
def test_levels_that_were_typed_oddly_in_every_training_row(check, tmp_path, from_file):
    check(*jobs_model(karar.Scorecard, tmp_path / "jobs.csv" if from_file else None))


def test_other_spellings_of_levels_and_missing_codes(check):
    k, levels = np.arange(1200), ["İzmir", "a-b c", "AA", "Aa", "06", "çiftçi", None]
    rows = pl.DataFrame({"x": [levels[j] for j in k % 7]})
    card = karar.Scorecard(codebook={"x": {"missing": ["Refused"]}}).fit(rows, k % 10 < k % 7 + 1)
    cells = [
        "IZMIR",
        "ızmır",
        "A - B  c",
        "ab c",
        "AA ",
        "aa",
        "6",
        "C\u0327IFTC\u0327I",
        "REFUSED ",
        "\t",
    ]
    check(card, pl.DataFrame({"x": [*cells, None]}))


def test_single_precision_counts_as_it_was_typed(check):
    """An engine widens a single bit for bit, which puts 0.35, 0.63 and 0.7 below their cuts."""
    k, values = np.arange(1200), np.array([-9.99, 0.05, 0.35, 0.63, 0.7, 99.9])
    codebook = {"x": {"special": {-9.99: ""}, "missing": [99.9]}, "level": {"kind": "category"}}
    rows = pl.DataFrame({"x": values[k % 6], "level": values[k // 6 % 2 + 2]})
    card = karar.Scorecard(codebook=codebook, cuts={"x": [0.35, 0.63, 0.7]})
    card.fit(rows, k // 12 % 10 < 1 + k % 6 + 3 * (k // 6 % 2))
    check(card, rows[:12], rows[:12].cast(pl.Float32))
    check(card, rows[:12].with_columns(pl.col("x") - 1e-12))


def test_a_card_of_format_1_keeps_its_rule(check):
    folder = Path(__file__).parents[1] / "saved_models" / "v1"
    card = karar.load(folder / "scorecard.json")
    check(card, karar.read(folder / "rows.csv")[card.fitted.blueprint.required_columns][:60])


def test_the_document_holds_the_printed_card():
    card = with_letters(karar.Scorecard)
    model = ElementTree.fromstring(karar.to_pmml(card, reasons_against="best")).find(
        "Scorecard", NAMES
    )
    table = card.table()
    assert int(model.get("initialScore")) == table["points"][0]
    columns = model.findall(".//Characteristic", NAMES)
    assert [column.get("name") for column in columns] == ["debt", "home", "income", "late"]
    for column in columns:
        points = table.filter(column=column.get("name"))["points"]
        assert {int(attribute.get("partialScore")) for attribute in column} == set(points)
        assert float(column.get("baselineScore")) == pytest.approx(points.max(), abs=1e-4)
    texts = [
        found.get("value") for found in model.findall(".//*[@reasonCode='H1']/Extension", NAMES)
    ]
    assert set(texts) == {"Home isn't owned"}


def test_the_command(cli, tmp_path):
    (card := with_letters(karar.Scorecard)).save(saved := tmp_path / "card.json")
    cli("export", saved, "-o", tmp_path / "card.pmml", "--reasons", 2, "--reasons-against", "best")
    want = karar.to_pmml(card, reasons=2, reasons_against="best")
    assert (tmp_path / "card.pmml").read_text("utf-8") == want
    assert cli("export", saved, "-o", tmp_path / "a.html", "--reasons", 2).exit_code == 2
    with pytest.raises(karar.KararError, match="Only a scorecard"):
        karar.to_pmml(fitted("logistic"))


def test_a_character_that_xml_cannot_hold_is_refused():
    rows = pl.DataFrame({"a\x07": [0, 1] * 100})
    with pytest.raises(karar.KararError, match="control character"):
        karar.to_pmml(karar.Scorecard().fit(rows, np.arange(200) % 8 > 4))


def test_tick_boxes(check):
    random = np.random.default_rng(0)
    ways, ticks = np.array(["Bus", "Minibus", "Car (own)"]), random.random((900, 3)) < 0.4
    late = ticks @ [2, -2, 2] + random.logistic(size=900) > 2
    form = pl.DataFrame({"travel": [";".join(ways[row]) or None for row in ticks]})
    card = karar.Scorecard(event=True).fit(form, late)
    check(card, pl.concat([form[:20], pl.DataFrame({"travel": ["CAR (OWN) ; bus", "Ferry"]})]))


def test_a_card_takes_raw_columns(check):
    features = [*FEATURES, "smoking"]
    card = karar.Scorecard(
        codebook=BOOK | {"bmi": {"formula": BOOK["bmi"]["formula"]}},
        features=features,
        force_in=features,
    ).fit(patients(), "died")
    odd = patients(3, 2).with_columns(
        boy=0.0, smoking=pl.Series(["pipe", " NEVER", None]), sex=pl.Series([3, 1, None])
    )
    check(card, pl.concat([patients(40, 1), odd]).drop("outcome"))


@pytest.mark.parametrize("seed", range(3))
def test_random_formulas(check, seed):
    def card(features, **settings):
        cuts = {name: [-1.01, 0.01, 0.49, 1.01, 2.01, 7.01] for name in features}
        return karar.Scorecard(
            features=features, cuts=cuts, force_in=features, event=True, **settings
        )

    model, rows = random_model(np.random.default_rng(seed), card, 5)
    check(model, rows, rows.with_columns(pl.col(pl.Date).cast(pl.Int32)))
