"""The installed versions that a lab will run, and which of their programs has which feature gate."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import trio
from msgspec.structs import replace

from stormgpu.errors import InputError
from stormgpu.lab import install
from stormgpu.lab.addons import addon_for
from stormgpu.lab.cache import Say
from stormgpu.lab.release import Addon, Release
from stormgpu.spec.kubernetes import CONTROL_PLANE, KUBERNETES
from stormgpu.spec.profile import LabSettings

Gates = Mapping[str, bool]


class Build(NamedTuple):
    """One version of Kubernetes, or of an add-on. All is by component."""

    programs: dict[str, Path]
    versions: dict[str, str]
    gates: dict[str, dict[str, bool]]
    addon: Addon | None = None


# By `kubernetes` or an add-on's name, and a version as the profile has it.
Builds = dict[tuple[str, str], Build]


async def gather(
    settings: LabSettings, releases: Sequence[Release], upgrades: Iterable[tuple[str, str]], gates: Gates, say: Say
) -> Builds:
    """Installs what is missing. A gate goes to every program that has it, so an upgrade drops one that is gone."""
    by_name = {each.product.name: each for each in releases}
    first = [(name, settings.version_of(name)) for name in (*by_name, KUBERNETES)]
    builds: Builds = {}
    for name, version in dict.fromkeys([*first, *upgrades]):
        if release := by_name.get(name):
            addon = await addon_for(release, version, say)
            programs = {component: Path(addon.folder, component) for component in addon.versions}
            builds[name, version] = Build(
                programs, addon.versions, await _sorted(gates, programs, release.gate_probes), addon
            )
        else:
            folder = await install.binaries(replace(settings, kubernetes=version), say)
            programs = {component: folder / program for component, program in install.PROGRAMS.items()}
            versions = {component: await install.version(program) for component, program in programs.items()}
            probes = dict.fromkeys(CONTROL_PLANE, ("--version",))
            builds[name, version] = Build(programs, versions, await _sorted(gates, programs, probes))
    known = {gate for build in builds.values() for own in build.gates.values() for gate in own}
    if unknown := [gate for gate in settings.feature_gates if gate not in known]:
        asked = " or ".join(" ".join(each) for each in builds)
        raise InputError(
            f"lab.feature_gates: no program of {asked} has {', '.join(unknown)}",
            "Check its spelling and its capitals, and that this version has it.",
        )
    return builds


async def _sorted(
    gates: Gates, programs: Mapping[str, Path], probes: Mapping[str, Sequence[str]]
) -> dict[str, dict[str, bool]]:
    """Only a program itself knows its gates, and it will not start with another's."""

    async def has(component: str, gate: str) -> bool:
        command = [str(programs[component]), f"--feature-gates={gate}={str(gates[gate]).lower()}", *probes[component]]
        done = await trio.run_process(command, capture_stdout=True, capture_stderr=True, check=False, env={})
        return b"unrecognized feature gate" not in done.stdout + done.stderr

    return {
        component: {gate: on for gate, on in gates.items() if component in probes and await has(component, gate)}
        for component in programs
    }
