"""A subject that repeats is found, and allowed for in every analysis."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from scipy.special import expit

import karar
from karar.messages import recording


def people(seed, count=160):
    random = np.random.default_rng(seed)
    x, z = random.normal(size=(2, count)).round(3)
    arm = random.choice(["a", "b", "c"], count)
    y = (random.random(count) < expit(x - 0.5 + (arm == "b"))) * 1
    return pl.DataFrame({"patient_id": 5000 + np.arange(count), "x": x, "z": z, "arm": arm, "y": y})


def copied(table, times):
    return pl.concat([table] * times).sample(fraction=1, shuffle=True, seed=0)


def figures(table):
    """The errors, intervals and p-values of each analysis, by name."""
    model, card = karar.Logistic().fit(table, "y"), karar.Scorecard(event=1).fit(table, "y")
    ratios, judged = model.odds_ratios(table, "y").table, karar.evaluate(model, table).assessment
    markers = karar.roc(table, "y", ["x", "z"])
    graded = table.with_columns(y=pl.col("y") + (pl.col("x") + pl.col("z") > 0))
    found = {
        "errors": model.coefficients()["std_err"],
        "firth": karar.Logistic(penalty="firth").fit(table, "y").coefficients()["std_err"],
        "ordinal": karar.Ordinal().fit(graded, "y").coefficients()["std_err"],
        "multinomial": karar.Logistic().fit(graded.drop("z"), "y").coefficients()["std_err"],
        "crude": ratios["crude_high"].log().drop_nulls(),
        "lr_tests": model.lr_tests(table, "y")["statistic"],
        "margins": model.marginal_effects(table, "y")["std_err"],
        "table_1": karar.describe(table, "y").table["p_value"].drop_nulls(),
        "counts": karar.describe(table, "y").table["n"],
        "markers": markers.table.select("auc_low", "auc_high", "sensitivity_low").to_numpy(),
        "paired": markers.comparisons["z"],
        "auc": judged.auc_ci,
        "sensitivity": judged.rates["sensitivity"],
        "card": card.coefficients()["std_err"],
        "bands": karar.Additive(pairs=0).fit(table, "y").effect("x", [-1, 1]).select("low", "high"),
    }
    return {name: np.array(values, float) for name, values in found.items()}


@pytest.mark.parametrize("seed", range(2))
def test_copying_each_subject_changes_no_inference(seed):
    table = people(seed, 400)
    once, twice, often = (figures(copied(table, times)) for times in (1, 2, 5))
    for name, values in once.items():
        # Firth's penalty and the additive model's knots do not grow with the rows.
        exact = name not in ("firth", "bands", "card")
        assert_allclose(often[name], twice[name], 1e-6 if exact else 0.1, err_msg=name)
        # Without repeats the errors are the model's own, of which the jackknife is an estimate.
        assert_allclose(twice[name], values, 1e-9 if name == "table_1" else 0.25, 0.06, name)
    assert_allclose(twice["table_1"], once["table_1"])


def jackknife(X, y, clusters, beta):
    """By the formula, a cluster at a time."""
    p = expit(X @ beta)
    information, moves = X.T * (p * (1 - p)) @ X, []
    for own in (clusters == g for g in np.unique(clusters)):
        rest = information - X[own].T * (p * (1 - p))[own] @ X[own]
        moves.append(np.linalg.solve(rest, X[own].T @ (y - p)[own]))
    return np.sqrt(np.square(moves).sum(axis=0) * (len(moves) - 1) / len(moves))


@pytest.mark.parametrize("sizes", [[400, 160, 25, 15], [1, 2, 3, 8] * 40, [3000] * 5])
def test_clusters_get_the_jackknife_and_t(sizes):
    random, centre = np.random.default_rng(1), np.repeat(np.arange(len(sizes)), sizes)
    centre = random.permutation(centre)
    X = np.column_stack([np.ones(len(centre)), random.normal(size=(len(centre), 2))])
    y = (random.random(len(X)) < expit(X[:, 1] + random.normal(size=len(sizes))[centre])) * 1
    table = pl.DataFrame({"a": X[:, 1], "b": X[:, 2], "centre": centre, "y": y})
    found = karar.Logistic(cluster="centre").fit(table, "y").coefficients()
    errors = jackknife(X, y, centre, beta := found["coef"].to_numpy())
    assert_allclose(found["std_err"], errors, 1e-6)
    assert_allclose(found["p_value"], 2 * stats.t.sf(abs(beta) / errors, len(sizes) - 1), 1e-4)


def test_so_do_clusters_too_many_for_a_matrix_each(monkeypatch):
    table = copied(people(0), 3)
    exact = karar.Logistic().fit(table, "y").coefficients()["std_err"]
    monkeypatch.setattr("karar.models.logistic.inference.jackknife.MAX_INFORMATION_CELLS", 0)
    assert_allclose(karar.Logistic().fit(table, "y").coefficients()["std_err"], exact, 1e-6)


def test_a_treatment_that_one_centre_gives_is_not_found_to_work():
    centre = np.repeat(list("ABCD"), 200)
    y = np.r_[[1] * 120 + [0] * 80, ([1] * 40 + [0] * 160) * 3]
    table = pl.DataFrame({"centre": centre, "treated": 1 * (centre == "A"), "y": y})
    assert karar.Logistic(cluster="centre").fit(table, "y").coefficients()["p_value"][1] > 0.3


def subject_of(table, **options):
    return karar.Logistic(**options).fit(table, "y").fitted.cohort.subject


def with_key(name, values):
    return people(0, len(values)).drop("patient_id").with_columns(pl.Series(name, values))


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("Hasta No", np.arange(300) // 2),
        ("customer_id", [f"C-{k % 100}" for k in range(300)]),
        ("patient_id", np.arange(300) // 20),
        ("id", 10**17 + np.arange(300) // 3),
        ("patient_id", [None if k % 7 == 0 else k // 3 for k in range(300)]),
    ],
)
def test_these_are_subjects(name, values):
    table = with_key(name, values)
    cohort = karar.Logistic().fit(table, "y").fitted.cohort
    assert cohort.subject == name
    assert cohort.subjects == table[name].drop_nulls().n_unique() + table[name].null_count()
    assert subject_of(table.to_pandas()) == name


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("patient_id", np.arange(300)),
        ("patient_id", np.r_[np.arange(297), 1, 2, 3]),
        ("patient_id", np.r_[np.arange(1, 201), [0] * 100]),
        ("patient_id", [f"P{k}" if k % 3 else "" for k in range(300)]),
        ("branch_id", np.arange(300) % 12),
        ("Şube No", np.arange(300) % 30),
        ("subject", ["maths", "art", "music"] * 100),
        ("no_of_visits", np.arange(300) % 60),
        ("tc", 150.5 + np.arange(300) % 80),
        ("tc", 150 + np.arange(300) % 80),
        ("NO", np.random.default_rng(0).normal(60, 15, 300).astype(int)),
        ("first_name", [f"name {k % 90}" for k in range(300)]),
        ("age", np.arange(300) % 70),
    ],
)
def test_these_are_not(name, values):
    assert subject_of(with_key(name, values)) is None


def test_the_customer_is_the_subject_and_not_the_account():
    table = with_key("account_no", np.arange(400) // 2).with_columns(
        customer_id=np.arange(400) // 4
    )
    assert subject_of(table) == "customer_id"


def test_the_user_may_deny_it_or_name_another(tmp_path):
    table = copied(people(0), 2)
    with recording() as notes:
        karar.Logistic().fit(table, "y")
    [question] = [n for n in notes if isinstance(n, karar.Question) and "repeats" in str(n)]
    [denial] = [choice.codebook for choice in question.choices if not choice.taken]
    plain = karar.Logistic().fit(table.drop("patient_id"), "y")
    denied = karar.Logistic(codebook=denial).fit(table, "y")
    assert_allclose(denied.coefficients()["std_err"], plain.coefficients()["std_err"])
    assert karar.evaluate(denied, table).cohort.subject is None
    stated = {"eye_owner": {"subject": True}}
    assert subject_of(table.rename({"patient_id": "eye_owner"}), codebook=stated) == "eye_owner"
    karar.codebook(table).overruled_by(denied.fitted.blueprint.codebook).save(tmp_path / "b.xlsx")
    assert subject_of(table, codebook=tmp_path / "b.xlsx") is None
    karar.codebook(table).save(tmp_path / "b.xlsx")
    assert subject_of(table, codebook=tmp_path / "b.xlsx") == "patient_id"


@pytest.mark.parametrize(
    "more",
    [
        "",
        "--features x,arm",
        "--exclude patient_id",
        "--features x --stream",
        "--groups patient_id --bootstrap 5",
        "--groups patient_id --calibrate",
        "--min-sensitivity 0.8",
    ],
)
def test_no_choice_of_columns_loses_it(cli, tmp_path, more):
    copied(people(0), 3).write_csv(data := tmp_path / "eyes.csv")
    model = tmp_path / "m.json"
    found = json.loads(
        cli("fit", data, "--target", "y", "--json", "-o", model, *more.split()).stdout
    )
    assert (found["cohort"]["subject"], found["cohort"]["subjects"]) == ("patient_id", 160)
    assert min(row["std_err"] for row in found["coefficients"]) > 0.15
    assert json.loads(cli("evaluate", model, data, "--json").stdout)["cohort"]["subjects"] == 160


def test_folds_and_resamples_keep_a_subject_whole():
    table = copied(people(0), 3)
    folds = karar.compare(table, "y", models=["lda"]).out_of_fold
    placed = pd.Series(folds.folds).groupby(table["patient_id"].to_numpy()[folds.rows]).nunique()
    assert (placed == 1).all()
    assert karar.validate(karar.Logistic(), table, "y", bootstrap=3).unit == "groups"


def test_k_a_penalty_and_grades_rest_on_subjects():
    table = people(0, 300).with_columns(noise=np.random.default_rng(0).normal(size=300))
    often = copied(table, 4)
    assert karar.KNN().fit(often, "y").k_ == 4 * karar.KNN().fit(table, "y").k_
    twice, many = (karar.Logistic(penalty="l2").fit(t, "y") for t in (copied(table, 2), often))
    assert twice.results()["strength"] == many.results()["strength"]
    card = karar.Scorecard(event=1, grades={"A": 0.4, "B": 1})
    once, again = (card.fit(t, "y").grade_table()["p_value"] for t in (table, often))
    assert_allclose(again, once, atol=0.05)


def test_beside_random_intercepts():
    table = copied(people(0, 300).with_columns(town=pl.format("t{}", pl.int_range(300) % 90)), 2)
    assert subject_of(table) == "patient_id"
    with pytest.raises(karar.KararError, match="Give it a random intercept too"):
        karar.Logistic([karar.random_intercept("arm")]).fit(table, "y")


def test_a_treatment_of_whole_centres_rests_on_the_centres():
    table = people(0, 400).with_columns(centre=pl.int_range(400) % 8).select("x", "centre", "y")
    table = table.with_columns(treated=pl.col("centre") % 2)
    row = karar.Logistic([karar.random_intercept("centre")]).fit(table, "y").coefficients()[-1]
    assert_allclose(row["p_value"], 2 * stats.t.sf(abs(row["coef"] / row["std_err"]), 6))


def test_imputation_allows_for_it():
    table = people(0, 300).with_columns(z=pl.when(pl.int_range(300) % 5 > 0).then("z"))
    once, often = (
        karar.Logistic(missing="impute", imputations=5).fit(copied(table, times), "y")
        for times in (1, 4)
    )
    assert_allclose(often.coefficients()["std_err"], once.coefficients()["std_err"], 0.25)


def test_table_1_counts_subjects_for_what_is_fixed_and_rows_for_the_rest():
    table = copied(people(0), 4).with_columns(pulse=np.random.default_rng(0).normal(70, 9, 640))
    found = karar.describe(table, "y", mean=["pulse"])
    sizes = dict(found.table.group_by("column").agg(pl.col("n").sum()).iter_rows())
    assert sizes == {"x": 160, "z": 160, "arm": 160, "pulse": 640}
    assert "Overall (n = 160)" in str(found) and "of all rows: pulse" in " ".join(
        str(found).split()
    )
    # With equal sizes, the jackknife's test is close to Student's on the subjects' means.
    means = table.group_by("patient_id", "y").agg(pl.col("pulse").mean())
    welch = stats.ttest_ind(*(means.filter(y=k)["pulse"] for k in (0, 1)), equal_var=False)
    assert_allclose(found.table.filter(column="pulse")["p_value"], welch.pvalue, 0.05)


def test_a_paired_table_gets_nearly_mcnemar_s_test():
    pairs = [(0, 0)] * 60 + [(1, 1)] * 50 + [(0, 1)] * 25 + [(1, 0)] * 10
    table = pl.DataFrame(
        [
            (k, when, "yes" if pair[when] else "no")
            for k, pair in enumerate(pairs)
            for when in (0, 1)
        ],
        ["patient_id", "after", "pain"],
        orient="row",
    )
    p_value = karar.describe(table, "after").table["p_value"][0]
    assert_allclose(p_value, stats.chi2.sf((25 - 10) ** 2 / 35, 1))


def in_centres(times):
    """Two centres of 80, each numbered from 1, and the same under numbers of their own."""
    table = people(3).with_columns(center=pl.int_range(160) // 80 + 1)
    restarted = table.with_columns(patient_id=pl.int_range(160) % 80 + 1)
    return copied(restarted, times), copied(table, times)


@pytest.mark.parametrize("times", [1, 3])
def test_numbers_that_start_again_in_each_centre(times, cli, tmp_path):
    restarted, distinct = in_centres(times)
    found, expected = (karar.Logistic().fit(t, "y") for t in (restarted, distinct))
    assert found.fitted.cohort.subjects == (160 if times > 1 else None)
    assert_allclose(found.coefficients()["std_err"], expected.coefficients()["std_err"])
    assert (
        karar.describe(restarted, "y").table["n"].equals(karar.describe(distinct, "y").table["n"])
    )
    restarted.write_csv(file := tmp_path / "rows.csv")
    cli("fit", file, "--target", "y", "--features", "x", "-o", tmp_path / "m.json")
    assert karar.load(tmp_path / "m.json").fitted.cohort.subjects == found.fitted.cohort.subjects
    assert (
        karar.compare(restarted, "y", models=["lda"]).cohort.subjects
        == found.fitted.cohort.subjects
    )


def test_subjects_that_several_centres_see_stay_one():
    random, everyone = np.random.default_rng(0), copied(people(3), 3)
    read_by_all = pl.concat(people(3).with_columns(center=k) for k in (1, 2, 3))
    wandering = everyone.select(
        "patient_id", "y", hospital=pl.Series(random.choice(list("abcdefgh"), 480))
    )
    wandering = wandering.with_columns(y=pl.col("y").shuffle(0), x=random.normal(size=480))
    for table in (read_by_all, wandering):
        assert karar.Logistic().fit(table, "y").fitted.cohort.subjects == 160


def test_a_class_of_one_subject_cannot_be_cross_validated():
    table = copied(people(0).with_columns(y=pl.col("patient_id") == 5000), 3)
    with pytest.raises(karar.KararError, match="One fold holds every row of a class"):
        karar.compare(table, "y", models=["lda"])
