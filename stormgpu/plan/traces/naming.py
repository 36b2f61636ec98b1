"""Turns a trace's names into ones that Kubernetes takes."""

import re
import unicodedata

from stormgpu.spec.names import NameRule
from stormgpu.spec.problems import quote

# A character of UTF-8, read as two or three of Windows-1252; or a word of another code page, read as that.
_GARBLED = re.compile(
    rb"[\xc3-\xc5\xce-\xd1][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}|[\xc0-\xff]{4}|[\xa3\xa5\xaf\xb3\xb9][a-z\xe0-\xff]"
)


class Renamer:
    """Normalises names, and refuses to merge two that differ by more than letter case."""

    def __init__(self, rule: NameRule) -> None:
        self._rule = rule
        self._originals: dict[str, str] = {}

    def __call__(self, text: str) -> str:
        if re.search(r"[\x00-\x1f]", text):
            raise ValueError(f"{quote(text)} holds a line break or another control character; remove it")
        if _GARBLED.search(text.encode("cp1252", "replace")):
            raise ValueError(
                f"{quote(text)} looks garbled, as in a file of mixed or rare encodings; save it as UTF-8 text"
            )
        text = unicodedata.normalize("NFKC", text)
        name = self._rule.normalise(text)
        if (first := self._originals.setdefault(name, text)).lower() != text.lower():
            raise ValueError(f"{quote(first)} and {quote(text)} would both become {name!r}; rename one")
        return name

    def notes(self) -> list[str]:
        changed = [(text, name) for name, text in self._originals.items() if name not in (text, text.lower())]
        if not changed:
            return []
        text, name = changed[0]
        return [f"changed {len(changed):,} of the {self._rule.what} names to suit Kubernetes: {quote(text)} is {name}"]
