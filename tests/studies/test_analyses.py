"""An analysis is described once, and gives one result through every interface."""

import ast
import hashlib
import json
import re
import shlex
import warnings
from dataclasses import dataclass, field
from pathlib import Path

import docx
import openpyxl
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from typer.testing import CliRunner

import karar
from karar.analyses.analysis import perform
from karar.analyses.caller import Caller
from karar.analyses.catalogue import ANALYSES
from karar.analyses.kinds.bayes import Bayes
from karar.analyses.kinds.fit import FitModel
from karar.analyses.result import Findings
from karar.cli.app import build_app
from karar.learners.registry import CLASSIFIERS, class_of
from karar.messages.progress import Audience
from karar.messages.wording import Naming
from karar.models.logistic.fit import Fit
from karar.options.fields import parameter, parameters_of

SOURCE = Path(karar.__file__).parent
FEW_EVENTS = "too few events"


def test_one_new_field_is_an_option_is_in_the_help_and_is_a_key(monkeypatch):
    class Counted(Bayes):
        """Work Bayes' theorem for so many people."""

        people_tested: int = parameter("How many people take the test.", "N", default=100)

        def work(self, run):
            return Findings(super().work(run).document, lambda: self.people_tested)

    monkeypatch.setitem(ANALYSES, "bayes", Counted)
    test = {"prior": 0.01, "sensitivity": 0.9, "specificity": 0.95}
    words = ["bayes", *(f"--{name}={value}" for name, value in test.items()), "--json"]
    app, runner = build_app(), CliRunner()
    assert runner.invoke(app, [*words, "--people-tested", "7"]).stdout == "7\n"
    shown = " ".join(runner.invoke(app, ["bayes", "--help"]).stdout.split())
    assert "--people-tested N How many people take the test. Default: 100." in shown
    study = {"karar": 1, "analysis": [{"kind": "bayes", "people_tested": 7, **test}]}
    assert karar.run(study)["bayes"].results() == 7


@pytest.mark.parametrize("kind", CLASSIFIERS)
def test_each_learner_s_own_fields_are_options_of_fit(kind):
    assert {one.name for one in parameters_of(class_of(kind))} <= {*FitModel.parameters()}


RAW = (
    "simulated_cohort.xlsx --missing-codes 'Weight (kg)=999' --recode 'Height (cm)=1700:170' "
    "--recode Smoking=1:never,2:former,3:current --recode Diabetes=1:yes,2:no "
    "--derive 'BMI = round(Weight (kg) / (Height (cm) / 100)^2, 1)' "
    "--derive 'Complication = if(Course in (Infection, Bleeding), yes, no)' "
    "--declare 'Weight (kg):kind=unused' --declare 'Height (cm):kind=unused' "
    "--declare Course:kind=unused"
)
COMMANDS = {
    "clinical": {
        "patients": f"describe {RAW} --by complication",
        "risk factors": f"fit {RAW} --target complication --missing impute "
        "--per age=10 --per bmi=5",
        "age as a curve": f"fit {RAW} --target complication --missing impute "
        "--spline age --at age=50,60,70 --per bmi=5",
        "markers": "roc simulated_second_hospital.sav --target complication --markers crp,albumin",
        "risk": f"fit {RAW} --target complication --bootstrap 200 -o m.json",
        "second hospital": "evaluate m.json simulated_second_hospital.sav --net-benefit",
        "updated": "calibrate m.json simulated_second_hospital.sav --slope",
    },
    "credit": {
        "screening": "bins gelistirme.csv --target Durum --event Kötü",
        "card": "fit gelistirme.csv --target Durum --event Kötü --model scorecard --cost 5 "
        "--grades A=0.1,B=0.25,C=0.5,D=1 --test sonraki.csv -o m.json",
        "later": "evaluate m.json sonraki.csv --cut-offs",
    },
}
OTHERS = {
    "inspect": ({}, "penguins.csv"),
    "compare": (
        {"target": "sex", "models": ["logistic", "lda"]},
        "penguins.csv --target sex --models logistic,lda -o m.json",
    ),
    "predict": ({"model": "compare", "reasons": 1}, "m.json penguins.csv --reasons 1"),
    "explain": ({"model": "compare", "row": 2}, "m.json penguins.csv --row 2"),
    "cluster": ({"clusters": 2, "starts": 2}, "penguins.csv -k 2 --starts 2"),
}


def figures(run):
    """Without the sentences of notes, which name an option as each interface does."""
    assert run.exit_code == 0, run.stderr
    return json.loads(run.stdout, object_hook=lambda found: found | {"message": None})


