"""Where the shipped profiles, fault plans and SQL are."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent.parent
# A wheel carries them inside the package; a checkout has them at its top.
_ROOT = _PACKAGE / "data" if (_PACKAGE / "data").is_dir() else _PACKAGE.parent

PROFILES = _ROOT / "profiles"
FAULT_PLANS = _ROOT / "faults"
VIEWS = _ROOT / "analysis" / "views"
REPLAY = _ROOT / "analysis" / "replay"
CHECKS = _ROOT / "analysis" / "checks"
