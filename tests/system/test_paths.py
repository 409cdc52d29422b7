"""No command writes over one of its inputs, or writes two outputs to one file."""

from itertools import combinations, product

import pytest
from typer.main import get_command

from karar.analyses.catalogue import ANALYSES
from karar.cli.app import build_app

COMMANDS = {name: c for name, c in get_command(build_app()).commands.items() if name in ANALYSES}
PATHS = ("DATA", "MODEL", "MODEL|COL", "LATER", "FILE", "FOLDER")


def words(command, **given):
    """The command with these parameters, and something for each other that it requires."""
    found = [command.name]
    for parameter in command.params:
        if value := given.get(parameter.name, parameter.required and f"{parameter.name}.csv"):
            is_option = parameter.param_type_name == "option"
            found += [parameter.opts[0], value] if is_option else [value]
    return found


def among(command, written):
    fields = ANALYSES[command.name].parameters().values()
    return [field.name for field in fields if field.file and field.file.is_written == written]


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("command", COMMANDS.values(), ids=COMMANDS)
def test_every_path_is_known_as_an_input_or_an_output(command):
    paths = {p.name for p in command.params if p.metavar in PATHS}
    assert paths == {*among(command, True), *among(command, False)}


@pytest.mark.parametrize("command", COMMANDS.values(), ids=COMMANDS)
def test_no_output_replaces_an_input(cli, tmp_path, command):
    (kept := tmp_path / "kept.xlsx").write_bytes(b"a day's work")
    for read, written in product(among(command, False), {*among(command, True)} - {"figures"}):
        result = cli(*words(command, **{read: "kept.xlsx", written: kept}))
        assert result.exit_code == 2 and "is an input" in result.stderr, (read, written)
    assert kept.read_bytes() == b"a day's work"


@pytest.mark.parametrize("command", COMMANDS.values(), ids=COMMANDS)
def test_two_outputs_cannot_share_a_name(cli, tmp_path, command):
    for first, second in combinations(among(command, True), 2):
        result = cli(*words(command, **{first: "out.xlsx", second: tmp_path / "Out.xlsx"}))
        assert result.exit_code == 2 and "two outputs" in result.stderr, (first, second)
    assert not list(tmp_path.iterdir())
