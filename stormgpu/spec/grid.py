"""`--vary KEY=A,B`: the keys of a profile that a sweep varies, and each combination of their values."""

import itertools
import math
from collections.abc import Sequence

import yaml

from stormgpu.errors import InputError
from stormgpu.spec.problems import quote

_MOST_CELLS = 500
_FORM = "Write KEY=A,B, such as tenants.a.quota=8,16. For keys that change together, write KEY+KEY=[A,B],[C,D]."


def _items(text: str, option: str) -> list[str]:
    """Of a YAML list on one line, as they were written."""
    try:
        node = yaml.compose(text, yaml.SafeLoader)
    except (yaml.YAMLError, RecursionError):
        node = None
    if not isinstance(node, yaml.SequenceNode) or not node.value:
        raise InputError(f"--vary {quote(option)}: cannot read {quote(text)} as a list of values", _FORM)
    return [text[each.start_mark.index : each.end_mark.index] for each in node.value]


def _axis(option: str) -> list[dict[str, str]]:
    written, equals, text = option.partition("=")
    keys = [each.strip() for each in written.split("+")]
    if not (equals and all(keys)):
        raise InputError(f"--vary {quote(option)}: it needs a key and values", _FORM)
    steps = [_items(each, option) if keys[1:] else [each] for each in _items(f"[{text}]", option)]
    if any(len(each) != len(keys) for each in steps):
        raise InputError(f"--vary {quote(option)}: each list needs {len(keys)} values, one for each key", _FORM)
    if len(set(keys)) < len(keys):
        raise InputError(f"--vary {quote(option)}: a key stands there twice", _FORM)
    return [dict(zip(keys, each, strict=True)) for each in steps]


def grid(options: Sequence[str]) -> list[dict[str, str]]:
    """Each cell's values by key. The last option changes fastest."""
    axes = list(map(_axis, options))
    keys = [key for axis in axes for key in axis[0]]
    if twice := [key for key in keys if keys.count(key) > 1]:
        raise InputError(f"--vary names {quote(twice[0])} twice", "Give all its values in one option.")
    if (cells := math.prod(map(len, axes))) > _MOST_CELLS:
        raise InputError(f"that is {cells:,} cells, and the limit is {_MOST_CELLS}", "Give fewer values.")
    return [{key: value for step in steps for key, value in step.items()} for steps in itertools.product(*axes)]
