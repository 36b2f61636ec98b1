"""The time that a check's options `phase`, `from` and `to` select."""

import pytest

from stormgpu.spec.policies import Tenant
from stormgpu.spec.serving import Service
from tests.judge.history import Thing, column


@pytest.mark.parametrize(
    ("options", "wanted"),
    [
        ({"from": 25, "to": 45}, [2, 3]),
        ({"phase": "during"}, [2, 3]),
        ({"phase": "after", "to": 55}, [3]),
    ],
)
def test_a_stretch_counts_if_it_touches_that_time(h, options, wanted):
    h.profile["services"], h.tenants["a"] = [Service(name="chat", tenant="a")], Tenant()
    chat = Thing(h, 0, "Deployment", "storm-a", "chat", spec={"replicas": 1})
    for at, replicas in [(20, 2), (40, 3), (60, 4)]:
        chat.patch(at, spec={"replicas": replicas})
    h.fault("partition", "n1", 30, 50)
    assert column(h.only("replicas", wanted=9, **options), "wanted") == wanted
