"""The calculator, filled in by a real browser, against `decide` and `explain`."""

from datetime import date
from urllib.parse import unquote

import numpy as np
import polars as pl
import pytest
from formula_tables import BOOK, FEATURES, patients, random_model
from sql_models import CITY, INCOME, MODELS, applicants, fitted, with_letters

import karar

# Sets each control as a user would, by what it shows, and reads the page after each row.
# A null is marked as unknown.
FILL = """rows => rows.map(row => {
    const fields = JSON.parse(document.getElementById("model").textContent).fields;
    fields.forEach(({column}, k) => {
        const control = document.getElementById(`field-${k}`), text = row[column];
        if (control.options) {
            const texts = [...control.options].map(option => option.textContent);
            const other = text === null ? "(unknown)" : "(not listed)";
            control.selectedIndex = texts.indexOf(texts.includes(text) ? text : other);
        } else {
            control.value = text ?? "";
            const unknown = document.getElementById(`field-${k}-unknown`);
            if (unknown) unknown.checked = text === null;
        }
    });
    document.querySelector("form").dispatchEvent(new Event("input"));
    const shown = (name) => Object.fromEntries([...document.querySelectorAll(`[data-${name}]`)]
        .map(({dataset}) => [dataset[name], dataset.value]));
    return [shown("result"), shown("line")];
})"""


@pytest.fixture(scope="module")
def opened(browser, tmp_path_factory):
    page, complaints = browser.new_page(), []
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda complaint: complaints.append(complaint))
    page.on("request", lambda sent: sent.url.startswith("file:") or complaints.append(sent.url))

    def open_page(model, **options):
        path = tmp_path_factory.mktemp("calculator") / "page.html"
        karar.write_calculator(model, path, **options)
        page.goto(path.as_uri())
        return page

    yield open_page
    assert complaints == []


def typed(value):
    if isinstance(value, bool):
        return "Yes" if value else "No"
    return None if value is None else str(value).replace("\n", " ")


def check(page, model, rows, **labels):
    shown = rows.with_columns(pl.col(name).replace_strict(own) for name, own in labels.items())
    cells = [{name: typed(value) for name, value in row.items()} for row in shown.to_dicts()]
    wanted, lines = model.decide(rows).to_dicts(), model.explain(rows)
    for k, (results, bars) in enumerate(page.evaluate(FILL, cells)):
        assert any(name.startswith("p_") for name in results)
        for name, shown in results.items():
            want = wanted[k][unquote(name)]
            if isinstance(want, float):
                assert float(shown) == pytest.approx(want, abs=1e-9, rel=0)
            else:
                assert shown == str(want if want is not None else "")
        own = lines.filter(pl.col("row") == k)
        for name, size in own["column", "points" if "score" in results else "evidence"].rows()[1:]:
            if name != model.fitted.blueprint.offset:
                assert float(bars.get(name, 0)) == pytest.approx(size, abs=1e-9, rel=1e-9)


@pytest.mark.parametrize("name", MODELS)
def test_the_page_equals_decide_and_its_bars_equal_explain(opened, name):
    odd = pl.DataFrame({"age": [None, 500, 50], CITY: ["Paris", None, "AA"], "select": [0.0] * 3})
    rows, model = pl.concat([applicants(30, 2), odd], how="diagonal"), fitted(name, True)
    check(opened(model), model, rows)


@pytest.fixture(scope="module")
def clinic():
    rng = np.random.default_rng(0)
    days = np.where(rng.random(900) < 0.3, -1, rng.integers(1, 3000, 900))
    rows = pl.DataFrame(
        {
            "days": days,
            "rate": rng.uniform(0.05, 0.3, 900),
            "seen": pl.Series(rng.integers(19000, 19900, 900)).cast(pl.Date),
        }
    )
    risk = rng.logistic(size=900) < days / 1000 + 10 * rows["rate"].to_numpy() - 3
    codebook = {
        "days": {"label": "Wait", "unit": "days", "special": {-1: "Never"}, "missing": [9999]},
        "rate": {"label": "Rate", "unit": "fraction"},
        "seen": {"label": "Seen", "kind": "number"},
    }
    return karar.Logistic(codebook=codebook, event=True).fit(rows, risk), rows


