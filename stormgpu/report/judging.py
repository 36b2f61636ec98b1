"""Judges a run, and leaves the verdict and the report in its directory."""

from collections.abc import Callable
from pathlib import Path

from stormgpu.errors import ToolError
from stormgpu.judge.database import Database
from stormgpu.judge.result import Result
from stormgpu.judge.verdict import judge
from stormgpu.report import files, html


def judge_and_report(
    path: Path,
    complain: Callable[[ToolError], None],
    each: Callable[[Database, Result], None] = lambda db, result: None,
) -> Result:
    """A verdict that cannot be written is still a verdict. `each` sees every run, still open."""
    pages: dict[Path, bytes] = {}

    def draw(db: Database, result: Result) -> None:
        pages[db.path] = html.report(result, db, [])
        each(db, result)

    results = judge(path, each=draw)
    try:
        for folder, result in results.items():
            files.write(folder, result, pages.get(folder) or html.report(result, None, []))
    except ToolError as error:
        complain(error)
    return results[path]
