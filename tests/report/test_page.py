import matplotlib
import numpy as np
import polars as pl
import pytest
from matplotlib.figure import Figure
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.tree import DecisionTreeClassifier

import karar
from karar import KararError
from karar.messages.document import Grid
from karar.messages.figures import share_text
from karar.messages.tables import CannotWrite

FEW = ["duration_months", "age", "risk"]
HELD_OUT_WORDS = ["Held out", "In cross-validation"]


@pytest.fixture
def page(tmp_path, text_of):
    def write(result, *data, **options):
        karar.write_report(result, tmp_path / "page.html", *data, **options)
        return text_of(tmp_path / "page.html")

    return write


@pytest.fixture
def words(page, no_pictures):
    return page


def test_a_fit_says_that_its_figures_are_from_training_rows(words, german):
    X, is_bad = german[FEW[:2]].to_numpy(), german["risk"] == "bad"
    weights = np.arange(len(X)) % 3
    scores = LogisticRegression(C=np.inf).fit(X, is_bad, weights).decision_function(X)
    model = karar.Logistic().fit(german[FEW], "risk", weights)
    text = words(model, german, sample_weight=weights)
    auc = roc_auc_score(is_bad, scores, sample_weight=weights)
    assert f"Training data, not held out (95% intervals) AUC {auc:.3f}" in text
    assert not any(claim in text for claim in HELD_OUT_WORDS)


def test_an_evaluation_claims_only_what_is_known_of_its_rows(words, german):
    old, new = german[FEW][:700], german[FEW][700:]
    model = karar.LDA().fit(old, "risk")
    part, again = (words(karar.evaluate(model, rows)) for rows in (old[:300], old))
    assert (
        "Evaluation data (95% intervals) AUC" in part
        and "Training data, not held out (95% intervals) AUC" in again
    )
    assert not any(claim in part + again for claim in HELD_OUT_WORDS)
    with pytest.raises(KararError, match="rows, but the model was fitted"):
        words(model, new)


def test_a_mean_risk_that_is_off_is_said_first(words, german):
    model = karar.Logistic().fit(german[FEW], "risk")
    fewer = german[FEW].filter((pl.col("risk") == "good") | (pl.int_range(1000) < 400))
    text = words(karar.evaluate(model, fewer))
    predicted, observed = model.decide(fewer)["p_bad"].mean(), (fewer["risk"] == "bad").mean()
    opening = f"too high: {predicted:.1%} on average, where {observed:.1%} was observed."
    assert f"rows read were analysed. The predicted risk of 'bad' is {opening}" in text
    assert "too high" not in words(model, german)


def test_variable_labels_stand_for_names(page, german):
    labels = {"risk": "Repayment", "age": "Age in years", "duration_months": "Term"}
    codebook = {name: {"label": label} for name, label in labels.items()}
    result = karar.compare(german[FEW], "risk", models="scorecard", codebook=codebook)
    text = page(result)
    assert "Scorecard for Repayment" in text and "Repayment (event: 'bad')" in text
    assert "Event rate by Age in years" in text and "Term x <" in text


def test_a_special_code_is_not_drawn_as_a_quantity(german):
    coded = german[FEW].with_columns(
        age=pl.when(pl.int_range(1000) < 600).then(-999).otherwise("age")
    )
    model = karar.Logistic(codebook={"age": {"label": "Age in years"}}).fit(coded, "risk")
    ax = karar.plot.boundary(model, coded, ax=Figure().subplots())
    assert ax.get_ylim()[0] > 0 and ax.get_ylabel() == "Age in years"
    ax = karar.plot.boundary(model, coded, columns="duration_months", ax=Figure().subplots())
    assert "-999" not in ax.get_title("left")


def test_unlabelled_rows_show_drift_alone(words, german):
    model = karar.LDA().fit(german[FEW], "risk")
    text = words(karar.evaluate(model, german.select("duration_months", pl.col("age") + 15)))
    assert "differ from the training data in age" in text
    assert "AUC" not in text


def test_neighbours_are_not_judged_on_their_own_rows(words):
    X = np.random.default_rng(0).normal(size=(200, 3))
    text = words(karar.KNN(1).fit(X, X[:, 1] > 0), X, X[:, 1] > 0)
    assert "depend most on x1" in text
    assert "AUC" not in text


def test_the_finding_of_a_comparison(awkward_page, text_of):
    text = text_of(awkward_page)
    assert "Held out, by 5-fold cross-validation" in text
    assert "when its predicted risk is at least 16.7%" in text  # 1 / (1 + 5)
    assert "against 0.700 at best without a model" in text  # refusing all 700 good loans


