"""The whole suite gives the verdicts that the docs publish."""

import json
import re
from pathlib import Path

import pytest

from tests.program import VOLCANO, stormgpu

PUBLISHED = (Path(__file__).parents[2] / "docs" / "comparison.md").read_text()


@pytest.mark.parametrize("scheduler", ["kube", "dra", "kueue", VOLCANO])
def test_a_column(tmp_path, scheduler):
    column = ["kube", "dra", "kueue", "volcano"].index(scheduler)
    rows = re.findall(r"^\| ([a-z-]+) \| (?:MUST|SHOULD|MAY|unrated) \| (.*) \|$", PUBLISHED, re.MULTILINE)
    expected = {name: cells.split(" | ")[column].split()[0].strip("*") for name, cells in rows}
    print(stormgpu("suite", "--scheduler", scheduler, "--out", tmp_path / "suite").stdout)  # noqa: T201
    cells = json.loads((tmp_path / "suite" / "suite.json").read_text())["cells"]
    assert {cell["scenario"]: cell["verdict"] for cell in cells} == expected
