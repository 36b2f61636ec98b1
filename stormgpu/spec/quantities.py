"""Quantities as the API server writes them: 8, 500m, 16Gi, 1k, 2e3. SQL's `_quantity` is given this grammar."""

import re

SUFFIX = "[KMGTPE]i$|[numkMGTPE]$"
FACTORS = {
    **{f"{letter}i": 1024.0**power for power, letter in enumerate("KMGTPE", 1)},
    **{letter.strip(): float(f"1e{3 * power}") for power, letter in enumerate("num kMGTPE", -3)},
}
_SUFFIX = re.compile(f"{SUFFIX}|$")


def quantity(text: str) -> float:
    found = _SUFFIX.search(text)
    assert found
    try:
        return float(text[: found.start()]) * FACTORS[found[0]]
    except ValueError:
        raise ValueError(f"expected a quantity such as 8, 500m or 16Gi, got {text[:60]!r}") from None
