"""A scheduler's own ConfigMap, where it is among a profile's manifests."""

from dataclasses import replace
from typing import Any

from stormgpu.spec.document import Origin, Value, parse_document
from stormgpu.spec.language.manifests import Written
from stormgpu.spec.problems import Problems
from stormgpu.spec.schedulers import Scheduler
from stormgpu.spec.shapes import Cursor, Invalid


def configures(written: Written, scheduler: Scheduler) -> bool:
    return bool(scheduler.decider.config_map) and written.what == f"ConfigMap {scheduler.decider.config_map}"


def config_in(written: Written, scheduler: Scheduler) -> tuple[dict[str, Any], list[str]]:
    """What it gives the `config` of the scheduler's section, and the keys that the lab does not take from it."""
    assert scheduler.section
    data, problems, config, others = written.value.get("data"), Problems(), dict[str, Any](), []
    for name, text in data.data.items() if data and isinstance(data.data, dict) else ():
        origin = Origin(f"{text.place}: {name}", text.source.folder, has_lines=False)
        document = parse_document(str(text.data), origin, problems)
        keys = document.data if isinstance(document.data, dict) else {}
        taken = {key: value for key, value in keys.items() if key in scheduler.section.adopted}
        others += [key for key in keys if key not in (*taken, "apiVersion", "kind")]
        section = Value({"config": replace(document, data=taken)}, origin)
        try:
            config |= scheduler.section.shape.read(Cursor(section, problems, {})).config
        except Invalid:
            break
    problems.raise_any()
    return config, others
