"""A card after its fit: monitoring, the incumbent, changes, rejects, and its pack."""

import json
from datetime import date, timedelta

import docx
import numpy as np
import openpyxl
import polars as pl
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from scipy.special import expit, logit
from scipy.stats import beta
from sklearn.metrics import roc_auc_score

import karar
from karar.columns.level_order import rating_order
from karar.columns.periods import period_order
from karar.evaluation.monitoring import lights
from karar.messages import recording
from karar.messages.scorecard import ListedColumnAbsent, NotTwoClasses, RatingsOrdered
from karar.messages.tables import CodesRead

GRADES = {"A": 0.05, "B": 0.15, "C": 0.3, "D": 1}


def loans(rows=4000, seed=0, base=-2.0, bureau=1300):
    rng = np.random.default_rng(seed)
    score, burden = rng.normal(bureau, 200, rows).round(), rng.random(rows).round(3)
    risk = expit(base - (score - 1300) / 200 + 2 * (burden - 0.5))
    return pl.DataFrame({"bureau": score, "burden": burden, "bad": 1 * (rng.random(rows) < risk)})


@pytest.fixture(scope="module")
def card():
    return karar.Scorecard(event=1, grades=GRADES, threshold=0.2, max_bins=10).fit(loans(), "bad")


@pytest.fixture(scope="module")
def months():
    """As in development, then with twice the odds, then with worse applicants and no outcomes."""
    parts = {
        "2024-12": loans(3000, 1),
        "2025-01": loans(3000, 2, base=-1.3),
        "2025-02": loans(3000, 3, bureau=1100).with_columns(bad=pl.lit(None, pl.Int64)),
    }
    return pl.concat(t.with_columns(month=pl.lit(m)) for m, t in parts.items()).sample(
        fraction=1, shuffle=True, seed=0
    )


def psi(old, new):
    return (new - old) @ np.log(new / old)


def test_each_period_has_the_figures_of_its_own_rows(card, months):
    found = karar.evaluate(card, months, period="month")
    assert found.periods["period"].to_list() == ["2024-12", "2025-01", "2025-02"]
    developed = card.decide(loans())
    edges = np.sort(developed["p_1"])[399:-1:400]
    for row in found.periods.to_dicts():
        own = months.filter(month=row["period"])
        decided, monitored = card.decide(own), found.monitoring
        old, new = (
            np.bincount(edges.searchsorted(d["p_1"])) / len(d) for d in (developed, decided)
        )
        assert (row["rows"], row["score_psi"]) == (3000, pytest.approx(psi(old, new)))
        assert row["approval_rate"] == pytest.approx((decided["score"] >= card.min_points_).mean())
        assert row["predicted"] == pytest.approx(decided["p_1"].mean())
        shares = decided["grade"].value_counts().sort("grade")["count"].to_numpy() / 3000
        grades = monitored.grades.filter(period=row["period"])
        assert_allclose(grades["share"], shares)
        assert_allclose(monitored.bands.filter(period=row["period"])["share"], new)
        assert row["concentration"] == pytest.approx(shares @ shares)
        old, new = (
            np.unique(card.woe(t)["bureau"], return_counts=True)[1] / len(t) for t in (loans(), own)
        )
        drift = monitored.drift.filter(period=row["period"], column="bureau")
        assert drift["psi"].item() == pytest.approx(psi(old, new))
        if row["period"] == "2025-02":
            assert row["observed"] is row["gini"] is None
            continue
        assert row["observed"] == pytest.approx(own["bad"].mean())
        assert row["gini"] == pytest.approx(2 * roc_auc_score(own["bad"], decided["p_1"]) - 1)
        is_b = decided["grade"] == "B"
        d, n = own["bad"].filter(is_b).sum(), is_b.sum()
        expected = beta.cdf(decided["p_1"].filter(is_b).mean(), d + 0.5, n - d + 0.5)
        assert grades["p_value"][1] == pytest.approx(expected)
    lit = found.monitoring.lights
    assert lit["score"].to_list() == ["green", "green", "red"]
    assert lit["calibration"].to_list() == ["green", "red", None]
    assert len(karar.plot.trend(found, "gini", ax=Figure().subplots()).get_xticks()) == 3


def test_a_few_rows_light_nothing_and_dates_go_by_month(card):
    days = [date(2025, 1, 1) + timedelta(k) for k in range(59)]
    found = karar.evaluate(
        card, loans(59, 4).drop("bad").with_columns(day=pl.Series(days)), period="day"
    )
    assert found.periods["period", "rows"].rows() == [("2025-01", 31), ("2025-02", 28)]
    assert "gini" not in found.periods.columns and "red" not in found.monitoring.lights["score"]


