"""The defaults that every model shares, tried through `Logistic`."""

import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from oracles import binary_table, by_term, note_kinds, note_of, with_constant
from pytest import approx

import karar


@pytest.fixture(scope="module")
def loans(german):
    gap = pl.int_range(pl.len()) % 9 == 0
    return german.select(
        "amount",
        "risk",
        age=pl.when(~gap).then("age"),
        housing=pl.when(~gap.shift(1, fill_value=False)).then("housing"),
        phone=pl.when(~gap.shift(2, fill_value=False)).then(pl.col("telephone") == "yes"),
    )


@pytest.mark.parametrize(
    "convert",
    [
        lambda t: t.to_pandas(),
        lambda t: t.to_pandas().astype(object),
        lambda t: t.to_pandas().convert_dtypes(),
        lambda t: t.to_pandas(use_pyarrow_extension_array=True),
        lambda t: (
            t.to_pandas()
            .astype({"housing": "category", "risk": "category"})
            .set_axis(range(5, 1005))
        ),
        lambda t: t.to_arrow(),
        lambda t: t.cast(
            {"housing": pl.Categorical, "age": pl.Float32, "amount": pl.Decimal(9, 2)}
        ).to_arrow(),
        lambda t: t.cast({"housing": pl.Enum(["own", "boat", "rent", "free"]), "age": pl.UInt8}),
        lambda t: t.with_columns(
            pl.col("age").cast(float).fill_null(np.nan), pl.col("housing").fill_null(" ")
        ),
        lambda t: t.to_pandas().assign(amount=[Decimal(v) for v in t["amount"]]),
    ],
)
def test_every_kind_of_frame_gives_one_model(loans, convert):
    model, expected = (
        karar.Logistic().fit(convert(loans), "risk"),
        karar.Logistic().fit(loans, "risk"),
    )
    assert by_term(model) == approx(by_term(expected))
    assert_allclose(expected.predict_proba(convert(loans)), model.predict_proba(loans))


def test_arrays_of_objects_and_lists_of_rows(loans):
    X, y = loans.drop("risk"), loans["risk"].to_list()
    expected = karar.Logistic().fit(X, y)
    for rows in (np.array(X.rows(), object), X.rows()):
        assert_allclose(
            karar.Logistic().fit(rows, y).predict_proba(rows), expected.predict_proba(X)
        )
        assert_allclose(expected.predict_proba(rows), expected.predict_proba(X))


@pytest.mark.parametrize(
    ("common", "rare", "event"),
    [
        (True, False, True),
        (1, 0, 1),
        (1.0, -1.0, 1.0),
        ("Yes", "No", "Yes"),
        ("EVET", "HAYIR", "EVET"),
        ("Y", "N", "Y"),
        ("E", "H", "E"),
        ("Ret", "Onay", "Onay"),
        ("var", "yok", "var"),
        ("positive", "negative", "positive"),
        ("bad", "good", "bad"),
        ("KÖTÜ", "İYİ", "KÖTÜ"),
        ("stayed", "left", "left"),
        (1, 2, 2),
    ],
)
def test_the_event(common, rare, event):
    X, y = binary_table(0)
    labels = [rare if label else common for label in y]
    model = karar.Logistic().fit(X, labels)
    slopes = sm.Logit(np.equal(labels, event), with_constant(X)).fit(disp=0).params
    assert model.event_ == event
    assert_allclose(model.coefficients()["coef"], slopes)
    assert_allclose(model.coef_[0], slopes[1:] * (1 if event == max(common, rare) else -1))
    assert_allclose(model.decision_function(X), X @ model.coef_[0] + model.intercept_)
    assert type(model.predict(X)[0].item()) is type(event)


def test_a_tie_makes_the_last_class_the_event():
    assert karar.Logistic().fit(binary_table(0)[0], ["b", "a"] * 200).event_ == "b"


def test_the_threshold_is_the_events(german):
    model = karar.Logistic(threshold=0.2).fit(german, "risk")
    decided = model.decide(german)
    assert decided.columns == ["prediction", "p_bad", "p_good"]
    assert (decided["prediction"] == "bad").equals(decided["p_bad"] >= 0.2)
    assert model.predict(german).tolist() == decided["prediction"].to_list()


