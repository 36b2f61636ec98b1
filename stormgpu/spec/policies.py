"""Who may have how many GPUs, once that is resolved."""

from typing import Any, Literal

import msgspec

# What an admission check says of one reservation. `revoke` is Ready, taken back later; `never` is silence.
Answer = Literal["ready", "retry", "reject", "revoke", "never"]


class Priority(msgspec.Struct, frozen=True, kw_only=True):
    value: int
    preempts: bool = True


class Tenant(msgspec.Struct, frozen=True, kw_only=True):
    quota: int | None = None
    # How far beyond its quota it may go, and how much of its quota others may use. None is no limit.
    borrow: int | None = 0
    lend: int | None = None
    weight: int | None = None
    cohort: str | None = None
    order: Literal["best-effort", "strict"] = "best-effort"
    # On a user's cluster: objects that exist, which are used and never changed.
    namespace: str | None = None
    queue: str | None = None
    priority_class: str | None = None
    own_identity: bool = False
    # The only priorities that it may use. None is any.
    priorities: list[str] | None = None
    # From a class's concurrency: the most pods that it may have.
    max_pods: int | None = None

    def with_quota(self, quota: int | None) -> "Tenant":
        if quota is None:
            return self
        return msgspec.structs.replace(self, quota=quota, lend=self.lend and min(self.lend, quota))

    @property
    def ceiling(self) -> int | None:
        return None if self.quota is None or self.borrow is None else self.quota + self.borrow


class Cohort(msgspec.Struct, frozen=True, kw_only=True):
    """Tenants and cohorts that share quota. Its own `quota` comes on top of theirs."""

    parent: str | None = None
    quota: int = 0
    borrow: int | None = None
    lend: int | None = None
    weight: int | None = None


class AdmissionCheck(msgspec.Struct, frozen=True, kw_only=True):
    # One for each reservation of a job; the last is repeated.
    answers: list[Answer] = msgspec.field(default_factory=lambda: ["ready"])
    delay_s: float = 0.0
    revoke_after_s: float = 2.0
    # The wait before the first retry, which doubles. A retry beyond `max_retries` is a rejection.
    backoff_s: int = 1
    max_retries: int = 3
    # Each Ready is sent again this long after, whatever has happened meanwhile.
    resend_s: list[float] = []


class KubeSettings(msgspec.Struct, frozen=True, kw_only=True):
    config: dict[str, Any] = {}