@pytest.mark.parametrize(
    "periods",
    [
        ["Aralık 2024", "Ocak 2025", "Şubat 2025", "Mart 2025"],
        ["Dec-24", "Jan-25", "Apr-25"],
        ["12.2024", "1.2025", "10.2025"],
        ["Q4 2024", "Q1 2025"],
        ["2024-9", "2024-10", "2025-1"],
        ["January", "February", "April"],
    ],
)
def test_periods_are_in_the_order_of_time(periods):
    assert sorted(periods[1:] + periods[:1], key=period_order) == periods


def test_migration(card):
    first, second = (loans(400, seed).with_row_index("customer_id") for seed in (5, 6))
    both = pl.concat([second.with_columns(month=202502), first.with_columns(month=202501)])
    moves = karar.evaluate(card, both, period="month").monitoring.migration
    before, after = (card.decide(rows)["grade"] for rows in (first, second))
    assert moves["rows"].sum() == 400
    for old, new, rows, share in moves.rows():
        assert rows == ((before == old) & (after == new)).sum()
        assert share == pytest.approx(rows / (before == old).sum())


def test_cut_offs_need_no_outcomes(card):
    found = karar.evaluate(card, rows := loans(2000, 7).drop("bad"))
    decided = card.decide(rows)
    for row in found.cut_offs[1:].to_dicts():
        approved = decided.filter(pl.col("score") >= row["points"])
        assert (row["approved"], row["predicted"]) == pytest.approx(
            (len(approved), approved["p_1"].mean())
        )
    assert "in use" in str(found.summary(cut_offs=True))


@pytest.mark.parametrize("as_risk", [False, True])
def test_the_incumbent_is_a_column_in_either_direction(card, as_risk):
    rows = loans(3000, 8).with_columns(old=pl.col("bureau") + pl.int_range(3000) / 3000)
    rows = rows.with_columns(old=pl.when(pl.int_range(3000) >= 100).then("old"))
    scored, column = rows[100:], pl.lit(2000) - pl.col("old") + 1000
    given = rows.with_columns(old=column / 5000) if as_risk else rows
    found, decided = karar.evaluate(card, given, against="old").against, card.decide(scored)
    assert found.other_auc == pytest.approx(roc_auc_score(scored["bad"], -scored["old"]))
    assert found.p_value == pytest.approx(
        karar.delong(scored["bad"], decided["p_1"], -scored["old"]).p_value
    )
    assert ("brier" in found.tests["figure"]) is as_risk and found.without_score == 100
    approved = decided["score"] >= card.min_points_
    formerly = scored["old"].rank(descending=True) <= approved.sum()
    swapped_in = found.swaps_at_same_rate.filter(set="newly approved").row(0, named=True)
    outcomes = scored["bad"].filter(approved & ~formerly)
    assert (swapped_in["labelled"], swapped_in["events"]) == (len(outcomes), outcomes.sum())
    assert found.swaps_at_same_rate.filter(set="newly flagged")["rows"].item() == len(outcomes)


def test_a_code_in_the_incumbent_is_no_score(card):
    rows = loans(3000, 8).with_columns(
        old=pl.when(pl.int_range(3000) < 90).then(-999).otherwise("bureau")
    )
    assert karar.evaluate(card, rows, against="old").against.without_score == 90
    with pytest.raises(karar.KararError, match="as numbers"):
        karar.evaluate(card, rows.with_columns(old=pl.Series(["a", "b"] * 1500)), against="old")


def test_a_changed_card(card, cli, tmp_path):
    rows, old, new = loans(2000, 9), tmp_path / "old.json", tmp_path / "new.json"
    card.save(old)
    words = ["--min-points", 560, "--floor", 0.02, "--grades", "good=0.1,poor=1"]
    assert cli("scorecard", old, *words, "-o", new).exit_code == 0
    changed = karar.load(new)
    before, after = card.decide(rows), changed.decide(rows)
    assert after["score"].equals(before["score"]) and before["p_1"].min() < 0.02
    assert after["p_1"].equals(before["p_1"].clip(0.02))
    assert (after["prediction"] == 0).equals(before["score"] >= 560)
    assert (after["grade"] == "good").equals(before["p_1"] < 0.1)
    assert changed.grade_table()["rows"].to_list() == changed.grade_table(loans())["rows"].to_list()
    assert card.identity_ in str(changed.notes_[-1]) and changed.identity_ != card.identity_
    assert "old.json" in [file.name for file in changed.fitted.origin.inputs]
    assert karar.load(old).identity_ == card.identity_
    assert karar.evaluate(changed, loans()).score_psi == pytest.approx(0, abs=1e-12)


