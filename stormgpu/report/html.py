"""report.html and the page of a comparison: one file each, that needs no network."""

import functools
import shlex
from pathlib import Path
from typing import Any

import jinja2
import msgspec

from stormgpu.judge.comparison import Comparison
from stormgpu.judge.database import Database
from stormgpu.judge.history import span
from stormgpu.judge.result import CheckResult, Result
from stormgpu.report import comparison as compared
from stormgpu.report import terminal, values
from stormgpu.report.files import to_json
from stormgpu.report.series import Series
from stormgpu.spec.catalog import catalog
from stormgpu.spec.names import shown
from stormgpu.spec.profile import Check

_PAGES = Path(__file__).with_name("pages")
_FAULTS_SHOWN, _GROUPS_DRAWN = 100, 12
_PROFILE_CHARACTERS = 200_000


@functools.cache
def _pages() -> jinja2.Environment:
    pages = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_PAGES), autoescape=True, undefined=jinja2.StrictUndefined
    )
    pages.filters |= {"cell": values.cell, "title_of": values.title, "measured": values.measured, "limit": values.limit}
    pages.filters |= {"span": span, "set_aside": values.set_aside}
    pages.filters["values"] = lambda row: list(row.values())
    return pages


def render(page: str, /, data: Any, **context: Any) -> bytes:
    # In a script element, only "<" can end the text.
    embedded = None if data is None else shown(to_json(data).decode()).replace("<", "\\u003c")
    text = _pages().get_template(page).render(data=embedded, **context)
    return text.encode(errors="backslashreplace")


def _sql(check: CheckResult, own: list[Check]) -> str:
    if written := next((each.sql for each in own if each.name == check.name and each.sql), None):
        return written
    return catalog()[check.name].sql.strip() if check.name in catalog() else ""


def report(result: Result, db: Database | None, extra: list[Check], page: str = "report.html") -> bytes:
    """Without `db`, it is of a set of repeats, each of which has its charts in its own `page`."""
    own = [*extra, *(db.manifest.profile.checks if db else ())]
    order = ["fail", "inconclusive", "pass"]
    checks = sorted(result.checks, key=lambda check: order.index(check.verdict))
    manifest = db.manifest if db else None
    return render(
        "report.html",
        Series(db).all() if db and db.manifest.started_at is not None else None,
        result=result,
        page_name=page,
        heading=terminal.heading(result),
        ending=terminal.ending(result),
        partial=db.unclosed if db else None,
        checks=[
            (check, catalog()[check.name].summary if check.name in catalog() else "", _sql(check, own))
            for check in checks
        ],
        faults=[terminal.fault_cells(fault) for fault in result.faults[:_FAULTS_SHOWN]],
        tenants=db.rows("FROM tenant_usage ORDER BY gpu_hours DESC, tenant LIMIT 50") if db else [],
        outline=terminal.outline(result),
        histories=db.rows("FROM history") if db else [],
        manifest=manifest,
        command=manifest and shlex.join(manifest.command),
        profile=manifest and msgspec.yaml.encode(manifest.profile).decode()[:_PROFILE_CHARACTERS],
    )


def comparison(found: Comparison) -> bytes:
    data = [
        {"name": f"{group.names[0]}: {group.telling.name}", "A": group.telling.before, "B": group.telling.after}
        for group in found.groups[:_GROUPS_DRAWN]
    ]
    return render(
        "comparison.html",
        data,
        found=found,
        whom=compared.headline(found),
        preamble=[*compared.preamble(found), *compared.advice(found)],
        sections=compared.sections(found, whole=True),
    )
