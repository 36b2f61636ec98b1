"""Free text, where no list of fields can help."""

import json
import re
from collections.abc import Iterable

REDACTED = "[redacted]"
_USER = re.compile(r"(?<=://)[^\s/]*@")
_QUERY = re.compile(r"""(://[^\s?#"']*[?#])[^\s"']+""")
# A shorter value would be found in any text.
_SHORTEST = 6


def without_credentials(text: str) -> str:
    """Each URL loses its user, password, query and fragment."""
    return _QUERY.sub(rf"\1{REDACTED}", _USER.sub("", text)) if "://" in text else text


def forms_of(values: Iterable[str]) -> list[str]:
    """How these could show in a message: whole, escaped, or one part that is no plain word. The longest first."""
    forms = set()
    for value in map(str.strip, values):
        parts = (part for part in re.split(r"[^\w+/.~%-]+", value) if not re.fullmatch(r"[-a-z./]*", part))
        forms |= {value, json.dumps(value)[1:-1], *parts}
    return sorted((each for each in forms if len(each) >= _SHORTEST and each not in REDACTED), key=len, reverse=True)
