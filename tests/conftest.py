import pytest


@pytest.fixture(scope="session", autouse=True)
def own_state(tmp_path_factory):
    """The developer's own record of runs is left alone."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("STORMGPU_STATE", str(tmp_path_factory.mktemp("state")))
        yield
