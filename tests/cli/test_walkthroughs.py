"""Each walk-through's files and commands, as its page gives them."""

import os
import re
import subprocess
from pathlib import Path

import pytest

from tests.persistent_lab import own_cache
from tests.program import FIRST_RUN_S, PROGRAM, stormgpu

ROOT = Path(__file__).parents[2]
PAGES = sorted((ROOT / "docs" / "walkthroughs").glob("*.md"))


def test_the_readme_leads_to_all_three():
    assert len(PAGES) == 3 and all(
        f"docs/walkthroughs/{page.name}" in (ROOT / "README.md").read_text() for page in PAGES
    )


@pytest.mark.lab
@pytest.mark.timeout(FIRST_RUN_S)
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_its_commands_exit_and_print_as_it_says(page, tmp_path):
    """A file's first line names it. In what a command prints, numbers and what `...` stands for may differ."""
    assert stormgpu("lab", "install", "smoke", "--scheduler", "kueue").returncode == 0
    env = own_cache(tmp_path) | {"PATH": f"{Path(PROGRAM).parent}:{os.environ['PATH']}"}
    script, shown = ["set -e"], []
    for language, text in re.findall(r"```(\w+)\n(.*?)```", page.read_text(), re.DOTALL):
        if language == "yaml":
            (tmp_path / text.split()[1]).write_text(text)
        elif language == "text":
            shown += filter(None, map(str.strip, re.split(r"\n|\.\.\.", text)))
        else:
            script.append(re.sub(r"(.+?) +# exits with (\d)", r"code=0; \1 || code=$?; test $code = \2", text))
    try:
        done = subprocess.run(
            ["/bin/bash", "-c", "\n".join(script)], cwd=tmp_path, env=env, capture_output=True, text=True, check=False
        )
    finally:
        stormgpu("lab", "down", env=env)
    print(done.stderr, done.stdout)  # noqa: T201
    assert done.returncode == 0

    def gist(text):
        return " ".join(re.sub(r"[<+-]? ?[\d.,]*\d", " ", text).split())

    assert shown and [each for each in shown if gist(each) not in gist(done.stdout)] == []
