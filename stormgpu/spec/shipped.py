"""Where the shipped profiles, fault plans and SQL are."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

_PACKAGE = Path(__file__).resolve().parent.parent
# A wheel carries them inside the package; a checkout has them at its top.
_ROOT = _PACKAGE / "data" if (_PACKAGE / "data").is_dir() else _PACKAGE.parent

PROFILES = _ROOT / "profiles"
SCENARIOS = PROFILES / "gpuaas"
FAULT_PLANS = _ROOT / "faults"
MODEL = _ROOT / "analysis" / "model"
# Each reads only those before it. A scheduler's own files stand with the contract that they fill.
LAYERS = _ROOT / "analysis" / "staging", _ROOT / "analysis" / "contract", MODEL
SCHEDULERS = _ROOT / "analysis" / "schedulers"
QUERIES = _ROOT / "analysis" / "queries"
REPLAY = _ROOT / "analysis" / "replay"
CHECKS = _ROOT / "analysis" / "checks"


def described(folder: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each SQL file's name, and the keys of the YAML comment at its top, with the rest as `sql`."""
    for path in sorted(folder.glob("*.sql")):
        header, _, sql = path.read_text(encoding="utf-8").removeprefix("/*").partition("*/")
        yield path.stem, {**msgspec.yaml.decode(header), "sql": sql}