def test_another_scale_keeps_the_risks_and_the_policy(card):
    changed, rows = card.changed(points=700, pdo=50), loans()
    before, after = card.decide(rows), changed.decide(rows)
    assert_allclose(after["score"], 700 - 50 * np.log2(50 * after["p_1"] / after["p_0"]))
    assert np.abs(logit(after["p_1"]) - logit(before["p_1"])).max() < 1.5 * np.log(2) * (
        1 / 20 + 1 / 50
    )
    assert (after["prediction"] == before["prediction"]).mean() > 0.95
    assert (after["grade"] == before["grade"]).mean() > 0.9
    assert karar.evaluate(changed, rows).score_psi == pytest.approx(0, abs=1e-12)
    assert card.changed(grades=3).decide(rows)["grade"].n_unique() == 3
    with pytest.raises(karar.KararError, match="below the cut-off"):
        card.changed(floor=0.3)


def applicants():
    """Two kinds, with bad rates of 10% and 40%, of which a third and a half were refused."""
    cells = {
        ("a", 0): 900,
        ("a", 1): 100,
        ("a", None): 500,
        ("b", 0): 600,
        ("b", 1): 400,
        ("b", None): 1000,
    }
    return pl.DataFrame(
        [k for k, n in cells.items() for _ in range(n)], ["kind", "bad"], orient="row"
    )


@pytest.mark.parametrize("method", ["fuzzy", "parcelling"])
@pytest.mark.parametrize("odds", [1, 3])
def test_reject_inference(method, odds, tmp_path):
    rows = applicants()
    card = karar.Scorecard(event=1, pdo=500, grades=2, reject_inference=method, reject_odds=odds)
    card.fit(rows, "bad").save(tmp_path / "card.json")
    card = karar.load(tmp_path / "card.json")
    a, b = expit(logit([0.1, 0.4]) + np.log(odds))
    expected = [(100 + 500 * a) / 1500, (400 + 1000 * b) / 2000]
    assert_allclose(card.predict_proba({"kind": ["a", "b"]})[:, 1], expected, atol=0.002)
    assert card.grade_table()["labelled", "events"].rows() == [(1000, 100), (1000, 400)]
    known = rows.drop_nulls()
    gini = 2 * roc_auc_score(known["bad"], known["kind"] == "b") - 1
    assert karar.evaluate(card, rows).assessment.gini == pytest.approx(gini)
    assert card.fitted.model.training_gini == pytest.approx(gini) and card.fitted.rows == 2000
    assert "The card without reject inference" in str(card.summary())
    with pytest.raises(karar.KararError, match="needs the refused"):
        card.fit(known, "bad")


def test_folds_infer_too_so_an_approval_rate_holds(cli, tmp_path):
    rows = loans(8000).with_columns(
        bad=pl.when(pl.col("bureau") + 300 * pl.col("bad").shuffle(0) > 1200).then("bad")
    )
    rows.write_csv(file := tmp_path / "rows.csv")
    words = ["--model", "scorecard", "--reject-inference", "fuzzy", "--reject-odds", 4]
    cli("fit", file, "--target", "bad", *words, "--approval-rate", 0.6, "-o", tmp_path / "c.json")
    assert karar.load(tmp_path / "c.json").predict(rows).mean() == pytest.approx(0.4, abs=0.04)
    streamed, whole = (
        karar.Scorecard(reject_inference="parcelling").fit(t, "bad")
        for t in (karar.scan(file), rows)
    )
    assert streamed.identity_ == whole.identity_


def test_indeterminate_outcomes_are_counted_and_are_no_rejects(cli, tmp_path):
    rows = pl.concat(
        [applicants(), pl.DataFrame({"kind": ["a"] * 700, "bad": 2}).cast({"bad": pl.Int64})]
    )
    with pytest.raises(NotTwoClasses) as asked:
        karar.Scorecard().fit(rows, "bad")
    settings = {"event": 1, "reject_inference": "fuzzy", "reject_odds": 3}
    card = karar.Scorecard(codebook=asked.value.choices[2].codebook, **settings).fit(rows, "bad")
    assert card.table().equals(karar.Scorecard(**settings).fit(applicants(), "bad").table())
    rows.write_csv(file := tmp_path / "rows.csv")
    words = ["--target", "bad", "--model", "scorecard", "--declare", "bad:indeterminate=2"]
    said = "700 with an indeterminate outcome; 1,500 without an outcome"
    assert said in " ".join(cli("fit", file, *words, "-o", tmp_path / "c.json").stdout.split())
    cohort = json.loads(cli("evaluate", tmp_path / "c.json", file, "--json").stdout)["cohort"]
    assert (cohort["indeterminate"], cohort["unlabelled"], cohort["analysed"]) == (700, 1500, 2000)


