import pytest

from stormgpu import clock


@pytest.fixture(scope="session", autouse=True)
def own_state(tmp_path_factory):
    """The developer's own record of runs is left alone."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("STORMGPU_STATE", str(tmp_path_factory.mktemp("state")))
        yield


@pytest.fixture
def own_clock():
    """What the test skips is taken back, for the tests that follow in this process."""
    clock.shared()
    yield
    clock._page[0] = clock._page[1] = 0
