"""From a path or a shipped name to a resolved profile."""

import contextlib
import functools
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec

from stormgpu.errors import InputError
from stormgpu.spec import limits, shipped
from stormgpu.spec.catalog import catalog
from stormgpu.spec.document import Origin, Value, parse_document, read_document
from stormgpu.spec.language.classes import promised
from stormgpu.spec.language.config_maps import config_in, configures
from stormgpu.spec.language.documents import SEED, fault_plan_shape, profile_shape, thresholds_shape
from stormgpu.spec.language.lab import for_scheduler
from stormgpu.spec.language.manifests import Written
from stormgpu.spec.language.scenario import levels_shape
from stormgpu.spec.overrides import apply_override
from stormgpu.spec.plain import plain
from stormgpu.spec.problems import Problems, unknown
from stormgpu.spec.profile import Check, Profile
from stormgpu.spec.scenario import Rating
from stormgpu.spec.schedulers import scheduler_named, sections
from stormgpu.spec.shapes import Cursor, Fields, Invalid
from stormgpu.spec.workload import DEFAULT_TENANT, NodePool
from stormgpu.workloads.job import JOB


def load_profile(
    source: str,
    *,
    overrides: Sequence[str] = (),
    seed: int | None = None,
    faults: str | None = None,
    any_pool: bool = False,
) -> Profile:
    """Reads and validates a profile.

    `faults` names a fault plan that is added to its own. With `any_pool`, the nodes will be a cluster's.
    """
    problems = Problems()
    return _resolve(*_read(source, overrides, problems), problems, seed, faults, any_pool)


def parse_profile(text: str, name: str) -> Profile:
    problems = Problems()
    return _resolve(name, parse_document(text, Origin(name, Path.cwd()), problems), problems)


def load_written(
    source: str, *, overrides: Sequence[str], seed: int | None, faults: str | None
) -> tuple[Profile, dict[str, Any]]:
    """A profile, and the same as one document that needs no fault plan, option or relative path."""
    problems = Problems()
    name, root = _read(source, overrides, problems)
    plans: list[Value] = []
    profile, document = _resolve(name, root, problems, seed, faults, plans=plans), plain(root)
    if isinstance(document.get("faults"), str):
        del document["faults"]
    for added in plans:
        parts = plain(added) if isinstance(added.data, dict) else {"faults": plain(added, "faults")}
        for key in ("faults", "checks"):
            document[key] = [*(document.get(key) or ()), *(parts.get(key) or ())]
    return profile, document | {"seed": profile.seed}


def _read(source: str, overrides: Sequence[str], problems: Problems) -> tuple[str, Value]:
    path = _locate("profile", source, Path(), shipped.PROFILES)
    root = read_document(path, problems)
    if not isinstance(root.data, dict):
        found = "the file is empty" if root.data is None else "this is no mapping of `key: value`"
        raise InputError(f"{root.place}: {found}; the smallest profile is `load: [{{name: train, jobs: 100}}]`")
    for override in overrides:
        root = apply_override(root, override, problems)
    return path.stem, root


def _resolve(
    name: str,
    root: Value,
    problems: Problems,
    seed: int | None = None,
    faults: str | None = None,
    any_pool: bool = False,
    plans: list[Value] | None = None,
) -> Profile:
    """The fault plans that it reads are added to `plans`: a pipe cannot be read twice."""
    read_fault_plan = functools.partial(_read_fault_plan, [] if plans is None else plans)
    at = Cursor(root, problems, _declared(root, any_pool))
    fields: Fields = {}
    added: Fields = {}
    with contextlib.suppress(Invalid):
        fields = profile_shape(read_fault_plan, serving=bool(root.get("services"))).read(at)
    for section in ("load", "services", "probes"):
        _check_unique(at, section, "name")
    for shared in fields.get("classes", {}).keys() & fields.get("tenants", {}).keys():
        at.child("classes").child(shared).mistake("a class is a tenant of its own, and one has this name; rename one")
    _check_unique(at, "nodes", "pool")
    if faults is not None:
        with contextlib.suppress(Invalid):
            added = read_fault_plan(faults, _option(at, "--faults", faults))
    if seed is not None:
        with contextlib.suppress(Invalid):
            fields["seed"] = SEED.read(_option(at, "--seed", str(seed)))
    problems.raise_any()
    return _assemble(name, fields, added, at)