def test_a_pack_that_can_be_signed(cli, months, tmp_path):
    old, new, bins = (tmp_path / name for name in ("old.csv", "new.csv", "bins.xlsx"))
    loans().with_columns(noise=pl.int_range(4000) % 7).write_csv(old)
    (later := months.filter(month="2025-01")).write_csv(new)
    karar.Scorecard(cuts={"burden": [0.5]}, codebook={"noise": {"kind": "unused"}}).fit(
        karar.read(old, where="bureau > 800"), "bad"
    ).save_bins(bins)
    words = ["fit", old, "--target", "bad", "--model", "scorecard", "--grades", 4, "--bins", bins]
    words += [
        "--where",
        "bureau > 800",
        "--min-points",
        530,
        "--test",
        new,
        "-o",
        tmp_path / "c.json",
    ]
    for name in ("pack.docx", "pack.xlsx"):
        assert cli(*words, "--report", tmp_path / name).exit_code == 0
    card, word = karar.load(tmp_path / "c.json"), docx.Document(tmp_path / "pack.docx")
    tables = [[[cell.text for cell in row.cells] for row in table.rows] for table in word.tables]
    opening = " ".join(paragraph.text for paragraph in word.paragraphs[:15])
    assert (
        card.identity_ in opening and "Grade A understates" in opening and "stable" not in opening
    )
    assert [row[0] for row in tables[0][:3]] == [
        "Gini",
        "Approval rate",
        "Bad rate of the approved",
    ]
    lines = [row for table in tables for row in table]
    assert ["burden", "Forced onto the card; Bins fixed by the modeller"] in lines
    assert ["bureau", "Forced onto the card"] in lines and tables[-1][-1][0] == "Approved by"
    assert ["Do not meet 'bureau > 800'", str((loans()["bureau"] <= 800).sum())] in [
        r[:2] for r in lines
    ]
    assert not any("529 points" in text for text in (opening, *map(str, lines)))
    shifts = openpyxl.load_workbook(tmp_path / "pack.xlsx")["Shifts in the bins"].values
    row = next(row for row in shifts if row[0] == "x ≥ 0.5")
    expected = later.filter(pl.col("burden") >= 0.5, pl.col("bureau") > 800)["bad"].mean()
    assert row[6] == pytest.approx(expected)


def test_an_example_case_is_in_points(card):
    ax = karar.plot.waterfall(card, loans(), 3, ax=Figure().subplots())
    ends = ax.lines[0].get_xdata()
    assert [*ends] == [card.table()["points"][0], card.decide(loans())["score"][3]]


@pytest.mark.parametrize(
    "name, levels",
    [
        ("x", ["A1", "A2", "A3", "B1", "B2", "C1", "C2"]),
        ("x", ["AAA", "AA+", "AA", "A", "A-", "BBB", "BB", "B", "CCC"]),
        ("x", ["Aaa", "Aa1", "A2", "Baa1", "Baa3", "Ba1", "B1"]),
        ("Kredi Notu", ["A+", "A", "B", "C"]),
    ],
)
def test_ratings_have_an_order(name, levels):
    assert rating_order(name, sorted(levels, key=hash)) == levels


@pytest.mark.parametrize(
    "levels",
    [
        ["A11", "A12", "A13"],
        [*"ABC"],
        ["A+", "A-", "B+", "B-"],
        ["A1", "C3", "F2"],
        ["A1", "A2", "A3"],
    ],
)
def test_other_codes_have_none(levels):
    assert rating_order("x", levels) is None


def test_a_better_rating_never_scores_less():
    rates = {"A1": 2, "A2": 12, "A3": 4, "B1": 20, "B2": 15, "B3": 30}
    rows = pl.DataFrame(
        [(k, int(i % 100 < p)) for k, p in rates.items() for i in range(500)],
        ["x", "bad"],
        orient="row",
    )
    card = karar.Scorecard(monotonic=True).fit(rows, "bad")
    assert card.decide({"x": [*rates]})["score"].is_sorted(descending=True)
    [asked] = [note for note in card.notes_ if isinstance(note, RatingsOrdered)]
    free = karar.Scorecard(codebook=asked.choices[1].codebook).fit(rows, "bad")
    assert not free.decide({"x": [*rates]})["score"].is_sorted(descending=True)


