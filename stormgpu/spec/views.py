"""The public views, as their SQL files describe them in `/** ... */` comments."""

import functools
import re
from typing import NamedTuple

from stormgpu.spec import shipped

_PREFACE = """# Views

<!-- Made by `stormgpu schema --views` from the comments in analysis/. -->

These are what [`sql`](postmortem.md#sql) and checks read, the same for every scheduler. Those that a scheduler has
nothing for are empty, and names that start with `_` are private.

Times are seconds from the run's start, and one that never came is NULL. They tell when stormgpu heard of a change, so
order objects of one kind by their resource versions (`_rv`). An amount is a resource, a flavor and a quantity in
cores, bytes or a number. [Macros](#macros) come last.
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
    """A view whose columns are given as `jobs.*` has those of `jobs`."""
    found: dict[str, View] = {}
    for file in (file for layer in shipped.LAYERS for file in sorted(layer.glob("*.sql"))):
        for block in re.findall(r"/\*\* (.*?)\n\*/", file.read_text(encoding="utf-8"), re.DOTALL):
            (name, summary), *columns = (
                line.strip().split(": ", 1) for line in re.sub(r"\n {4}", " ", block).split("\n")
            )
            if columns and columns[0][0].endswith(".*"):
                like = columns[0][0].removesuffix(".*")
                columns = [[", ".join(found[like].columns), f"As in `{like}`."]]
            found[name] = View(summary, {tuple(names.split(", ")): text for names, text in columns})
    return dict(sorted(found.items()))


def views() -> dict[str, View]:
    return {name: view for name, view in _described().items() if "(" not in name}


def reference() -> str:
    tables = {name: view for name, view in _described().items() if view.groups}
    lines = [_PREFACE, ", ".join(f"[`{name}`](#{re.sub('[(),]', '', name).replace(' ', '-')})" for name in tables)]
    for name, view in tables.items():
        lines += ["", f"## {name}", "", view.summary, "", "| column | holds |", "|---|---|"]
        lines += [f"| {', '.join(f'`{each}`' for each in names)} | {text} |" for names, text in view.groups.items()]
    lines += ["", "## Macros", "", "| macro | gives |", "|---|---|"]
    lines += [f"| `{name}` | {view.summary} |" for name, view in _described().items() if not view.groups]
    return "\n".join(lines)
