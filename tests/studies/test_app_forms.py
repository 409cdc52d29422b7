"""The app's forms and edits, without a browser."""

import tomllib

import pytest

import karar
from karar.analyses.catalogue import ANALYSES
from karar.analyses.kinds.bayes import Bayes
from karar.app import edits
from karar.app.controls import FormContext, form_of, typed_cuts, typed_value
from karar.app.example_studies import DATA, examples
from karar.app.folders import StudyFolder
from karar.app.purposes import purpose_of
from karar.app.shelf import Shelf
from karar.app.words import LABELS
from karar.options.fields import parameter

FIT = ANALYSES["fit"].parameters()


def test_a_new_option_appears_by_itself(monkeypatch):
    class Counted(Bayes):
        """Work Bayes' theorem for so many people."""

        people: int = parameter("How many people take the test.", "N", default=100)

    monkeypatch.setitem(ANALYSES, "bayes", Counted)
    entry = {"kind": "bayes"}
    more = form_of(entry, purpose_of(entry), FormContext()).more
    [found] = [one for group in more.values() for one in group if one.name == "people"]
    assert (found.label, found.placeholder) == ("How many people take the test", "100")


def test_each_label_is_of_an_option():
    assert {*LABELS} <= {name for kind in ANALYSES.values() for name in kind.parameters()}


@pytest.mark.parametrize(
    "language, option, typed, value",
    [
        ("en", "threshold", "0.435", 0.435),
        ("tr", "threshold", "0,435", 0.435),
        ("en", "threshold", "0,435", 0.435),
        ("tr", "min_sensitivity", "%90", 0.9),
        ("en", "approval_rate", "70", 0.7),
        ("en", "min_sensitivity", "1", 1),
        ("en", "odds", "50:1", 50),
        ("en", "bootstrap", "1,000", 1000),
        ("tr", "bootstrap", "1.000", 1000),
        ("en", "monotonic", "true", True),
        ("en", "monotonic", "", None),
        ("en", "trend", "debt=up", ["debt=up"]),
    ],
)
def test_what_is_typed(language, option, typed, value):
    with karar.language(language):
        assert typed_value(FIT[option], [typed]) == value


@pytest.mark.parametrize(
    "language, typed, cuts",
    [
        ("en", "500,1000,1500", [500, 1000, 1500]),
        ("en", "1,500 40,65", [40, 65, 1500]),
        ("tr", "18,5 25; 30", [18.5, 25, 30]),
        ("tr", "20,40,65", [20, 40, 65]),
    ],
)
def test_typed_cuts(language, typed, cuts):
    with karar.language(language):
        assert typed_cuts(typed) == cuts


def test_a_change_keeps_a_study_s_comments(tmp_path):
    text = "# Mine\nkarar = 1\n\n[[analysis]]\nkind = 'fit'  # the model\ntarget = 'y'\n"
    (file := tmp_path / "study.toml").write_text(text)
    StudyFolder("", file).change(lambda study: edits.set_option(study, "fit", "cost", 5))
    assert file.read_text().startswith(text)
    assert tomllib.loads(file.read_text())["analysis"][0]["cost"] == 5


def test_what_was_said_of_a_variable_goes_with_it():
    entry = {"kind": "fit", "target": "y", "per": {"a": 10, "b": 5}, "interaction": ["a,b"]}
    edits.set_option({"analysis": [entry]}, "fit", "features", ["b"])
    assert entry == {"kind": "fit", "target": "y", "per": {"b": 5}, "features": ["b"]}


@pytest.mark.parametrize("language", ["en", "tr"])
@pytest.mark.parametrize("name", examples())
def test_each_example_runs(tmp_path, name, language):
    with karar.language(language):
        title, _, files, study = examples()[name]
    folder = Shelf(tmp_path, tmp_path).created(title, study, [DATA / file for file in files])
    assert [result.error for result in karar.run(folder.file).values() if result.error] == []


def test_the_examples_files_are_the_manual_s(request):
    for file in {*DATA.iterdir()} - {DATA / "README.md", DATA / "simulated_parts.csv"}:
        assert file.read_bytes() == (request.getfixturevalue("examples") / file.name).read_bytes()


def test_the_event_and_the_reference_follow_their_labels():
    fit = {"name": "risk", "kind": "fit", "target": "y", "event": "1", "reference": {"g": "low"}}
    study = {"analysis": [fit]}
    edits.follow_labels(study, "y", {}, {"1": "yes", "2": "no"})
    edits.follow_labels(study, "g", {"1": "low"}, {"1": "mild"})
    assert (fit["event"], fit["reference"]) == ("yes", {"g": "mild"})
    edits.add_analysis(study, {"name": "sample", "kind": "describe"})
    assert [entry["name"] for entry in study["analysis"]] == ["sample", "risk"]
