"""What a study may say, and where it may write."""

import json
import os
import shutil
import warnings
from pathlib import Path

import polars as pl
import pytest

import karar
from karar.analyses.kinds.describe import Describe
from karar.analyses.kinds.fit import FitModel

FIT = 'name = "sex"\nkind = "fit"\ntarget = "sex"\nfeatures = ["bill_depth_mm", "body_mass_g"]'
DESCRIBE = 'kind = "describe"'
SQL = 'kind = "sql"\nmodel = "sex"\ntable = "t"\n'
needs_links = pytest.mark.skipif(os.name != "posix", reason="needs POSIX's symbolic links")


def test_a_study_of_version_1_runs(folder, penguins):
    results = karar.run(shutil.copy(Path(__file__).with_name("version_1.toml"), folder))
    heavy = penguins.filter(pl.col("body_mass_g") >= 3000).drop_nulls("sex")
    assert results["sex"].results()["rows"] == len(heavy)
    assert "species[adelie]" in results["sex"].model.coefficients()["term"]
    assert "Body mass" in str(results["sample"].summary())
    assert results["dream"].results()["rows"] >= len(heavy.filter(island="dream")) > 100
    assert len(results["everyone"].results()) == len(penguins)
    assert "0.1538" in str(results["bayes"].summary())  # 0.009 / (0.009 + 0.0495)
    assert karar.load(folder / "sex.json").event == "male"


@pytest.mark.parametrize(
    ("text", "typed"),
    [
        ({"per": ["age=10", "bmi=5"]}, {"per": {"age": 10, "bmi": 5}}),
        ({"cuts": "age=25,40"}, {"cuts": {"age": [25, 40]}}),
        ({"level_groups": "h=own,rent+free"}, {"level-groups": {"h": ["own", ["rent", "free"]]}}),
        ({"merge": ["age=missing:30", "age=-9:40"]}, {"merge": {"age": {"missing": 30, "-9": 40}}}),
        ({"trend": ["a=up", "b=free"]}, {"trend": {"a": "up", "b": "free"}}),
        ({"grades": "A=0.1,B=1"}, {"grades": {"A": 0.1, "B": 1}}),
        ({"grades": "5", "k": "3", "strength": "0.1"}, {"grades": 5, "k": 3, "strength": 0.1}),
        ({"order": "1,2,3", "event": "1"}, {"order": [1, 2, 3], "event": 1}),
        ({"pairs": "a,b"}, {"pairs": [["a", "b"]]}),
        ({"contrast": "glucose=12:6"}, {"contrast": {"glucose": [12, 6]}}),
        ({"features": ["age"], "sheet": "2"}, {"features": "age", "sheet": 2}),
    ],
)
def test_a_value_may_be_text_or_typed(text, typed):
    needed = {"data": "a.csv", "target": "y"}
    one, other, bare = (vars(FitModel.of(needed | d)) | {"given": {}} for d in (text, typed, {}))
    assert one == other != bare


@pytest.mark.parametrize(
    ("analysis", "message"),
    [
        (FIT + "\nbootsrap = 5", "'sex': There is no key 'bootsrap'. Did you mean 'bootstrap'?"),
        (FIT + '\nbootstrap = "many"', "bootstrap takes a whole number, not 'many'"),
        (FIT + '\nvif = "no"', "vif takes true or false"),
        (FIT + '\npenalty = "ridge"', "penalty cannot be 'ridge'"),
        (FIT + '\nper = "age"', 'Write it like this: per = "age=10"'),
        (FIT + "\nlr_tests = true\nlr-tests = false", "lr_tests is given twice"),
        (FIT + '\nscheduler = "tcp://localhost:1"', "cannot send its rows"),
        (FIT + '\ndata = "-"', "needs a file's name"),
        (FIT + "\ndata = {a = 1}", "data takes text"),
        ('name = "x"\nkind = "fit"', "target must be given"),
        ('kind = "fitt"', "Did you mean 'fit'?"),
        ('name = "x"', "It needs a kind"),
        (DESCRIBE, "An earlier analysis has this name"),
        ('kind = "evaluate"\nmodel = "describe"', "makes no model"),
        ('kind = "evaluate"\nmodel = "later"', "neither an earlier analysis nor a model file"),
        ('kind = "describe', "not valid TOML"),
    ],
)
def test_a_mistake_stops_the_study_before_any_work(cli, study, folder, analysis, message):
    run = cli("run", study(DESCRIBE + '\noutput = "first.docx"', analysis))
    assert run.exit_code == 2 and message in run.stderr
    assert not (folder / "first.docx").exists()


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        ({"analysis": [{"kind": "bayes"}]}, "karar = 1"),
        ({"karar": 2}, "Upgrade karar"),
        ({"karar": 1, "dta": "a.csv"}, "Did you mean 'data'"),
        ({"karar": 1, "analysis": []}, "needs an analysis"),
        ({"karar": 1, "analysis": [{"kind": "describe"}]}, "data must be given"),
    ],
)
def test_the_outline_is_checked(contents, message):
    with pytest.raises(karar.KararError, match=message):
        karar.run(contents)


def test_a_study_as_notepad_saves_it(study, folder):
    (folder / "veri").mkdir()
    (folder / "penguins.csv").rename(folder / "veri" / "kuşlar.csv")
    path = study(DESCRIBE, top=r"data = 'veri\kuşlar.csv'")
    text = path.read_text("utf-8")
    path.write_text(text, "utf-8-sig", newline="\r\n")
    assert "344" in str(karar.run(path)["describe"].summary())
    for encoding in ("cp1254", "utf-16"):
        path.write_text(text, encoding)
        with pytest.raises(karar.KararError, match="UTF-8"):
            karar.run(path)


