import pytest

from tests.judge.history import History
from tests.judge.kai import KaiHistory
from tests.judge.queues import DraHistory, KueueHistory, VolcanoHistory


@pytest.fixture
def h(tmp_path):
    return History(tmp_path / "run")


@pytest.fixture
def k(tmp_path):
    return KueueHistory(tmp_path / "run")


@pytest.fixture
def v(tmp_path):
    return VolcanoHistory(tmp_path / "run")


@pytest.fixture
def kai(tmp_path):
    return KaiHistory(tmp_path / "run")


@pytest.fixture
def d(tmp_path):
    return DraHistory(tmp_path / "run")
