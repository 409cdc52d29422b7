"""No one else gets in, and a page or a study reaches nothing but its own folder."""

import http.client
import re
from urllib.parse import urlencode

import polars as pl
import psutil
import pytest

from karar.limits import MAX_UPLOAD_BYTES


@pytest.fixture
def ask(server):
    def request(method, path, body=None, **headers):
        line = http.client.HTTPConnection("127.0.0.1", server.port, timeout=60)
        line.request(method, path, body, {k.replace("_", "-"): v for k, v in headers.items()})
        response = line.getresponse()
        response.text = response.read().decode()
        return response

    return request


@pytest.fixture
def keys(ask, server):
    cookie = ask("GET", f"/?token={server.token}").getheader("set-cookie").partition(";")[0]
    token = re.search('data-token="(.+?)"', ask("GET", "/", cookie=cookie).text)[1]
    return {"cookie": cookie, "x_karar_token": token}


def test_it_listens_on_loopback_alone(server):
    sockets = psutil.Process(server.process.pid).net_connections()
    assert {one.laddr.ip for one in sockets if one.status == "LISTEN"} == {"127.0.0.1"}


def test_a_page_needs_the_token_or_its_cookie(ask, keys, server):
    assert ask("GET", "/").status == ask("GET", "/?token=guess").status == 403
    assert ask("GET", "/", cookie=f"karar-{server.port}=guess").status == 403
    entry = ask("GET", f"/?token={server.token}")
    assert entry.getheader("location") == "/" and "HttpOnly" in entry.getheader("set-cookie")
    page = ask("GET", "/", cookie=keys["cookie"])
    assert page.status == 200 and server.token not in page.text
    assert page.getheader("content-security-policy").startswith("default-src 'self'")


def test_another_host_name_is_refused(ask, keys, server):
    assert ask("GET", "/", host=f"elsewhere.invalid:{server.port}", **keys).status == 403


def test_a_change_needs_the_page_s_token_and_origin(ask, keys):
    body = "title=Guarded"
    assert ask("POST", "/empty", body, cookie=keys["cookie"]).status == 403
    assert ask("POST", "/empty", body, x_karar_token=keys["x_karar_token"]).status == 403
    assert ask("POST", "/empty", body, origin="http://elsewhere.invalid", **keys).status == 403
    assert ask("POST", "/empty", body, **keys).status == 303


@pytest.mark.parametrize("path", ["/static/../launch.py", "/s/../variables", "/s/%2E%2E/rows"])
def test_no_address_leaves_the_studies(ask, keys, path):
    assert ask("GET", path, **keys).status == 404


@pytest.mark.parametrize("name", ["../../out.csv", "..\\..\\out.csv", "study.toml.csv", "CON.csv"])
def test_an_upload_stays_in_its_study(ask, keys, server, name):
    before = {*server.home.rglob("*.csv")}
    ask("POST", f"/upload?{urlencode({'file': name})}", "a,b\n1,2\n", **keys)
    [made] = {*server.home.rglob("*.csv")} - before
    assert made.parent.parent == server.shelf and made.name != "CON.csv"


def test_too_large_an_upload_is_refused_before_it_is_sent(ask, keys):
    size = str(MAX_UPLOAD_BYTES + 1)
    refusal = ask("POST", "/upload?file=big.csv", content_length=size, **keys)
    assert "The app takes files of up to" in ask("GET", refusal.getheader("location"), **keys).text


@pytest.mark.parametrize("way", ["absolute", "relative", "link"])
def test_a_colleague_s_study_reads_nothing_elsewhere(user, server, examples, tmp_path, way):
    (secret := server.home / "secret.csv").write_text("salary,name\n1,a\n2,b\n")
    path = {"absolute": secret, "relative": "../../secret.csv", "link": "link.csv"}[way]
    (study := tmp_path / "sent.toml").write_text(f"karar = 1\ndata = '{path}'\n")
    user.give(study)
    if way == "link":
        (user.study_file.parent / "link.csv").symlink_to(secret)
        user.page.reload()
    assert "not in its folder" in user.text() and "salary" not in user.text()
    user.give(examples / "penguins.csv", "Choose the file")
    assert "bill_length_mm" in user.text()


def test_a_colleague_s_study_writes_nothing_unasked(user, examples, tmp_path):
    (study := tmp_path / "sent.toml").write_text(
        "karar = 1\ndata = 'penguins.csv'\n[[analysis]]\nkind = 'describe'\n"
        f"output = '{tmp_path / 'planted.docx'}'\n"
    )
    user.give(study)
    user.give(examples / "penguins.csv", "Choose the file")
    user.click("describe")
    assert "Characteristics" in user.text()
    user.download(lambda: user.click("Export the study", "Word"))
    user.download(user.page.get_by_role("button", name="planted.docx").click)
    assert [file.name for file in tmp_path.iterdir()] == ["sent.toml"]
    assert (user.study_file.parent / "exports" / "planted.docx").exists()


def test_names_and_cells_stay_text(user, german, tmp_path):
    markup = '<b id="planted">\'{{ 7*7 }}'
    german.select(
        pl.col("checking_account").replace("below_0", markup).alias(markup), "age", "risk"
    ).write_csv(file := tmp_path / "marked.csv")

    def is_text():
        return markup in user.text() and user.page.locator("#planted").count() == 0

    user.give(file)
    assert is_text()
    user.click("Data table")
    assert is_text()
    user.click("New analysis", "Build a scorecard")
    user.choose("Outcome", "risk")
    user.click("Show the result")
    user.type("The name of the analysis", markup)
    for view in ("Result", "Bins", "Use the model"):
        user.click(view, within=".tabs")
        assert is_text()