def load_thresholds(path: Path) -> list[Check]:
    """A list of checks, alone or under `checks`."""
    problems, written = Problems(), []
    at = Cursor(read_document(path, problems), problems, {})
    with contextlib.suppress(Invalid):
        written = thresholds_shape().read(at)["checks"]
    for each in written:
        if each.checks[0].sql is None and catalog()[each.checks[0].name].role == "repeats":
            problems.add(each.where, "compares repeats, so it belongs in a profile")
    problems.raise_any()
    return [check for each in written for check in each.checks]


def load_levels(path: Path, scenarios: Collection[str]) -> dict[str, Rating]:
    problems, ratings = Problems(), {}
    with contextlib.suppress(Invalid):
        ratings = levels_shape(scenarios).read(Cursor(read_document(path, problems), problems, {}))
    problems.raise_any()
    return ratings


def shipped_profiles() -> list[tuple[str, str]]:
    """The name and description of each."""
    return _described(shipped.PROFILES)


def shipped_fault_plans() -> list[tuple[str, str]]:
    """The name and description of each."""
    return _described(shipped.FAULT_PLANS)


def _shipped_in(folder: Path) -> dict[str, Path]:
    files = {path.relative_to(folder).with_suffix("").as_posix(): path for path in folder.rglob("*.yaml")}
    return dict(sorted(files.items()))


def _described(folder: Path) -> list[tuple[str, str]]:
    documents = {name: read_document(path, Problems()) for name, path in _shipped_in(folder).items()}
    found = {
        name: each.get("description") or (each.get("scenario") or each).get("requirement")
        for name, each in documents.items()
    }
    return [(name, " ".join(str(text.data or "").split()) if text else "") for name, text in found.items()]


def _locate(what: str, source: str, folder: Path, shipped_folder: Path) -> Path:
    path, known = folder / source, _shipped_in(shipped_folder)
    try:
        # Not `is_file`, which would turn away a pipe. A folder that shares a shipped name must not hide it.
        if path.exists() and not path.is_dir():
            return path
    except OSError as error:
        raise InputError(f"{path}: cannot read it: {error.strerror}") from None
    # One in a folder also goes by its name alone, unless that is taken.
    known = {name.rpartition("/")[2]: file for name, file in known.items()} | known
    if source in known:
        return known[source]
    raise InputError(f"no file {path}, and {unknown(f'shipped {what}', source, known)}")


def _option(at: Cursor, flag: str, text: str) -> Cursor:
    return replace(at, value=Value(text, Origin(flag, Path(), has_lines=False)))


def _read_fault_plan(read: list[Value], source: str, at: Cursor) -> Fields:
    try:
        path = _locate("fault plan", source, at.value.source.folder, shipped.FAULT_PLANS)
        read.append(root := read_document(path, at.problems))
    except InputError as error:
        raise at.mistake(str(error)) from None
    plan: Fields = fault_plan_shape().read(replace(at, value=root, path=""))
    return plan


def _items(at: Cursor, section: str) -> list[Cursor]:
    """The entries of a list as written, whether or not they are valid."""
    if not at.value.get(section):
        return []
    at = at.child(section)
    items = at.value.data
    return [at.child(str(index), item) for index, item in enumerate(items)] if isinstance(items, list) else [at]


def _text(item: Cursor, key: str, default: str = "") -> str:
    value = item.value.get(key)
    return value.data.strip() if value and isinstance(value.data, str) else default


def _declared(root: Value, any_pool: bool) -> dict[str, Collection[str]]:
    """Taken from the text as written, so that a wrong reference is reported beside any other mistake."""
    at = Cursor(root, Problems(), {})
    loads, pools = _items(at, "load"), _items(at, "nodes")

    def keys(section: str) -> list[str]:
        value = root.get(section)
        return list(value.data) if value and isinstance(value.data, dict) else []

    declared: dict[str, Collection[str]] = {
        "load": [_text(load, "name") for load in loads],
        "service": [_text(service, "name") for service in _items(at, "services")],
        "probe": [_text(probe, "name") for probe in _items(at, "probes")],
        "class": keys("classes"),
        "priority": keys("priorities"),
        "cohort": keys("cohorts"),
        "admission check": keys("admission_checks"),
    }
    # Without `tenants` there is no quota that a misspelt name could escape, so loads may name any.
    if keys("tenants") or keys("classes"):
        declared["tenant"] = [*keys("tenants"), *keys("classes"), DEFAULT_TENANT]
    # A recording, which is a folder, brings nodes of its own.
    recorded = not pools and any((root.source.folder / _text(load, "trace", "\0")).is_dir() for load in loads)
    if not (any_pool or recorded) and not any(pool.value.get("trace") for pool in pools):
        declared["pool"] = [_text(pool, "pool", NodePool().pool) for pool in pools] or [NodePool().pool]
    return declared