@pytest.mark.parametrize(
    ("output", "message"),
    [
        ("../out.sql", "inside its own folder"),
        ("~/out.sql", "inside its own folder"),
        ("/dev/stdout", "inside its own folder"),
        pytest.param("link/out.sql", "inside its own folder", marks=needs_links),
        (".hidden.sql", "no hidden file"),
        ("start.bat", "Its outputs end in"),
        ("study.toml", "Its outputs end in"),
        ("penguins.csv", "is an input"),
    ],
)
def test_a_study_writes_only_harmless_files_in_its_folder(cli, study, folder, output, message):
    if output.startswith("link/"):
        (folder / "link").symlink_to(folder.parent, target_is_directory=True)
    path = study(FIT, SQL + f'output = "{output}"')
    before = {file: file.read_bytes() for file in folder.iterdir() if file.is_file()}
    run = cli("run", path)
    assert run.exit_code == 2 and message in run.stderr and not run.stdout
    assert before == {file: file.read_bytes() for file in folder.iterdir() if file.is_file()}


def test_an_output_is_no_input_and_no_other_output(cli, study, folder):
    bins = 'kind = "bins"\ntarget = "sex"\noutput = "bins.xlsx"'
    card = FIT + '\nmodel = "scorecard"\nbins = "bins.xlsx"'
    assert "both writes and reads" in cli("run", study(bins, card)).stderr
    assert "two outputs" in cli("run", study(bins), "--report", folder / "bins.xlsx").stderr
    other = shutil.copy(folder / "penguins.csv", folder / "next.csv")
    predict = 'kind = "predict"\nmodel = "sex"\noutput = "next.csv"'
    assert "is an input" in cli("run", study(FIT, predict), "--data", other).stderr


def test_new_data_spares_the_study_s_own(cli, study, folder):
    predict = 'kind = "predict"\nmodel = "sex"\noutput = "penguins.csv"'
    run = cli("run", study(FIT, predict), "--data", shutil.copy(folder / "penguins.csv", "b.csv"))
    assert run.exit_code == 2 and "is an input" in run.stderr


def test_a_failure_loses_only_what_needs_it(cli, study, tmp_path):
    path = study(FIT.replace("bill_depth_mm", "beak"), SQL, DESCRIBE)
    run = cli("run", path, "--json", "--report", page := tmp_path / "all.html")
    figures = json.loads(run.stdout)
    assert run.exit_code == 2 and "In the analysis 'sex': There is no column 'beak'" in run.stderr
    assert "'sex', which failed" in figures["sql"]["error"] and "error" not in figures["describe"]
    assert "There is no column" in (text := page.read_text("utf-8")) and "Table 1." in text
    with pytest.warns(karar.Note, match="failed"):
        results = karar.run(path)
    assert results["describe"].error is None
    with pytest.raises(karar.KararError, match="beak"):
        _ = results["sex"].model


def test_so_does_a_fault_of_karar_s_own(study, monkeypatch):
    monkeypatch.setattr(Describe, "work", lambda self, run: 1 / 0)
    with pytest.warns(karar.Note, match="ZeroDivisionError"):
        assert karar.run(study(DESCRIBE, FIT))["sex"].model.event_ is not None


def test_other_data_runs_the_same_study(cli, study, penguins):
    penguins.drop_nulls()[:200].write_csv("next month.csv")
    own = FIT.replace('name = "sex"', 'name = "own"') + '\ndata = "penguins.csv"'
    run = cli("run", study(FIT, own), "--data", "next month.csv", "--json")
    assert [found["rows"] for found in json.loads(run.stdout).values()] == [200, 333]
    assert "names its own data" in cli("run", study(own), "--data", "next month.csv").stderr


def test_another_file_need_not_have_the_codebook_s_columns(study, folder, penguins):
    penguins.drop("sex", "island").write_csv(folder / "new.csv", separator=";")
    top = 'data = "penguins.csv"\nseparator = ","\n[codebook.sex]\nevent = "female"'
    results = karar.run(study(FIT, 'kind = "predict"\nmodel = "sex"\ndata = "new.csv"', top=top))
    assert results["sex"].model.event_ == "female" and len(results["predict"].results()) == 344
    with pytest.warns(karar.Note, match="Did you mean 'sex'"):
        karar.run(study(FIT, top=top.replace("codebook.sex", "codebook.sexx")))


def test_one_analysis_does_not_change_another_s_model(study):
    results = karar.run(study(FIT, 'kind = "predict"\nmodel = "sex"\nthreshold = 0.9'))
    assert results["sex"].model.threshold == 0.5


def test_a_question_s_choice_can_be_pasted_into_the_study(cli, study, folder):
    ages = [3500.5, *(20 + k % 45 for k in range(119))]
    pl.DataFrame({"yaş": ages, "y": [0, 1, 0] * 40}).write_csv(folder / "a.csv")
    fit, top = 'kind = "fit"\ntarget = "y"', 'data = "a.csv"\n'
    line = 'codebook."yaş".missing = [3500.5]'
    assert line in " ".join(cli("run", study(fit, top=top)).stdout.split())
    with warnings.catch_warnings():
        warnings.simplefilter("error", karar.Note)
        model = karar.run(study(fit, top=top + line))["fit"].model
    assert model.fitted.blueprint.input_numbers[0].span.high == 64


def test_a_frame_is_no_files_name(german):
    with pytest.raises(karar.KararError, match=r"data takes text, not 'DataFrame'"):
        karar.run({"karar": 1, "analysis": [{"kind": "describe"}]}, data=german)
