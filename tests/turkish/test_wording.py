"""What a Turkish reader sees, and what must stay the same for programs."""

import math
import pickle

import polars as pl
import pytest

import karar
from karar.explanations.summary import row_summary
from karar.messages import KararError, say
from karar.messages.wording import number
from karar.numerics.threads import in_order


@pytest.fixture
def loans(tmp_path):
    """Tenants go bad at odds of 600 to 400 and owners at 200 to 800: an odds ratio of 6."""
    rows = ["kira;kötü"] * 600 + ["kira;iyi"] * 400 + ["ev;kötü"] * 200 + ["ev;iyi"] * 800
    path = tmp_path / "krediler.csv"
    path.write_text("\n".join(["konut;risk", *rows, "ev;", ""]), "utf-8")
    return path


def squeezed(text):
    return [" ".join(line.split()) for line in text.splitlines()]


@pytest.mark.parametrize(
    ("value", "spec", "expected"),
    [
        (1234567, "", "1.234.567"),
        (-1234.5, ",.2f", "-1.234,50"),
        (0.125, ".1%", "%12,5"),
        (-0.125, ".1%", "-%12,5"),
        (0.125, "+.1%", "+%12,5"),
        (1.5e-7, "", "1,5e-07"),
    ],
)
def test_numbers(value, spec, expected):
    with karar.language("tr"):
        assert number(value, spec) == expected


def test_decimal_commas_do_not_run_into_the_commas_of_a_list():
    with karar.language("tr"):
        assert say("{value}", value=[0.5, 1.5, 2]) == "0,5; 1,5 ve 2"
        assert say("{value}", value=[1, 2, 3]) == "1, 2 ve 3"
    assert say("{value}", value=[0.5, 1500, 2]) == "0.5, 1,500 and 2"


def test_a_summary_and_its_note(cli, loans):
    result = cli("fit", loans, "--target", "risk", "--event", "kötü", "--lang", "tr")
    lines = squeezed(result.stdout)
    assert lines[0] == "Lojistik regresyon"
    assert "Sınıflar iyi (%60,0) ve kötü (%40,0)" in lines
    assert "Kullanılan gözlem 2.000" in lines
    assert "Terim Katsayı Std. hata p Odds oranı %95 GA" in lines
    # Woolf: the error of log 6 is √(1/600 + 1/400 + 1/200 + 1/800), and that of log ¼ is √(1/160).
    assert "(Sabit terim) -1,386 0,07906 <0,001" in lines
    assert "konut[kira] 1,792 0,1021 <0,001 6,00 4,91; 7,33" in lines
    assert (result.stdout + result.stderr).count(
        "Bağımlı değişkeni eksik olan 1 gözlem dışarıda"
    ) == 1


def test_reasons():
    table = pl.DataFrame({"borç": [0.5, 1.5, 2.5, 3.5, 4.5, 5.0], "y": [0, 0, 1, 0, 1, 1]})
    model = karar.Logistic(event=1).fit(table, "y")
    with karar.language("tr"):
        decisions = model.decide(table, reasons=1)
    assert decisions["reason_1"][4] == "borç değeri 4,5 (ortalama 2,917)"
    assert decisions.columns == model.decide(table, reasons=1).columns


def test_errors_on_the_command_line(cli, loans, monkeypatch):
    monkeypatch.chdir(loans.parent)
    result = cli("fit", loans, "--target", "rsk", "--lang", "tr")
    assert (
        result.stderr == "Hata: 'rsk' adında bir değişken yok. Şunu mu demek istediniz: 'risk'?\n"
    )
    result = cli("predict", "yok.json", loans, "--lang", "tr")
    assert (
        result.stderr == "Hata: 'yok.json' modeli okunamıyor: Böyle bir dosya ya da klasör yok.\n"
    )


def test_an_error_stays_turkish_outside_its_block():
    with pytest.raises(KararError) as caught, karar.language("tr"):
        karar.Logistic().fit(pl.DataFrame({"x": [1, 2], "y": "iyi"}), "y")
    expected = (
        "Hedefte tek bir sınıf var: 'iyi'. Sınıflandırma için en az iki sınıftan gözlem gerekir."
    )
    assert str(caught.value) == str(pickle.loads(pickle.dumps(caught.value))) == expected


