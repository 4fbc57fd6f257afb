import pytest
from toy_project import ToyProject, User


@pytest.fixture
def user(tmp_path):
    user = User(tmp_path)
    yield user
    user.kill_leftovers()


@pytest.fixture
def toy(user):
    return ToyProject(user)
