"""The public views, as their SQL files describe them in `/** ... */` comments."""

import functools
import re
from typing import NamedTuple

from stormgpu.spec import shipped

_PREFACE = """# Views

<!-- Made by `stormgpu schema --views` from the comments in analysis/views/. -->

These are what [`sql`](postmortem.md#sql) and checks read, the same for every scheduler. Those that a scheduler has
nothing for are empty, and names that start with `_` are private.

Times are seconds from the run's start, and one that never came is NULL. They tell when stormgpu heard of a change, so
order objects of one kind by their resource versions (`_rv`). `utc(t_s)` gives a timestamp, and `start_s()` and
`end_s()` the time that is covered.
"""


class View(NamedTuple):
    summary: str
    # Columns that belong together share their words.
    groups: dict[tuple[str, ...], str]

    @property
    def columns(self) -> dict[str, str]:
        return {name: text for names, text in self.groups.items() for name in names}


@functools.cache
def _described() -> dict[str, View]:
    found = {}
    for file in sorted(shipped.VIEWS.glob("*.sql")):
        for block in re.findall(r"/\*\* (.*?)\n\*/", file.read_text(encoding="utf-8"), re.DOTALL):
            (name, summary), *columns = (
                line.strip().split(": ", 1) for line in re.sub(r"\n {4}", " ", block).split("\n")
            )
            found[name] = View(summary, {tuple(names.split(", ")): text for names, text in columns})
    return found


def views() -> dict[str, View]:
    return {name: view for name, view in _described().items() if "(" not in name}


def reference() -> str:
    lines = [
        _PREFACE,
        ", ".join(f"[`{name}`](#{re.sub('[()]', '', name)})" for name in sorted(_described())),
    ]
    for name, view in sorted(_described().items()):
        lines += ["", f"## {name}", "", view.summary, "", "| column | holds |", "|---|---|"]
        lines += [f"| {', '.join(f'`{each}`' for each in names)} | {text} |" for names, text in view.groups.items()]
    return "\n".join(lines)