def risk_shown(page):
    value = page.locator(".risk dd").get_attribute("data-value")
    return float(value) if value else None


def mark_unknown(page, *fields):
    for k in fields:
        page.check(f"#field-{k}-unknown")


def risk_of(model, days=None, rate=None, seen=None):
    schema = {"days": pl.Float64, "rate": pl.Float64, "seen": pl.Date}
    row = pl.DataFrame([(days, rate, seen)], schema, orient="row")
    return pytest.approx(model.decide(row)["p_True"].item(), abs=1e-9, rel=0)


@pytest.mark.parametrize(
    ("lang", "readings"),
    [
        ("en", {"12,5": 12.5, "1,250": 1250, "1.250": 1.25, "1,234.5": 1234.5, "0,125": 0.125}),
        ("tr", {"12,5": 12.5, "1,250": 1.25, "1.250": 1250, "1.234,5": 1234.5, "12.5": 12.5}),
    ],
)
def test_numbers_are_read_as_people_type_them(opened, clinic, lang, readings):
    page, model = opened(clinic[0], lang=lang), clinic[0]
    mark_unknown(page, 1, 2)
    for text, value in {**readings, " 1 200 ": 1200, "−1": -1, "9999": None, "1e3": 1000}.items():
        page.fill("#field-0", text)
        assert risk_shown(page) == risk_of(model, value), text
    for text in (
        "12a",
        "1,2,3",
        "-",
        "1.23.4",
        "0x10",
        "1e999",
        "e5",
        "1 5",
        "12 50",
        "5%",
        "3 ay",
    ):
        page.fill("#field-0", text)
        assert risk_shown(page) is None, text
        assert page.get_attribute("#field-0", "aria-invalid") == "true"
    page.fill("#field-0", "1.250" if lang == "tr" else "1,250")
    assert "1250" in page.inner_text("#field-0-message")


def test_the_keyboard_reaches_codes_percentages_and_warnings(opened, clinic):
    page, model = opened(clinic[0]), clinic[0]
    page.keyboard.press("Tab")
    page.keyboard.type("5000\n")
    assert "Outside the training range" in page.inner_text("#field-0-message")
    for key in ("Tab", "Tab", "ArrowDown", "Tab", *"12.3"):
        page.keyboard.press(key)
    page.get_by_label("Seen", exact=True).fill("2023-01-15")
    assert risk_shown(page) == risk_of(model, -1, 0.123, date(2023, 1, 15))
    assert page.inner_text("#cautions") == ""
    assert page.locator("label[for]").all_inner_texts() == ["Wait (days)", "Rate (%)", "Seen"]
    page.fill("#field-1", "90")
    assert page.inner_text("#cautions") == "Values outside the training range: 1"
    page.get_by_role("button").press("Enter")
    page.get_by_text("mark as unknown: 3").wait_for()
    assert risk_shown(page) is None and page.locator("[aria-invalid=true]").count() == 0


def test_there_is_no_result_until_each_field_is_answered(opened):
    page = opened(card := with_letters(karar.Scorecard, unseen="refer", grades=4))

    def is_blank():
        results = set(page.locator("#result dd").all_inner_texts())
        return results == {"–"} and page.is_hidden("#bars")

    assert is_blank() and page.locator("[aria-invalid=true]").count() == 0
    page.fill("#field-0", "10")
    page.fill("#field-2", "0")
    assert is_blank() and page.inner_text("#cautions").endswith("mark as unknown: 2")
    assert page.locator("[aria-invalid=true]").get_attribute("id") == "field-1"
    assert page.inner_text("#field-1-message") == "Fill this in, or mark it as unknown."
    page.select_option("#field-1", label="own")
    page.fill("#field-3", "30")
    mark_unknown(page, 0)
    wanted = card.decide(pl.DataFrame({"debt": [None], "home": "own", "late": 0, "income": 30}))
    assert page.inner_text("[data-result=score]") == str(wanted["score"].item())
    assert page.inner_text("#field-0-message") == "Scored as a missing value."
    assert page.inner_text("#cautions") == "Unknown fields, scored as missing values: 1"
    page.fill("#field-3", " ")
    assert is_blank()