@pytest.mark.parametrize(
    ("declare", "reference"),
    [
        (pl.Series, "own"),
        (lambda cells: pd.Categorical(cells, ["rent", "own", "free"]), "own"),
        (
            lambda cells: pd.Categorical(cells, ["boat", "rent", "own", "free"], ordered=True),
            "rent",
        ),
        (lambda cells: pl.Series(cells, dtype=pl.Enum(["rent", "own", "free"])), "rent"),
        (
            lambda cells: pa.array(pd.Categorical(cells, ["rent", "own", "free"], ordered=True)),
            "rent",
        ),
    ],
)
def test_the_reference_level(german, declare, reference):
    column = declare(german["housing"].to_list())
    frame = {pl.Series: pl.DataFrame, pd.Categorical: pd.DataFrame}.get(type(column), pa.table)
    terms = by_term(karar.Logistic().fit(frame({"housing": column}), german["risk"]))
    assert set(terms) == {
        "(Intercept)",
        *(f"housing[{v}]" for v in {"rent", "own", "free"} - {reference}),
    }
    classes = karar.Logistic().fit(german[["age"]], column).coefficients()["class"]
    assert set(classes) == {"rent", "own", "free"} - {reference}


def test_chosen_references(german):
    table = german["purpose", "telephone", "housing"]
    chosen = {"purpose": "BUSINESS", "telephone": "yes", "housing": "rent"}
    model = karar.Logistic(reference=chosen).fit(table, "housing")
    assert set(model.coefficients()["class"]) == {"own", "free"}
    assert {"telephone[no]", "purpose[radio_tv]"} <= set(by_term(model))
    assert "purpose[business]" not in by_term(model)
    assert_allclose(
        model.predict_proba(table),
        karar.Logistic().fit(table, "housing").predict_proba(table),
        atol=1e-7,
    )
    with pytest.raises(karar.KararError, match="not a level"):
        karar.Logistic(reference={"purpose": "yacht"}).fit(table, "housing")


def test_an_array_for_a_model_of_named_columns_draws_a_note(german):
    model = karar.Logistic().fit(german["age", "amount", "risk"], "risk")
    with pytest.warns(karar.Note, match="by position, in the order 'age' and 'amount'"):
        model.predict(german["age", "amount"].to_numpy())


@pytest.mark.parametrize("event", [0, 1])
def test_coef_includes_a_calibration(event):
    X, y = binary_table(0)
    best = karar.compare(
        X, y, models=["logistic"], event=event, prevalence=0.02, calibrate=True
    ).best
    assert_allclose(best.decision_function(X), X @ best.coef_[0] + best.intercept_)


def test_the_later_of_aliased_columns_is_dropped(german):
    table = german.select(
        "age",
        "risk",
        rents=pl.col("housing") == "rent",
        housing="housing",
        months=pl.col("age") * 12 + 1e9,
        flat=0.1,
        lone=pl.lit("x"),
        blank=None,
    )
    model = karar.Logistic().fit(table, "risk")
    assert note_of(model, "AliasedTerms").terms == ["housing[rent]", "months"]
    assert note_of(model, "ConstantColumns").columns == ["flat", "lone", "blank"]
    plain = karar.Logistic().fit(table["age", "housing", "risk"], "risk")
    assert_allclose(model.predict_proba(table), plain.predict_proba(table))


def test_no_informative_column_leaves_the_base_rate():
    model = karar.Logistic().fit(np.ones((10, 1)), [0] * 7 + [1] * 3)
    assert model.predict_proba([[5.0]])[0, 1] == approx(0.3)
    assert "Intercept" in str(model.summary())


def test_gaps_get_terms():
    X, y = binary_table(1)
    X[:60, 0] = np.nan
    gap = np.isnan(X[:, 0])
    A = with_constant(np.column_stack([np.where(gap, np.nanmean(X[:, 0]), X[:, 0]), gap, X[:, 1]]))
    model = karar.Logistic().fit(X, y)
    assert list(by_term(model)) == ["(Intercept)", "x0", "x0[missing]", "x1"]
    assert_allclose(model.coefficients()["coef"], sm.Logit(y, A).fit(disp=0).params)