@pytest.mark.parametrize("guide", COMMANDS)
def test_a_guide_s_study_gives_its_commands_json(cli, folder, monkeypatch, guide):
    monkeypatch.chdir(folder)
    found = figures(cli("run", f"{guide}.toml", "--json"))
    for name, words in COMMANDS[guide].items():
        assert found[name] == figures(cli(*shlex.split(words), "--json")), name


def test_so_do_the_other_analyses(cli, study, folder, monkeypatch):
    monkeypatch.chdir(folder)
    tables = (
        "\n".join(f"{key} = {json.dumps(value)}" for key, value in {"kind": kind, **keys}.items())
        for kind, (keys, _) in OTHERS.items()
    )
    found = figures(cli("run", study(*tables).name, "--json"))
    for kind, (_, words) in OTHERS.items():
        own = figures(cli(kind, *words.split(), "--json"))
        assert without_times(found[kind]) == without_times(own), kind


def without_times(found):
    return re.sub(r'"seconds": [\d.e-]+', "", json.dumps(found))


def test_a_study_writes_the_files_that_its_commands_write(cli, folder, monkeypatch):
    monkeypatch.chdir(folder)
    assert cli("run", "credit.toml").exit_code == 0
    words = "sql card.json --table basvurular --points --reasons 2 --reasons-against best"
    assert Path("score.sql").read_text("utf-8") == cli(*words.split()).stdout


@pytest.mark.parametrize("more", ["", "--missing impute --imputations 3", "--min-sensitivity 0.9"])
def test_further_tables_need_no_further_fit(cli, examples, monkeypatch, more):
    fits, fit = [], Fit.of.__func__
    monkeypatch.setattr(Fit, "of", classmethod(lambda *a, **k: fits.append(1) or fit(*a, **k)))
    words = ["fit", examples / "penguins.csv", "--target", "sex", "--json", *more.split()]
    cli(*words)
    alone = len(fits)
    kept = figures(cli(*words, "--lr-tests", "--vif", "--marginal-effects"))
    assert len(fits) == 2 * alone and (more or alone == 1)
    monkeypatch.setattr("karar.learners.regression.linear.kept_fit", lambda model: None)
    again = figures(cli(*words, "--lr-tests", "--vif", "--marginal-effects"))
    assert len(fits) > 3 * alone
    for name in ("lr_tests", "vif", "marginal_effects"):
        assert_frame_equal(pl.DataFrame(kept[name]), pl.DataFrame(again[name]))


def text_of(path):
    if path.suffix == ".docx":
        return " ".join(docx.Document(path).element.body.itertext())
    if path.suffix == ".xlsx":
        sheets = openpyxl.load_workbook(path).worksheets
        return " ".join(str(cell) for sheet in sheets for row in sheet.values for cell in row)
    return path.read_text("utf-8")


@pytest.mark.parametrize("ending", ["docx", "xlsx", "html", "csv"])
def test_a_caution_travels_with_its_table(cli, german, tmp_path, ending):
    german[:300].write_csv(data := tmp_path / "few.csv")
    table = tmp_path / f"table.{ending}"
    run = cli("fit", data, "--target", "risk", "--odds-ratio-file", table)
    assert FEW_EVENTS in text_of(table)
    assert " ".join((run.stdout + run.stderr).split()).count(FEW_EVENTS) == 1
    cli("fit", data, "--target", "risk", "--features", "age", "--odds-ratio-file", table)
    assert "caution" not in text_of(table).split("</style>")[-1] and FEW_EVENTS not in text_of(
        table
    )


def test_a_saved_table_says_which_rows_were_left_out(cli, examples, tmp_path):
    table = tmp_path / "table1.docx"
    cli("describe", examples / "penguins.csv", "--where", "island = dream", "-o", table)
    assert "island = dream" in text_of(table)


def test_a_model_and_a_report_record_their_origin(cli, examples, tmp_path):
    data, model, page = examples / "penguins.csv", tmp_path / "m.json", tmp_path / "r.html"
    digest = hashlib.sha256(data.read_bytes()).hexdigest()
    cli("fit", data, "--target", "sex", "--cost", "2", "-o", model, "--report", page)
    origin = karar.load(model).fitted.origin
    assert (origin.analysis, origin.version) == ("fit", karar.__version__)
    assert origin.options.items() >= {"data": "penguins.csv", "target": "sex", "cost": 2}.items()
    assert [(file.name, file.sha256) for file in origin.inputs] == [("penguins.csv", digest)]
    assert digest in text_of(page)
    assert str(tmp_path) not in model.read_text("utf-8") + text_of(page)
    cli("evaluate", model, "-", "--report", page, stdin=(piped := data.read_bytes() + b"\n"))
    digests = [hashlib.sha256(read).hexdigest() for read in (piped, model.read_bytes())]
    assert all(one in text_of(page) for one in [digest, *digests])


