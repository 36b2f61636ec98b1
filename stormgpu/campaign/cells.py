"""One scenario on one target: made ready, and put into words once it has run."""

import hashlib
import importlib.metadata
from dataclasses import dataclass, field
from pathlib import Path

import msgspec
from msgspec.structs import replace

from stormgpu.campaign import scaling
from stormgpu.engine.preflight import Preflight, look
from stormgpu.judge.dry import try_users_sql
from stormgpu.judge.matrix import Cell, Column, Figure
from stormgpu.judge.result import CheckResult, Result
from stormgpu.plan.build import Plan, make_plan
from stormgpu.report import values
from stormgpu.spec.load import load_profile
from stormgpu.spec.profile import Profile
from stormgpu.spec.scenario import FEATURES
from stormgpu.spec.schedulers import scheduler_named
from stormgpu.spec.site import Site, Telemetry


class Obstacle(Exception):
    """Why a cell cannot be run on this cluster as it stands."""


@dataclass(frozen=True)
class Contender:
    column: Column
    overrides: tuple[str, ...] = ()
    stretch: float = 1.0
    site: Site | None = None
    telemetry: Telemetry = field(default_factory=Telemetry)
    metrics_urls: list[str] = field(default_factory=list)
    insecure_metrics: bool = False

    def why_unsupported(self, profile: Profile) -> str | None:
        lacking = scheduler_named(self.column.scheduler).lacks
        missing = next((each for each in profile.scenario.needs if each in lacking), None) if profile.scenario else None
        return missing and f"it cannot express {FEATURES[missing]}: {lacking[missing]}"

    def profile(self, path: Path) -> Profile:
        """Raises InputError for a mistake in the scenario or in the overrides."""
        profile = load_profile(str(path), overrides=[*self.overrides, f"scheduler={self.column.scheduler}"])
        make_plan(profile)
        if profile.metrics and self.metrics_urls:
            profile = replace(
                profile, metrics=replace(profile.metrics, urls=self.metrics_urls, insecure=self.insecure_metrics)
            )
        return replace(scaling.stretched(profile, self.stretch), telemetry=self.telemetry)

    def cell(self, scenario: str, **fields: object) -> Cell:
        about = {"scenario": scenario, "scheduler": self.column.scheduler, "column": self.column.name}
        return msgspec.convert(about | fields, Cell)


def digest(profile: Profile) -> str:
    """Of what is run and judged, so that a change of wording makes no result stale."""
    essence = replace(profile, origins={}, scenario=None)
    elastic = profile.scenario and profile.scenario.elastic
    return hashlib.sha256(msgspec.json.encode([essence, elastic, importlib.metadata.version("stormgpu")])).hexdigest()[
        :16
    ]


async def prepare(profile: Profile, site: Site | None, run_id: str) -> tuple[Plan, Preflight | None]:
    """Raises Obstacle, or the error that the preflight met."""
    try_users_sql(profile)
    if not site:
        return make_plan(profile), None
    if profile.services:
        raise Obstacle("it has services, which run only in the lab")
    found = await look(profile, site, run_id)
    if found.capacity:
        try:
            profile, nodes = scaling.fitted(profile, found.capacity)
        except scaling.Misfit as reason:
            raise Obstacle(str(reason)) from None
        found = await look(profile, replace(site, nodes=nodes), run_id)
    if found.obstacle:
        raise found.obstacle
    assert found.plan and found.adapter and found.external
    if found.settings.off:
        raise Obstacle(f"it needs {' and '.join(found.settings.off)}, which is off")
    if profile.metrics and not profile.metrics.urls:
        raise Obstacle("it needs the scheduler's metrics: pass --metrics URL")
    decider = profile.under_test.decider.name
    if profile.lab.copies(decider) > 1 and not (decider in found.leaders and found.leaders[decider].followers):
        raise Obstacle(f"it needs a second replica of {decider}, and none is in sight")
    for feature, danger in found.adapter.inspection().unsafe.items():
        if feature in found.adapter.uses:
            raise Obstacle(danger)
    preempting = any(rank.preempts for rank in found.plan.priorities.values()) and "preemption" in found.adapter.uses
    if found.external.fit.preempts == "nobody" and (preempting or "weight" in found.adapter.uses):
        raise Obstacle("its jobs must preempt, and here that could hit other people's: pass --allow-preemption")
    return found.plan, found


def why(check: CheckResult) -> str:
    figures = (
        f" ({values.measured(check)}, limit {values.limit(check)})" if check.stat and check.measured is not None else ""
    )
    problem = check.rows[0].get("problem") if check.rows else None
    reason = check.reason.removeprefix("the query returned rows: ")
    return f"{values.title(check)}: {reason}{figures}{f', as in: {problem}' if problem else ''}"


def summarise(cell: Cell, result: Result, profile: Profile, unknown_settings: list[str]) -> Cell:
    named = {check.name for check in profile.checks if not check.premise}
    own = [check for check in result.checks if check.name in named and not check.premise]
    # What was required comes first, since the rest is in doubt for its sake.
    culprits = [check for check in result.checks if check.verdict == result.verdict != "pass"]
    culprits = [check for check in culprits if check.premise] or culprits
    verdict, reason = result.verdict, "; ".join(dict.fromkeys(map(why, culprits[:2])))
    if verdict == "fail" and unknown_settings:
        verdict = "inconclusive"
        reason = f"it needs {' and '.join(unknown_settings)}, which could not be read and may be off. {reason}"
    telling = [check for check in (culprits or own) if check.stat and check.measured is not None and not check.premise]
    telling = [check for check in telling if check.name != "outcome" and check.limit is not None]
    counts = [values.measured(check) for check in own if check.name == "installation"]
    return replace(
        cell,
        verdict=verdict,
        reason=reason,
        headline="/".join(counts) or (values.rounded(telling[0]) if telling and verdict != "inconclusive" else ""),
        caveats=result.unsupported,
        figures=[
            Figure(values.title(check), check.verdict, values.measured(check), values.limit(check))
            for check in result.checks
            if check.name in named or check.premise or check.verdict != "pass"
        ],
    )