def _check_unique(at: Cursor, section: str, key: str) -> None:
    first: dict[str, Cursor] = {}
    for item in _items(at, section):
        if (name := _text(item, key)) and first.setdefault(name, item) is not item:
            item.child(key).mistake(f"{name!r} is already the {key} of {first[name].path}; rename one")


def _keys(value: Value, path: str = "") -> Iterator[str]:
    for key, inner in value.data.items() if isinstance(value.data, dict) else ():
        yield path + key
        yield from _keys(inner, f"{path}{key}.")


def _manifests(found: list[Written], name: str, given: dict[str, Fields]) -> tuple[list[Written], list[str]]:
    """Those to apply, and notes on the others. The scheduler's ConfigMap goes into its section, among the `given`."""
    scheduler, applied, notes = scheduler_named(name), [], []
    for each in (each for each in found if each.body):
        if configures(each, scheduler):
            config, others = config_in(each, scheduler)
            section = given.setdefault(name, {})
            section["config"] = config | section.get("config", {})
            but = f", but for {', '.join(others)}" if others else ""
            notes.append(f"{each.where}: {each.what} is taken as {name}.config{but}")
        else:
            applied.append(each)
    if left_out := list(dict.fromkeys(each.what for each in found if not each.body)):
        more = f" and {len(left_out) - 5:,} more" * (len(left_out) > 5)
        notes.append(f"manifests: left out, as no part of scheduling: {', '.join(left_out[:5])}{more}")
    return applied, notes


def _assemble(name: str, fields: Fields, added: Fields, at: Cursor) -> Profile:
    own = fields.pop("faults", {})
    loads = fields.get("load", [])
    fields["load"] = [each.load for each in loads]
    faults = [*own.get("faults", []), *added.get("faults", [])]
    written_checks = [*fields.pop("checks", []), *own.get("checks", []), *added.get("checks", [])]
    checks, check_origins = [], []
    for written in written_checks:
        for check in written.checks:
            # A profile and its fault plan may well ask for the same thing.
            if check not in checks:
                checks.append(check)
                check_origins.append(written.where)
    for class_name, own_class in fields.get("classes", {}).items():
        for check in promised(class_name, own_class):
            if check not in checks:
                checks.append(check)
                check_origins.append(at.child("classes").child(class_name).where)
    for written in fields.pop("requires", []):
        if written.checks[0].sql is None and catalog()[written.checks[0].name].role == "repeats":
            raise InputError(f"{written.where}: compares repeats, so it belongs under `checks`")
        checks += [msgspec.structs.replace(check, premise=True) for check in written.checks]
        check_origins += [written.where] * len(written.checks)
    if (jobs := sum(load.jobs or 0 for load in fields["load"])) > limits.JOBS:
        raise InputError(f"{at.child('load').where}: {jobs:,} jobs are more than the limit of {limits.JOBS:,}")
    scheduler = fields.get("scheduler", "kube")
    fields["lab"] = for_scheduler(fields.get("lab"), scheduler)
    if scheduler_named(scheduler).job is not JOB:  # There the only Jobs that are watched are its own.
        fields["load"] = [msgspec.structs.replace(each, kind="Pod") if each.bypass else each for each in fields["load"]]
    given = {
        key: own.changes(msgspec.structs.asdict(fields.pop(key))) for key, own in sections().items() if key in fields
    }
    found = fields.pop("manifests", [])
    for beside in (each for load in loads for each in load.manifests):
        found += [] if any(each.body == beside.body for each in found) else [beside]
    manifests, notes = _manifests(found, scheduler, given)
    return Profile(
        name=name,
        manifests=[each.body for each in manifests if each.body],
        notes=notes,
        sections={key: changes for key, changes in given.items() if changes},
        **fields,
        timeout_follows_plan="timeout_s" not in fields,
        faults=[fault.resolve(fields["lab"], scheduler) for fault in faults],
        checks=checks,
        written=list(_keys(at.value))
        if any(load.trace and Path(load.trace).is_dir() for load in fields["load"])
        else [],
        origins={
            **{key: [item.where for item in _items(at, key)] for key in ("load", "nodes", "services", "probes")},
            "faults": [fault.where for fault in faults],
            "checks": check_origins,
            "manifests": [each.where for each in manifests],
        },
    )