@pytest.mark.parametrize(
    "name, codes",
    [
        ("Branch", range(1, 15)),
        ("NACE", [4711, 5610, 4120, 1071]),
        ("NACE Kodu", [47.11, 56.1, 41.2, 10.71]),
    ],
)
def test_numbered_codes_draw_a_question(name, codes, tmp_path):
    rows = loans(600).with_columns(pl.Series(name, np.random.default_rng(0).choice(codes, 600)))
    rows.write_csv(file := tmp_path / "rows.csv")
    for table in (rows, karar.read(file)):
        model = karar.Logistic().fit(table, "bad")
        assert CodesRead(column=name) in model.notes_
        assert name in [category.name for category in model.fitted.blueprint.input_categories]


def test_the_worst_of_several_grades_is_adjusted_for_their_number():
    assert lights.of_least([0.03, 0.4, 0.7, np.nan]) == "green"  # 3 × 0.03
    assert lights.of_least([0.004, 0.4, 0.7]) == "amber"
    assert lights.of_least([0.003, 0.4, 0.7]) == "red" and lights.of_least([np.nan]) is None


def lines_of(path):
    word = docx.Document(path)
    lines = [[cell.text for cell in row.cells] for table in word.tables for row in table.rows]
    return " ".join(paragraph.text for paragraph in word.paragraphs), lines


def test_a_young_quarter_knows_only_its_defaults(card, months, tmp_path):
    found = karar.evaluate(
        card, months.with_columns(pl.col("bad").replace(0, None)), period="month"
    )
    assert found.periods["observed"].to_list() == [1, 1, None]
    karar.write_report(found, tmp_path / "r.docx")
    text, _ = lines_of(tmp_path / "r.docx")
    assert text.startswith("Monitoring of the model for bad: 2024-12 – 2025-02")
    assert "Screening" not in text and "test sample" not in text


def test_a_pack_with_inferred_outcomes_says_so_throughout(cli, tmp_path):
    years = {2023: applicants(), 2024: pl.concat([applicants(), applicants().filter(kind="b")])}
    rows = pl.concat(table.with_columns(year=year, other=1) for year, table in years.items())
    rows.write_csv(file := tmp_path / "rows.csv")
    words = ["--target", "bad", "--model", "scorecard", "--reject-inference", "fuzzy"]
    words += ["--reject-odds", 3, "--test-where", "year = 2024", "--exclude", "year"]
    words += ["--derive", "sort = if(kind = a, first, second)", "--exclude", "kind"]
    words += ["--exclude", "other"]
    cli("fit", file, *words, "-o", tmp_path / "c.json", "--report", tmp_path / "pack.docx")
    text, lines = lines_of(tmp_path / "pack.docx")
    assert "also fitted on 1,500 refused applicants" in text and "tested on 3,000" in text
    assert "1,500 without an outcome" not in text
    assert ["sort", "= if(kind = a, first, second)"] in lines
    assert ["40.0%", "40.0%"] in [line[-2:] for line in lines if line[0] == "second"]
    assert ["1,500", "1,000", "100", "10.0%"] in [line[4:8] for line in lines]
    cli("scorecard", tmp_path / "c.json", "--min-points", 500, "-o", tmp_path / "d.json")
    cli("evaluate", tmp_path / "d.json", file, "--report", tmp_path / "later.docx")
    _, lines = lines_of(tmp_path / "later.docx")
    assert ["other", "Excluded by the modeller"] in lines
    assert ["(the card)", "Changed later: min_points = 500"] in lines


def test_a_workbooks_column_that_the_table_lacks_is_named(tmp_path):
    karar.Scorecard().fit(loans(), "bad").save_bins(bins := tmp_path / "b.xlsx", fix_columns=False)
    card = karar.Scorecard(bins=bins).fit(loans().drop("burden"), "bad")
    assert [n.column for n in card.notes_ if isinstance(n, ListedColumnAbsent)] == ["burden"]


def test_new_applicants_need_no_target_whatever_is_declared_of_it(card, cli, tmp_path):
    card.save(tmp_path / "c.json")
    loans(5).drop("bad").write_csv(file := tmp_path / "new.csv")
    done = cli("predict", tmp_path / "c.json", file, "--declare", "bad:indeterminate=2")
    assert done.exit_code == 0 and len(done.stdout.splitlines()) == 6


def test_a_negative_amount_is_far_from_positive_ones():
    rows = loans().with_columns(pl.col("burden") + 0.01)
    model = karar.Logistic().fit(rows, "bad")
    for burden, notes in ((0.0, 0), (-0.1, 1)):
        with recording() as found:
            model.predict({"bureau": [1300], "burden": [burden]})
        assert len(found) == notes