def test_a_half_typed_date_gives_no_result(opened, clinic):
    page = opened(clinic[0])
    mark_unknown(page, 0, 1)
    page.focus("#field-2")
    for key in "0101202":  # the same day whether the month comes first or second
        page.keyboard.press(key)
        assert risk_shown(page) is None
    assert page.inner_text("#field-2-message") == "Complete the date."
    page.keyboard.press("3")
    assert risk_shown(page) == risk_of(clinic[0], seen=date(2023, 1, 1))


def stepped(low, cut, high):
    """Rows whose rate is 10% below the cut, and 60% from it on."""
    events = np.concatenate([np.arange(100) < count for count in (10, 60, 60)])
    return pl.DataFrame({"x": np.repeat([low, cut, high], 100), "y": events})


@pytest.mark.parametrize("lang", ["en", "tr"])
@pytest.mark.parametrize(
    ("unit", "values", "on_the_cut", "refused"),
    [
        ("TL", (5, 12500, 20000), ["12.500 TL", "₺12.500", "12 500 tl", "12500TRY"], ["$12500"]),
        ("%", (10, 29, 40), ["29", "29%", "%29", "% 29"], ["%29%", "2%9", "29 TL"]),
        ("fraction", (0.1, 0.29, 0.4), ["29", "29%", "%29", "29,0 %"], ["29 fraction"]),
        ("fraction", (-0.4, -0.29, 0.4), ["-%29", "%-29", "−29%"], ["-%-29"]),
        ("months", (6, 24, 36), ["24 ay", "24 months", "24month"], ["2 years", "24 m"]),
        ("m", (1.5, 2.01, 2.2), ["2.01 m", "2,01m"], ["201 cm", "2010 mm"]),
    ],
)
def test_a_field_takes_its_own_unit(opened, lang, unit, values, on_the_cut, refused):
    card = karar.Scorecard(event=True, cuts={"x": [values[1]]}, codebook={"x": {"unit": unit}})
    page = opened(card.fit(stepped(*values), "y"), lang=lang)
    for text in on_the_cut:
        page.fill("#field-0", text)
        assert risk_shown(page) == pytest.approx(0.6, abs=0.02), text
    for text in refused:
        page.fill("#field-0", text)
        assert risk_shown(page) is None, text


@pytest.mark.parametrize("rows", [400, 20_000])
def test_only_a_column_of_zeros_and_ones_is_a_choice(opened, rows):
    rng = np.random.default_rng(0)
    flags = {f"flag {p}": (rng.random(rows) < p) * 1 for p in (0.03, 0.15, 0.5, 0.85, 0.97)}
    shares = {
        f"share {low}": rng.uniform(low, high, rows).clip(0, 1).round(1)
        for low, high in [(0, 1), (-12, 1.2), (-0.2, 13)]
    }
    table = pl.DataFrame(flags | shares)
    model = karar.Logistic().fit(table, rng.random(rows) < 0.3)
    page = opened(model)
    assert page.locator(".field:has(select) label").all_inner_texts() == [*flags]
    assert page.locator("#field-0 option").all_text_contents() == ["Choose…", "0", "1", "(unknown)"]
    check(page, model, table.head(10))


def test_the_result_names_the_outcome_and_the_cut_off(opened, german):
    loans = german["duration_months", "savings", "risk"]
    page = opened(karar.Scorecard(event="bad", threshold=1 / 3).fit(loans, "risk"))
    assert page.inner_text(".risk dt") == "Probability that risk is 'bad'"
    # 600 points stand for odds of 50 to 1, and 20 double them: 600 + 20 log2(2 / 50) = 507.1.
    assert page.inner_text("#rule") == "It predicts 'bad' below 508 points."
    page = opened(karar.Logistic().fit(loans, "savings"))
    assert page.inner_text("#result h2") == "savings"
    page.select_option("#field-1", label="(not listed)")
    page.fill("#field-0", "12")
    assert "no such level" in page.inner_text("#field-1-message")
    assert page.inner_text("#cautions") == "Levels that are not listed: 1"