@pytest.mark.parametrize(
    ("events", "others", "has_term"),
    [(1, 0, False), (4, 4, False), (5, 1, True), (0, 16, False), (0, 17, True)],
)
def test_a_gap_needs_five_cases_for_a_term(german, events, others, has_term):
    rank = pl.int_range(pl.len()).over("risk")
    gap = rank < pl.when(pl.col("risk") == "bad").then(events).otherwise(others)
    for column in ("age", "housing"):
        model = karar.Logistic().fit(german.select("risk", pl.when(~gap).then(column)), "risk")
        assert (f"{column}[missing]" in by_term(model)) == has_term
        assert model.fitted.rows == 1_000
        assert has_term or note_kinds(model) == ["GapsWithoutEvidence"]


def test_dropping_gaps_counts_them(loans):
    table = loans.with_columns(
        loan_id=pl.when(pl.int_range(pl.len()) > 500).then(pl.int_range(pl.len()))
    )
    model, complete = karar.Logistic(missing="drop").fit(table, "risk"), loans.drop_nulls()
    assert note_of(model, "IncompleteRows").rows == 1_000 - len(complete)
    assert by_term(model) == approx(by_term(karar.Logistic().fit(complete, "risk")))


def test_an_unknown_cell_adds_no_evidence(german):
    table = german["age", "housing", "risk"]
    model = karar.Logistic().fit(table, "risk")
    new = pl.DataFrame({"age": [None, None, None], "housing": ["boat", None, "boat"]})
    with pytest.warns(karar.Note) as said:
        scores = model.decision_function(new)
    assert_allclose(scores, model.decision_function(table).mean())
    counts = {(type(w.message).__name__, w.message.column): w.message.rows for w in said}
    assert counts == {
        ("UnseenLevels", "housing"): 2,
        ("GapsWithoutEvidence", "housing"): 1,
        ("GapsWithoutEvidence", "age"): 3,
    }


def test_levels_match_in_any_spelling_or_type():
    _, y = binary_table(2)
    table = pl.DataFrame(
        {
            "il": ["06", "34", "35", "06"] * 100,
            "answer": ["Hayır", "HAYIR ", "Evet", "Hayır", "Evet"] * 80,
        }
    )
    model = karar.Logistic().fit(table, y)
    assert note_of(model, "SpellingsMerged").spellings == ["HAYIR ", "Hayır"]
    retyped = pd.DataFrame({"IL": [6.0], "answer": ["hayir"]})
    assert_allclose(model.predict_proba(retyped), model.predict_proba(table[:1]))


@pytest.mark.parametrize("gap", [None, float("nan"), ""])
def test_rows_without_a_label_are_left_out(gap):
    X, y = binary_table(3)
    model = karar.Logistic().fit(X, [gap] * 3 + [["no", "yes"][k] for k in y[3:]])
    assert note_of(model, "UnlabelledRows").rows == 3
    assert_allclose(model.coef_, karar.Logistic().fit(X[3:], y[3:]).coef_)


def test_columns_are_matched_by_name(german):
    model = karar.Logistic().fit(german, "risk")
    shuffled = german[german.columns[::-1]].with_columns(extra=pl.lit([1, 2]))
    assert (model.predict_proba(shuffled) == model.predict_proba(german)).all()
    with pytest.raises(ValueError, match="'amount' and 'age'"):
        model.predict(german.drop("age", "amount"))


def test_identifiers_and_dates_are_no_features_unless_asked_for(german):
    table = german["age", "risk"].with_columns(
        customer_id=pl.int_range(pl.len()) * 7919,
        ref=pl.format("A-{}", pl.int_range(pl.len())),
        day=pl.lit(datetime.date(2025, 1, 1)) + pl.duration(days=german["duration_months"]),
    )
    model = karar.Logistic().fit(table, "risk")
    assert list(by_term(model)) == ["(Intercept)", "age"]
    assert note_of(model, "IdentifiersSkipped").columns == ["customer_id"]
    assert note_of(model, "IdentifierGuessed").column == "ref"
    assert note_of(model, "DatesSkipped").columns == ["day"]
    assert len(model.predict(table[["age"]])) == 1_000
    per_day = by_term(karar.Logistic([karar.poly("day", degree=1)]).fit(table, "risk"))["day"]
    plain = karar.Logistic().fit(german["age", "duration_months", "risk"], "risk")
    assert per_day == approx(by_term(plain)["duration_months"])


