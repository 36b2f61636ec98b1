"""YAML that is written for other programs, such as a kubeconfig or a release's manifest, and typed by YAML's rules."""

from typing import Any

import yaml

from stormgpu.errors import InputError
from stormgpu.spec import limits


def load_documents(text: str, label: str) -> list[Any]:
    """Raises yaml.YAMLError or ValueError for what is no YAML."""
    _check_size(text, label)
    return list(yaml.load_all(text, yaml.CSafeLoader))


def _check_size(text: str, label: str) -> None:
    """From the parser's events, before anything large or deep exists."""
    size = 0
    sizes: dict[str | None, int] = {}
    opened: list[tuple[str | None, int]] = []
    for event in yaml.parse(text, yaml.CSafeLoader):
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, size))
            # Until it is closed, an alias to it is endless.
            sizes[event.anchor] = limits.FOREIGN_VALUES + 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = opened.pop()
            sizes[anchor] = size - before
        size += sizes.get(event.anchor, 1) if isinstance(event, yaml.AliasEvent) else isinstance(event, yaml.NodeEvent)
        if size > limits.FOREIGN_VALUES or len(opened) > limits.FOREIGN_NESTING:
            raise InputError(
                f"{label}:{event.start_mark.line + 1 if event.start_mark else 1}: more than the limit of "
                f"{limits.FOREIGN_VALUES:,} values, with aliases expanded, or of {limits.FOREIGN_NESTING} levels"
            )
