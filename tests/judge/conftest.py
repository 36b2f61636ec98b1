import pytest

from tests.judge.history import History


@pytest.fixture
def h(tmp_path):
    return History(tmp_path / "run")
