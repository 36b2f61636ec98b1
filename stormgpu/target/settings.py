"""The scheduler's settings that a plan relies on, and whether a user's cluster has them on."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import yaml

from stormgpu.errors import InputError
from stormgpu.kube.access import Need, need
from stormgpu.kube.api import Api, Json
from stormgpu.kube.leaders import Leader
from stormgpu.kube.resources import CONFIG_MAPS
from stormgpu.redaction.text import REDACTED
from stormgpu.schedulers.adapter import Adapter
from stormgpu.spec.foreign import load_documents
from stormgpu.spec.schedulers import scheduler_named


class Settings(NamedTuple):
    off: list[str]
    # Nothing that we may read tells.
    unknown: list[str]
    # By feature that checks need, the setting that is off.
    features_off: dict[str, str]


def to_read(scheduler: str) -> set[Need]:
    """A run can do without."""
    name = scheduler_named(scheduler).decider.config_map
    return need(CONFIG_MAPS, "get", name=name) if name else set()


def compare(adapter: Adapter, config: Json | None, leader: Leader | None = None) -> Settings:
    """`config` is the deciding scheduler's, if it could be read."""
    scheduler, found = adapter.scheduler, Settings([], [], {})
    for setting in adapter.inspection().settings(leader):
        try:
            state = None if config is None else setting.is_on(config)
        except (KeyError, TypeError, AttributeError):
            state = False
        name = f"{scheduler.name}'s {setting.name}"
        if state is None:
            found.unknown.append(name)
        elif not state:
            found.off.append(name)
            found.features_off.update({setting.feature: name} if setting.feature else {})
    if scheduler.traits.binder == "kube-scheduler":
        found.unknown.extend(f"kube-scheduler's {key}" for key in adapter.profile.kube.config)
    return found


def outline(config: Json | None) -> Json:
    """Its actions and plugins, by which the checks know what it promises. Of other values, only switches are kept."""

    def masked(value: Any, key: str) -> Any:
        if isinstance(value, dict):
            return {str(name): masked(each, key if key == "arguments" else name) for name, each in value.items()}
        if isinstance(value, list):
            return [masked(each, key) for each in value]
        return value if key in ("actions", "name") or isinstance(value, bool) else REDACTED

    return {key: masked(each, key) for key, each in (config or {}).items() if key in ("actions", "tiers")}


async def read(api: Api, scheduler: str, leaders: Mapping[str, Leader]) -> Json | None:
    """From the ConfigMap beside its lease or pod. kube-scheduler's is in a file."""
    program = scheduler_named(scheduler).decider
    decider, usual = program.name, program.config_map
    if not usual or decider not in leaders:
        return None
    # Helm names it after the release.
    volumes = (leaders[decider].pod or {}).get("spec", {}).get("volumes", ())
    mounted = (each["configMap"]["name"] for each in volumes if "configMap" in each)
    ending = usual.partition("-")[2]
    name = next((each for each in mounted if each.endswith(ending)), usual)
    reply = await api.call("GET", CONFIG_MAPS.path(leaders[decider].key[0], name), allow=(403, 404))
    for text in reply.json().get("data", {}).values() if reply.is_success else ():
        try:
            if found := [each for each in load_documents(text, name) if isinstance(each, dict)]:
                return found[0]
        except (yaml.YAMLError, ValueError, InputError):
            continue
    return None
