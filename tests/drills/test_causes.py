"""explain names a planted cause and its holder first, on every scheduler."""

import re

import pytest

from tests.causes import first_line
from tests.program import needs_volcano

RUNS = {
    "kube": ["quota", "capacity", "cpu", "fragmentation", "taint", "kill"],
    "dra": ["quota", "fragmentation"],
    "kube-gang": ["selector"],
    "kueue": ["quota", "borrowed", "capacity", "ahead", "check", "kill", "pause"],
    "volcano": ["quota", "fragmentation", "taint", "kill"],
    "kai": ["quota", "capacity", "selector", "drain"],
}


@pytest.mark.parametrize(
    ("scheduler", "cause"),
    [
        pytest.param(scheduler, cause, marks=[needs_volcano] * (scheduler == "volcano"))
        for scheduler, causes in RUNS.items()
        for cause in causes
    ],
)
def test_a_planted_cause_comes_first(tmp_path, scheduler, cause):
    line, words = first_line(tmp_path, scheduler, cause)
    assert re.search(words, line)