def test_the_pinned_result_does_not_cover_the_focused_field(opened, german):
    page = opened(karar.Logistic().fit(german, "savings"), lang="tr")
    page.set_viewport_size({"width": 360, "height": 640})
    page.get_by_role("button").focus()
    for _ in range(page.locator("input, select").count()):
        page.keyboard.press("Shift+Tab")
        result, field = (page.locator(s).bounding_box() for s in ("#result", ".field:focus-within"))
        assert result["y"] + result["height"] <= field["y"] + 1 < 640


def test_labels_stay_text_and_fit_a_phone(opened):
    names = ["</script><script>alert(1)</script>", "<img src=x onerror=alert(1)>", "__proto__"]
    levels = ["<b>{{7*7}}</b>", "<!--<script>" + "W" * 80]
    k = np.arange(200)
    rows = pl.DataFrame(dict(zip(names, [k % 7, np.take(levels, k % 2), k % 11], strict=True)))
    model = karar.Logistic(event="<i>").fit(rows, np.where(k % 4 + k % 3 > 3, "<i>", "$&{0}"))
    page = opened(model, title="</title><u>")
    page.set_viewport_size({"width": 320, "height": 640})
    assert page.locator("img, b, i, u").count() == 0 and page.title() == "</title><u>"
    assert page.locator("label[for]").all_inner_texts() == names
    assert set(levels) < set(page.locator("option").all_text_contents())
    mark_unknown(page, 0)
    page.select_option("#field-1", label="(unknown)")
    page.get_by_label("__proto__", exact=True).fill("3")
    assert "'<i>'" in page.inner_text("#legend") and "'$&{0}'" in page.inner_text("#legend")
    row = pl.DataFrame({names[0]: [None], names[1]: [None], names[2]: [3]})
    assert risk_shown(page) == pytest.approx(model.decide(row)["p_<i>"].item(), abs=1e-9)
    assert page.evaluate("document.documentElement.scrollWidth") <= 320


def test_the_page_holds_no_training_value(tmp_path):
    karar.write_calculator(fitted("logistic"), tmp_path / "page.html")
    text = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert not any(repr(x)[:12] in text for x in applicants(1500, 0)[INCOME].drop_nulls())


def test_the_command(cli, clinic, tmp_path):
    model, rows = clinic
    model.save(saved := tmp_path / "model.json")
    assert cli("export", saved, "-o", tmp_path / "a.html", "--lang", "tr").exit_code == 0
    karar.write_calculator(model, tmp_path / "b.html", lang="tr")
    assert (tmp_path / "a.html").read_bytes() == (tmp_path / "b.html").read_bytes()
    assert "must end in .html" in cli("export", saved, "-o", tmp_path / "a.pdf").stderr
    with pytest.raises(karar.KararError, match="cannot be written as a calculator"):
        karar.write_calculator(karar.QDA().fit(rows["days", "rate"], rows["rate"] > 0.2), saved)


def test_a_card_marks_unseen_values_and_refers(opened):
    page = opened(with_letters(karar.Scorecard, unseen="refer", grades=4))
    for label, text in {"debt": "10", "late": "0", "income": "30"}.items():
        page.get_by_label(label, exact=True).fill(text)
    page.get_by_label("home").select_option(label="(not listed)")
    assert page.inner_text("[data-result=prediction]") == "Refer"
    assert "lowest points" in page.inner_text("#field-1-message")
    assert page.inner_text("#cautions") == "Fields scored by the rule for unseen values: 1"
    page.get_by_label("home").select_option(label="own")
    assert page.inner_text("[data-result=prediction]") == "good"
    assert page.inner_text("#field-1-message") == page.inner_text("#cautions") == ""


def test_it_asks_for_raw_columns(opened):
    model = karar.Logistic(codebook=BOOK, features=FEATURES).fit(patients(), "died")
    page, rows = opened(model), patients(30, 1)
    fields = page.evaluate("JSON.parse(document.getElementById('model').textContent).fields")
    assert {field["column"] for field in fields} == {*rows.columns} - {"outcome"}
    check(page, model, rows, sex={1: "Erkek (1)", 2: "Kadın (2)"})


@pytest.mark.parametrize("seed", range(4))
def test_random_formulas(opened, seed):
    model, rows = random_model(np.random.default_rng(seed))
    check(opened(model), model, rows)
