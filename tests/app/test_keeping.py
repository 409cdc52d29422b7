"""Nothing is lost, and nothing out of date is handed in."""

import subprocess

import psutil
import pytest
from app_user import Server


@pytest.fixture
def own_server(tmp_path):
    server = Server(tmp_path)
    yield server
    server.stop()


def test_undo_and_redo_outlive_a_reload(user):
    user.example("Complications after surgery")
    first = user.study
    user.tick("Variables", "Smoking")
    second = user.study
    user.click("Delete")
    user.page.reload()
    user.click("Undo")
    assert user.study == second != first
    user.page.keyboard.press("Control+z")
    user.wait()
    assert user.study == first and user.control("Undo").is_disabled()
    user.click("Redo", "Table 1")
    assert user.study == second and "Smoking" not in user.text("[data-result]")


def test_a_second_tab_loses_no_change_of_the_first(user):
    user.example("Complications after surgery", "Risk factors")
    first = user.page
    user.open(first.url)
    user.choose("Event", "no")
    user.page = first
    user.tick("Predictors", "Diabetes")
    saved = user.study["analysis"][1]
    assert saved["event"] == "no" and "Diabetes" not in saved["features"]
    assert user.field("Event").input_value() == "no"


def test_other_data_run_everything_again_and_the_old_are_kept(user, german, tmp_path):
    user.example("German credit")
    german.head(700).write_csv(file := tmp_path / "german_credit.csv")
    user.give(file, "Replace data")
    assert "All 700 rows" in user.text("[data-result]")
    assert "Every analysis has run again" in user.text("#rerun")
    german.rename({"risk": "status"}).write_csv(file)
    user.give(file, "Replace data")
    assert "Comparison: There is no column 'risk'" in user.text("#rerun")
    user.click("Undo", "Undo")
    assert "All 1,000 rows" in user.text("[data-result]")


def test_long_work_is_cancelled_and_its_old_result_is_not_exported(visitor, own_server):
    user = visitor(at=own_server)
    user.example("Complications after surgery", "Prediction model", "Validation")
    user.field("Bootstrap resamples").fill("90000")
    user.page.keyboard.press("Enter")
    user.page.locator(".working progress[value]").wait_for()
    assert "Out of date" in user.text() and user.page.locator("#export-analysis").count() == 0
    user.click("Cancel")
    assert "Cancelled" in user.text(".working")
    user.click("Undo")
    assert "200 bootstrap" in user.text("[data-result]") and "Out of date" not in user.text()


def test_a_killed_worker_and_a_restart_lose_nothing(visitor, own_server):
    user = visitor(at=own_server)
    user.example("Complications after surgery")
    own_server.workers()[0].kill()
    user.tick("Variables", "Smoking")
    shown, address, workers = user.text("[data-result]"), user.page.url, own_server.workers()
    assert "Diabetes" in shown and "Smoking" not in shown

    own_server.stop()
    assert psutil.wait_procs(workers, 30)[1] == []
    user.tick("Variables", "Diabetes")
    assert user.page.locator("#offline").is_visible()
    own_server.start("--port", str(own_server.port))
    user.open(own_server.address)
    user.open(address)
    assert user.text("[data-result]") == shown


def test_a_second_launch_finds_the_first_and_quitting_ends_it(visitor, own_server, examples):
    user, workers = visitor(at=own_server), own_server.workers()
    second = subprocess.run(
        [*own_server.command, examples / "penguins.csv"],
        env=own_server.environment,
        capture_output=True,
        text=True,
        timeout=60,
    )
    assert own_server.token in second.stdout
    user.open(second.stdout.split()[-1])
    assert "bill_length_mm" in user.text()
    user.click("Quit")
    assert "karar has closed" in user.text()
    assert own_server.process.wait(30) == 0 and psutil.wait_procs(workers, 30)[1] == []