def test_another_librarys_winner(words, german):
    loans = german[FEW].with_columns(name=pl.format("person-{}", pl.int_range(1000)))
    result = karar.compare(loans, "risk", models=[DecisionTreeClassifier(max_depth=1)], cost=2)
    text = words(result, loans, "risk")
    assert "depend most on duration_months." in text
    assert "person-" not in text


@pytest.mark.parametrize(
    "ids",
    [
        pl.format("person-{}", pl.int_range(60)),
        pl.format("person-{}", pl.int_range(60)).cast(pl.Categorical),
        pl.int_range(60) + 987_600,
        pl.int_range(60) + 987_600.0,
    ],
)
def test_no_identifier_reaches_the_page(page, german, ids):
    loans = german[:60].select("age", "risk", customer_id=ids)
    text = page(karar.NaiveBayes().fit(loans, "risk"), loans)
    assert "'customer_id'" in text
    assert not any(value in text for value in ("person-", "9876", "987,6"))


def test_no_rows_own_words_reach_the_page(page):
    texts = [f"{'win cash' if i % 3 else 'see you'} person{i}" for i in range(60)]
    table = pl.DataFrame({"message": texts, "n": np.arange(60.0), "y": np.arange(60) % 3 > 0})
    text = page(karar.NaiveBayes([karar.text("message")]).fit(table, "y"), table)
    pictures = text[text.index("Variable importance") :]
    assert "person" not in pictures and "A high-risk case" in pictures


def test_a_million_rows_make_a_small_page(page, tmp_path):
    random = np.random.default_rng(0)
    X = random.normal(size=(1_000_000, 3))
    y = X[:, 0] + random.logistic(size=len(X)) > 0
    assert "from 50,000 of the 1,000,000 rows" in page(karar.LDA().fit(X, y), X, y)
    assert (tmp_path / "page.html").stat().st_size < 2_000_000


def test_the_users_style_neither_leaks_in_nor_changes(page, penguins, tmp_path):
    with matplotlib.rc_context({"text.usetex": True, "svg.fonttype": "path"}):
        text = page(karar.Mixture(2).fit(penguins), penguins)
        assert matplotlib.rcParams["svg.fonttype"] == "path"
    assert "The ellipses hold 50% and 95% of each group." in text


def test_a_failure_leaves_the_old_page(german, tmp_path):
    (path := tmp_path / "page.html").write_text("old")
    with pytest.raises(KararError, match="A report is made from a"):
        karar.write_report(german, path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]
    with pytest.raises(CannotWrite):
        karar.write_report(karar.LDA().fit(german, "risk"), tmp_path / "absent" / "page.html")


def test_a_risk_is_not_rounded_to_none_or_to_a_certainty():
    texts = [share_text(share) for share in (0, 1e-9, 0.0004, 0.25, 1 - 1e-9)]
    assert texts == ["0.0%", "< 0.001%", "0.040%", "25.0%", "> 99.999%"]


def test_the_finding_gives_the_test_samples_figures(words, german):
    old, new = german[FEW][:700], german[FEW][700:]
    model = karar.Logistic().fit(old, "risk")
    X, is_bad = german[FEW[:2]].to_numpy(), (german["risk"] == "bad").to_numpy()
    scores = LogisticRegression(C=np.inf).fit(X[:700], is_bad[:700]).decision_function(X[700:])
    extras = [karar.validate(model, old, "risk", bootstrap=20), karar.evaluate(model, new)]
    finding = words(model, old, extras=extras).partition("Bootstrap validation")[0]
    assert f"There the AUC is {roc_auc_score(is_bad[700:], scores):.2f} (" in finding
    assert "Corrected for optimism by 20 bootstrap resamples" in finding


def test_no_identifier_reaches_an_extra_table(words, german):
    loans = german[:60].select("age", "risk", customer_id=pl.int_range(60) + 987_600.0)
    model = karar.Logistic().fit(loans, "risk")
    table = Grid("Levels", ["Term"], [["customer_id[987601]"]])
    assert "987" not in words(model, extras=[table])


def test_an_additive_model_shows_its_pairs_under_their_labels(page, german):
    codebook = {"age": {"label": "Age"}, "duration_months": {"label": "Term"}}
    model = karar.Additive(pairs=[("duration_months", "age")], codebook=codebook)
    text = page(model.fit(german[FEW], "risk"), german)
    assert "Effect of Term × Age" in text and "Effect of Age" in text
