import pytest
from installation import Installation
from scratch_postgresql import scratch_server
from toy_project import ToyProject, User


@pytest.fixture
def user(tmp_path):
    user = User(tmp_path)
    yield user
    user.kill_leftovers()


@pytest.fixture
def toy(user):
    return ToyProject(user)


@pytest.fixture
def site(toy):
    """An installation whose services have not been started."""
    site = Installation(toy)
    yield site
    site.show_logs()


@pytest.fixture
def postgresql():
    with scratch_server() as server:
        yield server