@pytest.mark.parametrize("value", [np.inf, -np.inf, 1e300])
def test_infinity_is_named_by_column_and_row(value):
    X, y = binary_table(4, 9_000)
    model = karar.Logistic().fit(X, y)
    X[8_500, 1] = value
    for call in (model.predict_proba, lambda X: karar.Logistic().fit(X, y)):
        with pytest.raises(ValueError, match=r"'x1' holds .* in row 8501"):
            call(X)


@pytest.mark.parametrize("convert", [lambda table: table, pl.DataFrame.to_pandas])
def test_a_column_given_as_the_target_is_no_feature(german, convert):
    table = convert(german["age", "risk"])
    model = karar.Logistic().fit(table, table["risk"])
    assert list(by_term(model)) == ["(Intercept)", "age"]


def test_columns_as_pandas_leaves_them(german):
    clean = german["age", "amount", "risk"].to_pandas().astype({"age": float})
    clean.loc[:40, "age"] = np.nan
    messy = clean.assign(
        age=clean["age"].map(lambda age: "?" if np.isnan(age) else f"{age:.0f}"),
        customer_id=[np.nan, *range(1_000, 1_999)],
        opened=[f"2024-01-{1 + i % 28:02}" for i in range(1_000)],
    )
    model = karar.Logistic().fit(messy, "risk")
    assert by_term(model) == approx(by_term(karar.Logistic().fit(clean, "risk")))
    assert set(note_kinds(model)) == {
        "NumbersInText",
        "IdentifiersSkipped",
        "DatesSkipped",
        "GapTerms",
    }
    assert karar.Ordinal().fit(
        clean[["age"]], pd.cut(clean["amount"], [0, 999, 20_000])
    ).order_ == ["(0, 999]", "(999, 20000]"]


def test_one_applicant_as_a_dict(german):
    model, row = karar.Logistic().fit(german, "risk"), german.row(0, named=True)
    for applicant in (row, [row], german[:1].to_dict(as_series=False)):
        assert model.decide(applicant).equals(model.decide(german[:1]))


def test_the_input_is_never_changed():
    X, y = binary_table(5)
    X[:50, 0], w = np.nan, np.arange(400.0)
    before = [array.copy() for array in (X, y, w)]
    karar.Logistic([karar.poly("x0")]).fit(X, y, w).predict(X)
    for array, copy in zip((X, y, w), before, strict=True):
        np.testing.assert_array_equal(array, copy)
        assert array.flags.writeable


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda t: (t[:0], "risk"), "no rows"),
        (lambda t: (t, "riks"), "'risk'"),
        (lambda t: (t.filter(risk="bad"), "risk"), "one class"),
        (lambda t: (t, "amount"), "continuous"),
        (lambda t: (t, "age"), "continuous"),
        (lambda t: (t, t["age"] / 7), "continuous"),
        (lambda t: (t[["risk"]], "risk"), "no column to learn from"),
        (lambda t: (t, t["risk"][:5]), "5 values"),
        (lambda t: (t, [1, "a"] * 500), "all text or all numbers"),
        (lambda t: (t, "risk", -t["age"]), "not negative"),
        (lambda t: (t, "risk", t["age"] * 0), "weight of zero"),
        (lambda t: (t, "risk", "housing"), "must hold numbers"),
        (lambda t: (t, "risk", "risk"), "two parts"),
        (lambda t: (t.to_pandas()[["age", "age"]], t["risk"]), "More than one"),
        (lambda t: ("loans.csv", "risk"), "karar.read"),
    ],
)
def test_bad_input_gets_a_clear_error(german, change, message):
    with pytest.raises(karar.KararError, match=message):
        karar.Logistic().fit(*change(german))


def test_labels_that_scikit_learn_numbered_are_named_as_the_cause(german):
    from sklearn.model_selection import cross_val_predict

    X, y = german["age", "amount"].to_numpy(), german["risk"].to_numpy()
    with pytest.raises(karar.KararError, match="pass y == 'bad'"):
        cross_val_predict(karar.Logistic(event="bad"), X, y, method="predict_proba")
