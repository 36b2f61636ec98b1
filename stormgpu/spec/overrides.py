"""Applies `--set KEY=VALUE` to a profile before it is validated, so that both get the same checks."""

import re
from dataclasses import replace
from pathlib import Path

from stormgpu.errors import InputError
from stormgpu.spec import limits
from stormgpu.spec.document import Origin, Value, parse_document
from stormgpu.spec.problems import Problems, quote, unknown
from stormgpu.spec.workload import NodePool


def apply_override(root: Value, override: str, problems: Problems) -> Value:
    key, equals, text = override.partition("=")
    source = Origin(f"--set {quote(override)}", Path.cwd(), has_lines=False)
    # The point in a percentile such as p99.9 separates nothing.
    steps = re.findall(r"p[0-9]+\.[0-9]+$|[^.]+", key.strip())
    try:
        if not equals or not text.strip() or ".".join(steps) != key.strip() or not 0 < len(steps) <= limits.NESTING:
            raise ValueError("expected KEY=VALUE, such as load.train.jobs=10; the value null removes a key")
        if steps[0] == "nodes" and isinstance(root.data, dict) and "nodes" not in root.data:
            default_pool = parse_document(f"[pool: {NodePool().pool}]", source, problems)
            root = replace(root, data={**root.data, "nodes": default_pool})
        return _with(root, steps, parse_document(text, source, problems))
    except (ValueError, InputError) as error:
        problems.add(source.label, str(error).removeprefix(f"{source.label}: "))
        return root


def _with(parent: Value, steps: list[str], new: Value) -> Value:
    """A copy of `parent` with `new` at `steps`."""
    if not steps:
        return new
    step, *rest = steps
    removes = not rest and new.data is None
    if isinstance(parent.data, list):
        items = list(parent.data)
        index = _index(items, step)
        if removes:
            del items[index]
        elif _check_name(items[index]) == step:
            items[index] = _with(items[index], steps, new)
        else:
            items[index] = _with(items[index], rest, new)
        return replace(parent, data=items)
    entries = dict(parent.data) if isinstance(parent.data, dict) else {}
    if removes:
        if step not in entries:
            raise ValueError("nothing to remove: " + unknown("key", step, entries))
        del entries[step]
    else:
        entries[step] = _with(entries.get(step, replace(new, data=None)), rest, new)
    return replace(parent if isinstance(parent.data, dict) else new, data=entries)


def _check_name(item: Value) -> str | None:
    """A check is written `name` or `{name: {settings}}`."""
    if isinstance(item.data, dict) and len(item.data) == 1:
        ((key, settings),) = item.data.items()
        return None if isinstance(settings.data, str) else key
    return item.data if isinstance(item.data, str) else None


def _item_name(item: Value) -> str | None:
    # A fault's `pool` and a load's `kind` are no names, hence this order.
    label = item.get("name") or item.get("kind") or item.get("pool")
    return label.data if label and isinstance(label.data, str) else _check_name(item)


def _index(items: list[Value], step: str) -> int:
    labels = [_item_name(item) for item in items]
    matches = [index for index, label in enumerate(labels) if label == step]
    if len(matches) > 1:
        raise ValueError(f"several items are called {quote(step)}; use an index: {', '.join(map(str, matches))}")
    indexes = [str(index) for index in range(len(items))]
    if not matches and step not in indexes:
        raise ValueError(unknown("item", step, [*filter(None, labels), *indexes]))
    return matches[0] if matches else int(step)
