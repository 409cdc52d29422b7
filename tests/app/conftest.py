import json

import pytest
from app_user import Server, User


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    running = Server(tmp_path_factory.mktemp("app"))
    yield running
    running.stop()


@pytest.fixture
def visitor(browser, server):
    users = []

    def arrive(locale="en-US", at=server):
        users.append(User(browser, at, locale))
        return users[-1]

    yield arrive
    for user in users:
        user.context.close()
        assert user.faults == []


@pytest.fixture
def user(visitor):
    return visitor()


@pytest.fixture
def run(cli):
    """What `karar run` gives for the study that is on a user's screen."""

    def figures(user):
        done = cli("run", user.study_file, "--json")
        assert done.exit_code == 0, done.stderr
        return json.loads(done.stdout)

    return figures