def test_a_result_s_origin_is_that_of_the_file_as_it_was_read(study, folder):
    digest = hashlib.sha256((folder / "penguins.csv").read_bytes()).hexdigest()
    results = karar.run(study('kind = "describe"'))
    (folder / "penguins.csv").write_text("changed")
    assert [file.sha256 for file in results["describe"].origin.inputs] == [digest]


def test_a_run_takes_its_voice_from_its_caller(examples, tmp_path, capfd):
    class Labels(Naming):
        def option(self, name, value=""):
            return f"[{name}]"

    @dataclass
    class Window(Audience):
        seen: list = field(default_factory=list)

        def meter(self, description):
            self.seen.append(description)

        def tell(self, line):
            self.seen.append(line)

    caller, handler = Caller("tr", Labels(), window := Window()), warnings.showwarning
    given = {"data": examples / "penguins.csv", "target": "sex", "output": tmp_path / "m.json"}
    with warnings.catch_warnings():
        warnings.simplefilter("error", karar.Note)
        result = perform(FitModel.of(given), caller)
    assert result.notes and isinstance(result.model, karar.Logistic)
    assert "Okunuyor" in window.seen and "m.json" in window.seen[-1]
    with pytest.raises(karar.KararError, match=r"\[laplace\].*\[model\]"):
        perform(FitModel.of(given | {"laplace": 2}), caller)
    assert capfd.readouterr() == ("", "") and warnings.showwarning is handler


def test_only_the_command_line_spells_a_flag_or_prints():
    for path in SOURCE.rglob("*.py"):
        if path.parent.name == "cli":
            continue
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Constant) and isinstance(node.value, str):
                assert not re.search(r"(^|[ `'])--[a-z]", node.value), (path, node.value)
            elif isinstance(node, ast.Name) and node.id == "print":
                assert path.name == "progress.py"


def test_no_two_classes_share_a_name():
    bodies = (ast.parse(path.read_bytes()).body for path in SOURCE.rglob("*.py"))
    names = [node.name for body in bodies for node in body if isinstance(node, ast.ClassDef)]
    assert {name for name in names if names.count(name) > 1 and name[0] != "_"} == set()


@pytest.mark.parametrize("lang", ["en", "tr"])
def test_a_study_s_report_is_numbered_alike_in_every_format(cli, study, tmp_path, lang):
    path = study(
        'name = "<b>=1+1"\nkind = "describe"\nby = "species"',
        'kind = "roc"\ntarget = "sex"\nmarkers = "body_mass_g"',
        'kind = "inspect"',
    )
    table, contents = {"en": ("Table", "Contents"), "tr": ("Tablo", "İçindekiler")}[lang]
    numbers = []
    for ending in ("docx", "xlsx", "html"):
        report = tmp_path / f"all.{ending}"
        assert cli("run", path, "--report", report, "--lang", lang).exit_code == 0
        text = text_of(report)
        if ending == "docx":
            paragraphs = docx.Document(report).paragraphs
            text = " ".join("".join(t.text for t in p._p.xpath(".//w:t")) for p in paragraphs)
        elif ending == "xlsx":
            text += " ".join(openpyxl.load_workbook(report).sheetnames)
        numbers.append(sorted({*map(int, re.findall(rf"{table} (\d+)\. ", text))}))
        assert contents in text and str(tmp_path) not in text_of(report)
        assert ("&lt;b&gt;=1+1" if ending == "html" else "<b>=1+1") in text
    assert numbers[0] == numbers[1] == numbers[2] == [*range(1, len(numbers[0]) + 1)]
    assert len(numbers[0]) >= 4


def test_a_study_s_report_holds_no_scored_row(study, tmp_path, folder):
    rows = pl.read_csv(folder / "penguins.csv").with_columns(ring=pl.lit("ring-0042"))
    rows.write_csv(folder / "new.csv")
    fit = 'kind = "fit"\ntarget = "sex"\nmodel = "lda"'
    path = study(fit, 'kind = "predict"\nmodel = "fit"\ndata = "new.csv"')
    karar.run(path, report=(report := tmp_path / "all.html"))
    assert "Predictions" in text_of(report) and "ring-0042" not in text_of(report)