def test_a_saved_note_is_worded_in_the_language_of_its_reader(cli, loans, tmp_path):
    cli("fit", loans, "--target", "risk", "-o", tmp_path / "model.json", "--lang", "tr")
    [note] = karar.load(tmp_path / "model.json").notes_
    assert str(note).endswith("has no label and was left out.")
    with karar.language("tr"):
        assert str(note) == "Bağımlı değişkeni eksik olan 1 gözlem dışarıda bırakıldı."


def test_bayes_keeps_its_keys_and_shows_turkish_names():
    with karar.language("tr"):
        working = karar.bayes(prevalence=0.01, sensitivity=0.9, specificity=0.95)
        lines = squeezed(str(working))
    assert math.isclose(working.posterior["ill"], 2 / 13)
    assert list(working.likelihoods) == ["Positive test"]
    assert {"hasta hasta değil", "× Pozitif test 0,9 0,05", "Karar hasta değil"} <= set(lines)


@pytest.mark.parametrize("kind", ["logistic", "scorecard", "naive-bayes"])
def test_output_for_programs_is_the_same_in_both_languages(cli, examples, tmp_path, kind):
    data = examples / "german_credit.csv"

    def outputs(language):
        model = tmp_path / f"{language}.json"
        commands = [
            ["fit", data, "--target", "risk", "--event", "bad", "--model", kind, "-o", model],
            ["predict", model, data],
            ["explain", model, data, "--row", 1, "--json"],
            ["sql", model, "--table", "loans"],
        ]
        results = [cli(*command, "--lang", language) for command in commands]
        assert [result.exit_code for result in results] == [0] * len(commands)
        return [model.read_bytes(), *(result.stdout for result in results[1:])]

    assert outputs("tr") == outputs("en")


def test_an_explanation_gives_numbers_a_comma_and_leaves_labels_alone():
    table = pl.DataFrame({"a": [0.5, 1.5, 2.5] * 4, "b": [0.25, 0.75] * 6, "y": [0, 1, 1, 0] * 3})
    table = table.with_columns(sürüm=pl.Series(["v1.2"] * 6 + ["v1.3"] * 6))
    model = karar.Logistic([karar.interaction("a", "b")], penalty="l2").fit(table, "y")
    decision, lines = model.decide(table[0]).row(0, named=True), model.explain(table[0])
    with karar.language("tr"):
        grid = row_summary(model.fitted, 1, decision, lines.drop("row")).sections[1]
    values = {column: value for column, value, _ in grid.rows[1:-1]}
    assert values == {"a": "0,5", "b": "0,25", "sürüm": "v1.2", "a:b": "0,5; 0,25"}


@pytest.mark.parametrize(
    ("kind", "header"),
    [("knn", "Komşu Uzaklık Sınıf Oy"), ("qda", "Sınıf Önsel Uzaklık Log-yoğunluk Olasılık")],
)
def test_distances_have_turkish_headers(cli, examples, tmp_path, kind, header):
    data, model = examples / "penguins.csv", tmp_path / "model.json"
    cli("fit", data, "--target", "species", "--model", kind, "-o", model)
    assert header in squeezed(cli("explain", model, data, "--row", 1, "--lang", "tr").stdout)


def test_pool_threads_speak_their_callers_language(monkeypatch):
    monkeypatch.setenv("KARAR_THREADS", "2")
    with karar.language("tr"):
        assert list(in_order(number, [0.5, 1.5, 2.5])) == ["0,5", "1,5", "2,5"]
    assert list(in_order(number, [0.5, 1.5, 2.5])) == ["0.5", "1.5", "2.5"]


def test_a_language_holds_until_its_block_ends_or_for_good():
    with karar.language("en"):
        karar.language("tr")
        assert say("Rows") == "Gözlem sayısı"
    assert say("Rows") == "Rows"
