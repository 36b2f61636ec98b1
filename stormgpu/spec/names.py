"""Rules for the names that reach Kubernetes."""

import re
import unicodedata
import zlib
from dataclasses import dataclass

from stormgpu.spec.problems import quote


@dataclass(frozen=True)
class NameRule:
    what: str
    max_length: int
    pattern: str = "[a-z0-9]([-a-z0-9]*[a-z0-9])?"
    alphabet: str = "lower-case letters, digits and '-'"
    reserved_prefix: str | None = None
    any_script: bool = False

    def spelt(self, text: str) -> str:
        """A name in another script, as international domain names spell it. `shown` turns that back."""
        if not (self.any_script and any(c.isalpha() and not c.isascii() for c in _unaccented(text).casefold())):
            return text
        kept = (c if unicodedata.category(c)[0] in "LNM" else " " for c in unicodedata.normalize("NFKC", text[:200]))
        name = "-".join("".join(kept).casefold().split())
        # One that is too long keeps its beginning, and a number that tells it from others that begin alike.
        shorter = (f"{name[:end].rstrip('-')}-{zlib.crc32(name.encode()) % 1000}" for end in range(len(name), 0, -1))
        return next(each for each in map(_punycode, (name, *shorter)) if len(each) <= self.max_length)

    def check(self, text: str) -> str:
        text = self.spelt(text)
        if len(text) > self.max_length:
            raise ValueError(f"a {self.what} name has at most {self.max_length} characters, got {quote(text)}")
        if not re.fullmatch(self.pattern, text):
            example = f"; try {tidy!r}" if (tidy := self._tidy(text)) else ""
            raise ValueError(
                f"a {self.what} name has only {self.alphabet}, and a letter or digit at each end, "
                f"got {quote(text)}{example}"
            )
        if self.reserved_prefix and text.startswith(self.reserved_prefix):
            raise ValueError(f"Kubernetes reserves {self.what} names that begin with {self.reserved_prefix!r}")
        return text

    def normalise(self, text: str) -> str:
        """The valid name for one that another system chose, such as `team-a` for `Team A`."""
        return self.check(text if self.spelt(text) != text else self._tidy(text) or text)

    def _tidy(self, text: str) -> str:
        for candidate in (text, text.lower(), re.sub(r"\s+", "-", text)):
            if re.fullmatch(self.pattern, candidate):
                return candidate
        return re.sub(r"[^a-z0-9]+", "-", _unaccented(text).casefold()).strip("-")


def _punycode(name: str) -> str:
    return f"xn--{name.encode('punycode').decode()}"


def _unaccented(text: str) -> str:
    return "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))


def shown(text: str) -> str:
    """With each name that was spelt for Kubernetes in its own script again."""

    def decoded(match: re.Match[str]) -> str:
        try:
            name = match[1].encode().decode("punycode")
        except UnicodeError:
            return match[0]
        return name if RACK.spelt(name) == match[0] else match[0]

    return re.sub(r"(?<![-\w./])xn--([-a-z0-9]{1,59})(?![-\w/]|\.\w)", decoded, text)


TENANT = NameRule("tenant", 30, any_script=True)
CLASS = NameRule("class", 30)
COHORT = NameRule("cohort", 30)
ADMISSION_CHECK = NameRule("admission check", 30)
PRIORITY = NameRule("priority", 30, reserved_prefix="system-", any_script=True)
# With `-<index>` a job's name stays within 52 characters, which leaves room for the suffixes of its pods.
LOAD = NameRule("load", 44)
SERVICE = NameRule("service", 40)
PROBE = NameRule("probe", 40)
JOB = NameRule("job", 52)
CATEGORY = NameRule("category", 40)
POOL = NameRule("pool", 40, any_script=True)
RACK = NameRule("rack", 63, any_script=True)
# A node's name is also the value of its hostname label, hence 63 and not 253.
NODE = NameRule(
    "node", 63, rf"{TENANT.pattern}(\.{TENANT.pattern})*", "lower-case letters, digits, '-' and '.'", any_script=True
)
OBJECT = NameRule("object", 253, NODE.pattern, NODE.alphabet)
NAMESPACE = NameRule("namespace", 63)
MODEL = NameRule(
    "model", 63, "[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?", "letters, digits, '-', '_' and '.'", any_script=True
)


def prefix_of(run_id: str) -> str:
    """What the names of a run's objects begin with."""
    return f"storm-{run_id.rpartition('-')[2]}"


def is_run_id(text: str) -> bool:
    return bool(re.fullmatch(r"[0-9]{8}-[0-9]{6}-[0-9a-f]{6}", text))
