"""Rules for the names that reach Kubernetes."""

import re
import unicodedata
from dataclasses import dataclass

from stormgpu.spec.problems import quote


@dataclass(frozen=True)
class NameRule:
    what: str
    max_length: int
    pattern: str = "[a-z0-9]([-a-z0-9]*[a-z0-9])?"
    alphabet: str = "lower-case letters, digits and '-'"
    reserved_prefix: str | None = None

    def check(self, text: str) -> str:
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
        return self.check(self._tidy(text) or text)

    def _tidy(self, text: str) -> str:
        for candidate in (text, text.lower(), re.sub(r"\s+", "-", text)):
            if re.fullmatch(self.pattern, candidate):
                return candidate
        unaccented = "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
        return re.sub(r"[^a-z0-9]+", "-", unaccented.casefold()).strip("-")


TENANT = NameRule("tenant", 30)
CLASS = NameRule("class", 30)
COHORT = NameRule("cohort", 30)
ADMISSION_CHECK = NameRule("admission check", 30)
PRIORITY = NameRule("priority", 30, reserved_prefix="system-")
# With `-<index>` a job's name stays within 52 characters, which leaves room for the suffixes of its pods.
LOAD = NameRule("load", 44)
SERVICE = NameRule("service", 40)
PROBE = NameRule("probe", 40)
JOB = NameRule("job", 52)
CATEGORY = NameRule("category", 40)
POOL = NameRule("pool", 40)
RACK = NameRule("rack", 63)
# A node's name is also the value of its hostname label, hence 63 and not 253.
NODE = NameRule("node", 63, rf"{TENANT.pattern}(\.{TENANT.pattern})*", "lower-case letters, digits, '-' and '.'")
OBJECT = NameRule("object", 253, NODE.pattern, NODE.alphabet)
NAMESPACE = NameRule("namespace", 63)
MODEL = NameRule("model", 63, "[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?", "letters, digits, '-', '_' and '.'")


def prefix_of(run_id: str) -> str:
    """What the names of a run's objects begin with."""
    return f"storm-{run_id.rpartition('-')[2]}"
